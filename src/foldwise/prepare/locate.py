"""The compiled twin of `core.partition.cuts_below`, to pass to `Partition.assign`."""

import numpy as np

from foldwise.blocks.compiled import frozen, kernel

_RUN = 512  # values that advance together, few enough to stay in the fastest cache
_FEW_CUTS = 16  # up to here, vector comparisons with every cut beat a search


def locate(cuts: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each value, how many of the rising cuts lie strictly below it, as int32. NaN gives 0."""
    below = np.zeros(len(values), np.uint32)
    _count_below(frozen(cuts), frozen(values), below)
    return below.view(np.int32)


@kernel
def _count_below(cuts: np.ndarray, values: np.ndarray, counts: np.ndarray) -> None:
    # A run of values takes each step of the binary search together: no step waits for another, and none branches.
    for start in range(0, len(values), _RUN):
        run, below = values[start : start + _RUN], counts[start : start + _RUN]
        if len(cuts) <= _FEW_CUTS:
            for cut in cuts:
                for row in range(len(run)):
                    below[row] += run[row] > cut
            continue
        open_answers = len(cuts) + 1
        while open_answers > 1:
            step = open_answers // 2
            probes = cuts[step - 1 :]
            for row in range(len(run)):
                below[row] += step * (run[row] > probes[below[row]])
            open_answers -= step
