"""At prediction the model gives the kinds, and one value is read as a batch is."""

from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foldwise.core.schema import ColumnSchema, Schema
from foldwise.data.formats.source import open_source
from foldwise.data.inference.labelled import load_labelled
from foldwise.data.inference.roles import Roles
from foldwise.data.parsing.apply import ParseLog, as_table, read_columns
from foldwise.data.parsing.row import parse_row
from foldwise.errors import FoldwiseError
from foldwise.settings.reading import ReadOptions
from tests.data.tables import LOANS, blocks, column_file, csv_text, rows, saved, times, train, values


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
    alone = outcome(lambda: parse_row({"x": value}, Schema.of({"x": kind}))[0]["x"])
    for frame in (pd.DataFrame, pl.DataFrame)[: 1 if value is pd.NA else 2]:
        assert outcome(lambda: values(as_table(frame({"x": [value]}), Schema.of({"x": kind})).columns["x"])[0]) == alone  # noqa: B023
    return alone


@pytest.mark.parametrize(
    ("value", "kind", "read"),
    [
        *((value, "categorical", "1") for value in (1, 1.0, "1", " 1.0 ")),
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
        ("2024-01-02 12:00+08:00", "date", 19724.5),
        ("03/04/2024", "date", "refused"),
    ],
)
def test_the_type_at_scoring_does_not_matter(value, kind, read):
    assert assert_read_alike(value, kind) == read


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*"0125.,-+%$() e５", "234", "inf"]), max_size=6).map("".join))
def test_one_value_agrees_with_a_batch(text):
    assert_read_alike(text, "numeric")


CELLS = ["12", "1.5", "1,5", "1.234", "1,234", "1，5", "-999", "-999.0", "Lost", "NA", "refused", -999, 2.5, True, None]


@given(
    st.lists(st.sampled_from(CELLS), min_size=3, max_size=3),
    st.sampled_from([None, ".", ","]),
    st.booleans(),
    st.sampled_from([(), ("-999", "lost")]),
)
def test_a_row_agrees_with_a_batch_under_any_schema(cells, decimal, strays_missing, na):
    number = ColumnSchema("numeric", decimal, strays_missing=strays_missing)
    schema = Schema({"a": number, "b": number, "c": ColumnSchema("categorical")}, na=na)
    row = dict(zip("abc", cells, strict=True))
    for name in row:
        alone = outcome(lambda: parse_row(row, schema)[0][name])  # noqa: B023
        assert alone == outcome(lambda: values(as_table(pd.DataFrame([row]), schema).columns[name])[0])  # noqa: B023


@pytest.mark.parametrize(
    ("trained", "cells", "options", "read", "notes"),
    [
        ("1.5", ["1,234", "2,5"], {}, [1.234, 2.5], []),
        ("1.5", ["1,234"], {}, [1234], []),
        ("1.5", ["1,234"], {"decimal": ","}, [1.234], []),
        ("1,5", ["1,234"], {}, [1.234], []),
        ("1,5", ["1.234", "2.5"], {}, [1.234, 2.5], []),
        ("1,5", ["1.234"], {"decimal": "."}, [1.234], []),
        ("1,5", ["1.234"], {}, [1234], ["saved_decimal_comma"]),
        ("15", ["1.234"], {}, [1.234], []),
    ],
)
def test_the_saved_decimal_mark_yields_to_an_option_and_to_proof(tmp_path, trained, cells, options, read, notes):
    schema, log = train(column_file(tmp_path, [trained, 7, 7, 9])).schema, ParseLog()
    source = open_source(column_file(tmp_path, cells), ["x"], ReadOptions(**options))
    [(_, table)] = read_columns(source, schema, log)
    assert (values(table.columns["x"]), [note.kind for note in log.notes]) == (read, notes)


@pytest.mark.parametrize("role", [{"time": "x"}, {}])
@pytest.mark.parametrize(
    ("cells", "options", "first"),
    [
        (["03/04/2024"], {}, date(2024, 3, 4)),
        (["03/04/2024"], {"date_order": "dmy"}, date(2024, 4, 3)),
        (["03/04/2024", "25/04/2024"], {}, date(2024, 4, 3)),
    ],
)
def test_the_saved_date_order_yields_to_an_option_and_to_proof(tmp_path, role, cells, options, first):
    schema = train(column_file(tmp_path, ["01/25/2023", "02/03/2023"] * 2), **role).schema
    source = open_source(column_file(tmp_path, cells), ["bad"], ReadOptions(**options))
    found = load_labelled(source, schema, "bad", (0, 1), Roles("bad", time="X"))
    assert times(found)[0] == (first - date(1970, 1, 1)).days


def test_an_order_that_training_did_not_prove_is_not_saved(tmp_path):
    path = column_file(tmp_path, ["03/04/2024", "05/06/2024"])
    with pytest.raises(FoldwiseError, match="either way round"):
        load_labelled(open_source(path, [], ReadOptions()), train(path).schema, "bad", (0, 1), Roles("bad", time="x"))


def test_the_schema_holds_all_that_training_inferred(tmp_path):
    text = "x;job;w;day;bad\n30,5;a;1,5;20240105;0\nrefused;b;2;20240106;1\n7;a;1;20240107;1\n"
    assert train(saved(tmp_path, text), options={"na": ("-9",)}, weight="w", time="day").schema == Schema(
        {"x": ColumnSchema("numeric", ",", strays_missing=True), "job": ColumnSchema("categorical")},
        {"w": ColumnSchema("numeric", ","), "day": ColumnSchema("date", date_format="YYYYMMDD")},
        ("-9",),
    )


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
