import sqlite3

import duckdb
import numpy as np
import pytest

from foldwise import FoldwiseError
from foldwise.core.inputs import Input
from foldwise.core.model import Model
from foldwise.core.partition import Intervals
from foldwise.core.points import PointScale
from foldwise.core.terms import Line, Lookup, Product, Vocabulary
from foldwise.export.pmml import to_pmml
from foldwise.export.sql import to_sql
from foldwise.export.workbook import to_workbook
from tests.export.databases import check_in_database, for_many_cases
from tests.export.models import binary_model, wide_case

CUT_AT_072 = binary_model(Lookup(("x",), Intervals(cuts=(0.72,)), np.array([[-1.0], [1.0], [0.0]])))


@pytest.fixture(scope="module", params=["duckdb", "sqlite"])
def database(request):
    connection = {"duckdb": duckdb, "sqlite": sqlite3}[request.param].connect(":memory:")
    yield connection.cursor(), request.param
    connection.close()


def scored(database, model, cells, column_type="DOUBLE"):
    cursor, dialect = database
    cursor.execute(f'CREATE TABLE "my ""loans" (x {column_type})')
    try:
        cursor.executemany('INSERT INTO "my ""loans" VALUES (?)', [[cell] for cell in cells])
        return cursor.execute(to_sql(model, dialect, 'main.my "loans')).fetchall()
    finally:
        cursor.execute('DROP TABLE "my ""loans"')


@for_many_cases(60)
def test_sql_agrees_with_the_model(database, case):
    check_in_database(*database, case)


def test_the_widest_table_that_sqlite_can_return(database):
    check_in_database(*database, wide_case(1997))


def test_a_value_on_a_cut_is_in_the_lower_bin(database):
    assert [row[-1] for row in scored(database, CUT_AT_072, [0.70, 0.72, 0.72, 0.75])] == [0, 0, 0, 1]


def test_a_probability_on_the_threshold_is_positive(database):
    assert scored(database, CUT_AT_072, [None]) == [(None, 0.5, 1)]


def test_the_first_class_wins_a_tie(database):
    model = Model(
        target="y", classes=("a", "b", "c"), positive=None, link="ovr", intercept=np.array([0, 1, 1.0]), terms=()
    )
    assert scored(database, model, [0])[0][1] == "b"


def test_points_add_up(database):
    scale = PointScale()
    terms = [Lookup(("x",), Intervals(), np.full((2, 1), -points / scale.factor)) for points in (20, -15)]
    model = binary_model(*terms, intercept=scale.log_odds(500)).as_scorecard(scale)
    assert scored(database, model, [1])[0][-1] == 505


def test_sqlite_reads_numbers_that_were_imported_as_text():
    rows = scored((sqlite3.connect(":memory:"), "sqlite"), CUT_AT_072, ["0.5", "10", "", "NA"], "TEXT")
    assert [row[1] for row in rows] == pytest.approx([1 / (1 + np.e), 1 / (1 + 1 / np.e), 0.5, 0.5])


def test_a_column_that_the_table_lacks_is_an_error(database):
    with pytest.raises((duckdb.Error, sqlite3.Error), match="income"):
        scored(database, binary_model(Line(("income",), 0.0, np.ones(1))), [1])


@pytest.mark.parametrize("export", [to_sql, to_pmml, to_workbook])
@pytest.mark.parametrize(
    ("term", "reason"),
    [
        (Vocabulary(("note",), ("a",), np.ones(1), np.ones((1, 1))), "'note' as free text"),
        (Product(("X",), np.ones((3, 1))), "sparse matrix"),
    ],
)
def test_a_model_that_a_format_cannot_hold_is_refused(export, term, reason):
    with pytest.raises(FoldwiseError, match=reason):
        export(binary_model(term))


@pytest.mark.parametrize("export", [to_sql, to_pmml, to_workbook])
def test_a_part_of_a_date_is_refused(export):
    model = binary_model(Line(("hour of paid",), 0.0, np.ones(1)), inputs={"hour of paid": Input("paid", "hour")})
    with pytest.raises(FoldwiseError, match="reads 'paid' as dates, to take parts such as the hour"):
        export(model)


def test_an_input_may_have_another_name_than_its_column(database):
    model = binary_model(Line(("income",), 0.0, np.ones(1)), inputs={"income": Input("x")})
    assert scored(database, model, [1])[0][1] == pytest.approx(1 / (1 + 1 / np.e))


def test_bad_requests_are_explained():
    assert to_sql(CUT_AT_072, "PostgreSQL") == to_sql(CUT_AT_072, "postgres")
    with pytest.raises(FoldwiseError, match="did you mean 'sqlite'"):
        to_sql(CUT_AT_072, "sqllite")
    with pytest.raises(FoldwiseError, match="not a table name"):
        to_sql(CUT_AT_072, table="")
    with pytest.raises(FoldwiseError, match="'x', 'X' apart"):
        to_sql(binary_model(Line(("x",), 0.0, np.ones(1)), Line(("X",), 0.0, np.ones(1))))
