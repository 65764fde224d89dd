"""What a run of rows shows about a column. Evidence adds up, so no decision depends on how rows are divided."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from foldwise.core.table import Matrix
from foldwise.data.formats.frames import EXACT_BELOW
from foldwise.data.inference.date_counts import DateCounts, count_dates
from foldwise.data.parsing.cells import RawColumn, RawNumbers, RawTexts
from foldwise.data.parsing.notation import Notation, notation_of
from foldwise.data.parsing.numbers import is_whole

MOST_STRAYS = 4
_FIRST_ROWS = 3000  # enough to show a repeat in most columns of amounts


@dataclass(frozen=True)
class Evidence(Notation):
    """Beside those of a `Notation`, the `signs` are:

    matrix, declared    the input's own type
    fraction, code      a number that is not whole; one with a leading zero or too many digits for a float
    formatted           a number with a currency, a unit or its thousands set off
    repeat              a whole number that occurs twice. Only the first rows are searched, so there may be others.
    """

    low: float = math.inf  # exact for whole numbers; for others, enough to tell a constant
    high: float = -math.inf
    rising: bool = True
    strays: tuple[str, ...] = ()  # the first few words, in sorted order
    date_counts: DateCounts = field(default_factory=DateCounts)

    def __add__(self, following: Evidence) -> Evidence:
        return Evidence(
            self.cells + following.cells,
            following.signs | self.signs,
            min(self.low, following.low),
            max(self.high, following.high),
            self.rising and following.rising and self.high < following.low,
            _first_few(self.strays + following.strays),
            self.date_counts + following.date_counts,
        )


def examine(column: RawColumn) -> Evidence:
    if isinstance(column, Matrix):
        return Evidence(signs={"matrix": ""})
    if isinstance(column, RawNumbers):
        column = column if column.complete else replace(column, values=_present(column.values), complete=True)
        seen = _examine_numbers(column.values, column.dated)
    else:
        seen = _examine_texts(column)
    notation = notation_of(column)
    return replace(seen, cells=notation.cells, signs=seen.signs | notation.signs)


def _present(values: np.ndarray) -> np.ndarray:
    return values[~missing] if values.dtype.kind == "f" and (missing := np.isnan(values)).any() else values


def _examine_numbers(values: np.ndarray, dated: bool = False) -> Evidence:
    if not len(values):
        return Evidence()
    whole, head, signs = is_whole(values), values[:32], {}
    low, high = float(head.min()), float(head.max())
    rising = whole and bool((head[1:] > head[:-1]).all() and (values[1:] > values[:-1]).all())
    if whole or low == high:
        low, high = float(values.min()), float(values.max())
    if not whole:
        signs["fraction"] = ""
    elif values.dtype.kind != "f" and max(-low, high) >= EXACT_BELOW:
        signs["code"] = str(values.max())
    elif high - low + 1 < len(values) or not np.diff(np.sort(values[:_FIRST_ROWS])).all():
        signs["repeat"] = ""
    if dated:
        return Evidence(signs=signs, low=low, high=high, rising=rising)
    is_flag = whole and low >= -1 and high <= 1  # all sentinels, so counting would never stop early
    date_counts = DateCounts(sentinels=len(values)) if is_flag else count_dates(values)
    return Evidence(signs=signs, low=low, high=high, rising=rising, date_counts=date_counts)


def _examine_texts(column: RawTexts) -> Evidence:
    signs = {"declared": ""} if column.declared else {}
    if column.plain_words is not None:
        return Evidence(signs=signs, strays=_first_few(column.plain_words.values()))
    by_point, by_comma = column.readings[0], column.readings[1]
    values: np.ndarray = np.where(np.isnan(by_point), by_comma, by_point)
    number = ~np.isnan(values)
    strays = column.tidied.filter(~number & ~column.gaps).unique().bottom_k(MOST_STRAYS).to_list()
    if not number.any():
        return Evidence(signs=signs, strays=_first_few(strays))
    shown = {
        "code": column.tidied.str.contains("^(?:0[0-9]+|-?[0-9]{16,})$").to_numpy(),
        "formatted": number & column.tidied.str.contains("[^-+0-9.,eE]|[.,].*[.,]").to_numpy(),
    }
    signs |= {sign: column.texts[int(texts.argmax())] for sign, texts in shown.items() if texts.any()}
    seen = _examine_numbers(_present(column.spread(values, np.nan)))
    return replace(seen, signs=signs | seen.signs, strays=_first_few(strays))


def _first_few(words: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(words))[:MOST_STRAYS])
