"""The texts that stand for a category's levels in other engines."""

import re
from decimal import Decimal

import numpy as np

from foldwise.core.partition import Groups
from foldwise.core.table import ZERO_WIDTH, level_text

LARGEST = 1e308  # a number beyond this is infinite or NaN, and counts as missing

# The spelling rules of `level_text`, as regular expressions. Group 1 of the second is the level.
PADDING = rf"^[\s\p{{Z}}{ZERO_WIDTH}]+|[\s\p{{Z}}{ZERO_WIDTH}]+$"
WHOLE_DECIMAL = r"^(-?(0|[1-9][0-9]*))[.]0+$"
_TRUTH_WORDS = {"yes": "true", "no": "false", "t": "true", "f": "false"}


def slot_of_text(partition: Groups, na: tuple[str, ...], booleans_are_digits: bool, on_java: bool) -> dict[str, int]:
    """Besides the levels, lists the spellings of "missing" and what an engine prints for a level not stored as text."""
    levels = partition.slot_of_level
    cases = (str, str.lower, str.upper, str.capitalize, str.title)
    missing = ["", "NaN", "nan", "-nan", *(level_text(case(text)) or "" for text in na for case in cases)]
    others = dict.fromkeys(missing, partition.missing_slot)
    # DuckDB loads a CSV column of yes and no as booleans.
    others |= {truth: slot for level, slot in levels.items() if (truth := _TRUTH_WORDS.get(level.lower()))}
    if booleans_are_digits:
        others |= {digit: levels[word] for digit, word in (("0", "False"), ("1", "True")) if word in levels}
    if on_java:
        others |= {text: slot for level, slot in levels.items() if (text := _java_notation(level))}
    return others | levels


def _java_notation(level: str) -> str | None:
    """Java prints the float 12000000 as 1.2E7."""
    if not re.fullmatch(r"-?([1-9][0-9]{7,14}([.][0-9]*[1-9])?|0[.]000[0-9]*[1-9])", level):
        return None
    digits = np.format_float_scientific(float(level), trim="0").partition("e")[0]
    return f"{digits}E{Decimal(level).adjusted()}"
