"""The one pass over the rows that the Binner and the Encoder learn from."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from foldwise.blocks.compiled import frozen, kernel
from foldwise.blocks.store import add
from foldwise.blocks.threads import in_parallel
from foldwise.core.counts import Counts
from foldwise.core.partition import Partition
from foldwise.core.table import Column
from foldwise.estimators.inputs import CheckedInput, NotClasses, read_target
from foldwise.metrics.positive import positive_class
from foldwise.prepare.locate import locate


@dataclass(frozen=True, eq=False)
class EncodedTarget:
    """Each row's class position and weight. With no classes, every label is 0."""

    classes: list[Any]
    positive: int | None
    labels: np.ndarray
    weights: np.ndarray

    def count(
        self, features: CheckedInput, columns: dict[int, Column], cells: dict[int, Partition]
    ) -> dict[int, Counts]:
        """Block by block, so that a row-major array is read from memory once, not once for each column."""

        def block(rows: slice) -> list[np.ndarray]:
            labels, weights = frozen(self.labels[rows], np.int32), frozen(self.weights[rows])
            sums = [np.zeros((partition.size, max(len(self.classes), 1))) for partition in cells.values()]
            for (at, partition), by_class in zip(cells.items(), sums, strict=True):
                _tally(partition.assign(columns[at].take(rows), locate), labels, weights, by_class)
            return sums

        sums = reduce(add, in_parallel(block, features.blocks))
        return {at: Counts(cells[at], by_class) for at, by_class in zip(cells, sums, strict=True)}


def no_target(rows: int, weights: np.ndarray | None) -> EncodedTarget:
    return EncodedTarget([], None, np.zeros(rows, np.int32), np.ones(rows) if weights is None else weights)


def class_target(estimator: Any, y: Any, rows: int, weights: np.ndarray | None) -> EncodedTarget:
    """The target for a supervised method, with the positive class that the estimator's `positive` names."""
    classes, labels = read_target(estimator, y, rows)
    sizes = np.bincount(labels, weights)
    if np.count_nonzero(sizes) < 2:
        raise NotClasses("y_one_class")
    positive = positive_class(classes.tolist(), sizes, estimator.positive)
    return EncodedTarget(classes.tolist(), positive, labels, np.ones(rows) if weights is None else weights)


@kernel
def _tally(slots: np.ndarray, labels: np.ndarray, weights: np.ndarray, by_class: np.ndarray) -> None:
    for row in range(len(slots)):
        by_class[np.uint32(slots[row]), np.uint32(labels[row])] += weights[row]
