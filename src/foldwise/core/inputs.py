"""What a term reads: a column as it is, or a part of a date column."""

from typing import Literal

import msgspec
import numpy as np

DatePart = Literal["hour", "weekday", "day", "month"]


class Input(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    column: str
    part: DatePart | None = None


def date_part(days: np.ndarray, part: DatePart) -> np.ndarray:
    """The hour (0 to 23), weekday (Monday is 1), day (from 1) or month (from 1) of days since 1970. NaN stays NaN."""
    # Rounded to the millisecond, because 10:00 as a share of a day may fall just short of 10:00.
    hours = np.rint(np.nan_to_num(days) * 86_400_000).astype(np.int64) // 3_600_000
    if part == "hour":
        values = hours % 24
    elif part == "weekday":
        values = (hours // 24 + 3) % 7 + 1  # 1 January 1970 was a Thursday
    else:
        dates = (hours // 24).astype("datetime64[D]")
        months = dates.astype("datetime64[M]")
        values = 1 + (months.astype(np.int64) % 12 if part == "month" else (dates - months).astype(np.int64))
    return np.where(np.isnan(days), np.nan, values)
