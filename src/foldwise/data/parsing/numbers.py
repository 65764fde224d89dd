"""Numbers as people write them. One grammar serves a single value (with `re`) and a column (with polars)."""

from __future__ import annotations

import math
import re
import unicodedata
from functools import cache
from numbers import Number
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import polars as pl

# Spellings of "missing", in lower case. Those that only GAPS has could be a class, so they count only among numbers.
NEVER_A_LABEL = frozenset(
    {"", "?", "null", "(null)", "nan", "-nan", "+nan", "nat", "<na>", "\\n", "暂无数据"}
    | {"#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
GAPS = (
    NEVER_A_LABEL
    | {"na", "n/a", "n.a.", "none", "nil", "missing", "unknown", "(blank)", "未知", "缺失", "暂无", "空"}
    | {"-", "--", "---", "–", "—", ".", "..", "/"}
)

_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽元]|USD|EUR|GBP|CHF|CNY|RMB|JPY)"
_INFINITY = "(?i:inf|infinity)"


def _grammar(mark: str, thousands: str) -> tuple[str, list[tuple[str, str]]]:
    """The pattern of a number with this decimal mark, and the rewrites that turn it into a plain one."""
    grouped = f"[1-9][0-9]{{0,2}}(?:[{thousands} '’][0-9]{{3}})+"
    lakhs = f"[1-9][0-9]?(?:[{thousands}][0-9]{{2}})+,[0-9]{{3}}" if mark == "." else grouped
    digits = f"(?:(?:[0-9]+|{grouped}|{lakhs})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+−]?[0-9]+)?"
    amount = f"[-+−]?(?:{_CURRENCY} ?[-+−]?)?(?:{digits}|{_INFINITY})(?: ?(?:%|[万亿]元?|岁|{_CURRENCY}))?"
    rewrites = [
        (f"{_CURRENCY}|[{thousands} '’)岁]", ""),
        ("[(−]", "-"),
        ("^(.+)-$", r"-\1"),
        ("%", "e-2"),
        ("万", "e4"),
        ("亿", "e8"),
        (",", "."),
    ]
    return rf"^(?:{amount}|\({amount}\)|{amount}-)$", rewrites


_GRAMMARS = (_grammar(".", ","), _grammar(",", "."))


def tidy(text: str) -> str:
    """NFKC turns full-width digits and signs, and no-break spaces, into the plain ones."""
    return unicodedata.normalize("NFKC", text).strip()


def tidied(texts: pl.Series) -> pl.Series:
    return texts.str.normalize("NFKC").str.strip_chars()


def is_gap(text: str) -> bool:
    return tidy(text).lower() in GAPS


def is_number(text: str) -> bool:
    return not all(map(math.isnan, readings(text)))


@cache
def missing_spellings(na: tuple[str, ...]) -> tuple[list[str], list[float]]:
    """The user's spellings of "missing" in lower case, and as numbers, so that -999 also stands for -999.0."""
    return [text.strip().lower() for text in na], [readings(text)[0] for text in na if is_number(text)]


def is_missing(value: object, na: tuple[str, ...]) -> bool:
    texts, values = missing_spellings(na)
    if not isinstance(value, str | bool):
        return isinstance(value, Number) and value in values
    return tidy(str(value)).lower() in texts or bool(values and readings(str(value))[0] in values)


def readings(text: str) -> list[float]:
    """The value if the decimal mark is a point, and if it is a comma. NaN where that reading is not a number."""
    return [_reading(tidy(text), *grammar) for grammar in _GRAMMARS]


def _reading(text: str, pattern: str, rewrites: list[tuple[str, str]]) -> float:
    if not re.match(pattern, text):
        return math.nan
    for old, new in rewrites:
        text = re.sub(old, new, text)
    try:
        return float(text)
    except ValueError:  # two signs, or an exponent and a percent sign
        return math.nan


def column_readings(texts: pl.Series) -> np.ndarray:
    """`readings` of each tidied text, as (2, texts)."""
    import polars as pl

    values = np.full((2, len(texts)), np.nan)
    for reading, (pattern, rewrites) in zip(values, _GRAMMARS, strict=True):
        fits = texts.str.contains(pattern)
        if fits.any():
            plain = texts.filter(fits)
            for old, new in rewrites:
                plain = plain.str.replace_all(old, new.replace("\\", "$"))
            reading[fits.to_numpy()] = plain.cast(pl.Float64, strict=False).to_numpy()
    return values


def is_whole(values: np.ndarray) -> bool:
    """Whether no value has a fraction. The first few usually settle it."""
    return values.dtype.kind != "f" or not any((part > np.floor(part)).any() for part in (values[:32], values))
