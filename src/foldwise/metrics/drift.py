"""How far a distribution has moved."""

import math

import numpy as np
from numpy.typing import ArrayLike


def psi(expected_totals: ArrayLike, observed_totals: ArrayLike) -> float:
    """The population stability index between two sets of totals over the same slots; NaN if a side has no rows.

    A slot that is empty on one side counts as half a row there, but never as more than the other side's share:
    a small sample is not blamed for lacking a rare slot.
    """
    totals = np.array([expected_totals, observed_totals], np.float64)
    totals = totals[:, totals.any(axis=0)]
    rows = totals.sum(axis=1, keepdims=True)
    if not rows.all():
        return math.nan
    shares = totals / rows
    # Weights may be scaled to any sum, so a row is taken to weigh no more than the lightest slot.
    row = np.min(totals, axis=1, keepdims=True, where=totals > 0, initial=1.0)
    expected, observed = np.where(totals > 0, shares, np.minimum(0.5 * row / rows, shares[::-1]))
    return float(np.sum((observed - expected) * np.log(observed / expected)))
