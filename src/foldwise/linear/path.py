"""The penalty path: a range of C derived from the data, extended until the best value has a worse one on each side."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from foldwise.linear.newton import Solver

_RUNGS = range(-120, 121)
# A gain below this share of the first score is not worth another step. That also ends the walk on separable data.
_FLAT = 5e-5
_CLEAR = 2e-3  # the share of the score that counts as a clear change


class CRange(NamedTuple):
    """The values of C that a walk covers whatever the scores."""

    first: float
    last: float


def _C_at(rung: int) -> float:
    """The rungs of a fixed ladder 0.1, 0.3, 1, 3..., so that C reads well and held-out rows cannot shift it."""
    return float(f"{3 if rung % 2 else 1}e{rung // 2}")


def _rung_below(C: float) -> int:
    return min(max(math.floor(2 * math.log10(C)), _RUNGS[0]), _RUNGS[-1])


def zeroing_C(solver: Solver, scales: list[np.ndarray], first_input: int = 1) -> float:
    """The greatest C at which an L1 penalty holds every coefficient from `first_input` on at zero in every fold."""
    pulls = [
        np.abs(start.gradient * scale)[:, first_input:].max(initial=0.0)
        for start, scale in zip(solver.starts, scales, strict=True)
    ]
    return 1.0 / max(pulls) if max(pulls) > 1e-12 else 1.0


def range_for_units(solver: Solver, l1_ratio: float) -> CRange:
    """From where the inputs in the largest units enter the model, to where those in the smallest units can.

    The penalty frees inputs in order of their units, so the score can stand still for many rungs and then rise again.
    """
    designs, scales = solver.objective.designs, [design.scales for design in solver.objective.designs]
    first, lines = zeroing_C(solver, scales), designs[0].lines
    units = np.concatenate([design.features.lines.scales[design.features.lines.shaping[3] > 0] for design in designs])
    if (units == 1).all():
        return CRange(first, first)
    # A standardised line has about the curvature of the intercept, and this gradient if it gives a clear gain.
    curvature = solver.starts[0].curvature
    gradient = math.sqrt(2 * _CLEAR * solver.objective.base_losses[0] * curvature)
    last = max(l1_ratio / (gradient * units.min()), (1 - l1_ratio) / (curvature * units.min() ** 2))
    if any(design.width > lines for design in designs):
        last = max(last, zeroing_C(solver, scales, lines))
    # L2 falls with the square of the unit, and L1 only with the unit.
    return CRange(first if l1_ratio else first / max(units.max(), 1.0), last)


def walk(span: CRange, visit: Callable[[float], tuple[float, ...]], may_descend: bool) -> None:
    """Call `visit` through the span, and on while any of the scores that it returns improves; then down if need be."""
    start, last = map(_rung_below, span)
    best = to_beat = np.array(visit(_C_at(start)))
    leader, misses, least_gain = start, 0, _FLAT * np.abs(best)
    for rung in range(start + 1, _RUNGS.stop):
        scores = np.array(visit(_C_at(rung)))
        misses = 0 if rung <= last or (scores > to_beat + least_gain).any() else misses + 1
        leader = rung if scores[0] > best[0] else leader
        best, to_beat = np.fmax(best, scores), scores if rung <= last else np.fmax(to_beat, scores)
        # One clear drop is enough; after a plateau or a small drop, one more C is tried.
        if misses == 2 or (scores < to_beat - _CLEAR * np.abs(to_beat)).all():
            break
    if may_descend and leader == start:
        for rung in range(start - 1, _RUNGS.start, -1):
            scores = np.array(visit(_C_at(rung)))
            if not scores[0] > best[0] + least_gain[0]:
                break
            best = np.fmax(best, scores)
