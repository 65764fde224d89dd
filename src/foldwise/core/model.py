"""A fitted model as one plain value. Prediction, points, reasons, drift, the report and every export read only this."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import reduce
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from foldwise.core.counts import Counts
from foldwise.core.inputs import Input, date_part
from foldwise.core.points import PointScale
from foldwise.core.schema import ColumnSchema, Schema
from foldwise.core.table import Column, Kind, Label, Numbers, Pair, Table
from foldwise.core.terms import Lookup, Term, input_kinds

Link = Literal["logit", "softmax", "ovr"]
_SIGNS = np.array([[[1.0], [-1.0]], [[-1.0], [1.0]]])


def class_probabilities(log_odds: np.ndarray, link: Link, positive: int | None) -> np.ndarray:
    """(rows, classes) from (rows, outputs). With two classes, the one output is the log-odds of `positive`."""
    with np.errstate(over="ignore"):
        if link == "logit":  # class by class, as NumPy is slow along an axis of two
            return (1.0 / (1.0 + np.exp(_SIGNS[int(positive == 0)] * log_odds[:, 0]))).T
    logs = log_odds if link == "softmax" else -np.logaddexp(0.0, -log_odds)
    shares = np.exp(logs - logs.max(axis=1, keepdims=True))
    return shares / shares.sum(axis=1, keepdims=True)


def decide(probabilities: np.ndarray, positive: int | None, threshold: float | None) -> np.ndarray:
    """Class positions: `positive` at or above the threshold, else the most probable of the other classes."""
    if threshold is None or positive is None:
        return probabilities.argmax(axis=1)
    flagged = probabilities[:, positive] >= threshold
    if probabilities.shape[1] == 2:
        return np.where(flagged, positive, 1 - positive)
    others = probabilities.copy()
    others[:, positive] = -1.0
    return np.where(flagged, positive, others.argmax(axis=1))


class RowSketch(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Noisy bits by which the training rows are known again as a set, though no single row can be."""

    content: bytes
    is_complete: bool  # every distinct row set a bit


class Baseline(msgspec.Struct, frozen=True, eq=False, forbid_unknown_fields=True, omit_defaults=True):
    """The training rows in outline, for comparing new rows with."""

    score: Counts  # of the positive class's probability, or of the highest probability where no class is positive
    columns: dict[str, Counts]
    weight_unit: Annotated[float, msgspec.Meta(gt=0)] = 1.0  # the user's weight that a count of 1 stands for
    from_counts: bool = False  # the training table was one of counts
    effective_rows: Annotated[float, msgspec.Meta(gt=0)] | None = None  # Kish's effective sample size
    sketch: RowSketch | None = None
    estimate: dict[str, tuple[float, float, float]] = {}  # each metric of the fit, and the ends of its interval


class Model(msgspec.Struct, frozen=True, eq=False, kw_only=True, forbid_unknown_fields=True):
    target: str
    classes: tuple[Label, ...]
    positive: int | None  # a position in `classes`; always set for two classes
    link: Link
    threshold: float | None = None  # None predicts the most probable class
    goal: str | None = None
    confidence: float | None = None
    scale: PointScale | None = None  # set on a scorecard
    schema: Schema = msgspec.field(default_factory=Schema)
    weight: str | None = None  # the column that weighted the training rows
    intercept: np.ndarray  # (outputs,): one for two classes, else one for each class
    inputs: dict[str, Input] = {}  # an input that is not listed is the column of that name
    terms: tuple[Term, ...]  # an input may have more than one
    baseline: Baseline | None = None

    def __post_init__(self) -> None:
        count = len(self.classes)
        outputs = 1 if count == 2 else count
        if len(set(self.classes)) < max(count, 2) or (self.link == "logit") != (count == 2):
            raise ValueError("the classes do not suit the link")
        needs_positive = count == 2 or self.threshold is not None
        if self.positive not in range(count) and (needs_positive or self.positive is not None):
            raise ValueError("the positive class is not one of the classes")
        if self.intercept.shape != (outputs,) or any(t.weights.shape != (*t.shape, outputs) for t in self.terms):
            raise ValueError("the weights do not match the slots and classes")
        if self.scale and not (count == 2 and all(isinstance(term, Lookup) for term in self.terms)):
            raise ValueError("a scorecard has two classes and only lookups")
        msgspec.structs.force_setattr(self, "schema", msgspec.structs.replace(self.schema, columns=self._needed()))

    def _needed(self) -> dict[str, ColumnSchema]:
        """The schema of each column that a term reads. A column that the schema lacks is read plainly."""
        needed: dict[str, ColumnSchema] = {}
        for term in self.terms:
            if len(term.inputs) != len(kinds := input_kinds(term)):
                raise ValueError("a lookup over a cross has two inputs, and any other term has one")
            for source, kind in zip(map(self.input, term.inputs), kinds, strict=True):
                if source.part and kind != "numeric":
                    raise ValueError("a part of a date is a number")
                plain = ColumnSchema("date" if source.part else kind)
                if needed.setdefault(source.column, self.schema.columns.get(source.column, plain)).kind != plain.kind:
                    raise ValueError("a column is used as two kinds")
        return needed

    @property
    def kinds(self) -> dict[str, Kind]:
        """The file's columns that scoring needs."""
        return self.schema.kinds

    def input(self, name: str) -> Input:
        return self.inputs.get(name) or Input(name)

    def terms_by_column(self) -> dict[str, list[Term]]:
        """Keyed by the terms' name: that of a column, a derived input or a pair."""
        grouped: dict[str, list[Term]] = {}
        for term in self.terms:
            grouped.setdefault(term.name, []).append(term)
        return grouped

    def term_column(self, term: Term, table: Table) -> Column:
        """What the term reads, derived from a table of the file's columns."""
        columns = []
        for source in map(self.input, term.inputs):
            column = table.columns[source.column]
            if source.part:
                assert isinstance(column, Numbers)
                column = Numbers(date_part(column.values, source.part))
            columns.append(column)
        return Pair(*columns) if len(columns) == 2 else columns[0]

    def effects(self, table: Table) -> Iterator[tuple[str, np.ndarray]]:
        """What the terms of each name add to each row's log-odds."""
        for name, terms in self.terms_by_column().items():
            yield name, reduce(np.add, (term.effect(self.term_column(term, table)) for term in terms))

    def log_odds(self, table: Table) -> np.ndarray:
        total = np.tile(self.intercept, (table.rows, 1))
        for term in self.terms:
            total += term.effect(self.term_column(term, table))
        return self._in_whole_points(total)

    def log_odds_of(self, row: Mapping[str, Any]) -> np.ndarray:
        """The same for one parsed row of floats, levels and text."""
        values = dict(row)
        for name, source in self.inputs.items():
            value: Any = row.get(source.column, np.nan)  # absent if no term reads this input
            values[name] = float(date_part(value, source.part)) if source.part else value
        effects = [term.effect_of(term.pick(values)) for term in self.terms]
        totals = [sum(output) for output in zip(self.intercept.tolist(), *effects, strict=True)]
        return self._in_whole_points(np.array([totals]))

    def _in_whole_points(self, log_odds: np.ndarray) -> np.ndarray:
        """On a scorecard, rows with equal points get exactly equal probabilities."""
        return self.scale.log_odds(self.scale.score(log_odds)) if self.scale else log_odds

    def probabilities(self, table: Table) -> np.ndarray:
        return class_probabilities(self.log_odds(table), self.link, self.positive)

    def as_scorecard(self, scale: PointScale) -> Model:
        """Each weight moved to its nearest whole points, so that card, score and probability cannot disagree."""
        terms = tuple(msgspec.structs.replace(t, weights=-scale.points(t.weights) / scale.factor) for t in self.terms)
        intercept = scale.log_odds(scale.score(self.intercept))
        return msgspec.structs.replace(self, scale=scale, terms=terms, intercept=intercept)
