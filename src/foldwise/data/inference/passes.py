"""The passes over a source's pieces: gather evidence, list distinct values, then make rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np

from foldwise.blocks.store import Blocks
from foldwise.core.table import Label, Matrix, Rows, level_text
from foldwise.data import limits
from foldwise.data.formats.pieces import Piece, Remembered
from foldwise.data.formats.source import Source
from foldwise.data.inference.evidence import Evidence, examine
from foldwise.data.inference.labels import RawLabels, check_class_count, class_positions
from foldwise.data.parsing.cells import RawNumbers, RawTable, RawTexts
from foldwise.data.parsing.convert import Reading, floats, level_hashes, table_of
from foldwise.errors import FoldwiseError

if TYPE_CHECKING:
    import polars as pl

Place = Callable[[list[Any]], Blocks[Any]]
Numbered = tuple[int, Piece | Remembered]


@dataclass(frozen=True)
class TargetColumn:
    """Where the labels are, and what becomes of a row without one."""

    column: str | None
    keep_unlabelled: bool
    classes: tuple[Label, ...] = ()

    def load(self, piece: Piece | Remembered, names: Collection[str], verbatim: Collection[str]) -> RawTable:
        target = [self.column] if self.column is not None else []
        return piece.load(list(dict.fromkeys([*names, *target])), {*verbatim, *target})

    def labelled(self, cells: RawTable) -> tuple[RawTable, np.ndarray]:
        if self.column is None:
            return cells, np.full(cells.rows, -1, np.int32)
        labels = RawLabels.of(cells.columns[self.column]).positions(class_positions(self.classes))
        return (cells, labels) if self.keep_unlabelled else (cells.keep(labels >= 0), labels[labels >= 0])


@dataclass
class Survey:
    evidence: dict[str, Evidence]
    rows: list[int] = field(default_factory=list)  # in each piece
    labels: list[Counter[str]] = field(default_factory=list)  # in each piece


@dataclass(frozen=True)
class ReadPlan:
    inputs: Mapping[str, Reading]
    weight: Reading | None = None
    time: Reading | None = None
    group: str | None = None
    group_has_gaps: bool = False


def placed(source: Source, place: Place) -> Blocks[Numbered]:
    pieces = place(list(enumerate(source.pieces)))
    return pieces.map(_remember) if pieces.in_memory else pieces


def _remember(item: tuple[int, Piece]) -> Numbered:
    return item[0], Remembered(item[1])


def survey(pieces: Blocks[Numbered], names: Sequence[str], target: TargetColumn) -> Survey:
    total = Survey({})
    spellings: set[str] = set()
    for evidence, rows, labels in pieces.each(_survey_piece, names, target):
        total.evidence = {name: total.evidence[name] + evidence[name] for name in names} if total.rows else evidence
        total.rows.append(rows)
        total.labels.append(labels)
        spellings.update(labels)
        if len(spellings) > 10 * limits.CLASSES:  # stop before they fill the memory
            check_class_count(str(target.column), spellings, sum(total.rows))
    if not sum(total.rows):
        raise FoldwiseError("table_has_no_rows")
    return total


def _survey_piece(
    item: Numbered, names: Sequence[str], target: TargetColumn
) -> tuple[dict[str, Evidence], int, Counter]:
    cells = target.load(item[1], names, ())
    rows, labels = cells.rows, Counter[str]()
    if target.column is not None:
        raw = RawLabels.of(cells.columns[target.column])
        labels = raw.counts()
        cells = cells if target.keep_unlabelled else cells.keep(raw.present())
    return {name: examine(cells.columns[name]) for name in names}, rows, labels


@dataclass(frozen=True)
class Distinct:
    values: pl.Series  # past the limit on levels, only some of them
    gaps: bool
    rows: int  # filled cells among which these values were found

    def __add__(self, other: Distinct) -> Distinct:
        import polars as pl

        both = pl.concat([self.values.to_frame(""), other.values.to_frame("")], how="vertical_relaxed")
        return Distinct(both.to_series().unique(), self.gaps or other.gaps, self.rows + other.rows)

    def levels(self, name: str) -> tuple[str, ...]:
        if len(self.values) > limits.LEVELS:
            raise FoldwiseError("too_many_levels", name=name, limit=limits.LEVELS)
        return tuple(sorted({level for value in self.values.to_list() if (level := level_text(value)) is not None}))


def census(pieces: Blocks[Numbered], names: Sequence[str], target: TargetColumn) -> dict[str, Distinct]:
    """The distinct values of these columns. One that passes the limit is followed no further, which bounds memory."""
    found: dict[str, Distinct] = {}
    if names:
        for part in pieces.each(_census_piece, names, target):
            found = {name: found[name] + part[name] for name in names} if found else part
            rest = [name for name in names if len(found[name].values) <= limits.LEVELS]
            if len(rest) < len(names):
                return found | census(pieces, rest, target)
    return found


def _census_piece(item: Numbered, names: Sequence[str], target: TargetColumn) -> dict[str, Distinct]:
    import polars as pl

    cells, _ = target.labelled(target.load(item[1], names, names))
    found = {}
    for name in names:
        column = cells.columns[name]
        if isinstance(column, RawTexts):
            values = column.texts.str.strip_chars()
            filled = values.filter(values != "")
            rows = int(column.counts[(values != "").to_numpy()].sum())
            found[name] = Distinct(filled.unique(), len(filled) < len(values) or rows < cells.rows, rows)
        else:
            assert isinstance(column, RawNumbers)
            distinct = np.unique(column.values)
            known = distinct[distinct == distinct]
            found[name] = Distinct(pl.Series(known), len(known) < len(distinct), int((~np.isnan(column.values)).sum()))
    return found


def make_rows(
    pieces: Blocks[Numbered], plan: ReadPlan, target: TargetColumn, rows: list[int], kept: list[int]
) -> Blocks[Rows]:
    """`rows` and `kept` count each piece's rows before and after those without a label are left out."""
    return pieces.map(_rows_of_piece, plan, target, [0, *accumulate(rows)], [0, *accumulate(kept)])


def _rows_of_piece(item: Numbered, plan: ReadPlan, target: TargetColumn, before: list[int], first: list[int]) -> Rows:
    number, piece = item
    readings = [*plan.inputs.values(), *filter(None, (plan.weight, plan.time))]
    group = [plan.group] if plan.group is not None else []
    verbatim = [reading.column for reading in readings if reading.verbatim] + group
    cells = target.load(piece, [reading.column for reading in readings] + group, verbatim)
    cells, labels = target.labelled(replace(cells, before=before[number]))
    weights, times, groups = np.ones(cells.rows), None, None
    if plan.weight:
        weights = floats(cells, plan.weight)
        weights = np.where((labels < 0) & np.isnan(weights), 1.0, weights)
        _refuse(~(weights >= 0), cells, "bad_weight_in_row", plan.weight.column)
    if plan.time:
        times = floats(cells, plan.time)
        _refuse(np.isnan(times), cells, "time_is_empty", plan.time.column)
    if plan.group is not None:
        column = cells.columns[plan.group]
        assert not isinstance(column, Matrix)
        groups = level_hashes(column)
        if plan.group_has_gaps:
            groups = np.where(
                groups == 0, np.arange(cells.rows, dtype=np.uint64) + np.uint64(first[number] + 1), groups
            )
        _refuse(groups == 0, cells, "group_is_empty", plan.group)
    return Rows(table_of(cells, plan.inputs), labels, weights, first[number], groups, times)


def values_at(
    item: Numbered, numeric: Mapping[str, bool], target: TargetColumn, first: list[int], numbers: np.ndarray
) -> list[np.ndarray]:
    """These columns on the rows with these numbers. A level becomes a number that stands for it in every piece."""
    number, piece = item
    cells, _ = target.labelled(target.load(piece, numeric, [name for name in numeric if not numeric[name]]))
    start, stop = numbers.searchsorted([first[number], first[number] + cells.rows])
    found = []
    for name, is_numeric in numeric.items():
        column = cells.columns[name].take(numbers[start:stop] - first[number])
        assert not isinstance(column, Matrix)
        if not is_numeric:
            hashes = level_hashes(column)
            found.append(np.where(hashes == 0, np.nan, hashes >> np.uint64(11)))
        else:
            values = column.values if isinstance(column, RawNumbers) else column.spread(column.readings[0], np.nan)
            found.append(np.where(np.isfinite(values), values, np.nan))
    return found


def _refuse(faulty: np.ndarray, cells: RawTable, kind: str, name: str) -> None:
    if faulty.any():
        raise FoldwiseError(kind, name=name, row=cells.first_row(faulty))


def class_weights(rows: Rows, classes: int) -> np.ndarray:
    return np.bincount(rows.labels + 1, rows.weights, classes + 1)[1:]
