"""The parts that a model adds up, in log-odds. For a lookup or a line, 0 is the effect of an average row.

`effect` gives (rows, outputs) for a column. `effect_of` gives the outputs for one value, without NumPy's overhead.
"""

from functools import cached_property
from operator import itemgetter
from typing import Any

import msgspec
import numpy as np

from foldwise.core.partition import Cross, Intervals, Partition
from foldwise.core.table import Column, Kind, Matrix, Numbers, Texts
from foldwise.core.tokens import bags, positions_in, tf_idf
from foldwise.errors import FoldwiseError


class _Term(msgspec.Struct, frozen=True, eq=False, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    inputs: tuple[str, ...]  # each a key of `Model.inputs`, or else a column

    @cached_property
    def name(self) -> str:
        return " × ".join(self.inputs)

    @cached_property
    def pick(self) -> itemgetter:
        """Takes the term's value from a row, or its pair of values."""
        return itemgetter(*self.inputs)

    @cached_property
    def _listed(self) -> list:
        return self.weights.tolist()  # type: ignore[attr-defined]


class Lookup(_Term, frozen=True, tag="lookup"):
    partition: Partition | Cross
    weights: np.ndarray  # (slots, outputs)

    @property
    def partitions(self) -> tuple[Partition, ...]:
        """One for each input."""
        partition = self.partition
        return (partition.first, partition.second) if isinstance(partition, Cross) else (partition,)

    @property
    def shape(self) -> tuple[int, ...]:
        """What `weights` must be, apart from the outputs."""
        return (self.partition.size,)

    def effect(self, column: Column) -> np.ndarray:
        return self.weights.take(self.partition.assign(column), axis=0)

    def effect_of(self, value: Any) -> list[float]:
        return self._listed[self.partition.slot(value)]


class Line(_Term, frozen=True, tag="line"):
    """(x clipped to [low, high] - fill) * weights. A missing x counts as `fill`, so it adds nothing."""

    fill: float
    weights: np.ndarray  # (outputs,)
    low: float | None = None
    high: float | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return ()

    def effect(self, column: Column) -> np.ndarray:
        assert isinstance(column, Numbers)
        # In place, as a new array for each step costs more than the step.
        distance = column.values[:, None] - self.fill
        if self.low is not None:
            np.maximum(distance, self.low - self.fill, out=distance)
        if self.high is not None:
            np.minimum(distance, self.high - self.fill, out=distance)
        np.copyto(distance, 0.0, where=np.isnan(distance))
        return np.multiply(distance, self.weights, out=distance if len(self.weights) == 1 else None)

    def effect_of(self, value: Any) -> list[float]:
        if self.low is not None and value < self.low:
            value = self.low
        if self.high is not None and value > self.high:
            value = self.high
        distance = value - self.fill if value == value else 0.0
        return [distance * weight for weight in self._listed]


class Vocabulary(_Term, frozen=True, tag="vocabulary"):
    """The TF-IDF of the known tokens, times their weights."""

    tokens: tuple[str, ...]
    idf: np.ndarray
    weights: np.ndarray  # (tokens, outputs)

    def __post_init__(self) -> None:
        if self.idf.shape != self.shape or not (self.idf > 0).all():
            raise ValueError("each token needs a positive idf")

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.tokens),)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {token: position for position, token in enumerate(self.tokens)}

    def effect(self, column: Column) -> np.ndarray:
        text = bags(column)
        rows, places, values = tf_idf(text, positions_in(self._positions, text), self.idf)
        sums = [np.bincount(rows, values * weights[places], len(text.starts) - 1) for weights in self.weights.T]
        return np.stack(sums, axis=1, dtype=np.float64)

    def effect_of(self, value: Any) -> list[float]:
        return self.effect(Texts(np.array([value], object)))[0].tolist()


class Product(_Term, frozen=True, tag="product"):
    """A sparse matrix, as it was given, times the weights."""

    weights: np.ndarray  # (matrix columns, outputs)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.weights.shape[:1]

    def effect(self, column: Column) -> np.ndarray:
        assert isinstance(column, Matrix)
        if column.values.shape[1] != len(self.weights):
            raise FoldwiseError("matrix_width", given=column.values.shape[1], needed=len(self.weights))
        return column.values @ self.weights

    def effect_of(self, value: Any) -> list[float]:
        raise FoldwiseError("row_for_sparse_model")


Term = Lookup | Line | Vocabulary | Product


def input_kinds(term: Term) -> list[Kind]:
    """The kind of value that the term needs from each of its inputs."""
    if isinstance(term, Lookup):
        return ["numeric" if isinstance(partition, Intervals) else "categorical" for partition in term.partitions]
    return ["numeric" if isinstance(term, Line) else "text" if isinstance(term, Vocabulary) else "matrix"]
