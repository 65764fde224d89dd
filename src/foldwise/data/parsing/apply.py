"""Applies a schema to a file or a frame. Each column's kind comes from the schema, never from the new data."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from foldwise.core.schema import ColumnSchema, Schema
from foldwise.core.table import Kind, Matrix, Table, level_text
from foldwise.data.formats.frames import is_a, is_sparse, native
from foldwise.data.formats.source import Source, open_source
from foldwise.data.names import find_inputs
from foldwise.data.parsing.cells import RawColumn, RawNumbers, RawTable, RawTexts
from foldwise.data.parsing.convert import Reading, table_of
from foldwise.data.parsing.notation import Notation, notation_of, settle
from foldwise.errors import FoldwiseError
from foldwise.messages.message import Message
from foldwise.settings.reading import ReadOptions

if TYPE_CHECKING:
    import polars as pl

Tally = Counter[tuple[str, str]]  # rows for each column and text


@dataclass
class ParseLog:
    """What parsing has to tell the user."""

    strays: Tally = field(default_factory=Counter)  # words that were read as missing
    notes: list[Message] = field(default_factory=list)


def read_columns(source: Source, schema: Schema, log: ParseLog | None = None) -> Iterator[tuple[pl.DataFrame, Table]]:
    """For each piece, its rows exactly as written and the schema's columns."""
    for written, table in _tables(with_na(source, schema), readings_of(schema, source.columns), log or ParseLog()):
        yield _as_polars(written, source.columns), table


def as_table(data: Any, schema: Schema | None = None, log: ParseLog | None = None) -> Table:
    """An array or frame in memory. Without a schema, every column is typed by its dtype and no text is parsed."""
    data, kinds = native(data), schema.kinds if schema else {}
    if "matrix" in kinds.values():
        from scipy import sparse

        data = data if is_sparse(data) else sparse.csr_array(np.asarray(data, np.float64))
    elif kinds and is_sparse(data):
        raise FoldwiseError("sparse_for_dense_model")
    source = open_source(data, (), ReadOptions())
    if schema is None:
        cells = source.pieces[0].load(verbatim=set(source.columns))
        by_type = {name: Reading(name, ColumnSchema(_kind_by_type(column))) for name, column in cells.columns.items()}
        return table_of(cells, by_type)
    if isinstance(data, np.ndarray) and len(kinds) == data.shape[1] and set(kinds) != set(source.columns):
        by_position = zip(kinds, source.columns, strict=True)
        readings = {name: Reading(column, schema.columns[name]) for name, column in by_position}
    else:
        readings = readings_of(schema, source.columns)
    return next(_tables(with_na(source, schema), readings, log or ParseLog()))[1]


def readings_of(schema: Schema, columns: Sequence[str]) -> dict[str, Reading]:
    """Finds each of the schema's columns by name."""
    return {name: Reading(found, schema.columns[name]) for name, found in find_inputs(schema.columns, columns).items()}


def with_na(source: Source, schema: Schema) -> Source:
    """With the schema's spellings of "missing" beside the source's own."""
    return replace(source, pieces=tuple(replace(piece, na=(*piece.na, *schema.na)) for piece in source.pieces))


def parse(cells: RawTable, readings: Mapping[str, Reading], log: ParseLog) -> Table:
    """Converts the cells of a file, a frame or one row, and logs the words that are read as missing."""
    for name, reading in readings.items():
        column = cells.columns[reading.column]
        if reading.schema.strays_missing and reading.schema.kind == "numeric" and isinstance(column, RawTexts):
            rows = column.counts * (np.isnan(column.readings).all(axis=0) & ~column.gaps)
            log.strays.update({(name, column.texts[at]): int(rows[at]) for at in np.flatnonzero(rows).tolist()})
    return table_of(cells, readings)


def _tables(source: Source, readings: Mapping[str, Reading], log: ParseLog) -> Iterator[tuple[Any, Table]]:
    """One pass, unless a piece leaves a mark or a date order in doubt: then the whole source is looked at, once."""
    names, before, is_settled = [reading.column for reading in readings.values()], 0, False
    for piece in source.pieces:
        written, verbatim = piece.read(piece.columns), _verbatim(readings)
        cells = piece.cells(written, names, verbatim)
        if not is_settled and any(_in_doubt(cells, reading) for reading in readings.values()):
            readings, notes = settle(readings, _notations(source, readings), source.options, source.separator)
            log.notes += notes
            is_settled = True
            if _verbatim(readings) != verbatim:
                cells = piece.cells(written, names, _verbatim(readings))
        yield written, parse(replace(cells, before=before), readings, log)
        before += cells.rows


def _verbatim(readings: Mapping[str, Reading]) -> set[str]:
    return {reading.column for reading in readings.values() if reading.verbatim}


def _in_doubt(cells: RawTable, reading: Reading) -> bool:
    column = cells.columns[reading.column]
    if isinstance(column, RawNumbers):
        return column.points == "unsure"
    doubts = {"numeric": {"comma", "unsure comma", "unsure point"}, "date": {"reversible"}}.get(reading.schema.kind)
    return doubts is not None and not doubts.isdisjoint(notation_of(column).signs)


def _notations(source: Source, readings: Mapping[str, Reading]) -> Mapping[str, Notation]:
    """Any column can prove the decimal mark. Where that is given, only the dates need to be read."""
    dates = [reading.column for reading in readings.values() if reading.schema.kind == "date"]
    names, total = dates if source.options.decimal else source.columns, defaultdict[str, Notation](Notation)
    for piece in source.pieces if names else ():
        for name, column in piece.load(names).columns.items():
            seen = notation_of(column)
            total[name] = Notation(total[name].cells + seen.cells, seen.signs | total[name].signs)
    return total


def _kind_by_type(column: RawColumn) -> Kind:
    return "matrix" if isinstance(column, Matrix) else "numeric" if isinstance(column, RawNumbers) else "categorical"


def _as_polars(written: Any, names: Sequence[str]) -> pl.DataFrame:
    import polars as pl

    if is_a(written, "polars", "DataFrame"):
        return written
    if is_sparse(written):
        raise FoldwiseError("sparse_not_written")
    arrays = written.T if isinstance(written, np.ndarray) else [column.to_numpy() for _, column in written.items()]
    return pl.DataFrame(
        pl.Series(name, [v if isinstance(v, str) else level_text(v) for v in array], pl.String)
        if array.dtype == object
        else pl.Series(name, array)
        for name, array in zip(names, arrays, strict=True)
    )
