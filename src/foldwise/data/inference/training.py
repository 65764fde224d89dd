"""A source as labelled rows to learn from, with the kind of each column and the reason for any that is left out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from foldwise.blocks.store import Blocks, MemoryBlocks
from foldwise.core.schema import ColumnSchema, Schema
from foldwise.core.table import Kind, Label, Rows
from foldwise.data.formats.source import Source, open_source
from foldwise.data.inference import passes
from foldwise.data.inference.inputs import ColumnInfo, InputChoice, choose_inputs
from foldwise.data.inference.labels import check_class_weights, class_positions, decide_classes, label_key
from foldwise.data.inference.passes import Place, TargetColumn
from foldwise.data.inference.plan import plan_reading
from foldwise.data.inference.reasons import Reason
from foldwise.data.inference.roles import Roles
from foldwise.data.inference.unusable import Extent
from foldwise.data.names import find
from foldwise.data.parsing.convert import Reading
from foldwise.data.parsing.notation import settle
from foldwise.errors import FoldwiseError
from foldwise.messages.message import Message
from foldwise.settings.reading import ReadOptions


@dataclass(frozen=True, eq=False)
class _Reader:
    """What is needed to read the labelled rows again."""

    pieces: Blocks[passes.Numbered]
    plan: passes.ReadPlan
    target: TargetColumn
    piece_rows: list[int]
    kept_rows: list[int]
    given: tuple[np.ndarray, np.ndarray] | None = None  # labels and weights that came apart from the table
    ignored: np.ndarray | None = None  # the numbers of rows that get a weight of 0

    def rows(self, **changes: Any) -> Blocks[Rows]:
        plan = replace(self.plan, **changes)
        blocks = passes.make_rows(self.pieces, plan, self.target, self.piece_rows, self.kept_rows)
        blocks = blocks if self.given is None else blocks.map(_with_labels, *self.given)
        return blocks if self.ignored is None else blocks.map(_ignoring, self.ignored)


@dataclass(frozen=True, eq=False)
class Training:
    blocks: Blocks[Rows]
    target: str
    classes: tuple[Label, ...]
    class_rows: np.ndarray
    class_weights: np.ndarray
    columns: list[ColumnInfo]
    unlabelled: int
    notes: list[Message]  # beyond the source's own
    roles: Roles  # with every name as the source spells it
    source: Source
    schema_as_read: Schema  # before any column was left out or became categorical
    dates: tuple[str, ...]  # columns in the blocks that are no inputs, for checking against the target
    reader: _Reader | None

    @property
    def rows(self) -> int:
        return int(self.class_rows.sum())

    @property
    def kinds(self) -> dict[str, Kind]:
        return {column.name: column.kind for column in self.columns if column.used}

    @property
    def schema(self) -> Schema:
        read = self.schema_as_read
        columns = {
            name: read.columns[name] if read.columns[name].kind == kind else ColumnSchema(kind)
            for name, kind in self.kinds.items()
        }
        return Schema(columns, read.other_columns, read.na)

    @cached_property
    def fingerprint(self) -> str:
        return self.source.fingerprint()

    def unused_values(self, numbers: np.ndarray) -> dict[str, tuple[np.ndarray, bool]]:
        """Each id and dropped column on the rows with these numbers, and whether it is numeric."""
        numeric = {
            column.name: column.kind == "numeric"
            for column in self.columns
            if column.reason in (Reason.ID, Reason.DROPPED, Reason.FREE_TEXT) and column.kind not in ("date", "matrix")
        }
        if not (numeric and (reader := self.reader)):
            return {}
        first = [0, *accumulate(reader.kept_rows)]
        by_column = zip(*reader.pieces.each(passes.values_at, numeric, reader.target, first, numbers), strict=True)
        return {name: (np.concatenate(parts), numeric[name]) for name, parts in zip(numeric, by_column, strict=True)}

    def grouped_by(self, name: str) -> Training:
        """A row with nothing in that column is a group by itself."""
        assert self.reader is not None
        blocks = self.reader.rows(group=name, group_has_gaps=True)
        return replace(self, blocks=blocks, roles=replace(self.roles, group=name, group_has_gaps=True))

    def restoring(self, names: Collection[str]) -> Training:
        """With these whole numbers, which were taken for ids, as inputs after all."""
        assert self.reader is not None
        schemas, read = dict.fromkeys(names, ColumnSchema("numeric")), self.schema_as_read
        inputs = {**self.reader.plan.inputs, **{name: Reading(name, schema) for name, schema in schemas.items()}}
        reader = replace(self.reader, plan=replace(self.reader.plan, inputs=inputs))
        columns = [
            ColumnInfo(column.name, "numeric", True) if column.name in names else column for column in self.columns
        ]
        schema = Schema(read.columns | schemas, read.other_columns, read.na)
        return replace(self, blocks=reader.rows(), columns=columns, schema_as_read=schema, reader=reader)

    def ignoring(self, numbers: np.ndarray) -> Training:
        """The rows with these numbers keep their places, but have no weight and are not counted."""
        blocks = self.blocks.map(_ignoring, numbers)
        return replace(
            self,
            blocks=blocks,
            class_rows=blocks.sum(_rows_with_weight, len(self.classes)),
            class_weights=blocks.sum(passes.class_weights, len(self.classes)),
            reader=self.reader and replace(self.reader, ignored=numbers),
        )

    def leaving_out(self, reasons: Mapping[str, Reason]) -> Training:
        """The columns stay in the blocks, but are no inputs."""
        columns = [
            replace(column, used=False, reason=reasons[column.name]) if column.name in reasons else column
            for column in self.columns
        ]
        return replace(self, columns=columns)


def load_training(source: Source, roles: Roles, place: Place = MemoryBlocks) -> Training:
    name = find(roles.target, source.columns, Message("role_target"))
    roles = replace(roles, target=name).with_row_roles(source.columns).with_input_roles(source.columns)
    if name in (*roles.set_aside(), *roles.text):
        raise FoldwiseError("target_has_role", name=name)
    names = [column for column in source.columns if column != name]
    pieces = passes.placed(source, place)
    survey = passes.survey(pieces, names, TargetColumn(name, keep_unlabelled=False))
    classes, notes = decide_classes(name, sum(survey.labels, Counter()))
    by_piece = _class_rows(survey.labels, classes)
    class_rows, target = by_piece.sum(axis=0), TargetColumn(name, False, classes)
    extent = Extent(int(class_rows.sum()), sum(survey.rows))
    if unlabelled := extent.all_rows - extent.rows:
        notes.append(Message("unlabelled_left_out", left_out=unlabelled, rows=extent.all_rows, name=name))

    choice = choose_inputs(pieces, survey.evidence, roles, target, extent)
    if not choice.columns:
        raise FoldwiseError("only_the_target")
    if not choice.inputs:
        reasons = "; ".join(f"{column.name!r}: {column.reason}" for column in choice.columns[:8])
        raise FoldwiseError("no_inputs_left", reasons=reasons)
    plan, schema, format_notes = _plan(choice, roles, survey, source)
    reader = _Reader(pieces, plan, target, survey.rows, by_piece.sum(axis=1).tolist())
    blocks = reader.rows()
    weights = blocks.sum(passes.class_weights, len(classes)) if plan.weight else class_rows.astype(np.float64)
    check_class_weights(weights, classes)
    notes += choice.notes + format_notes
    return Training(
        blocks,
        name,
        classes,
        class_rows,
        weights,
        choice.columns,
        unlabelled,
        notes,
        roles,
        source,
        schema,
        tuple(choice.dates),
        reader,
    )


def training_from(
    X: Any, classes: tuple[Label, ...], labels: np.ndarray, weights: np.ndarray | None, roles: Roles
) -> Training:
    """For the estimators, which give each row's position among the classes."""
    source = open_source(X, (), ReadOptions())
    roles = roles.with_input_roles(source.columns)
    pieces, target = passes.placed(source, MemoryBlocks), TargetColumn(None, keep_unlabelled=True)
    survey = passes.survey(pieces, source.columns, target)
    weights = np.ones(len(labels)) if weights is None else weights
    choice = choose_inputs(pieces, survey.evidence, roles, target, Extent(len(labels), len(labels), numbered=False))
    plan, schema, notes = _plan(choice, roles, survey, source)
    reader = _Reader(pieces, plan, target, survey.rows, survey.rows, (labels, weights))
    return Training(
        reader.rows(),
        roles.target,
        classes,
        np.bincount(labels),
        np.bincount(labels, weights),
        choice.columns,
        0,
        notes + choice.notes,
        roles,
        source,
        schema,
        tuple(choice.dates),
        reader,
    )


def _plan(
    choice: InputChoice, roles: Roles, survey: passes.Survey, source: Source
) -> tuple[passes.ReadPlan, Schema, list[Message]]:
    """The plan for this source, and the same decisions as a schema to save."""
    plan, notes = plan_reading(choice.inputs, roles, survey.evidence, source, Schema())
    dates = choice.dates
    if source.options.date_order:
        dates, _ = settle(dates, survey.evidence, source.options, source.separator)
    columns = {name: reading.schema for name, reading in plan.inputs.items()}
    others = {reading.column: reading.schema for reading in (*dates.values(), plan.weight, plan.time) if reading}
    return replace(plan, inputs={**plan.inputs, **dates}), Schema(columns, others, source.options.na), notes


def _with_labels(rows: Rows, labels: np.ndarray, weights: np.ndarray) -> Rows:
    run = slice(rows.first, rows.first + rows.table.rows)
    return replace(rows, labels=labels[run], weights=weights[run])


def _ignoring(rows: Rows, numbers: np.ndarray) -> Rows:
    return replace(rows, weights=np.where(np.isin(rows.numbers, numbers), 0.0, rows.weights))


def _rows_with_weight(rows: Rows, classes: int) -> np.ndarray:
    return np.bincount(rows.labels[rows.weights > 0], minlength=classes)


def _class_rows(counts: list[Counter[str]], classes: tuple[Label, ...]) -> np.ndarray:
    """As (pieces, classes)."""
    positions, rows = class_positions(classes), np.zeros((len(counts), len(classes) + 1), np.int64)
    for piece, labels in enumerate(counts):
        for label, count in labels.items():
            rows[piece, positions.get(label_key(label), -1)] += count
    return rows[:, :-1]
