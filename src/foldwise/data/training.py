"""A source as labelled rows to learn from, with the kind of each column and the reason for any that is left out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from foldwise.blocks.store import Blocks, MemoryBlocks
from foldwise.core.table import Kind, Label, Rows
from foldwise.data import kinds, limits, passes
from foldwise.data.cells import Cells
from foldwise.data.convert import Reading
from foldwise.data.evidence import Evidence
from foldwise.data.labels import check_two_classes, class_positions, decide_classes, label_key
from foldwise.data.names import find
from foldwise.data.passes import Numbered, Place, Target
from foldwise.data.roles import Roles, plan_reading
from foldwise.data.source import Source, open_source
from foldwise.errors import FoldwiseError, listing
from foldwise.settings.columns import ColumnSettings
from foldwise.settings.reading import ReadOptions

__all__ = ["ColumnInfo", "Roles", "Training", "load_training", "training_from"]


@dataclass(frozen=True)
class ColumnInfo:
    name: str
    kind: Kind
    used: bool
    reason: str | None = None


@dataclass(frozen=True, eq=False)
class Training:
    blocks: Blocks[Rows]
    target: str
    classes: tuple[Label, ...]
    class_rows: np.ndarray
    class_weights: np.ndarray
    columns: list[ColumnInfo]
    unlabelled: int
    notes: list[str]  # beyond the source's own
    roles: Roles  # with every name as the source spells it
    source: Source
    dated: bool = False  # the time column holds dates

    @property
    def rows(self) -> int:
        return int(self.class_rows.sum())

    @property
    def kinds(self) -> dict[str, Kind]:
        return {column.name: column.kind for column in self.columns if column.used}

    @cached_property
    def fingerprint(self) -> str:
        return self.source.fingerprint()


def load_training(source: Source, roles: Roles, place: Place = MemoryBlocks) -> Training:
    name = find(roles.target, source.columns, "the target")
    roles = replace(roles, target=name).with_row_roles(source.columns).with_input_roles(source.columns)
    if name in (*roles.set_aside(), *roles.text):
        raise FoldwiseError(f"Column {name!r} is the target, so it can have no other role; name another column.")
    names = [column for column in source.columns if column != name]
    pieces = passes.placed(source, place)
    survey = passes.survey(pieces, names, Target(name, keep_unlabelled=False))
    classes, notes = decide_classes(name, sum(survey.labels, Counter()))
    by_piece = _class_rows(survey.labels, classes)
    class_rows, target = by_piece.sum(axis=0), Target(name, False, classes)
    extent = kinds.Extent(int(class_rows.sum()), sum(survey.rows))
    if unlabelled := extent.all_rows - extent.rows:
        notes.append(f"Left out {unlabelled:,} of {extent.all_rows:,} rows, which have no label in {name!r}.")

    choice = _choose_inputs(pieces, survey.evidence, roles, target, extent, guess_row_numbers=True)
    if not choice.inputs:
        reasons = "; ".join(f"{column.name!r}: {column.reason}" for column in choice.columns[:8])
        raise FoldwiseError(f"No column is left to learn from ({reasons or 'the target is the only one'}); add some.")
    plan, format_notes = plan_reading(choice.inputs, roles, survey.evidence, source)
    blocks = passes.make_rows(pieces, plan, target, survey.rows, by_piece.sum(axis=1).tolist())
    weights = blocks.sum(passes.class_weights, len(classes)) if plan.weight else class_rows.astype(np.float64)
    _check_class_weights(weights, classes)
    notes += choice.notes + format_notes
    dated = plan.time is not None and plan.time.kind == "date"
    return Training(blocks, name, classes, class_rows, weights, choice.columns, unlabelled, notes, roles, source, dated)


def training_from(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    text: Sequence[str] = (),
    columns: Mapping[str, ColumnSettings] | None = None,
) -> Training:
    """For the estimators: labels are left as they are, and rows are matched by position."""
    source = open_source(X, (), ReadOptions())
    name = getattr(y, "name", None)
    roles = Roles("y" if name in (None, "") else str(name), text=text, columns=columns or {})
    roles = roles.with_input_roles(source.columns)
    pieces, target = passes.placed(source, MemoryBlocks), Target(None, keep_unlabelled=True)
    survey = passes.survey(pieces, source.columns, target)
    rows = sum(survey.rows)
    classes, labels = _given_labels(y, rows, roles.target)
    weights = _given_weights(sample_weight, rows)
    class_rows, class_weights = np.bincount(labels), np.bincount(labels, weights)
    _check_class_weights(class_weights, classes)

    choice = _choose_inputs(pieces, survey.evidence, roles, target, kinds.Extent(rows, rows), guess_row_numbers=False)
    plan, notes = plan_reading(choice.inputs, roles, survey.evidence, source)
    blocks = passes.make_rows(pieces, plan, target, survey.rows, survey.rows).map(_with_labels, labels, weights)
    notes += choice.notes
    return Training(blocks, roles.target, classes, class_rows, class_weights, choice.columns, 0, notes, roles, source)


def _with_labels(rows: Rows, labels: np.ndarray, weights: np.ndarray) -> Rows:
    run = slice(rows.first, rows.first + rows.table.rows)
    return replace(rows, labels=labels[run], weights=weights[run])


def _one_per_row(values: Any, rows: int, what: str) -> np.ndarray:
    array = np.asarray(values)
    if array.shape not in ((rows,), (rows, 1)):
        raise FoldwiseError(f"{what} has shape {array.shape}, but X has {rows:,} rows; give one value for each row.")
    return array.reshape(rows)


def _given_labels(y: Any, rows: int, name: str) -> tuple[tuple[Label, ...], np.ndarray]:
    values = _one_per_row(y, rows, "y")
    try:
        distinct = np.unique(values)
    except TypeError as error:
        raise FoldwiseError("y mixes types or has missing labels; give every row a label of one type.") from error
    classes = tuple(label.item() if isinstance(label, np.generic) else label for label in distinct.tolist())
    if any(label is None or label != label or label in (np.inf, -np.inf) for label in classes):
        raise FoldwiseError("y holds NaN, infinite or missing labels; leave those rows out.")
    if any(isinstance(label, float) and not label.is_integer() for label in classes):
        raise FoldwiseError("Unknown label type: y is continuous; give classes, or cut it into classes first.")
    limits.check(len(classes), limits.CLASSES, "y", "classes", "merge some")
    check_two_classes(name, classes)
    return classes, np.searchsorted(distinct, values).astype(np.int32)


def _given_weights(sample_weight: Any, rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(rows)
    given = np.full(rows, sample_weight) if np.isscalar(sample_weight) else sample_weight
    try:
        weights = _one_per_row(np.asarray(given, np.float64), rows, "sample_weight")
    except (TypeError, ValueError) as error:
        raise FoldwiseError(f"sample_weight must hold one number for each of the {rows:,} rows.") from error
    passes.check_weights(weights, Cells({}, rows), "sample_weight")
    return weights


def _class_rows(counts: list[Counter[str]], classes: tuple[Label, ...]) -> np.ndarray:
    """As (pieces, classes)."""
    positions, rows = class_positions(classes), np.zeros((len(counts), len(classes) + 1), np.int64)
    for piece, labels in enumerate(counts):
        for label, count in labels.items():
            rows[piece, positions.get(label_key(label), -1)] += count
    return rows[:, :-1]


def _check_class_weights(weights: np.ndarray, classes: tuple[Label, ...]) -> None:
    if np.count_nonzero(weights) < 2:
        weightless = listing(label for label, weight in zip(classes, weights, strict=True) if not weight)
        raise FoldwiseError(f"Every weight is zero for class {weightless}; at least two classes need some weight.")


@dataclass(frozen=True)
class _Choice:
    columns: list[ColumnInfo]
    inputs: dict[str, Reading]
    notes: list[str]


def _choose_inputs(
    pieces: Blocks[Numbered],
    evidence: Mapping[str, Evidence],
    roles: Roles,
    target: Target,
    extent: kinds.Extent,
    guess_row_numbers: bool,
) -> _Choice:
    """A column whose kind the user gave is never taken for an id or for free text."""
    given = {name: roles.given_kind(name) for name in evidence}
    kind_of = {name: given[name] or kinds.infer_kind(seen) for name, seen in evidence.items()}
    reasons = {
        name: kinds.plain_reason(kind_of[name], seen, extent, guess_row_numbers and name not in roles.columns)
        for name, seen in evidence.items()
    } | roles.set_aside()
    to_count = [
        name
        for name, kind in kind_of.items()
        if not reasons[name]
        and (kind == "categorical" or (kind == "numeric" and kinds.may_be_numeric_id(name, evidence[name])))
    ]
    levels = {}
    for name, distinct in passes.census(pieces, to_count, target).items():
        if name not in roles.columns:
            reasons[name] = kinds.distinct_reason(name, kind_of[name], evidence[name], distinct.values, extent)
        if kind_of[name] == "categorical" and not reasons[name]:
            levels[name] = distinct.levels(name)
            if len(levels[name]) + distinct.gaps < 2:
                reasons[name] = "constant" if levels[name] else "empty"

    choice = _Choice([], {}, [])
    for name, kind in kind_of.items():
        reason = reasons[name]
        choice.columns.append(ColumnInfo(name, "text" if reason == kinds.FREE_TEXT else kind, not reason, reason))
        if not reason:
            choice.inputs[name] = Reading(
                name, kind, forgiving=evidence[name].cells["numbers"] > 0, levels=levels.get(name)
            )
            if (kind == "numeric" or not given[name]) and (note := kinds.kind_note(name, kind, evidence[name])):
                choice.notes.append(note)
    return choice
