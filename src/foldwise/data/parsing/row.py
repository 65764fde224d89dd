"""Applies a schema to one row, as a table of one row. Values that no rule could change skip that slow step."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from foldwise.core.schema import ColumnSchema, Schema
from foldwise.core.table import Categories, Numbers, Texts, level_text
from foldwise.data.formats.frames import from_array
from foldwise.data.names import find_inputs
from foldwise.data.parsing import numbers
from foldwise.data.parsing.apply import ParseLog, parse, readings_of
from foldwise.data.parsing.cells import RawTable
from foldwise.data.parsing.notation import notation_of, settle
from foldwise.settings.reading import ReadOptions

Row = Mapping[str, Any]
_NUMBER_TYPES = (float, int, np.floating, np.integer)
_LEVEL_TYPES = (str, type(None), *_NUMBER_TYPES)


class _NotPlainError(Exception):
    """A value needs the rules of a table."""


def parse_row(row: Row, schema: Schema) -> tuple[Row, ParseLog | None]:
    """The schema's columns, each a float (NaN if missing), a level (None if missing) or text."""
    row = row if isinstance(row, dict) else dict(row)
    if not schema.columns.keys() <= row.keys():
        by_text = {str(key): value for key, value in row.items()}
        row = {name: by_text[key] for name, key in find_inputs(schema.columns, list(by_text)).items()}
    if schema.na:
        row = {name: None if numbers.is_missing(row[name], schema.na) else row[name] for name in schema.columns}
    try:
        return {name: _plain(row[name], column, row) for name, column in schema.columns.items()}, None
    except _NotPlainError:
        return _as_table_row(row, schema)


def _plain(value: Any, column: ColumnSchema, row: Row) -> float | str | None:
    if column.kind == "numeric":
        if type(value) is not float:
            value = _plain_number(value, column, row)
        if not math.isinf(value):
            return value
    elif column.kind == "categorical" and isinstance(value, _LEVEL_TYPES):
        return level_text(value)
    elif column.kind == "text" and isinstance(value, str | None):
        return value or ""
    raise _NotPlainError


def _plain_number(value: Any, column: ColumnSchema, row: Row) -> float:
    if value is None or (isinstance(value, str) and numbers.is_gap(value)):
        return math.nan
    if isinstance(value, _NUMBER_TYPES) and (type(value) is not int or abs(value) < 1e300):
        return float(value)
    if isinstance(value, str):
        found = [number for number in numbers.readings(value) if not math.isnan(number)]
        # A number such as 1.234 has two readings, but only a comma, saved or in the row, can call for the second.
        if len(set(found)) == 1 or (found and column.decimal != "," and not any(map(_has_comma, row.values()))):
            return found[0]
    raise _NotPlainError


def _has_comma(value: object) -> bool:
    return isinstance(value, str) and "," in numbers.tidy(value)


def _as_table_row(row: Row, schema: Schema) -> tuple[Row, ParseLog]:
    values = {name: str(row[name]) if type(row[name]) is int else row[name] for name in schema.columns}  # any size
    cells = RawTable({name: from_array(np.array([value]).ravel()) for name, value in values.items()}, 1)
    notations = {name: notation_of(column) for name, column in cells.columns.items()}
    readings, notes = settle(readings_of(schema, list(values)), notations, ReadOptions(), None)
    log, parsed = ParseLog(notes=notes), dict[str, Any]()
    for name, column in parse(cells, readings, log).columns.items():
        if isinstance(column, Categories):
            parsed[name] = column.levels[0] if column.levels else None
        else:
            assert isinstance(column, Numbers | Texts)
            parsed[name] = column.values.item(0)
    return parsed, log
