"""How much more alike the labels of rows in one group are than those of any two rows, and how sure that is.

The measure is the intraclass correlation: the mean product of two rows' centred labels, over the pairs that share a
group. A group counts in proportion to its rows, not its pairs, so that a few large groups cannot decide alone.
"""

import math
from typing import NamedTuple

import numpy as np

_MOST_CLASSES = 8
# The variance between groups, in log-odds. Below this, a model gains too little by recognising a group to matter.
_LEAST_VARIANCE = 0.08


class Likeness(NamedTuple):
    correlation: float = 0.0
    z: float = 0.0  # the correlation in standard errors
    variance: float = 0.0  # of the groups' log-odds, roughly
    roughness: float = 1.0  # for groups in a numeric order, the share of the likeness that neighbours do not have

    def is_clear(self, z: float) -> bool:
        return self.z >= z and self.variance >= _LEAST_VARIANCE


def label_likeness(
    groups: np.ndarray, labels: np.ndarray, *, ordered: bool = False, strata: np.ndarray | None = None
) -> Likeness:
    """For the class that shows it most. `groups` are codes from 0, and -1 for a row in no group.

    With `ordered`, what neighbouring groups share too is taken off, as a smooth effect of a number is no likeness.
    Labels are centred within their `strata`.
    """
    sizes = np.bincount(groups + 1)
    sizes[0] = 0
    if sizes @ (sizes > 1) < 10:
        return Likeness()
    rows = np.flatnonzero(groups >= 0)
    groups, labels = ((sizes > 0).cumsum() - 1)[groups[rows] + 1], labels[rows]
    strata = np.zeros(len(rows), np.intp) if strata is None else strata[rows]
    class_rows = np.bincount(labels)
    classes = np.argsort(-class_rows, kind="stable")[: min(np.count_nonzero(class_rows), _MOST_CLASSES)]
    found = [
        _likeness(groups, centred((labels == label).astype(np.float64), strata), ordered)
        for label in classes[len(classes) <= 2 :]
    ]
    return max(found, key=lambda likeness: likeness.z, default=Likeness())


def _likeness(groups: np.ndarray, residuals: np.ndarray, ordered: bool) -> Likeness:
    variance, skew = float(np.mean(residuals**2)), float(np.mean(residuals**2 * residuals))
    sizes, sums = np.bincount(groups).astype(np.float64), np.bincount(groups, residuals)
    products, pairs, weights = (sums**2 - np.bincount(groups, residuals**2)) / 2, sizes * (sizes - 1) / 2, 1 / sizes
    if variance < 1e-12:
        return Likeness()
    correlation = float(weights @ products / (weights @ pairs) / variance)
    error = math.sqrt(weights**2 @ pairs) / float(weights @ pairs)
    third_moment = weights**3 @ (pairs * (skew**2 / variance**3 + 2 * (sizes - 2)))
    skewness, roughness = float(third_moment / (weights**2 @ pairs) ** 1.5), 1.0
    if ordered and len(sizes) > 1:
        pairs_of_groups = np.flatnonzero(sizes[1:] + sizes[:-1] > 2)
        both = np.sqrt(sizes[1:] * sizes[:-1])[pairs_of_groups]
        shared = max(((sums[1:] * sums[:-1])[pairs_of_groups] / both).sum() / both.sum() / variance, 0.0)
        roughness = 1 - shared / correlation if correlation > shared else 0.0
        correlation, error = correlation - shared, math.hypot(error, math.sqrt(len(both)) / both.sum())
    return Likeness(correlation, _normal_score(correlation / error, skewness), correlation / variance, roughness)


def _normal_score(z: float, skewness: float) -> float:
    """With a rare class, a few lucky pairs give a large z. The cube root of Wilson and Hilferty corrects for that."""
    if z <= 0 or skewness < 1e-6:
        return z
    return 6 / skewness * ((1 + skewness * z / 2) ** (1 / 3) - 1) + skewness / 6


def centred(values: np.ndarray, strata: np.ndarray) -> np.ndarray:
    return values - (np.bincount(strata, values) / np.bincount(strata).clip(1))[strata]


def as_codes(keys: np.ndarray) -> np.ndarray:
    return np.unique(keys, return_inverse=True)[1]


def crossed(codes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Codes that are equal where both of these are."""
    return as_codes(codes.astype(np.int64) * (others.max(initial=0) + 2) + others)


def pair_count(codes: np.ndarray) -> float:
    """How many pairs of rows share a code."""
    sizes = np.bincount(codes + 1)[1:]
    return float(sizes @ (sizes - 1.0) / 2)
