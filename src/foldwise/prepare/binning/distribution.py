"""A numeric column as its distinct values and their weights."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from foldwise.blocks.compiled import kernel


@dataclass(frozen=True, eq=False)
class Distribution:
    values: np.ndarray  # rising and distinct, none missing
    weights: np.ndarray  # float64, all above 0
    # Where the values are a sample, these may give the range of all the rows.
    low: float | None = None
    high: float | None = None

    def without(self, codes: tuple[float, ...]) -> Distribution:
        if not codes:
            return self
        kept = np.logical_and.reduce([self.values != code for code in codes])
        return replace(self, values=self.values[kept], weights=self.weights[kept])


NO_VALUES = Distribution(np.empty(0), np.empty(0))


def distribution(values: np.ndarray, weights: np.ndarray | None = None) -> Distribution:
    """NaN and rows of weight 0 are left out."""
    if weights is None:
        ordered, weights = np.sort(values.astype(np.float64, copy=False)), np.ones(len(values))
    else:
        order = np.argsort(values)
        ordered, weights = values[order].astype(np.float64, copy=False), weights[order].astype(np.float64, copy=False)
    distinct = _join_ties(ordered, weights)
    return Distribution(ordered[:distinct], weights[:distinct])


@kernel
def _join_ties(values: np.ndarray, weights: np.ndarray) -> int:
    """Moves the distinct values and their total weights to the front, and returns their number."""
    distinct, last, total = 0, np.nan, 0.0
    for row in range(len(values)):
        value, weight = values[row], weights[row]
        if weight > 0 and value == value:
            total = total + weight if value == last else weight
            distinct += value != last
            values[distinct - 1], weights[distinct - 1], last = value, total, value
    return distinct
