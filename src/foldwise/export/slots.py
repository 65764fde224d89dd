"""What every export needs to know: which terms it can hold, and which values go to which slot."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from foldwise.core.model import Model
from foldwise.core.partition import Groups, Intervals
from foldwise.core.table import ZERO_WIDTH, level_text
from foldwise.core.terms import Line, Lookup
from foldwise.errors import FoldwiseError, listing

LARGEST = 1e308  # a number beyond this is infinite or NaN, and counts as missing

# The spelling rules of `level_text`, as regular expressions. Group 1 of the second is the level.
PADDING = rf"^[\s\p{{Z}}{ZERO_WIDTH}]+|[\s\p{{Z}}{ZERO_WIDTH}]+$"
WHOLE_DECIMAL = r"^(-?(0|[1-9][0-9]*))[.]0+$"
_TRUTH_WORDS = {"yes": "true", "no": "false", "t": "true", "f": "false"}


def plain_terms(model: Model, form: str) -> list[Lookup | Line]:
    """The model's terms, or the reason why `form` cannot hold them."""
    for kind, reason in (("text", "free text, which needs foldwise's tokeniser"), ("matrix", "a sparse matrix")):
        if columns := [column for column, found in model.kinds.items() if found == kind]:
            raise FoldwiseError(
                f"{form} cannot hold this model, which reads {listing(columns)} as {reason}; "
                "score with foldwise predict, or fit again without that input."
            )
    return [term for term in model.terms if isinstance(term, Lookup | Line)]


class Span(NamedTuple):
    """above < x <= up_to, where None is no limit."""

    above: float | None
    up_to: float | None
    slot: int


@dataclass(frozen=True)
class NumberSlots:
    """Tried in this order."""

    missing: int
    codes: dict[float, int]
    spans: list[Span]


def number_slots(partition: Intervals) -> NumberSlots:
    ends = [None, *partition.cuts, None]
    codes = {code: slot for slot, code in enumerate(partition.special, start=partition.bins)}
    spans = [Span(ends[slot], ends[slot + 1], slot) for slot in range(partition.bins)]
    return NumberSlots(partition.missing_slot, codes, spans)


@dataclass(frozen=True)
class LevelSlots:
    """`by_text` is for a cell as text, without padding, and empty where missing."""

    by_text: dict[str, int]
    unseen: int
    truth_values: bool  # whether true and false must first be respelled as True and False
    whole_numbers: bool  # whether 1.0 must first be respelled as 1
    spaces: bool  # whether a no-break space must first be respelled as a space


def level_slots(
    partition: Groups, na: tuple[str, ...], *, booleans_are_digits: bool = False, on_java: bool = False
) -> LevelSlots:
    """Besides the levels, lists what an engine prints for them when the column is not stored as text."""
    levels = partition.slot_of_level
    others = dict.fromkeys(["", "NaN", "nan", "-nan"], partition.missing_slot)
    spellings = (
        level_text(case(text)) or "" for text in na for case in (str, str.lower, str.upper, str.capitalize, str.title)
    )
    others |= dict.fromkeys(spellings, partition.missing_slot)
    # DuckDB loads a CSV column of yes and no as booleans.
    others |= {truth: slot for level, slot in levels.items() if (truth := _TRUTH_WORDS.get(level.lower()))}
    if booleans_are_digits:
        others |= {digit: levels[word] for digit, word in (("0", "False"), ("1", "True")) if word in levels}
    if on_java:
        others |= {text: slot for level, slot in levels.items() if (text := _java_notation(level))}
    return LevelSlots(
        by_text=others | levels,
        unseen=partition.unseen_slot,
        truth_values="True" in levels or "False" in levels,
        whole_numbers=any(re.fullmatch(WHOLE_DECIMAL, f"{text}.0") for text in others | levels),
        spaces=any(" " in text for text in others | levels),
    )


def _java_notation(level: str) -> str | None:
    """Java prints the float 12000000 as 1.2E7."""
    if not re.fullmatch(r"-?([1-9][0-9]{7,14}([.][0-9]*[1-9])?|0[.]000[0-9]*[1-9])", level):
        return None
    digits = np.format_float_scientific(float(level), trim="0").partition("e")[0]
    return f"{digits}E{Decimal(level).adjusted()}"
