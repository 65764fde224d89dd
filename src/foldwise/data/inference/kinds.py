"""From the evidence of a whole table to each column's kind."""

from __future__ import annotations

from typing import TYPE_CHECKING

from foldwise.core.table import Kind
from foldwise.data.inference.date_columns import holds_dates
from foldwise.data.inference.evidence import MOST_STRAYS, Evidence
from foldwise.messages.message import Message

if TYPE_CHECKING:
    import polars as pl

_STRAY_SHARE = 0.05
_SMALL_RANGE = 20  # whole numbers this close together, with a word among them, are grades: 1, 2, 3, "4+"
_MEASURE = r"^-?[0-9][0-9.,]* ?[\p{L}°℃㎡][\p{L}/²]{0,7}$"


def infer_kind(seen: Evidence, has_settings: bool = False) -> Kind:
    numbers = seen.cells["numbers"]
    if "matrix" in seen.signs:
        return "matrix"
    if holds_dates(seen, has_settings):
        return "date"
    whole = "fraction" not in seen.signs
    if "declared" in seen.signs or (whole and "code" in seen.signs):
        return "categorical"
    strays = seen.filled - numbers
    if not strays:
        return "numeric"
    few = strays <= _STRAY_SHARE * seen.filled or (len(seen.strays) < MOST_STRAYS and numbers > strays)
    return "numeric" if few and not (whole and seen.high - seen.low <= _SMALL_RANGE) else "categorical"


def kind_note(name: str, kind: Kind, seen: Evidence) -> Message | None:
    """What the user should know about a column that is neither all numbers nor mostly words."""
    numbers, strays = seen.cells["numbers"], seen.filled - seen.cells["numbers"]
    words = [text[:30] for text in seen.strays]
    if kind == "numeric" and strays:
        return Message("strays_are_missing", name=name, cells=strays, words=words)
    if kind != "categorical" or numbers <= strays or "declared" in seen.signs:
        return None
    if strays:
        return Message("categories_for_words", name=name, words=words)
    return Message("categories_for_codes", name=name, text=seen.signs["code"])


def unit_note(name: str, distinct: pl.Series) -> Message | None:
    """For a column of many measurements such as 12.3mm, which as categories lose their order."""
    sample = distinct.bottom_k(1000).sort()
    if len(sample) < 20 or sample.str.contains(_MEASURE).sum() < 0.9 * len(sample):
        return None
    return Message("has_units", name=name, text=sample[0][:30])
