"""Rows for a fitted model to score. Each column's kind comes from the model, never from the new data."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from foldwise.blocks.store import Blocks, MemoryBlocks
from foldwise.core.schema import Schema
from foldwise.core.table import Kind, Label, Matrix, Rows, Table, level_text
from foldwise.data.formats.frames import from_array, is_a, is_sparse, native
from foldwise.data.formats.pieces import Piece
from foldwise.data.formats.source import Source, open_source
from foldwise.data.inference import passes
from foldwise.data.inference.evidence import Evidence, examine
from foldwise.data.inference.kinds import stray_note
from foldwise.data.inference.labels import class_positions, label_key
from foldwise.data.inference.passes import Place, TargetColumn
from foldwise.data.inference.roles import Roles, plan_reading
from foldwise.data.names import find_inputs, matches
from foldwise.data.parsing import numbers
from foldwise.data.parsing.cells import Found, RawNumbers, RawTable, RawTexts
from foldwise.data.parsing.convert import Reading, table_of
from foldwise.errors import FoldwiseError
from foldwise.settings.reading import ReadOptions

if TYPE_CHECKING:
    import polars as pl

Tally = Counter[tuple[str, str]]  # rows for each column and text

_AS_USUAL = Schema()
_DOUBTS = {"comma", "unsure comma", "unsure point"}


def read_columns(source: Source, spelling: Schema, unread: Tally | None = None) -> Iterator[tuple[pl.DataFrame, Table]]:
    """For each piece, its rows exactly as written and the model's columns. Words read as missing go to `unread`."""
    for piece, written, table in _tables(source, _readings(spelling.kinds, source.columns), spelling, unread):
        yield _as_polars(piece, written), table


def as_table(data: Any, schema: Schema | None = None, unread: Tally | None = None) -> Table:
    """An array or frame in memory. Without `kinds`, every column is typed by its dtype and no text is parsed."""
    data, kinds, spelling = native(data), schema.kinds if schema else None, schema or _AS_USUAL
    if kinds and "matrix" in kinds.values():
        from scipy import sparse

        data = data if is_sparse(data) else sparse.csr_array(np.asarray(data, np.float64))
    elif kinds and is_sparse(data):
        raise FoldwiseError("The model was fitted on dense columns; pass an array or a frame, not a sparse matrix.")
    source = open_source(data, (), ReadOptions())
    if kinds is None:
        cells = source.pieces[0].load(verbatim=set(source.columns))
        return table_of(cells, {name: Reading(name, _kind_by_type(column)) for name, column in cells.columns.items()})
    if isinstance(data, np.ndarray) and len(kinds) == data.shape[1] and set(kinds) != set(source.columns):
        readings = {name: Reading(column, kinds[name]) for name, column in zip(kinds, source.columns, strict=True)}
    else:
        readings = _readings(kinds, source.columns)
    return next(_tables(source, readings, spelling, unread))[2]


def one_value(value: Any, kind: Kind, column_name: str) -> float | str | None:
    """One cell by the rules of a batch: a float (NaN if missing), a level (None if missing), or text."""
    if kind == "categorical":
        return level_text(value)
    if kind == "text":
        return value if isinstance(value, str) else level_text(value) or ""
    number = value if type(value) is float else _one_number(value, column_name)
    if math.isinf(number):
        raise numbers.infinite_number(column_name)
    return number


def one_row(row: Mapping[str, Any], kinds: Mapping[str, Kind], spelling: Schema) -> dict[str, Any]:
    """The model's columns from a dict, by the rules of a batch."""
    row = row if isinstance(row, dict) else dict(row)
    if not kinds.keys() <= row.keys():
        by_text = {str(key): value for key, value in row.items()}
        row = {name: by_text[key] for name, key in find_inputs(kinds, list(by_text)).items()}
    if spelling.na or spelling.forgiving or spelling.decimal:
        row = {name: _respelled(row[name], name, kind, spelling) for name, kind in kinds.items()}
    return {name: one_value(row[name], kind, name) for name, kind in kinds.items()}


def _respelled(value: Any, name: str, kind: Kind, spelling: Schema) -> Any:
    if any((level_text(value) or "").lower() == (level_text(text) or "").lower() for text in spelling.na):
        return None
    if kind == "numeric" and isinstance(value, str):
        by_point, by_comma = numbers.readings(value)
        if math.isnan(by_point) and math.isnan(by_comma):
            return None if name in spelling.forgiving else value
        if spelling.decimal and not math.isnan(by_point + by_comma):
            return by_comma if spelling.decimal == "," else by_point
    return value


def _one_number(value: Any, column_name: str) -> float:
    if value is None or (isinstance(value, str) and numbers.is_gap(value)):
        return math.nan
    if isinstance(value, float | np.floating | np.integer | np.bool_) or (
        isinstance(value, int) and abs(value) < 1e300
    ):
        return float(value)
    if not isinstance(value, str | int) and isinstance(column := from_array(np.array([value]).ravel()), RawNumbers):
        return float(column.values[0])
    by_point, by_comma = numbers.readings(str(value))
    if abs(by_point) > abs(by_comma):
        raise numbers.ambiguous_number(column_name, value)
    if math.isnan(by_point) and math.isnan(by_comma):
        raise numbers.not_a_number(column_name, str(value))
    return by_comma if math.isnan(by_point) else by_point


def _kind_by_type(column: Found) -> Kind:
    return "matrix" if isinstance(column, Matrix) else "numeric" if isinstance(column, RawNumbers) else "categorical"


def _readings(kinds: Mapping[str, Kind], columns: Sequence[str]) -> dict[str, Reading]:
    return {name: Reading(column, kinds[name]) for name, column in find_inputs(kinds, columns).items()}


def _as_in_training(
    source: Source, readings: Mapping[str, Reading], spelling: Schema
) -> tuple[Source, dict[str, Reading]]:
    pieces = (
        tuple(replace(piece, na=(*piece.na, *spelling.na)) for piece in source.pieces) if spelling.na else source.pieces
    )
    forgiving = {name: replace(readings[name], forgiving=True) for name in spelling.forgiving if name in readings}
    return replace(source, pieces=pieces), {**readings, **forgiving}


def _tables(
    source: Source, readings: Mapping[str, Reading], spelling: Schema, unread: Tally | None
) -> Iterator[tuple[Piece, Any, Table]]:
    """One pass, unless a piece leaves the decimal mark in doubt: then the whole source is surveyed, once."""
    source, readings = _as_in_training(source, readings, spelling)
    settled = cache(partial(_settle_marks, source, readings, spelling.decimal))
    names, before = [reading.column for reading in readings.values()], 0
    for piece in source.pieces:
        written = piece.read(piece.columns)
        cells = piece.cells(written, names, _verbatim(readings))
        doubt = any(_in_doubt(cells, reading) for reading in readings.values())
        if doubt and _verbatim(settled()) != _verbatim(readings):
            cells = piece.cells(written, names, _verbatim(settled()))
        if unread is not None:
            unread.update(_unread_words(cells, readings))
        yield piece, written, table_of(replace(cells, before=before), settled() if doubt else readings)
        before += cells.rows


def _unread_words(cells: RawTable, readings: Mapping[str, Reading]) -> Tally:
    found: Tally = Counter()
    for name, reading in readings.items():
        if reading.forgiving and isinstance(column := cells.columns[reading.column], RawTexts):
            words, rows = np.isnan(column.readings).all(axis=0) & ~column.gaps, column.counts
            found.update({(name, column.texts[at]): int(rows[at]) for at in np.flatnonzero(words).tolist() if rows[at]})
    return found


def _verbatim(readings: Mapping[str, Reading]) -> set[str]:
    return {reading.column for reading in readings.values() if reading.verbatim}


def _in_doubt(cells: RawTable, reading: Reading) -> bool:
    column = cells.columns[reading.column]
    if isinstance(column, RawNumbers):
        return column.points == "unsure"
    return reading.kind == "numeric" and not _DOUBTS.isdisjoint(examine(column).signs)


def _settle_marks(source: Source, readings: Mapping[str, Reading], usual_mark: str | None) -> Mapping[str, Reading]:
    evidence: dict[str, Evidence] = {}
    if not source.options.decimal:
        pieces: Blocks[Any] = MemoryBlocks(list(enumerate(source.pieces)))
        evidence = passes.survey(pieces, source.columns, TargetColumn(None, keep_unlabelled=True)).evidence
    return plan_reading(readings, Roles(""), evidence, source, usual_mark)[0].inputs


def _as_polars(piece: Piece, written: Any) -> pl.DataFrame:
    import polars as pl

    if is_a(written, "polars", "DataFrame"):
        return written
    if is_sparse(written):
        raise FoldwiseError("A sparse matrix has no columns to write out; call predict_proba on it instead.")
    arrays = written.T if isinstance(written, np.ndarray) else [column.to_numpy() for _, column in written.items()]
    return pl.DataFrame(
        pl.Series(name, [v if isinstance(v, str) else level_text(v) for v in array], pl.String)
        if array.dtype == object
        else pl.Series(name, array)
        for name, array in zip(piece.columns, arrays, strict=True)
    )


@dataclass(frozen=True, eq=False)
class Labelled:
    """Every row of the source. One with no label, or with a label that training never saw, has the label -1."""

    blocks: Blocks[Rows]
    rows: int
    target: str | None  # as the source spells it; None where it has no such column
    weight: str | None
    class_rows: np.ndarray
    unlabelled: int
    unseen: dict[str, int]  # rows for each label that training never saw
    dated: bool  # the time column holds dates
    notes: list[str]
    source: Source


def load_labelled(
    source: Source,
    spelling: Schema,
    target: str,
    classes: Sequence[Label],
    roles: Roles,
    place: Place = MemoryBlocks,
) -> Labelled:
    """Of the `roles`, only weight, group and time matter here."""
    source, readings = _as_in_training(source, _readings(spelling.kinds, source.columns), spelling)
    roles = roles.with_row_roles(source.columns)
    labels = TargetColumn(matches([target], source.columns).get(target), True, tuple(classes))
    pieces = passes.placed(source, place)
    survey = passes.survey(pieces, [name for name in source.columns if name != labels.column], labels)
    categorical = [reading.column for reading in readings.values() if reading.kind == "categorical"]
    distinct = passes.census(pieces, categorical, labels)
    for name, reading in readings.items():
        if reading.kind == "categorical":
            readings[name] = replace(reading, levels=distinct[reading.column].levels(name))
    plan, notes = plan_reading(readings, roles, survey.evidence, source, spelling.decimal)
    forgiving = (reading.column for reading in readings.values() if reading.forgiving)
    notes += filter(None, (stray_note(name, survey.evidence[name]) for name in forgiving))
    blocks = passes.make_rows(pieces, plan, labels, survey.rows, survey.rows)

    positions, class_rows, unseen = class_positions(classes), np.zeros(len(classes), np.int64), {}
    for label, count in sorted(sum(survey.labels, Counter()).items()):
        if label_key(label) in positions:
            class_rows[positions[label_key(label)]] += count
        elif not numbers.is_gap(label):
            unseen[label] = count
    rows = sum(survey.rows)
    unlabelled = rows - int(class_rows.sum()) - sum(unseen.values())
    dated = plan.time is not None and plan.time.kind == "date"
    return Labelled(blocks, rows, labels.column, roles.weight, class_rows, unlabelled, unseen, dated, notes, source)
