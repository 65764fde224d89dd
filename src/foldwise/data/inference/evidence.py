"""What a run of rows shows about a column. Evidence adds up, so no decision depends on how rows are divided."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from foldwise.core.table import Matrix
from foldwise.data.formats.frames import EXACT_BELOW
from foldwise.data.parsing.cells import Found, RawNumbers, RawTexts
from foldwise.data.parsing.numbers import is_gap, is_whole, tidy
from foldwise.data.parsing.numeric_dates import DateCounts, count_dates, months_of

MOST_STRAYS = 4
_FEW = 200
_MAYBE_NUMBER = re.compile("(?i)[0-9]|inf")


@dataclass(frozen=True)
class Evidence:
    """`cells` counts numbers, dates and words. `signs` holds an example of each thing worth knowing:

    matrix, declared        the input's own type
    fraction, code          a number that is not whole; one with a leading zero or too many digits for a float
    formatted               a number with a currency, a unit or its thousands set off
    point, comma            a number that only this decimal mark explains
    unsure point or comma   1.234 or 1,234
    dmy, mdy, unsure date   the same for the order of day and month
    mid-month               a date that, read day first, neither starts nor ends a month
    day, reversible, period, short month: the forms of `dates.Form`
    """

    cells: Counter[str] = field(default_factory=Counter)
    signs: dict[str, str] = field(default_factory=dict)
    low: float = math.inf  # exact for whole numbers; for others, enough to tell a constant
    high: float = -math.inf
    rising: bool = True
    strays: tuple[str, ...] = ()  # the first few words, in sorted order
    # Rows of the earliest and the latest date, read day first and read year first. NaN if one cannot be read so.
    date_ends: np.ndarray | None = None
    date_counts: DateCounts = field(default_factory=DateCounts)

    def __add__(self, later: Evidence) -> Evidence:
        return Evidence(
            self.cells + later.cells,
            later.signs | self.signs,
            min(self.low, later.low),
            max(self.high, later.high),
            self.rising and later.rising and self.high < later.low,
            _first_few(self.strays + later.strays),
            _ends([ends for ends in (self.date_ends, later.date_ends) if ends is not None]),
            self.date_counts + later.date_counts,
        )

    @property
    def filled(self) -> int:
        return self.cells.total()


def examine(column: Found) -> Evidence:
    if isinstance(column, Matrix):
        return Evidence(signs={"matrix": ""})
    if isinstance(column, RawNumbers):
        return _examine_figures(column)
    seen = _examine_words(column)
    return replace(seen, signs=seen.signs | {"declared": ""}) if column.declared else seen


def _examine_figures(column: RawNumbers) -> Evidence:
    values, signs = column.values, {}
    if not column.complete and values.dtype.kind == "f" and (missing := np.isnan(values)).any():
        values = values[~missing]
    if not len(values):
        return Evidence()
    whole = is_whole(values)
    head = values[:32]
    low, high = float(head.min()), float(head.max())
    rising = whole and bool((head[1:] > head[:-1]).all() and (values[1:] > values[:-1]).all())
    if whole or low == high:
        low, high = float(values.min()), float(values.max())
    if not whole:
        signs["fraction"] = ""
    elif values.dtype.kind != "f" and max(-low, high) >= EXACT_BELOW:
        signs["code"] = str(values.max())
    if column.points == "decimal":
        signs["point"] = "1.5"
    elif column.points == "unsure":
        signs["unsure point"] = f"{values[0]:.3f}"
    if column.dated:
        return Evidence(Counter(dates=len(values)), signs, low, high, rising)
    is_flag = whole and low >= -1 and high <= 1  # all sentinels, so counting would never stop early
    date_counts = DateCounts(sentinels=len(values)) if is_flag else count_dates(values)
    return Evidence(Counter(numbers=len(values)), signs, low, high, rising, date_counts=date_counts)


def _examine_words(column: RawTexts) -> Evidence:
    counts = column.counts
    if len(column.texts) <= _FEW and not _MAYBE_NUMBER.search(
        "".join(texts := list(map(tidy, column.texts.to_list())))
    ):
        words = [at for at, text in enumerate(texts) if not is_gap(text)]  # the usual category, at no cost
        return Evidence(Counter(words=int(counts[words].sum())), strays=_first_few(texts[at] for at in words))
    return _examine_spellings(column, counts)


def _ends(dates: list[np.ndarray]) -> np.ndarray | None:
    joined = np.concatenate(dates) if dates else np.empty(0)
    return np.array([joined.min(axis=0), joined.max(axis=0)]) if len(joined) else None


def _first_few(words: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(words))[:MOST_STRAYS])


def _examine_spellings(column: RawTexts, counts: np.ndarray) -> Evidence:
    by_point, by_comma = column.readings[0], column.readings[1]
    day_first, month_first, year_first = column.date_readings.days
    point, comma, dmy, mdy = (~np.isnan(values) for values in (by_point, by_comma, day_first, month_first))
    number = point | comma
    dated = (dmy | mdy) & ~number
    word = ~(number | dated | column.gaps)
    shown = {
        "point": point & ~comma,
        "comma": comma & ~point,
        "unsure point": abs(by_point) < abs(by_comma),
        "unsure comma": abs(by_point) > abs(by_comma),
        "dmy": dmy & ~mdy,
        "mdy": mdy & ~dmy,
        "unsure date": dmy & mdy & (day_first != month_first),
    }
    if dmy.any():
        shown["mid-month"] = dmy & (months_of(day_first - 1) == months_of(day_first + 1))
    figures = Evidence()
    if number.any():
        shown["code"] = column.tidied.str.contains("^(?:0[0-9]+|-?[0-9]{16,})$").to_numpy()
        shown["formatted"] = number & column.tidied.str.contains("[^-+0-9.,eE]|[.,].*[.,]").to_numpy()
        values: np.ndarray = np.where(point, by_point, by_comma)
        figures = _examine_figures(RawNumbers(column.spread(values, np.nan)))
    signs = {sign: column.texts[int(texts.argmax())] for sign, texts in shown.items() if texts.any()}
    signs.update(column.date_readings.forms.items())
    cells = Counter(dates=int(counts[dated].sum()), words=int(counts[word].sum()))
    strays = column.tidied.filter(word | dated).unique().bottom_k(MOST_STRAYS).to_list()
    date_ends = _ends([np.column_stack([day_first[dated], year_first[dated]])])
    return figures + Evidence(cells, signs, strays=tuple(strays), date_ends=date_ends)
