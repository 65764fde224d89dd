"""How a column's numbers would be spread if they were dates, counted so that the pieces of a table add up."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from foldwise.data.parsing.numeric_dates import DAY_SECONDS, FORMATS, SERIALS, Layout, NumberFormat, is_sentinel

MOST_OUTSIDERS = 200  # an absolute limit lets the first rows of an ordinary column settle it for the whole table
_WINDOWS = [(number_format, *number_format.window) for number_format in FORMATS.values()]


@dataclass(frozen=True, eq=False)
class HourHistogram:
    """The numbers that are dates in one format, counted by the hour."""

    hours: np.ndarray  # since 1970: distinct and sorted
    counts: np.ndarray
    rounded: int  # numbers that are round as amounts are: to the cent, or to a thousand
    on_clock: int  # numbers that are round as times are: to the second of a day, or to the minute

    def __add__(self, other: HourHistogram) -> HourHistogram:
        hours, positions = np.unique(np.concatenate([self.hours, other.hours]), return_inverse=True)
        counts = np.bincount(positions, np.concatenate([self.counts, other.counts])).astype(np.int64)
        return HourHistogram(hours, counts, self.rounded + other.rounded, self.on_clock + other.on_clock)

    @property
    def rows(self) -> int:
        return int(self.counts.sum())


@dataclass(frozen=True)
class DateCounts:
    """How a column's numbers would read as dates. Past `MOST_OUTSIDERS` nothing more is counted."""

    histograms: dict[NumberFormat, HourHistogram] = field(default_factory=dict)
    sentinels: int = 0
    outsiders: int = 0  # numbers that are in no format's window, and are no sentinels

    def __add__(self, other: DateCounts) -> DateCounts:
        if (outsiders := self.outsiders + other.outsiders) > MOST_OUTSIDERS:
            return DateCounts(outsiders=outsiders)
        histograms = dict(self.histograms)
        for number_format, histogram in other.histograms.items():
            known = histograms.get(number_format)
            histograms[number_format] = known + histogram if known else histogram
        return DateCounts(histograms, self.sentinels + other.sentinels, outsiders)


def count_dates(values: np.ndarray) -> DateCounts:
    """Of numbers with no NaN among them."""
    total = DateCounts()
    for run in _growing_runs(values):
        total += _count_run(run.astype(np.float64, copy=False), MOST_OUTSIDERS - total.outsiders)
        if total.outsiders > MOST_OUTSIDERS:
            break
    return total


def _growing_runs(values: np.ndarray) -> Iterable[np.ndarray]:
    start, stop = 0, 2 * MOST_OUTSIDERS
    while start < len(values):
        yield values[start:stop]
        start, stop = stop, 4 * stop


def _count_run(values: np.ndarray, spare_outsiders: int) -> DateCounts:
    real = values[~is_sentinel(values)]
    smallest, largest = real.min(initial=np.inf), real.max(initial=-np.inf)
    inside = {
        number_format: (real >= low) & (real < high)
        for number_format, low, high in _WINDOWS
        if largest >= low and smallest < high
    }
    for number_format, rows in inside.items():
        if isinstance(number_format, Layout):  # these windows hold most amounts, which would never stop the count
            rows &= real == np.floor(real)
            if rows.any():
                rows[rows] = ~np.isnan(number_format.days(real[rows]))
    outsiders = len(real) - (int(np.any(list(inside.values()), axis=0).sum()) if inside else 0)
    if outsiders > spare_outsiders:
        return DateCounts(outsiders=outsiders)
    histograms = {form: _histogram(real[rows], form) for form, rows in inside.items() if rows.any()}
    return DateCounts(histograms, len(values) - len(real), outsiders)


def _histogram(values: np.ndarray, number_format: NumberFormat) -> HourHistogram:
    days = number_format.days(values)
    seconds = days[~np.isnan(days)] * DAY_SECONDS
    hours, counts = np.unique((np.rint(seconds) // 3600).astype(np.int64), return_counts=True)
    if number_format == SERIALS:
        timed = seconds[values != np.floor(values)]
        return HourHistogram(hours, counts, _multiples(timed, DAY_SECONDS / 100), _multiples(timed, 1))
    return HourHistogram(hours, counts, _multiples(seconds, 1000), _multiples(seconds, 60))


def _multiples(seconds: np.ndarray, step: float) -> int:
    return int(np.count_nonzero(abs(seconds - np.rint(seconds / step) * step) < 1e-3))
