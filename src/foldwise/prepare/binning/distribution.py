"""A numeric column as its distinct values and their weights."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Distribution:
    values: np.ndarray  # rising and distinct, none missing
    weights: np.ndarray  # float64, all above 0

    def without(self, codes: tuple[float, ...]) -> Distribution:
        if not codes:
            return self
        kept = np.logical_and.reduce([self.values != code for code in codes])
        return Distribution(self.values[kept], self.weights[kept])


def distribution(values: np.ndarray, weights: np.ndarray | None = None) -> Distribution:
    """NaN and rows of weight 0 are left out."""
    if weights is None:
        ordered = np.sort(values)
    else:
        order = np.argsort(values)
        order = order[weights[order] > 0]
        ordered, weights = values[order], weights[order]
    present = int(ordered.searchsorted(np.nan))  # NaN sorts last
    if not present:
        return Distribution(np.empty(0), np.empty(0))
    changes = np.ones(present + 1, bool)
    np.not_equal(ordered[1:present], ordered[: present - 1], out=changes[1:-1])
    bounds = changes.nonzero()[0]
    starts = bounds[:-1]
    totals = bounds[1:] - starts if weights is None else np.add.reduceat(weights[:present], starts)
    return Distribution(ordered[starts], totals.astype(np.float64, copy=False))
