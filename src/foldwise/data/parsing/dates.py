"""Dates written as text, as days since 1970. A month, quarter or week stands for its first day."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from foldwise.data.parsing.numeric_dates import calendar_days, day_share, week_starts, with_century

# A "reversible" day could be the month. In a "short month" such as Jan-21, the year could be a day.
Form = Literal["day", "reversible", "period", "short month"]

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_NAME = rf"(?<month>{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_MONTH = "(?<month>[0-9]{1,2})"
_DAY = "(?<day>[0-9]{1,2})(?:st|nd|rd|th)?"
_YEAR = "(?<year>[0-9]{4}|[0-9]{2})"
_FULL_YEAR = "(?<year>(?:19|20)[0-9]{2})"
_NEAR_YEAR = "(?<year>(?:19|20)?[0-9]{2})"
_WEEKDAY = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_CLOCK = (
    "(?:(?:[-t:_]|,? *)(?<hour>[0-9]{1,2})[:时](?<minute>[0-9]{2})分?(?::?(?<second>[0-9]{2}(?:[.][0-9]+)?)秒?)?"
    " ?(?<half>am|pm)? ?(?:z|utc|gmt)?(?:(?<zone>[-+][0-9]{2}):?(?<zone_minute>[0-9]{2})?)?)?"
)
_SPELLINGS: list[tuple[str, Form]] = [
    (f"(?<year>[0-9]{{4}}) ?[-/._年] ?{_MONTH} ?[-/._月] ?(?<day>[0-9]{{1,2}}) ?[日号]?", "day"),
    (f"{_FULL_YEAR}(?:[-/_年]|[- ]?m){_MONTH}(?:月份?)?", "period"),
    (f"{_MONTH}[-/]{_FULL_YEAR}", "period"),
    (f"(?<day>[0-9]{{1,2}})[-/]{_MONTH}[-/]{_YEAR}", "reversible"),
    (f"(?<day>[0-9]{{1,2}})[.] ?{_MONTH}[.] ?(?<year>[0-9]{{4}})", "reversible"),
    ("(?<day>[0-9]{2})[.](?<month>[0-9]{2})[.](?<year>[0-9]{2})", "reversible"),  # 1.2.10 is a version
    (f"{_DAY}[-/. ]*{_NAME}[-/, ]*{_YEAR}", "day"),
    (f"{_NAME}[-/ ]{_DAY}[-/, ]+{_YEAR}", "day"),
    (f"{_NAME}[-/, ]*(?<year>[0-9]{{4}})", "period"),
    (f"{_FULL_YEAR}(?<month>[0-9]{{2}})(?<day>[0-9]{{2}})", "day"),
    (f"{_FULL_YEAR}[-/ ]?{_NAME}[-/ ]?{_DAY}", "day"),
    (f"{_FULL_YEAR}[-/ ]?{_NAME}", "period"),
    (f"{_NAME}[-/ ]?['’]?(?<year>[0-9]{{2}})", "short month"),
    (f"(?<year>[0-9]{{2}})[-/ ]{_NAME}", "short month"),
    (f"{_NEAR_YEAR}[-/_ 年]?q(?<quarter>[1-4])", "period"),
    (f"q(?<quarter>[1-4])[-/_, ]*['’]?{_NEAR_YEAR}", "period"),
    (f"(?<quarter>[1-4])q[- ]?['’]?{_NEAR_YEAR}", "period"),
    (f"{_FULL_YEAR} ?年 ?第? ?(?<quarter>[1-4一二三四]) ?季度?", "period"),
    (f"{_FULL_YEAR}[- ]?h(?<semester>[12])", "period"),
    (f"h(?<semester>[12])[- ]{_FULL_YEAR}", "period"),
    (f"{_FULL_YEAR}-?w(?<week>[0-9]{{2}})-?(?<day>[1-7])", "day"),
    (f"{_FULL_YEAR}(?:[-/_ ]?wk?|年第?)(?<week>[0-9]{{1,2}})周?", "period"),
    (f"{_FULL_YEAR}-{_MONTH}-{_DAY}/[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}", "period"),  # a week, as pandas writes it
]
_DATE = "^([0-9]{8}|[0-9]{1,4}[-/._][0-9a-z]{1,3}[-/._][0-9]{1,4})"
# Other ways to write the time. Four digits after a dash are no time: 20210105-0012 numbers an order.
_CLOCK_REWRITES = [
    ("上午 ?(.+)", "$1 am"),
    ("下午 ?(.+)", "$1 pm"),
    (f"{_DATE}[-t_ ]([0-9]{{2}})[-._]?([0-9]{{2}})[-._]?([0-9]{{2}})", "$1 $2:$3:$4"),
    (f"{_DATE}(?:t([0-9]{{2}})|[-t_ ]([0-9]{{2}})[-._h])([0-9]{{2}})", "$1 $2$3:$4"),
]
# A quick first test, since most text is not a date.
_LIKELY = (
    f"(?i)^{_WEEKDAY}(?:[0-9]{{1,4}} ?(?:[-/._] ?[0-9]|年)|[0-9]{{8}}[-t_: ][0-9]"
    f"|[0-9]{{1,4}}[-/_ ]?(?:[qhm]|wk?)[-'’ ]?[0-9]"
    f"|[qh][1-4]|(?:[0-9]{{1,4}}[a-z]{{0,2}}[-/. ]*)?(?:{'|'.join(_MONTHS)}))"
)
_WORD_NUMBERS = {word: str(number) for words in (_MONTHS, "一二三四") for number, word in enumerate(words, 1)}


@dataclass(frozen=True, eq=False)
class DateReadings:
    days: np.ndarray  # in each of the orders dmy, mdy and ymd, as (3, texts); NaN where a text is no date
    utc_offsets: np.ndarray  # in days, by which each clock as written is ahead of UTC
    forms: dict[Form, str]  # an example of each


def date_readings(texts: pl.Series) -> DateReadings:
    """Of tidied texts."""
    readings = DateReadings(np.full((3, len(texts)), np.nan), np.zeros(len(texts)), {})
    unread = np.flatnonzero(texts.str.contains(_LIKELY).to_numpy())
    candidates = texts.gather(unread).str.to_lowercase()
    for old, new in _CLOCK_REWRITES if len(unread) else ():
        candidates = candidates.str.replace(old, new)
    for spelling, form in _SPELLINGS:
        if not len(unread):
            break
        pattern = f"^{_WEEKDAY}{spelling}{_CLOCK}$"
        fits = candidates.str.contains(pattern).to_numpy()
        if fits.any():
            groups = candidates.filter(fits).str.extract_groups(pattern).struct.unnest()
            time_of_day, readings.utc_offsets[unread[fits]] = _clock(groups)
            readings.days[:, unread[fits]] = _days(groups, form) + time_of_day
            readings.forms.setdefault(form, texts[int(unread[fits][0])])
            unread, candidates = unread[~fits], candidates.filter(~fits)
    return readings


def _days(groups: pl.DataFrame, form: Form) -> np.ndarray:
    def part(name: str) -> np.ndarray:
        if name not in groups.columns:
            return np.ones(groups.height, np.int64)
        texts = groups[name].replace(_WORD_NUMBERS) if name in ("month", "quarter") else groups[name]
        return texts.cast(pl.Int64).to_numpy()

    year, day = part("year"), part("day")
    month = part("month") + 3 * (part("quarter") - 1) + 6 * (part("semester") - 1)
    if "week" in groups.columns:
        return week_starts(year, part("week")) + (day - 1.0)
    orders = [(year, month, day), (year, day, month), (day, month, year)][: 3 if form == "reversible" else 1]
    return np.array([calendar_days(with_century(year), month, day) for year, month, day in orders])


def _clock(groups: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The time as written and its zone's offset from UTC, as shares of a day."""

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64, strict=False).fill_null(0)

    hour, half = number("hour"), pl.col("half")
    zone_sign = pl.when(pl.col("zone").str.starts_with("-")).then(-1).otherwise(1)
    parts = groups.select(
        hour=pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm")),
        minute=number("minute"),
        second=number("second"),
        offset=(number("zone") * 60 + zone_sign * number("zone_minute")) / 1440,
    )
    *clock, offset = (part.to_numpy() for part in parts)
    return day_share(*clock), offset
