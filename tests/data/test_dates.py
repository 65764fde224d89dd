"""A date is a date however it is written, and a quantity or a code is not."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from foldwise.core.schema import Schema
from foldwise.data.formats.source import open_source
from foldwise.data.inference.evidence import examine
from foldwise.data.inference.kinds import infer_kind
from foldwise.data.inference.labelled import load_labelled
from foldwise.data.inference.roles import Roles
from foldwise.data.parsing.apply import as_table
from foldwise.data.parsing.cells import RawNumbers
from foldwise.errors import FoldwiseError
from foldwise.settings.columns import ColumnSettings
from foldwise.settings.reading import ReadOptions
from tests.data.tables import blocks, column_file, contents, reasons, times, train

EPOCH, DAY = pd.Timestamp("1970-01-01"), pd.Timedelta(days=1)
MOMENTS = pd.Timestamp("2021-01-01") + pd.to_timedelta(np.random.default_rng(0).integers(0, 730 * 86_400, 400), "s")
DATES = MOMENTS.floor("D")
MONTHS, QUARTERS, WEEKS = (MOMENTS.to_period(unit).start_time for unit in "MQW")


def days(moments):
    return ((moments - EPOCH) / DAY).to_numpy()


def digits(pattern):
    return MOMENTS.strftime(pattern).astype("int64")


def frame(cells):
    rows = np.arange(len(cells))
    return pd.DataFrame({"x": cells, "other": rows % 7, "bad": rows % 2})


def read_days(training):
    assert reasons(training) == {"x": "date"}
    assert training.columns[0].kind == "date"
    return np.concatenate([block.table.columns["x"].values for block in blocks(training)])


def assert_days(read, expected):
    np.testing.assert_allclose(read, expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("moment", "texts"),
    [
        ("2021-03-01", "Mar-21|Mar 21|Mar'21|March ’21|MAR21|21-Mar|2021-Mar|2021M03|2021m3|2021_03|2021年3月份"),
        ("2021-04-01", "2021Q2|2021-Q2|2021 q2|Q2 2021|Q2'21|2Q21|21Q2|2021年第2季度|2021年二季度"),
        ("2021-07-01", "2021H2|H2 2021"),
        ("2021-02-01", "2021-W05|2021W5|2021年第5周|2021-02-01/2021-02-07"),
        ("2021-02-03", "2021-W05-3|2021-Feb-03|2021_02_03"),
        ("2019-12-30", "2020-W01"),
        ("2020-09-01 10:20:30", "2020-09-01-10:20:30|2020-09-01_10-20-30|2020-09-01-10.20.30.000|2020-09-01_102030"),
        ("2021-01-05 10:30", "20210105T103000|20210105T1030|20210105 10:30:00|20210105_103000|20210105T113000+0100"),
        ("2021-01-05 10:30", "2021-01-05_10-30|2021-01-05 05:30-05|2021年1月5日 上午10:30"),
    ],
)
def test_text_spellings(moment, texts):
    cells = texts.split("|") * 2
    assert_days(read_days(train(frame(cells))), days(pd.DatetimeIndex([moment] * len(cells))))


@pytest.mark.parametrize(
    "texts", ["Q1|Q2", "Jan|Feb", "2021-W60|2021-W61", "2021Q5|2021M13", "20210105-0012|20210105-0013", "H1|H2"]
)
def test_text_that_is_no_date(texts):
    assert train(frame(texts.split("|") * 5)).kinds["x"] == "categorical"


def test_a_day_and_month_are_not_a_month_and_year():
    table = frame(DATES.strftime("%d-%b"))
    assert train(table).columns[0].kind == "categorical"
    with pytest.raises(FoldwiseError, match="no year"):
        train(table, time="x")


SPELLINGS = {
    "Jan-21": (MOMENTS.strftime("%b-%y"), MONTHS),
    "202101": (digits("%Y%m"), MONTHS),
    "20210105": (digits("%Y%m%d"), DATES),
    "2021010510": (digits("%Y%m%d%H"), MOMENTS.floor("h")),
    "202101051030": (digits("%Y%m%d%H%M"), MOMENTS.floor("min")),
    "20210105103000": (digits("%Y%m%d%H%M%S"), MOMENTS),
    "serial": (days(DATES).astype(int) + 25_569, DATES),
    "serial with time": (days(MOMENTS) + 25_569, MOMENTS),
    "serial of months": (days(MONTHS).astype(int) + 25_569, MONTHS),
    "serial of weeks": (days(WEEKS).astype(int) + 25_569, WEEKS),
    "seconds": (MOMENTS.as_unit("s").astype("int64"), MOMENTS),
    "milliseconds": (MOMENTS.as_unit("ms").astype("int64"), MOMENTS),
}
WORKDAYS = DATES - pd.to_timedelta(np.maximum(DATES.day_of_week - 4, 0), "D")
SHAPED_SPELLINGS = {
    "210105": (digits("%y%m%d"), DATES),
    "210101": (MONTHS.strftime("%y%m%d").astype("int64"), MONTHS),
    "2101": (digits("%y%m"), MONTHS),
    "202137": (digits("%G%V"), WEEKS),
    "1312021": (digits("%m%d%Y"), DATES),
    "31012021": (digits("%d%m%Y"), DATES),
    "01312021": (MOMENTS.strftime("%m%d%Y"), DATES),
    "months, day first": (MONTHS.strftime("%d%m%Y"), MONTHS),
    "months, month first": (MONTHS.strftime("%m%d%Y"), MONTHS),
    "working days since 1960": (days(WORKDAYS).astype(int) + 3653, WORKDAYS),
    "working days since 1970": (days(WORKDAYS).astype(int), WORKDAYS),
    "months since 1960": (days(MONTHS).astype(int) + 3653, MONTHS),
}


def as_source(table, form, folder):
    if form == "pandas":
        return table
    if form == "category":
        return table.astype({"x": "category"})
    table, path = pl.DataFrame(table.to_dict("list")), folder / f"table.{form}"
    if form == "polars":
        return table
    {"csv": table.write_csv, "parquet": table.write_parquet, "xlsx": table.write_excel}[form](path)
    return path


@pytest.mark.parametrize("form", ["pandas", "category", "polars", "csv", "parquet", "xlsx"])
@pytest.mark.parametrize("spelling", SPELLINGS | SHAPED_SPELLINGS)
def test_every_spelling_from_every_source(tmp_path, spelling, form):
    cells, moments = (SPELLINGS | SHAPED_SPELLINGS)[spelling]
    data = as_source(frame(cells), form, tmp_path)
    whole, streamed = train(data), train(data, piece_bytes=4000)
    assert_days(read_days(whole), days(moments))
    assert_days(read_days(streamed), days(moments))
    assert whole.notes == streamed.notes
    assert any(note.kind == "read_as_dates" for note in whole.notes) == (spelling != "Jan-21")
    assert_days(times(train(data, time="x")), days(moments))


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_few_later_rows_are_dated(spelling):
    cells, moments = SPELLINGS[spelling]
    source = open_source(frame(cells[:3]), ["bad"], ReadOptions())
    later = load_labelled(source, Schema.of({"other": "numeric"}), "bad", (0, 1), Roles("bad", time="x"))
    assert later.dated
    assert_days(times(later), days(moments[:3]))


@pytest.mark.parametrize(("unit", "moments"), [("M", MONTHS), ("Q", QUARTERS), ("W", WEEKS), ("D", DATES)])
def test_pandas_periods(unit, moments):
    periods = pd.Series(MOMENTS.to_period(unit)).mask(np.arange(400) == 5)
    assert_days(read_days(train(frame(periods))), np.where(periods.isna(), np.nan, days(moments)))


@pytest.mark.parametrize(
    ("spelling", "blanks"), [("20210105", [np.nan, 0, 99991231, 20210230]), ("serial", [np.nan, 0, 2958465, 17])]
)
def test_gaps_sentinels_and_slips_are_missing(spelling, blanks):
    cells = [*[blanks[1]] * 500, *blanks, *SPELLINGS[spelling][0]]
    for piece_bytes in (None, 2000):
        assert_days(read_days(train(frame(cells), piece_bytes=piece_bytes)), [*[np.nan] * 504, *days(DATES)])
    with pytest.raises(FoldwiseError, match="'0' in row 1, which is no date"):
        train(frame(cells), time="x")


@pytest.mark.parametrize(("first", "last"), [("1999-06-01", "2001-06-01"), ("2020-01-01", "2020-12-31")])
def test_two_digit_years_that_look_like_sentinels_or_weeks(first, last):
    dates = pd.date_range(first, last)
    assert_days(times(train(frame(dates.strftime("%y%m%d").astype("int64")), time="x")), days(dates))


@pytest.mark.parametrize("cells", [MOMENTS.to_period("Q").strftime("Q%q %Y"), digits("%Y%m%d")])
def test_a_kept_date_is_refused_unless_its_kind_is_given(cells):
    with pytest.raises(FoldwiseError, match="a date is never an input"):
        train(frame(cells), keep=["x"])
    assert "x" in train(frame(cells), keep=["x"], columns={"x": ColumnSettings(kind="categorical")}).kinds


@pytest.mark.parametrize("cells", [np.arange(400), [f"C{row}" for row in range(400)]])
def test_a_kept_column_is_no_id(cells):
    assert "x" not in train(frame(cells)).kinds
    assert "x" in train(frame(cells), keep=["x"]).kinds


def test_serials_among_text_dates(tmp_path):
    assert_days(read_days(train(column_file(tmp_path, ["2021-01-01", 44198] * 3))), [18_628, 18_629] * 3)


def test_digits_with_thousands_set_off(tmp_path):
    assert_days(read_days(train(column_file(tmp_path, [f"{day:,}" for day in digits("%Y%m%d")]))), days(DATES))


@pytest.mark.parametrize("unit", ["ME", "QE", "YE"])
def test_a_year_that_could_come_first_is_taken_as_last_with_a_note(unit):
    ends = pd.date_range("2010-01-01", periods=12, freq=unit)
    training = train(frame(ends.strftime("%d/%m/%y")), time="x")
    assert_days(times(training), days(ends))
    assert [note.kind for note in training.notes] == ["date_order_used"]


def test_money_is_no_date(tmp_path):
    assert "x" in train(column_file(tmp_path, [f"${serial}" for serial in SPELLINGS["serial"][0]])).kinds


@pytest.mark.parametrize("settings", [ColumnSettings(kind="numeric"), ColumnSettings(bins=4)])
def test_settings_keep_a_number(settings):
    training = train(frame(digits("%Y%m%d")), columns={"x": settings})
    assert (contents(training)["x"], training.notes) == (digits("%Y%m%d").tolist(), [])


def test_settings_keep_months_as_categories():
    training = train(frame(SPELLINGS["Jan-21"][0]), columns={"x": ColumnSettings(treatment="woe")})
    assert training.kinds["x"] == "categorical"


@pytest.mark.parametrize(
    ("number", "date"), [(44197, "2021-01-01"), (21916, "1960-01-01"), (631152000, "1990-01-01"), (2018, "2018-01-01")]
)
def test_a_given_date_needs_no_evidence(number, date):
    table, columns = frame([number] * 4), {"x": ColumnSettings(kind="date")}
    assert_days(read_days(train(table, columns=columns)), days(pd.DatetimeIndex([date] * 4)))
    assert_days(times(train(table, columns=columns, time="x")), days(pd.DatetimeIndex([date] * 4)))


def test_times_that_stay_numbers():
    assert times(train(frame([2018, 2019] * 2), time="x")) == [2018, 2019] * 2
    assert times(train(frame([44197, 44198]), time="x", columns={"x": ColumnSettings(kind="numeric")})) == [
        44197,
        44198,
    ]


def test_a_stored_model_keeps_its_kinds():
    table = pd.DataFrame({"day": [20210105, 20210106], "quarter": pd.period_range("2021Q1", periods=2, freq="Q")})
    columns = as_table(table, Schema.of({"day": "numeric", "quarter": "categorical"})).columns
    assert (columns["day"].values.tolist(), columns["quarter"].levels) == ([20210105, 20210106], ("2021Q1", "2021Q2"))


def codes(rng, rows, pool):
    shares = rng.lognormal(size=len(pool))
    return rng.choice(pool, rows, p=shares / shares.sum())


def clusters(rng):
    starts = rng.choice(np.arange(43_001, 45_900, 100), 8, replace=False)
    return np.concatenate([start + np.arange(rng.integers(20, 99)) for start in starts])


NO_DATES = {
    "salary": lambda rng, rows: rng.lognormal(np.log(44_000), rng.uniform(0.01, 0.4), rows).round(),
    "capped salary": lambda rng, rows: rng.normal(44_000, 600, rows).round().clip(None, 45_200),
    "price": lambda rng, rows: rng.uniform(42_000, 45_000, rows).round(2),
    "sensor": lambda rng, rows: rng.normal(44_000, 10 ** rng.uniform(0, 3), rows).round(rng.integers(0, 7)),
    "round amounts": lambda rng, rows: (
        rng.integers(42_000, 46_000, rows) // (step := rng.choice([5, 10, 50, 500])) * step
    ),
    "scattered zip codes": lambda rng, rows: codes(rng, rows, rng.integers(43_001, 46_000, rng.integers(30, 1000))),
    "clustered zip codes": lambda rng, rows: rng.choice(clusters(rng), rows),
    "postal codes": lambda rng, rows: codes(rng, rows, np.arange(200_001, 200_136)),
    "a series of codes": lambda rng, rows: rng.integers(200_001, 200_010, rows),
    "nested codes": lambda rng, rows: 1000 * rng.integers(201, 205, rows) + rng.integers(1, 5, rows),
    "amounts": lambda rng, rows: (rng.normal(2.02, 0.01, rows) * 10.0 ** rng.choice([5, 7, 11, 13])).round(),
    "revenue": lambda rng, rows: rng.normal(1.6e9, 10 ** rng.uniform(5, 8.5), rows).round(),
    "round revenue": lambda rng, rows: rng.uniform(1.5e9, 1.7e9, rows).round(-rng.integers(3, 8)),
    "account numbers": lambda rng, rows: rng.integers(10**9, 2 * 10**9, rows),
    "years": lambda rng, rows: rng.integers(2000, 2025, rows),
    "twelve years": lambda rng, rows: rng.integers(2001, 2013, rows),
    "hhmm": lambda rng, rows: 100 * rng.integers(8, 24, rows) + rng.choice(np.arange(0, 60, rng.choice([1, 30])), rows),
    "hhmmss": lambda rng, rows: rng.integers(0, [24, 60, 60], (rows, 3)) @ [10_000, 100, 1],
    "rooms": lambda rng, rows: rng.integers(1, [rng.integers(3, 20), 13], (rows, 2)) @ [100, 1],
    "districts": lambda rng, rows: rng.integers([11, 1, 1], [20, 10, 25], (rows, 3)) @ [10_000, 100, 1],
    "numbered within years": lambda rng, rows: rng.integers([2018, 1], [2024, 40], (rows, 2)) @ [100, 1],
    "even amounts": lambda rng, rows: rng.integers(15_000, 15_000 + rng.integers(10, 9000), rows),
    "weekly amounts": lambda rng, rows: 7 * rng.integers(2200, 3000, rows),
}
SERIAL_DATES = {
    "steady": lambda rng, rows: rng.integers(44_000, 44_000 + rng.integers(60, 2000), rows),
    "growing": lambda rng, rows: (43_000 + 1500 * rng.power(2, rows)).round(),
    "working days": lambda rng, rows: 44_200 + 7 * rng.normal(0, 30, rows).round() + rng.integers(0, 5, rows),
    "two weeks of shifts": lambda rng, rows: 44_000 + rng.integers(0, 14 * 86_400, rows) / 86_400,
    "three days of seconds": lambda rng, rows: 1_600_000_000 + rng.integers(0, 3 * 86_400, rows),
}


def share_taken_for_dates(draw, sizes):
    rng = np.random.default_rng(0)
    return np.mean([infer_kind(examine(RawNumbers(draw(rng, rows)))) == "date" for rows in sizes * 40])


@pytest.mark.parametrize("name", NO_DATES)
def test_quantities_and_codes_are_seldom_taken_for_dates(name):
    assert share_taken_for_dates(NO_DATES[name], [10, 50, 150, 400, 3000]) <= 0.005


@pytest.mark.parametrize("name", SERIAL_DATES)
def test_counts_from_an_epoch_are_found(name):
    assert share_taken_for_dates(SERIAL_DATES[name], [500, 3000]) >= 0.95
