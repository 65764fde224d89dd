"""At prediction the model gives the kinds, and one value is read as a batch is."""

from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foldwise.core.schema import Schema
from foldwise.data.formats.source import open_source
from foldwise.data.inference.roles import Roles
from foldwise.data.parsing.apply import as_table, load_labelled, one_value, read_columns
from foldwise.errors import FoldwiseError
from foldwise.settings.reading import ReadOptions
from tests.data.tables import LOANS, blocks, column_file, csv_text, rows, saved, values


def scored(data, kinds, piece_bytes=None, **options):
    pairs = list(read_columns(open_source(data, list(kinds), ReadOptions(**options), piece_bytes), Schema.of(kinds)))
    read = {name: [value for _, table in pairs for value in values(table.columns[name])] for name in kinds}
    return pl.concat([written for written, _ in pairs]), read


@pytest.mark.parametrize("piece_bytes", [None, 5000])
def test_rows_come_back_as_written(tmp_path, piece_bytes):
    text = csv_text(rows(rate="{:.1%}".format))
    written, read = scored(saved(tmp_path, text), {"ZIP ": "numeric", "rate": "numeric"}, piece_bytes)
    assert written.write_csv() == text
    assert read == {"ZIP ": list(map(int, LOANS["zip"])), "rate": LOANS["rate"]}


def test_a_pandas_frame_comes_back_as_a_polars_frame():
    written, _ = scored(pd.DataFrame({"x": [1.5, 2.5], "code": ["007", None]}), {"x": "numeric"})
    assert written.to_dict(as_series=False) == {"x": [1.5, 2.5], "code": ["007", None]}


@pytest.mark.parametrize("piece_bytes", [None, 200])
def test_a_late_piece_settles_the_decimal_mark(tmp_path, piece_bytes):
    path = column_file(tmp_path, ["1.234"] * 9 + ["2,5"], separator=";")
    assert scored(path, {"x": "numeric"}, piece_bytes)[1]["x"] == [1234] * 9 + [2.5]


def test_a_model_of_numbered_columns_needs_no_header(tmp_path):
    assert scored(saved(tmp_path, "1,a\n2,b\n"), {"column_0": "numeric"})[1] == {"column_0": [1, 2]}


def test_missing_columns_and_unreadable_numbers_are_named(tmp_path):
    path = column_file(tmp_path, [1] * 20 + ["many"])
    with pytest.raises(FoldwiseError, match="needs: 'age', 'job'"):
        scored(path, {"age": "numeric", "x": "numeric", "job": "categorical"})
    with pytest.raises(FoldwiseError, match="'x' must hold numbers, but has 'many' in row 21"):
        scored(path, {"x": "numeric"}, 500)
    assert scored(path, {"x": "numeric"}, na=("many",))[1]["x"][-1] is None


def test_an_array_is_matched_by_position_and_a_frame_by_name():
    kinds = {"age": "numeric", "job": "categorical"}
    for data in ([[31, 2.0]], np.array([[31, 2]]), pd.DataFrame({"Job": ["2"], "extra": [0], "age": ["31"]})):
        assert [values(column) for column in as_table(data, Schema.of(kinds)).columns.values()] == [[31], ["2"]]


def outcome(read):
    try:
        value = read()
    except FoldwiseError:
        return "refused"
    return None if value != value else value


def assert_read_alike(value, kind):
    alone = outcome(lambda: one_value(value, kind, "x"))
    for frame in (pd.DataFrame, pl.DataFrame)[: 1 if value is pd.NA else 2]:
        assert outcome(lambda: values(as_table(frame({"x": [value]}), Schema.of({"x": kind})).columns["x"])[0]) == alone  # noqa: B023
    return alone


@pytest.mark.parametrize(
    ("value", "kind", "read"),
    [
        *((one, "categorical", "1") for one in (1, 1.0, "1", " 1.0 ")),
        *((true, "categorical", "True") for true in (True, "true", "TRUE")),
        *((gap, kind, None) for gap in (None, np.nan, pd.NA, " ") for kind in ("categorical", "numeric")),
        ("NA", "categorical", "NA"),
        ("NA", "numeric", None),
        (True, "numeric", 1),
        (Decimal("1.5"), "numeric", 1.5),
        (date(1970, 1, 5), "numeric", 4),
        ("1,234", "numeric", "refused"),
        (np.inf, "numeric", "refused"),
        (None, "text", ""),
    ],
)
def test_the_type_at_scoring_does_not_matter(value, kind, read):
    assert assert_read_alike(value, kind) == read


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*"0125.,-+%$() e５", "234", "inf"]), max_size=6).map("".join))
def test_one_value_agrees_with_a_batch(text):
    assert_read_alike(text, "numeric")


def labelled(path, classes, **roles):
    source = open_source(path, ["x"], ReadOptions(), 300)
    return load_labelled(source, Schema.of({"x": "categorical"}), "bad", classes, Roles("bad", **roles))


def test_labels_are_matched_to_the_classes_and_new_ones_named(tmp_path):
    path = saved(
        tmp_path, "x,day,BAD\n" + "".join(f"{x},2024-01-01,{y}\n" for x, y in enumerate(["1.0", " 0", 2, "", "NA", 2]))
    )
    found = labelled(path, (0, 1), time="day")
    assert np.concatenate([block.labels for block in blocks(found)]).tolist() == [1, 0, -1, -1, -1, -1]
    assert (found.rows, found.unlabelled, found.unseen, found.dated) == (6, 2, {"2": 2}, True)
    assert {block.table.columns["x"].levels for block in blocks(found)} == {tuple("012345")}
    assert labelled(saved(tmp_path, "x,bad\na,YES\nb,yes \n"), ("No", "Yes")).class_rows.tolist() == [0, 2]


def test_a_file_without_the_target(tmp_path):
    found = labelled(saved(tmp_path, "x,z\na,1\nb,2\n"), (0, 1))
    assert (found.target, found.unlabelled) == (None, 2)
