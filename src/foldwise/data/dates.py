"""Dates in the usual spellings, as days since 1970."""

import numpy as np
import polars as pl

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_NAME = rf"(?<month>{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_DAY = "(?<day>[0-9]{1,2})(?:st|nd|rd|th)?"
_YEAR = "(?<year>[0-9]{4}|[0-9]{2})"
_WEEKDAY = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_CLOCK = (
    "(?:(?:t|:|,? *)(?<hour>[0-9]{1,2})[:时](?<minute>[0-9]{2})分?(?::?(?<second>[0-9]{2}(?:[.][0-9]+)?)秒?)?"
    " ?(?<half>am|pm)? ?(?:z|utc|gmt)?(?:(?<zone>[-+][0-9]{2}):?(?<zone_minute>[0-9]{2})?)?)?"
)
# Each spelling, and whether its day and month could be the other way round.
_SPELLINGS = [
    ("(?<year>[0-9]{4}) ?[-/.年] ?(?<month>[0-9]{1,2}) ?[-/.月] ?(?<day>[0-9]{1,2}) ?[日号]?", False),
    ("(?<year>(?:19|20)[0-9]{2})[-/年](?<month>[0-9]{1,2})月?(?<day>)", False),
    ("(?<month>[0-9]{1,2})[-/](?<year>(?:19|20)[0-9]{2})(?<day>)", False),
    (f"(?<day>[0-9]{{1,2}})[-/](?<month>[0-9]{{1,2}})[-/]{_YEAR}", True),
    ("(?<day>[0-9]{1,2})[.] ?(?<month>[0-9]{1,2})[.] ?(?<year>[0-9]{4})", True),
    ("(?<day>[0-9]{2})[.](?<month>[0-9]{2})[.](?<year>[0-9]{2})", True),  # 1.2.10 is a version
    (f"{_DAY}[-/. ]*{_NAME}[-/, ]*{_YEAR}", False),
    (f"{_NAME}[-/ ]{_DAY}[-/, ]+{_YEAR}", False),
    (f"{_NAME}[-/, ]*(?<year>[0-9]{{4}})(?<day>)", False),
]
# A quick first test, since most text is not a date.
_LIKELY = f"(?i)^{_WEEKDAY}(?:[0-9]{{1,4}} ?[-/.年] ?[0-9]|(?:[0-9]{{1,2}}[a-z]{{0,2}}[-/. ]*)?(?:{'|'.join(_MONTHS)}))"


def date_readings(texts: pl.Series) -> np.ndarray:
    """Each tidied text read in each of the orders dmy, mdy and ymd, as (3, texts). NaN where it is no date."""
    values = np.full((3, len(texts)), np.nan)
    unread = np.flatnonzero(texts.str.contains(_LIKELY).to_numpy())
    candidates = texts.gather(unread).str.to_lowercase()
    for chinese, half in (("上午", "am"), ("下午", "pm")):
        candidates = candidates.str.replace(f"{chinese} ?(.+)", f"$1 {half}")
    for spelling, reversible in _SPELLINGS:
        if not len(unread):
            break
        pattern = f"^{_WEEKDAY}{spelling}{_CLOCK}$"
        fits = candidates.str.contains(pattern).to_numpy()
        if fits.any():
            year, month, day, clock = _parts(candidates.filter(fits).str.extract_groups(pattern).struct.unnest())
            values[:, unread[fits]] = _days(year, month, day) + clock
            if reversible:
                values[1, unread[fits]] = _days(year, day, month) + clock
                values[2, unread[fits]] = _days(day, month, year) + clock
            unread, candidates = unread[~fits], candidates.filter(~fits)
    return values


def _parts(groups: pl.DataFrame) -> list[np.ndarray]:
    """Year, month, day, and the time of day in UTC as a share of a day."""

    def number(name: str, default: int = 0) -> pl.Expr:
        return pl.col(name).cast(pl.Float64, strict=False).fill_null(default)

    hour, half = number("hour"), pl.col("half")
    hours = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    zone_sign = pl.when(pl.col("zone").str.starts_with("-")).then(-1).otherwise(1)
    minutes = (hours - number("zone")) * 60 + number("minute") - zone_sign * number("zone_minute")
    parts = groups.select(
        year=number("year").cast(pl.Int64),
        month=pl.col("month").replace(_MONTHS, [str(month) for month in range(1, 13)]).cast(pl.Int64),
        day=number("day", 1).cast(pl.Int64),
        clock=(minutes * 60 + number("second")) / 86_400,
    )
    return [part.to_numpy() for part in parts]


def _days(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    year = year + np.select([year < 69, year < 100], [2000, 1900])  # the POSIX rule
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    dates = months.astype("datetime64[D]") + (day - 1)
    real = (month >= 1) & (month <= 12) & (dates.astype("datetime64[M]") == months)
    return np.where(real, dates.astype(np.int64), np.nan)
