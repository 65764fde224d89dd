"""The range of C that the data calls for, walked until the best value has a worse one on each side."""

import math
from collections.abc import Callable

import numpy as np

from foldwise.linear.newton import Solver

_RUNGS = range(-40, 41)
# A gain below this share of the first score is not worth another step. That also ends the walk on separable data.
_FLAT = 5e-5


def _C_at(rung: int) -> float:
    """A fixed ladder 0.1, 0.3, 1, 3, so that C reads well and held-out rows cannot shift it."""
    return float(f"{3 if rung % 2 else 1}e{rung // 2}")


def zeroing_C(solver: Solver, scales: list[np.ndarray]) -> float:
    """The greatest C at which an L1 penalty holds every coefficient at zero in every fold."""
    pulls = [
        np.abs(start.gradient * scale)[:, 1:].max(initial=0.0)
        for start, scale in zip(solver.starts, scales, strict=True)
    ]
    return 1.0 / max(pulls) if max(pulls) > 1e-12 else 1.0


def walk(first: float, visit: Callable[[float], tuple[float, ...]], may_descend: bool) -> None:
    """Call `visit` from `first` upwards while any of the scores that it returns improves, then downwards if need be."""
    start = min(max(math.floor(2 * math.log10(first)), _RUNGS[0]), _RUNGS[-1])
    best = np.array(visit(_C_at(start)))
    leader, misses, least_gain = start, 0, _FLAT * np.abs(best)
    for rung in range(start + 1, _RUNGS.stop):
        scores = np.array(visit(_C_at(rung)))
        misses = 0 if (scores > best + least_gain).any() else misses + 1
        leader = rung if scores[0] > best[0] else leader
        best = np.fmax(best, scores)
        # One clear drop is enough; a plateau or a dip gets a second look.
        if misses == 2 or (scores < best - 2e-3 * np.abs(best)).all():
            break
    if may_descend and leader == start:
        for rung in range(start - 1, _RUNGS.start, -1):
            scores = np.array(visit(_C_at(rung)))
            if not scores[0] > best[0] + least_gain[0]:
                break
            best = np.fmax(best, scores)
