"""Which columns of a wide table get steps. The rest get only a line, as steps for all would be slow to fit."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc, ndtri

from foldwise.core.counts import Counts

_FALSE_ALARM = 0.05  # the chance that a test picks any straight column by luck
_MOST_COEFFICIENTS = 600  # for the steps of all the columns together


def most_curved(columns: Sequence[Counts]) -> np.ndarray:
    """The positions of the columns whose class rates clearly leave a straight line, from one fold's quantile bins.

    Each class has two score tests against a line in the normal scores of the ranks: for a U, and for any shape.
    """
    bins, classes = max(counts.partition.bins for counts in columns), columns[0].by_class.shape[1]
    by_class = np.zeros((len(columns), bins, classes))
    for padded, counts in zip(by_class, columns, strict=True):
        padded[: counts.partition.bins] = counts.by_class[: counts.partition.bins]
    sizes = by_class.sum(axis=2)
    totals = sizes.sum(axis=1, keepdims=True)
    shares = _divided(by_class.sum(axis=1), totals)[:, None]
    expected = sizes[..., None] * shares
    residuals = _divided(by_class - expected, np.sqrt(expected * (1 - shares)))

    scores = ndtri(_divided(sizes.cumsum(axis=1) - sizes / 2, totals).clip(1e-9, 1 - 1e-9))
    polynomials = np.linalg.qr(np.sqrt(sizes)[..., None] * scores[..., None] ** np.arange(3)).Q
    explained = (polynomials.transpose(0, 2, 1) @ residuals) ** 2  # by a constant, a line and a bend
    bend, any_shape = explained[:, 2:].sum(axis=1), (residuals**2).sum(axis=1) - explained[:, :2].sum(axis=1)
    freedom = np.count_nonzero(sizes, axis=1) - 2
    bend, any_shape = bend.max(axis=1), any_shape.max(axis=1).clip(0.0)
    p_values = np.minimum(chdtrc(1, bend), chdtrc(freedom.clip(1), any_shape))

    outputs = 1 if classes == 2 else classes
    curved = np.flatnonzero((freedom > 0) & (p_values < _FALSE_ALARM / (len(columns) * outputs)))
    return curved[np.argsort(-any_shape[curved], kind="stable")][: max(_MOST_COEFFICIENTS // (bins * outputs), 1)]


def _divided(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.where(bottom > 0, bottom, np.inf)
