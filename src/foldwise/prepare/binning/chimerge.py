"""ChiMerge (Kerber, 1992): join the neighbours whose classes differ least, until every limit holds."""

import numpy as np
from scipy.special import chdtri

from foldwise.blocks.compiled import kernel


def chimerge_starts(cells: np.ndarray, bins: int, least: float, significance: float) -> np.ndarray:
    """The cell at which each bin but the first starts, from `cells[cell, class]`. Each bin weighs `least` or more."""
    freedom = max(np.count_nonzero(cells.any(axis=0)) - 1, 1)
    starts = np.arange(len(cells))
    critical = float(chdtri(freedom, 1.0 - significance))
    count = _merge(np.array(cells, np.float64, order="C"), cells.sum(axis=1), starts, int(bins), least, critical)
    return starts[1:count]


@kernel
def _chi_square(cells: np.ndarray, sizes: np.ndarray, left: int, right: int) -> float:
    total, both = 0.0, sizes[left] + sizes[right]
    for label in range(cells.shape[1]):
        in_class = cells[left, label] + cells[right, label]
        for cell in (left, right):
            expected = in_class * sizes[cell] / both if both > 0 else 0.0
            total += (cells[cell, label] - expected) ** 2 / max(expected, 0.5)
    return total


@kernel
def _merge(cells: np.ndarray, sizes: np.ndarray, starts: np.ndarray, bins: int, least: float, critical: float) -> int:
    """Returns the number of bins. A bin's counts gather in its first cell; `chi[b]` compares bin b with bin b - 1."""
    count = len(cells)
    chi = np.empty(count)
    for right in range(1, count):
        chi[right] = _chi_square(cells, sizes, right - 1, right)
    while count > 1:
        closest, lowest, closest_small, lowest_small = 0, np.inf, 0, np.inf
        for right in range(1, count):
            if chi[right] < lowest:
                closest, lowest = right, chi[right]
            if chi[right] < lowest_small and min(sizes[starts[right - 1]], sizes[starts[right]]) < least:
                closest_small, lowest_small = right, chi[right]
        # Small bins go before the count is enforced, so that they do not use up the bins allowed.
        if lowest >= critical and closest_small:
            closest = closest_small
        elif lowest >= critical and count <= bins:
            break
        kept, gone = starts[closest - 1], starts[closest]
        sizes[kept] += sizes[gone]
        for label in range(cells.shape[1]):
            cells[kept, label] += cells[gone, label]
        count -= 1
        for right in range(closest, count):
            starts[right], chi[right] = starts[right + 1], chi[right + 1]
        for right in range(max(closest - 1, 1), min(closest + 1, count)):
            chi[right] = _chi_square(cells, sizes, starts[right - 1], starts[right])
    return count
