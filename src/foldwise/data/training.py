"""A source as labelled rows to learn from, with the kind of each column and the reason for any that is left out."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from foldwise.blocks.store import Blocks, MemoryBlocks
from foldwise.core.spelling import Spelling
from foldwise.core.table import Kind, Label, Rows
from foldwise.data import kinds, passes
from foldwise.data.convert import Reading
from foldwise.data.inputs import ColumnInfo, choose_inputs
from foldwise.data.labels import check_class_weights, class_positions, decide_classes, label_key
from foldwise.data.names import find
from foldwise.data.passes import Place, Target
from foldwise.data.roles import Roles, plan_reading
from foldwise.data.source import Source, open_source
from foldwise.errors import FoldwiseError
from foldwise.settings.reading import ReadOptions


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
    spelling: Spelling
    dates: tuple[str, ...] = ()  # columns in the blocks that are no inputs, for checking against the target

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

    choice = choose_inputs(pieces, survey.evidence, roles, target, extent, guess_row_numbers=True)
    if not choice.inputs:
        reasons = "; ".join(f"{column.name!r}: {column.reason}" for column in choice.columns[:8])
        raise FoldwiseError(f"No column is left to learn from ({reasons or 'the target is the only one'}); add some.")
    dates = {
        one.name: Reading(
            one.name, "date", date_order=kinds.likely_date_order(survey.evidence[one.name]), forgiving=True
        )
        for one in choice.columns
        if one.reason == "date"
    }
    plan, format_notes = plan_reading(choice.inputs | dates, roles, survey.evidence, source)
    blocks = passes.make_rows(pieces, plan, target, survey.rows, by_piece.sum(axis=1).tolist())
    weights = blocks.sum(passes.class_weights, len(classes)) if plan.weight else class_rows.astype(np.float64)
    check_class_weights(weights, classes)
    notes += choice.notes + format_notes
    spelling = Spelling(source.options.na, tuple(choice.forgiving), source.options.decimal)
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
        spelling,
        tuple(dates),
    )


def training_from(
    X: Any, classes: tuple[Label, ...], labels: np.ndarray, weights: np.ndarray | None, roles: Roles
) -> Training:
    """For the estimators, which give each row's position among the classes."""
    source = open_source(X, (), ReadOptions())
    roles = roles.with_input_roles(source.columns)
    pieces, target = passes.placed(source, MemoryBlocks), Target(None, keep_unlabelled=True)
    survey = passes.survey(pieces, source.columns, target)
    extent, weights = kinds.Extent(len(labels), len(labels)), np.ones(len(labels)) if weights is None else weights
    choice = choose_inputs(pieces, survey.evidence, roles, target, extent, guess_row_numbers=False)
    plan, notes = plan_reading(choice.inputs, roles, survey.evidence, source)
    blocks = passes.make_rows(pieces, plan, target, survey.rows, survey.rows).map(_with_labels, labels, weights)
    totals, spelling = (np.bincount(labels), np.bincount(labels, weights)), Spelling(forgiving=tuple(choice.forgiving))
    return Training(
        blocks, roles.target, classes, *totals, choice.columns, 0, notes + choice.notes, roles, source, spelling
    )


def _with_labels(rows: Rows, labels: np.ndarray, weights: np.ndarray) -> Rows:
    run = slice(rows.first, rows.first + rows.table.rows)
    return replace(rows, labels=labels[run], weights=weights[run])


def _class_rows(counts: list[Counter[str]], classes: tuple[Label, ...]) -> np.ndarray:
    """As (pieces, classes)."""
    positions, rows = class_positions(classes), np.zeros((len(counts), len(classes) + 1), np.int64)
    for piece, labels in enumerate(counts):
        for label, count in labels.items():
            rows[piece, positions.get(label_key(label), -1)] += count
    return rows[:, :-1]
