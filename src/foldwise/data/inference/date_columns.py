"""From the evidence of a whole column to whether it holds dates, and in which format its numbers do."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from foldwise.data.inference.date_shapes import date_shape
from foldwise.data.inference.evidence import Evidence
from foldwise.data.parsing.numeric_dates import FORMATS, Epoch, NumberFormat, months_of

_MOST_CELLS = 0.9
_MOST_NUMBERS = 0.97
_VOUCHING_SHARE = 0.1  # so many dates in text show that the numbers among them are dates too


@dataclass(frozen=True)
class NumericDates:
    format: NumberFormat
    rows: int
    first: np.datetime64
    last: np.datetime64
    shape: str | None  # None where the numbers could as well be quantities or codes

    def note(self, name: str) -> str:
        seen = f"{self.format.name} from {self.first} to {self.last} {self.shape or ''}".rstrip()
        return f'Column {name!r} is read as dates, as it holds {seen}; kind = "numeric" in --config overrides.'


def numeric_dates(seen: Evidence) -> NumericDates | None:
    """The format in which nearly all the numbers are dates, if there is one."""
    histograms, numbers = seen.date_counts.histograms, seen.cells["numbers"] - seen.date_counts.sentinels
    # Digits come first among the formats, so they win over seconds: they seldom fit by chance.
    fitting = (form for form in FORMATS if form in histograms and histograms[form].rows >= _MOST_NUMBERS * numbers)
    if not histograms or (number_format := next(fitting, None)) is None:
        return None
    if isinstance(number_format, Epoch) and {"formatted", "unsure comma"} & seen.signs.keys():
        return None  # $44,197 is an amount, whatever its shape
    histogram = histograms[number_format]
    first, last = (histogram.hours[[0, -1]] // 24).astype("datetime64[D]")
    return NumericDates(number_format, histogram.rows, first, last, date_shape(number_format, histogram))


def holds_dates(seen: Evidence, has_settings: bool) -> bool:
    """Settings ask for an input, so they keep numbers as numbers, and months or quarters as categories."""
    dates = 0 if lacks_year(seen) else seen.cells["dates"]
    if has_settings:
        is_period = {"period", "short month"} & seen.signs.keys() and not {"day", "reversible"} & seen.signs.keys()
        return not is_period and dates > _MOST_CELLS * seen.filled
    filled = seen.filled - seen.date_counts.sentinels
    if (found := numeric_dates(seen)) and (found.shape or dates >= _VOUCHING_SHARE * filled):
        dates += found.rows
    return dates > _MOST_CELLS * filled


def time_dates(seen: Evidence) -> NumericDates | None:
    """For a column that is known to hold times, numbers need no shape if all of them can be dates."""
    found = numeric_dates(seen)
    return found if found and (found.shape or found.rows == seen.cells["numbers"]) else None


def lacks_year(seen: Evidence) -> bool:
    """Whether the numbers in dates such as 21-Jan run through the days of a month, and so are no years."""
    if "short month" not in seen.signs or seen.date_ends is None:
        return False
    first, last = 1970 + months_of(seen.date_ends[:, 0]) // 12
    return bool(2001 <= first <= 2010 and 2028 <= last <= 2031)
