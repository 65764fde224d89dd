"""The compiled twin of `core.partition.cuts_below`, to pass to `Partition.assign`."""

import numpy as np

from foldwise.blocks.compiled import frozen, kernel

_RUN = 512  # values that advance together, few enough to stay in the fastest cache
_FEW_CUTS = 12  # up to here, vector comparisons with every cut beat a search
_GRID = 8  # equal-width cells for each cut


def locate(cuts: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each value, how many of the rising cuts lie strictly below it, as int32. NaN gives 0."""
    below = np.zeros(len(values), np.uint32)
    if len(cuts) <= _FEW_CUTS:
        _compare(frozen(cuts), frozen(values), below)
    else:
        _search(frozen(cuts), frozen(values), np.zeros(_GRID * len(cuts), np.uint32), below)
    return below.view(np.int32)


@kernel
def _compare(cuts: np.ndarray, values: np.ndarray, counts: np.ndarray) -> None:
    for start in range(0, len(values), _RUN):
        run, below = values[start : start + _RUN], counts[start : start + _RUN]
        for cut in cuts:
            for row in range(len(run)):
                below[row] += run[row] > cut


@kernel
def _cell(value: float, low: float, scale: float, last: float) -> np.uint32:
    """Never falls as the value rises, whatever the rounding, so a cut in an earlier cell is below the value."""
    place = (value - low) * scale
    place = place if place > 0 else 0.0
    return np.uint32(place if place < last else last)


@kernel
def _search(cuts: np.ndarray, values: np.ndarray, grid: np.ndarray, counts: np.ndarray) -> None:
    """A grid narrows each value down to a few cuts, and a binary search settles those."""
    low, scale, last = cuts[0], len(grid) / (cuts[-1] - cuts[0]), len(grid) - 1.0
    most = 0
    for cut in cuts:
        grid[_cell(cut, low, scale, last)] += 1
        most = max(most, grid[_cell(cut, low, scale, last)])
    earlier = 0
    for cell in range(len(grid)):
        grid[cell], earlier = min(earlier, len(cuts) - most), earlier + grid[cell]
    # A run of values takes each step together: no step waits for another, and none branches.
    for start in range(0, len(values), _RUN):
        run, below = values[start : start + _RUN], counts[start : start + _RUN]
        for row in range(len(run)):
            below[row] = _cell(run[row], low, scale, last)
        for row in range(len(run)):
            below[row] = grid[below[row]]
        open_answers = most + 1
        while open_answers > 1:
            step = open_answers // 2
            probes = cuts[step - 1 :]
            for row in range(len(run)):
                below[row] += step * (run[row] > probes[below[row]])
            open_answers -= step
