"""Putting the levels of a category in a row, so that they can be binned like numbers."""

import numpy as np
from scipy.special import chdtri, rel_entr

_RARE_SHARE = 0.01
_RARE_EXPECTED = 5.0  # rows outside the largest class; with fewer, a level's own rate is mostly chance
_FALSE_ALARM = 0.01  # the chance that any rare level of a column stands out by luck


def level_scores(by_level: np.ndarray, positive: int | None) -> np.ndarray:
    """Each level's positive rate, from `by_level[level, class]`. Rare levels all get the rate of their pool.

    With more than two classes, the score is the position along the line on which the levels' class shares differ most.
    """
    sizes, base = by_level.sum(axis=1), by_level.sum(axis=0) / by_level.sum()
    shares = by_level / sizes[:, None]
    pooled = _rare(by_level, sizes, base)
    if pooled.any():
        shares[pooled] = by_level[pooled].sum(axis=0) / sizes[pooled].sum()
    if len(base) <= 2:
        return shares[:, -1 if positive is None else positive]
    gaps = shares - base
    direction = np.linalg.eigh(gaps.T @ (gaps * sizes[:, None])).eigenvectors[:, -1]
    leading = np.abs(direction).argmax() if positive is None else positive
    return (gaps * direction).sum(axis=1) * np.copysign(1.0, direction[leading])


def _rare(by_level: np.ndarray, sizes: np.ndarray, base: np.ndarray) -> np.ndarray:
    """The small levels, less those that a G-test sets apart from the column as a whole."""
    rare = (sizes < _RARE_SHARE * sizes.sum()) & (sizes * (1.0 - base.max()) < _RARE_EXPECTED)
    if rare.any():
        g_statistic = 2 * rel_entr(by_level[rare], sizes[rare, None] * base).sum(axis=1)
        rare[rare] = g_statistic < chdtri(max(np.count_nonzero(base) - 1, 1), _FALSE_ALARM / rare.sum())
    return rare
