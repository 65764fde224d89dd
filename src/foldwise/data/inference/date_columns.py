"""From the evidence of a whole column to whether it holds dates, and in which format its numbers do."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from foldwise.core.schema import DateFormat
from foldwise.data.inference.date_shapes import date_shape
from foldwise.data.inference.evidence import Evidence
from foldwise.data.parsing.numeric_dates import FORMATS, SHAPE_ONLY, Digits
from foldwise.messages.message import Message

_MOST_CELLS = 0.9
_MOST_NUMBERS = 0.97
_VOUCHING_SHARE = 0.1  # so many dates in text show that the numbers among them are dates too
_FORMAT_NOUNS = {
    "excel": "excel_serials",
    "seconds": "epoch_seconds",
    "milliseconds": "epoch_milliseconds",
    "sas": "sas_days",
    "days": "epoch_days",
}


@dataclass(frozen=True)
class NumericDates:
    format: DateFormat
    rows: int
    first: np.datetime64
    last: np.datetime64
    shape: str | None  # None where the numbers could as well be quantities or codes

    def note(self, name: str) -> Message:
        form = Message(_FORMAT_NOUNS[self.format]) if self.format in _FORMAT_NOUNS else self.format
        held = Message(self.shape or "dates_in_span", form=form, first=str(self.first), last=str(self.last))
        return Message("read_as_dates", name=name, held=held)


def numeric_dates(seen: Evidence, preferred: DateFormat | None = None) -> NumericDates | None:
    """The format in which nearly all the numbers are dates, if there is one. One with a shape comes first."""
    histograms, numbers = seen.date_counts.histograms, seen.cells["numbers"] - seen.date_counts.sentinels
    is_amount = {"formatted", "unsure comma"} & seen.signs.keys()  # as $44,197 is, whatever its shape
    shapeless = None
    # Digits come first among the formats, so they win over seconds: they seldom fit by chance.
    for name in filter(None, (preferred, *FORMATS) if histograms else ()):
        if (histogram := histograms.get(FORMATS[name])) and histogram.rows >= _MOST_NUMBERS * numbers:
            if is_amount and not isinstance(FORMATS[name], Digits):
                continue
            first, last = (histogram.hours[[0, -1]] // 24).astype("datetime64[D]")
            found = NumericDates(name, histogram.rows, first, last, date_shape(FORMATS[name], histogram))
            if found.shape or name == preferred:
                return found
            if name not in SHAPE_ONLY:
                shapeless = shapeless or found
    return shapeless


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


def lacks_year(seen: Evidence) -> bool:
    """Whether the numbers in dates such as 21-Jan run through the days of a month, and so are no years."""
    return "short month" in seen.signs and seen.years_look_like_days
