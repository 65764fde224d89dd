"""Kinds, reasons, classes and formats, none of which depends on how the rows are divided."""

from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldwise.data import limits
from foldwise.errors import FoldwiseError
from foldwise.settings.columns import ColumnSettings
from tests.data.tables import blocks, column_file, contents, csv_text, reasons, saved, times, train

DISTINCT = np.random.default_rng(0).permutation(90_000)[:100].tolist()
DENSE = (1000 + np.random.default_rng(0).permutation(900)[:300]).tolist()
SERIALS = np.random.default_rng(0).choice(145_000_000, 1000, replace=False).tolist()
SENTENCES = [f"customer {number} rang about the bill" for number in DISTINCT]


@pytest.mark.parametrize(
    ("name", "cells", "kind", "reason"),
    [
        ("income", DISTINCT, "numeric", None),
        ("amount_paid", sorted(DISTINCT), "numeric", None),
        ("customer_id", DISTINCT, "numeric", None),
        ("x", DENSE, "numeric", "id"),
        ("x", [*DENSE, *DENSE[:40]], "numeric", None),
        ("x", [708_000_000 + number for number in DISTINCT], "numeric", "id"),
        ("x", SERIALS, "numeric", "id"),
        ("price", [10_000_000 + 500 * number for number in DISTINCT], "numeric", None),
        ("revenue", np.random.default_rng(0).lognormal(19, 1, 2000).astype(int), "numeric", None),
        ("year", range(2020, 1980, -1), "numeric", None),
        ("order_no", list("abcdefgh"), "categorical", None),
        ("store_id", [1, 2, 3, 4] * 25, "numeric", None),
        ("n", range(1, 101), "numeric", "row number"),
        ("ref", [f"A-{number}" for number in DISTINCT], "categorical", "id"),
        ("card", [10**17 + number for number in DISTINCT], "categorical", "id"),
        ("remark", SENTENCES, "text", "free text not named by --text"),
        ("x", [14.62] * 1000, "numeric", "constant"),
        ("x", ["a", " a"] * 5, "categorical", "constant"),
        ("x", [14.62, ""] * 5, "numeric", None),
        ("x", ["a", ""] * 5, "categorical", None),
        ("x", [1e-10, 2e-10, 3e-10, 4e-10], "numeric", None),
        ("x", ["", "NA"] * 5, "numeric", "empty"),
        ("x", ["03/04/2024", "05/06/2024"], "date", "date"),
        ("x", ["1.2.10", "1.3.11"], "categorical", None),
        ("x", ["true", "FALSE"], "categorical", None),
        ("x", [1, 2, 3] * 30 + ["4+"], "categorical", None),
        ("x", [*DISTINCT, "refused"], "numeric", None),
        ("x", DISTINCT + ["refused"] * 60, "numeric", None),
        ("x", DISTINCT[:10] * 6 + list("abcde") * 8, "categorical", None),
    ],
)
def test_kind_and_reason(tmp_path, name, cells, kind, reason):
    column = train(column_file(tmp_path, cells, name)).columns[0]
    assert (column.kind, column.reason, column.used) == (kind, reason, reason is None)


def test_amounts_that_pass_the_limit_on_distinct_values_are_no_ids(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LEVELS", 200)
    assert not reasons(train(column_file(tmp_path, [*DENSE[:150], *DENSE]), piece_bytes=2000))


def test_stray_words_are_counted_and_named(tmp_path):
    training = train(column_file(tmp_path, [*DISTINCT, "refused", "ca. 5"]))
    assert contents(training)["x"] == [*DISTINCT, None, None]
    assert "2 other cells ('ca. 5', 'refused') as missing" in str(training.notes[0])


@pytest.mark.parametrize(
    ("cells", "settings", "read"),
    [
        (["007", "012"], ColumnSettings(kind="numeric"), [7, 12]),
        (["1.50", "2.0"], ColumnSettings(kind="categorical"), ["1.50", "2"]),
        ([1, 2], ColumnSettings(mapping={"1": 10, "2": 20}), ["1", "2"]),
        (SENTENCES, ColumnSettings(kind="categorical"), SENTENCES),
        (["a b", ""], ColumnSettings(kind="text"), ["a b", ""]),
    ],
)
def test_settings_override_inference(tmp_path, cells, settings, read):
    assert contents(train(column_file(tmp_path, cells), columns={"X": settings}))["x"] == read


@pytest.mark.parametrize(
    ("cells", "separator", "options", "read"),
    [
        (["1,234", "5,678"], ",", {"decimal": "."}, [1234, 5678]),
        (["1,234", "5,678"], ",", {"decimal": ","}, [1.234, 5.678]),
        (["1.234", "5.678"], ",", {}, [1.234, 5.678]),
        (["1.234", "5.678"], ";", {"decimal": ","}, [1234, 5678]),
        (["1,234", "1,234,567"], ",", {}, [1234, 1234567]),
        (["1,234", "0,125"], ";", {}, [1.234, 0.125]),
        (["12,34,567", "1'234.5", "15-"], ",", {}, [1234567, 1234.5, -15]),
        ([-999, 5, "-999.0", "lost", 70], ",", {"na": ("-999", "Lost")}, [None, 5, None, None, 70]),
        (["inf", 5, 7], ",", {"na": ("inf",)}, [None, 5, 7]),
    ],
)
def test_number_formats(tmp_path, cells, separator, options, read):
    assert contents(train(column_file(tmp_path, cells, separator=separator), options=options))["x"] == read


def test_a_lone_point_between_semicolons_is_ambiguous(tmp_path):
    with pytest.raises(FoldwiseError, match="--decimal"):
        train(column_file(tmp_path, ["1.234", "5.678"], separator=";"))


@pytest.mark.parametrize(
    ("text", "order", "moment"),
    [
        ("03/04/2024", "dmy", (2024, 4, 3)),
        ("03/04/2024", "mdy", (2024, 3, 4)),
        ("3/25/2024 12:30 AM", None, (2024, 3, 25, 0, 30)),
        ("2024-03-05T10:00:00-03:30", None, (2024, 3, 5, 13, 30)),
        ("05MAR2024:18:00:00", None, (2024, 3, 5, 18)),
        ("Tue, 5 Sept 2023", None, (2023, 9, 5)),
        ("2024年3月", None, (2024, 3, 1)),
    ],
)
def test_date_spellings(tmp_path, text, order, moment):
    training = train(column_file(tmp_path, [text] * 2), time="x", options={"date_order": order})
    assert times(training)[0] == pytest.approx(datetime(*moment, tzinfo=UTC).timestamp() / 86_400, abs=1e-8)


@pytest.mark.parametrize(
    ("labels", "classes", "counts"),
    [
        (["10", "2", "2.0", " -1", "NA", "?"], (-1, 2, 10), [1, 2, 1]),
        (["01", "02", "02"], ("01", "02"), [1, 2]),
        (["TRUE", "false", "true", "n/a"], (False, True), [1, 2]),
        (["Good", "good ", "good", "poor", "null"], ("good", "poor"), [3, 1]),
        (["NA", "EU", ""], ("EU", "NA"), [1, 1]),
    ],
)
def test_classes(tmp_path, labels, classes, counts):
    training = train(saved(tmp_path, csv_text([["x", "bad"], *enumerate(labels)])))
    assert repr(training.classes) == repr(classes)
    assert training.class_rows.tolist() == counts
    assert training.unlabelled == len(labels) - sum(counts)


def test_weights_and_groups(tmp_path):
    path = saved(tmp_path, "x,w,g,bad\n1,3,7,0\n2,1,7.0,1\n9,,,\n4,2,007,1\n")
    training = train(path, weight="w", group="g")
    (block,) = blocks(training)
    assert reasons(training) == {"w": "weight", "g": "group"}
    assert (block.weights.tolist(), training.class_weights.tolist()) == ([3, 1, 2], [3, 3])
    assert block.groups[0] == block.groups[1] != block.groups[2]
    assert block.groups.dtype == np.uint64


def test_a_hundred_thousand_repeated_codes_are_a_category(tmp_path):
    path = saved(tmp_path, "x,bad\n" + "".join(f"c{row // 2},{row % 2}\n" for row in range(200_000)))
    assert len(blocks(train(path))[0].table.columns["x"].levels) == 100_000


def test_distinct_values_are_not_gathered_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LEVELS", 30)
    training = train(column_file(tmp_path, [f"c{number}" for number in DISTINCT]), piece_bytes=2000)
    assert reasons(training) == {"x": "id"}
    assert contents(training)["other"] == (list("pqr") * 34)[:100]


POOL = ["1", "2", "40", "1.5", "1.50", "1.234", "1,234", "2,5", "007", "", " ", "NA", "nan", "a", "$3", "1e3", "1" * 18]


@given(st.data(), st.sampled_from(",;"))
def test_nothing_depends_on_the_pieces(tmp_path_factory, data, separator):
    pools = [data.draw(st.lists(st.sampled_from(POOL), min_size=1, max_size=3)) for _ in range(2)]
    row = st.tuples(*map(st.sampled_from, pools), st.sampled_from(["0", "1", "1.0", ""]))
    table = [["x", "z", "bad"], ["1", "1", "0"], ["2", "2", "1"], *data.draw(st.lists(row, max_size=8))]
    path = saved(tmp_path_factory.mktemp("pieces"), csv_text(table, separator))

    def outcome(piece_bytes):
        try:
            training = train(path, piece_bytes=piece_bytes)
        except FoldwiseError as error:
            return str(error).split("such as")[0]
        parts = blocks(training)
        assert [part.first for part in parts] == np.cumsum([0] + [part.table.rows for part in parts])[:-1].tolist()
        levels = {tuple(getattr(column, "levels", ()) for column in part.table.columns.values()) for part in parts}
        return training.columns, training.classes, contents(training), levels

    assert outcome(None) == outcome(200)
