"""Whether numbers that could be dates are spread as dates are, and not as amounts, measurements or codes."""

from __future__ import annotations

import math

import numpy as np

from foldwise.data.inference.date_counts import HourHistogram
from foldwise.data.parsing.numeric_dates import MONTHS, SERIALS, SHAPE_ONLY, Digits, Layout, NumberFormat, months_of

_NEARLY_ALL = 0.95
_LONGEST_SPAN = 15 * 366  # days
_SHORTEST_SPAN = 28  # days, or hours where seconds are counted
_ENOUGH_ROWS = 100  # with fewer, a bell's tail is often missing
_ENOUGH_PAIRS = 20


def date_shape(number_format: NumberFormat, histogram: HourHistogram) -> str | None:
    """What shows that these numbers are dates, as the kind of a message. None if nothing does."""
    days = np.unique(histogram.hours // 24)
    if isinstance(number_format, Digits):
        convincing = _is_run_of_months(months_of(days)) if number_format == MONTHS else len(histogram.hours) > 1
        return "dates_fit_calendar" if convincing else None
    if isinstance(number_format, Layout):
        return "dates_fit_calendar" if _follows_calendar(number_format.letters, days) else None
    if number_format in SHAPE_ONLY.values():
        # Amounts of this size are common, and may fill a span or be multiples of seven.
        pattern = _calendar_pattern(days, caution=3)
        return None if pattern == "dates_on_one_weekday" else pattern
    if 2 * histogram.rounded > histogram.rows:
        return None
    if pattern := _calendar_pattern(days):
        return pattern
    if len(histogram.hours) >= 12 and histogram.on_clock >= _NEARLY_ALL * histogram.rows:
        return "dates_fit_clock"
    counts = _central_counts(histogram, 24)
    if len(counts) < _SHORTEST_SPAN and number_format != SERIALS:
        counts, cycle = _central_counts(histogram, 1), 24
    else:
        cycle = 7
    if not _SHORTEST_SPAN <= len(counts) <= _LONGEST_SPAN or counts.sum() < _ENOUGH_ROWS:
        return None
    return "dates_fill_span" if _is_dense(counts, cycle) and _ends_sharply(counts) else None


def _is_run_of_months(months: np.ndarray) -> bool:
    """Short series of codes, such as 200001 to 200009 or 201001, 201002, 202001, are valid months too."""
    if len(months) < 3 or set((1970 + months // 12).tolist()) <= {1900, 2000}:
        return False
    steps = np.diff(months)
    return bool(steps.mean() <= 2 or steps.min() == steps.max() <= 12 or len(np.unique(months % 12)) >= 10)


def _follows_calendar(letters: str, days: np.ndarray) -> bool:
    """Nested codes are often valid dates too, but they do not roll over where months and years do."""
    if letters == "YYYYWW":
        years = months_of(days + 3) // 12  # a week belongs to the year of its Thursday
        is_whole_year = any(np.unique(years, return_counts=True)[1] >= 52) and bool(years[-1] > 2000 - 1970)
        return _is_unbroken(days // 7, 13) and (is_whole_year or _turns_year(days // 7, years))
    months = np.unique(months_of(days))
    is_monthly = _is_unbroken(months, 13) and _turns_year(months, months // 12)
    dates = days.astype("datetime64[D]")
    days_of_month = np.unique(dates - dates.astype("datetime64[M]")).astype(np.int64) + 1
    if letters == "YYMM":
        return is_monthly
    if letters == "YYMMDD":  # DDMMYY is valid too, but then its few years would be the only days of the month
        is_daily = _is_unbroken(months, 3) and len(days_of_month) >= 20 and days_of_month[-1] == 31
        return is_daily or (is_monthly and _calendar_pattern(days) is not None)
    return is_monthly or bool(len(days) >= 10 and len(days_of_month) > 1 and days_of_month[-1] > 12)


def _is_unbroken(periods: np.ndarray, enough: int) -> bool:
    return len(periods) >= enough and bool((np.diff(periods) == 1).mean() >= 0.9)


def _turns_year(periods: np.ndarray, years: np.ndarray) -> bool:
    return bool(np.diff(years)[np.diff(periods) == 1].any())


def _calendar_pattern(days: np.ndarray, caution: int = 1) -> str | None:
    """Each pattern needs so many distinct days that chance gives it less than once in 10,000 columns."""
    weekdays = (days + 3) % 7
    patterns = (
        ("dates_at_month_ends", months_of(days - 1) != months_of(days + 1), 4 * caution),
        ("dates_on_one_weekday", weekdays == np.bincount(weekdays).argmax(), 7),
        ("dates_on_weekdays", weekdays < 5, 40 * caution),
    )
    return next((name for name, fits, enough in patterns if len(days) >= enough and fits.mean() >= _NEARLY_ALL), None)


def _central_counts(histogram: HourHistogram, hours: int) -> np.ndarray:
    """Rows in each period of so many hours, without the outliers and the two end periods, where a cap piles rows up."""
    periods = histogram.hours // hours
    trimmed = histogram.rows // 200
    first, last = periods[histogram.counts.cumsum().searchsorted([trimmed + 1, histogram.rows - trimmed])]
    inside = (periods > first) & (periods < last)
    return np.bincount(periods[inside] - first - 1, histogram.counts[inside], max(last - first - 1, 0))


def _is_dense(counts: np.ndarray, cycle: int) -> bool:
    """Dates are about as often a cycle apart as equal. Codes and round amounts are far more often equal."""
    if np.count_nonzero(counts) >= 0.9 * len(counts):
        return True
    equal = (counts * (counts - 1)).mean()
    apart = (counts[cycle:] * counts[:-cycle]).mean()
    # Codes come in clusters, with long empty stretches between them.
    longest_gap = np.diff(np.flatnonzero(counts)).max(initial=0)
    return bool(apart * len(counts) >= _ENOUGH_PAIRS and equal <= 1.5 * apart and longest_gap <= len(counts) / 10)


def _ends_sharply(counts: np.ndarray) -> bool:
    """Dates stop on the day of the export, where a quantity thins out."""
    tenths = np.diff(np.interp(np.linspace(0, len(counts), 11), np.arange(len(counts) + 1), [0, *counts.cumsum()]))
    return bool(tenths[-1] - math.sqrt(tenths[-1]) >= 0.4 * tenths.max())
