"""Dates written as numbers, by their digits (20210105) or as counts from an epoch (44197), as days since 1970."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from foldwise.core.schema import DateFormat

DAY_SECONDS = 86_400
_FIRST_DAY, _LAST_DAY = 10_957, 24_106  # the years 2000 to 2035


def calendar_days(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    """NaN where the calendar has no such day."""
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    dates = months.astype("datetime64[D]") + (day - 1)
    real = (month >= 1) & (month <= 12) & (dates.astype("datetime64[M]") == months)
    return np.where(real, dates.astype(np.int64), np.nan)


def week_starts(year: np.ndarray, week: np.ndarray) -> np.ndarray:
    """The first ISO week is the one that holds 4 January. Other calendars have a week 0 before it."""
    fourth = calendar_days(year, np.ones_like(year), np.full_like(year, 4))
    return np.where(week <= 53, fourth - (fourth + 3) % 7 + 7 * (week - 1), np.nan)


def with_century(year: np.ndarray) -> np.ndarray:
    return year + np.select([year < 69, year < 100], [2000, 1900])  # the POSIX rule


def day_share(hour: np.ndarray, minute: np.ndarray, second: np.ndarray) -> np.ndarray:
    """NaN where the clock has no such time."""
    seconds = (hour * 60 + minute) * 60 + second
    return np.where((minute < 60) & (second < 61) & (seconds <= DAY_SECONDS), seconds / DAY_SECONDS, np.nan)


def months_of(days: np.ndarray) -> np.ndarray:
    """Months since 1970."""
    return np.nan_to_num(days).astype(np.int64).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)


@dataclass(frozen=True)
class Digits:
    """The first `width` digits of YYYYMMDDhhmmss."""

    width: int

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
class Layout:
    """Digits in another order, or without the century. Leading zeros may be lost."""

    letters: str
    window: tuple[float, float]

    @property
    def readable(self) -> tuple[float, float]:
        return 0, self.window[1]

    def days(self, values: np.ndarray) -> np.ndarray:
        whole = values.astype(np.int64)

        def part(letter: str) -> np.ndarray:
            width = self.letters.count(letter)
            return whole // 10 ** self.letters[::-1].index(letter) % 10**width if width else np.ones_like(whole)

        year = part("Y") if "YYYY" in self.letters else with_century(part("Y"))
        days = week_starts(year, part("W")) if "W" in self.letters else calendar_days(year, part("M"), part("D"))
        return np.where((values == whole) & (year >= 1900) & (year < 2100), days, np.nan)


@dataclass(frozen=True)
class Epoch:
    """A count of days or of shorter units. It is recognised within `window`, and read within `readable`."""

    per_day: int
    readable: tuple[float, float]
    at_1970: int = 0

    @property
    def window(self) -> tuple[float, float]:
        return self.at_1970 + _FIRST_DAY * self.per_day, self.at_1970 + _LAST_DAY * self.per_day

    def days(self, values: np.ndarray) -> np.ndarray:
        return (values - self.at_1970) / self.per_day


NumberFormat = Digits | Layout | Epoch

MONTHS = Digits(6)
SERIALS = Epoch(1, (3_000, 73_051), at_1970=25_569)
FORMATS: dict[DateFormat, NumberFormat] = {
    "YYYYMM": MONTHS,
    "YYYYMMDD": Digits(8),
    "YYYYMMDDhh": Digits(10),
    "YYYYMMDDhhmm": Digits(12),
    "YYYYMMDDhhmmss": Digits(14),
    "excel": SERIALS,
    "seconds": Epoch(DAY_SECONDS, (1e8, 4.1e9)),
    "milliseconds": Epoch(1000 * DAY_SECONDS, (2.1e11, 4.1e12)),
}
# Ordinary quantities and codes have the size of these, so only a column's shape can choose one.
SHAPE_ONLY: dict[DateFormat, NumberFormat] = {
    "YYMMDD": Layout("YYMMDD", (101, 1e6)),
    "YYMM": Layout("YYMM", (501, 1e4)),  # room numbers start lower
    "YYYYWW": Layout("YYYYWW", MONTHS.window),
    "MMDDYYYY": Layout("MMDDYYYY", (1e6, 13e6)),
    "DDMMYYYY": Layout("DDMMYYYY", (1e6, 32e6)),
    "sas": Epoch(1, (2, 51_135), at_1970=3_653),
    "days": Epoch(1, (2, 47_482)),
}
# Without a known format, the size of a number tells it. YYYYMMDDhh has the size of seconds, which are commoner.
_BY_SIZE = (Digits(4), *(FORMATS[name] for name in FORMATS if name != "YYYYMMDDhh"))
FORMATS |= SHAPE_ONLY

# What databases write for "no date" and "never".
_SENTINELS = np.unique(
    [-1.0, 0, 1, 2_958_465, 2**31 - 1, 253_402_214_400, 253_402_300_799, 253_402_214_400_000, 253_402_300_799_000]
    + [1_01_1900, 12_31_9999, 31_12_9999]
    + [int(sign + digit * width) for sign, digit in (("", "8"), ("", "9"), ("-", "9")) for width in range(2, 15)]
    + [
        int((day + clock)[:width])
        for day in ("00010101", "18991230", "18991231", "19000101", "20991231", "29991231", "99990101", "99991231")
        for clock in ("000000", "235959")
        for width in (6, 8, 10, 12, 14)
    ]
)


def is_sentinel(values: np.ndarray) -> np.ndarray:
    return _SENTINELS.take(_SENTINELS.searchsorted(values), mode="clip") == values


def number_days(values: np.ndarray, date_format: DateFormat | None) -> np.ndarray:
    """NaN for a sentinel, and for any other number that is no date."""
    days = np.full(len(values), np.nan)
    real = ~is_sentinel(values) | (date_format == "YYMMDD")  # where 010101 is a day in 2001
    for candidate in (FORMATS[date_format],) if date_format else _BY_SIZE:
        low, high = candidate.readable
        inside = real & (values >= low) & (values < high)
        days[inside] = candidate.days(values[inside])
    return days
