"""Loading a case into an engine and running its export there."""

import math

from hypothesis import example, given, settings
from sqlglot import exp

from foldwise.core.added import added_names
from foldwise.export.sql import to_sql
from tests.export.models import cases, every_cut_case, every_level_case, every_pair_case

TYPES = {"text": "TEXT", "integer": "BIGINT", "double": "DOUBLE PRECISION", "boolean": "BOOLEAN"}


def for_many_cases(count):
    def decorate(test):
        pairs = [every_pair_case(), every_pair_case(scorecard=True), every_pair_case(classes=("a", "b", "c"))]
        for case in (every_level_case(), every_cut_case(), *pairs):
            test = example(case=case)(test)
        return settings(max_examples=count)(given(case=cases())(test))

    return decorate


def check_result(case, headings, rows):
    """The input's columns come first and whole, then exactly what `predict` adds."""
    names = added_names(case.model)
    added = [name for name in (names.probability, names.prediction, *names.per_class, names.score) if name]
    assert headings == [*case.columns, *added]
    assert [row[0] for row in rows] == case.columns["id"]
    case.check([dict(zip(headings, row, strict=True)) for row in rows])


def check_in_database(cursor, dialect, case):
    """For any engine with a DB-API cursor."""
    columns = [f"{exp.to_identifier(name, True).sql(dialect)} {TYPES[kind]}" for name, kind in case.types.items()]
    cursor.execute("DROP TABLE IF EXISTS input")
    cursor.execute(f"CREATE TABLE input ({', '.join(columns)})")
    rows = case.rows
    if dialect == "mysql":  # which stores no NaN or infinity
        rows = [[None if isinstance(x, float) and not math.isfinite(x) else x for x in row] for row in rows]
    marks = ", ".join(["?" if dialect in ("duckdb", "sqlite") else "%s"] * len(columns))
    cursor.execute(
        f"INSERT INTO input VALUES {', '.join([f'({marks})'] * len(rows))}", [x for row in rows for x in row]
    )
    cursor.execute(to_sql(case.model, dialect))
    check_result(case, [column[0] for column in cursor.description], cursor.fetchall())
