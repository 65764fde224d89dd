"""Summaries of numeric columns that add up over row blocks, and the scales that follow from them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from foldwise.blocks.compiled import frozen, kernel
from foldwise.errors import check_choice
from foldwise.messages.message import Message

Scaling = Literal["zscore", "minmax"]

_ROUNDING = 2 * np.finfo(np.float64).eps  # a range this small beside the values is rounding error: 0.1 + 0.2 and 0.3
_MAGNITUDE = 2**63 - 1  # every bit of a float but its sign
_INFINITY = 0x7FF << 52


@dataclass(frozen=True, eq=False)
class Moments:
    """One entry for each column. A column with no values has mean 0, low inf and high -inf."""

    weight: np.ndarray  # of the rows that have a value
    missing: np.ndarray  # the weight of the other rows
    mean: np.ndarray
    squares: np.ndarray  # the weighted sum of (value - mean)²
    low: np.ndarray
    high: np.ndarray

    def __add__(self, other: Moments) -> Moments:
        """Adding centred squares, with a term for the gap between the means, avoids cancellation."""
        weight = self.weight + other.weight
        share = other.weight / np.where(weight > 0, weight, 1.0)
        gap = other.mean - self.mean
        return Moments(
            weight,
            self.missing + other.missing,
            self.mean + gap * share,
            self.squares + other.squares + (gap * share) * (gap * self.weight),
            np.minimum(self.low, other.low),
            np.maximum(self.high, other.high),
        )


def moments(values: np.ndarray, weights: np.ndarray | None = None) -> Moments:
    """The summary of `values[column, row]`, where NaN is missing. A row of weight 0 has no influence."""
    values = frozen(values)
    weights = frozen(np.ones(values.shape[1]) if weights is None else weights)
    summary = np.empty((6, len(values)))
    _summarise(values, values.view(np.int64), weights, summary, summary.view(np.int64))
    return Moments(*summary)


def centre_and_spread(moments: Moments, method: Scaling) -> tuple[np.ndarray, np.ndarray]:
    """(x - centre) / spread is the scaled value. The spread of a constant or empty column is exactly 0."""
    check_choice(Message("scaling_method"), method, get_args(Scaling))
    filled = moments.weight > 0
    low, high = np.where(filled, moments.low, 0.0), np.where(filled, moments.high, 0.0)
    varies = high - low > _ROUNDING * np.abs(high)
    if method == "minmax":
        return low, np.where(varies, high - low, 0.0)
    return moments.mean, np.where(varies, np.sqrt(moments.squares / np.where(filled, moments.weight, 1.0)), 0.0)


@kernel
def _in_order(bits: int) -> int:
    """A float's bits as an integer that sorts as the float does, and back. Only integer minima are vectorised."""
    return bits ^ ((bits >> 63) & _MAGNITUDE)


@kernel
def _summarise(
    values: np.ndarray, bits: np.ndarray, weights: np.ndarray, summary: np.ndarray, summary_bits: np.ndarray
) -> None:
    for column in range(len(values)):
        weight = missing = total = squares = 0.0
        low, high = _INFINITY, ~_INFINITY
        for row in range(len(weights)):
            value, w, key = values[column, row], weights[row], _in_order(bits[column, row])
            counted = (value == value) & (w > 0)
            weight += w if counted else 0.0
            missing += 0.0 if counted else w
            total += w * value if counted else 0.0
            low = min(low, key if counted else _INFINITY)
            high = max(high, key if counted else ~_INFINITY)
        summary_bits[4, column], summary_bits[5, column] = _in_order(low), _in_order(high)
        # Held within the range, the mean of a constant column is exactly that constant.
        mean = min(max(total / weight, summary[4, column]), summary[5, column]) if weight > 0 else 0.0
        for row in range(len(weights)):
            gap, w = values[column, row] - mean, weights[row]
            squares += w * gap * gap if (gap == gap) & (w > 0) else 0.0
        summary[0, column], summary[1, column], summary[2, column], summary[3, column] = weight, missing, mean, squares
