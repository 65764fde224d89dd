"""Dates written as numbers, by their digits (20210105) or as counts from an epoch (44197), as days since 1970."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

MOST_OUTSIDERS = 200  # an absolute limit lets the first rows of an ordinary column settle it for the whole table
_DAY_SECONDS = 86_400
_FIRST_DAY, _LAST_DAY = 10_957, 24_106  # the years 2000 to 2035


def calendar_days(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    """NaN where the calendar has no such day."""
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    dates = months.astype("datetime64[D]") + (day - 1)
    real = (month >= 1) & (month <= 12) & (dates.astype("datetime64[M]") == months)
    return np.where(real, dates.astype(np.int64), np.nan)


def day_share(hour: np.ndarray, minute: np.ndarray, second: np.ndarray) -> np.ndarray:
    """NaN where the clock has no such time."""
    seconds = (hour * 60 + minute) * 60 + second
    return np.where((minute < 60) & (second < 61) & (seconds <= _DAY_SECONDS), seconds / _DAY_SECONDS, np.nan)


def months_of(days: np.ndarray) -> np.ndarray:
    """Months since 1970."""
    return np.nan_to_num(days).astype(np.int64).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)


@dataclass(frozen=True)
class Digits:
    """The first `width` digits of YYYYMMDDhhmmss."""

    width: int

    @property
    def name(self) -> str:
        return "YYYYMMDDhhmmss"[: self.width]

    @property
    def readable(self) -> tuple[float, float]:
        return 1900 * 10 ** (self.width - 4), 2100 * 10 ** (self.width - 4)

    @property
    def window(self) -> tuple[float, float]:
        return self.readable

    def days(self, values: np.ndarray) -> np.ndarray:
        padded = values.astype(np.int64) * 10 ** (14 - self.width) + int("00000101000000"[self.width :] or 0)
        month, day, hour, minute, second = (padded // 10**power % 100 for power in (8, 6, 4, 2, 0))
        days = calendar_days(padded // 10**10, month, day) + day_share(hour, minute, second)
        return np.where(values == np.floor(values), days, np.nan)


@dataclass(frozen=True)
class Epoch:
    """A count of days or of shorter units. It is recognised within `window`, and read within `readable`."""

    name: str
    per_day: int
    readable: tuple[float, float]
    at_1970: int = 0

    @property
    def window(self) -> tuple[float, float]:
        return self.at_1970 + _FIRST_DAY * self.per_day, self.at_1970 + _LAST_DAY * self.per_day

    def days(self, values: np.ndarray) -> np.ndarray:
        return (values - self.at_1970) / self.per_day


NumberFormat = Digits | Epoch

MONTHS = Digits(6)
SERIALS = Epoch("Excel serials", 1, (3_000, 73_051), at_1970=25_569)
FORMATS: tuple[NumberFormat, ...] = (
    MONTHS,
    *map(Digits, (8, 10, 12, 14)),
    SERIALS,
    Epoch("seconds since 1970", _DAY_SECONDS, (1e8, 4.1e9)),
    Epoch("milliseconds since 1970", 1000 * _DAY_SECONDS, (2.1e11, 4.1e12)),
)
# Without a known format, the size of a number tells it. YYYYMMDDhh has the size of seconds, which are commoner.
_BY_SIZE = (Digits(4), *(number_format for number_format in FORMATS if number_format != Digits(10)))
_WINDOWS = [(number_format, *number_format.window) for number_format in FORMATS]

# What databases write for "no date" and "never".
_SENTINELS = np.unique(
    [-1.0, 0, 1, 2_958_465, 2**31 - 1, 253_402_214_400, 253_402_300_799, 253_402_214_400_000, 253_402_300_799_000]
    + [int(sign + digit * width) for sign, digit in (("", "8"), ("", "9"), ("-", "9")) for width in range(2, 15)]
    + [
        int((day + clock)[:width])
        for day in ("00010101", "18991230", "18991231", "19000101", "20991231", "29991231", "99990101", "99991231")
        for clock in ("000000", "235959")
        for width in (6, 8, 10, 12, 14)
    ]
)


def _is_sentinel(values: np.ndarray) -> np.ndarray:
    return _SENTINELS.take(_SENTINELS.searchsorted(values), mode="clip") == values


def number_days(values: np.ndarray, number_format: NumberFormat | None) -> np.ndarray:
    """NaN for a sentinel, and for any other number that is no date."""
    days, real = np.full(len(values), np.nan), ~_is_sentinel(values)
    for candidate in (number_format,) if number_format else _BY_SIZE:
        low, high = candidate.readable
        inside = real & (values >= low) & (values < high)
        days[inside] = candidate.days(values[inside])
    return days


@dataclass(frozen=True, eq=False)
class Histogram:
    """The numbers that are dates in one format, counted by the hour."""

    hours: np.ndarray  # since 1970: distinct and sorted
    counts: np.ndarray
    rounded: int  # numbers that are round as amounts are: to the cent, or to a thousand
    on_clock: int  # numbers that are round as times are: to the second of a day, or to the minute

    def __add__(self, other: Histogram) -> Histogram:
        hours, positions = np.unique(np.concatenate([self.hours, other.hours]), return_inverse=True)
        counts = np.bincount(positions, np.concatenate([self.counts, other.counts])).astype(np.int64)
        return Histogram(hours, counts, self.rounded + other.rounded, self.on_clock + other.on_clock)

    @property
    def rows(self) -> int:
        return int(self.counts.sum())


@dataclass(frozen=True)
class DateCounts:
    """How a column's numbers would read as dates. Past `MOST_OUTSIDERS` nothing more is counted."""

    histograms: dict[NumberFormat, Histogram] = field(default_factory=dict)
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
    real = values[~_is_sentinel(values)]
    smallest, largest = real.min(initial=np.inf), real.max(initial=-np.inf)
    inside = {
        number_format: (real >= low) & (real < high)
        for number_format, low, high in _WINDOWS
        if largest >= low and smallest < high
    }
    outsiders = len(real) - (int(np.any(list(inside.values()), axis=0).sum()) if inside else 0)
    if outsiders > spare_outsiders:
        return DateCounts(outsiders=outsiders)
    histograms = {number_format: _histogram(real[rows], number_format) for number_format, rows in inside.items()}
    return DateCounts(histograms, len(values) - len(real), outsiders)


def _histogram(values: np.ndarray, number_format: NumberFormat) -> Histogram:
    days = number_format.days(values)
    seconds = days[~np.isnan(days)] * _DAY_SECONDS
    hours, counts = np.unique((np.rint(seconds) // 3600).astype(np.int64), return_counts=True)
    if number_format == SERIALS:
        timed = seconds[values != np.floor(values)]
        return Histogram(hours, counts, _multiples(timed, _DAY_SECONDS / 100), _multiples(timed, 1))
    return Histogram(hours, counts, _multiples(seconds, 1000), _multiples(seconds, 60))


def _multiples(seconds: np.ndarray, step: float) -> int:
    return int(np.count_nonzero(abs(seconds - np.rint(seconds / step) * step) < 1e-3))
