"""Proximal Newton for several folds together: each pass over the rows advances every fold that has not converged.

A fold stops when its optimality conditions hold: the Newton decrement, which is the gain that the next step predicts,
is less than `tolerance` times the loss of a model with no columns. Folds share passes and nothing else.
"""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Any

import numpy as np

from foldwise.blocks.threads import in_parallel
from foldwise.linear.curvature import Curvature
from foldwise.linear.objective import Objective, Point
from foldwise.linear.penalty import Penalty

EXACT = 1e-12
MOST_PASSES = 1000


class Iterate:
    """One fold's position, which each solve takes up where the last one left it."""

    penalty: Penalty

    def __init__(self, fold: int, point: Point, base_loss: float) -> None:
        self.fold, self.base_loss = fold, base_loss
        self.solution = self.trial = point.coefficients
        self.converged = False
        self.setbacks = 0
        self._share = 1.0  # of the step to try; below 1 while backtracking
        self._has_overshot = False
        self._anchor_at(point, None)

    def _anchor_at(self, point: Point, earlier: Curvature | None) -> None:
        assert point.hessian is not None
        self.curvature, self._steps = Curvature(point.hessian, earlier), 0
        self.point = self._anchor = point

    def copy(self) -> "Iterate":
        twin = copy(self)
        twin.curvature = Curvature(self.curvature.hessian)
        return twin

    def set_penalty(self, penalty: Penalty) -> None:
        self.penalty, self.converged, self._share, self._steps = penalty, False, 1.0, 0

    def wants_hessian(self, is_cheap: bool) -> bool:
        """Whether to take a new Hessian at the trial point. An old one is off by about the move in the log-odds."""
        if is_cheap and self.curvature.is_full:
            return self._decrement > 2e-3 * self.base_loss or self._steps >= 3
        point, anchor, step = self.point, self._anchor, self.trial - self.point.coefficients
        moved, bent = point.coefficients - anchor.coefficients, point.gradient - anchor.gradient
        ahead = max(self._share**2 * self._decrement - np.vdot(step * self.penalty.l2, step), 0.0)
        squared_distance = np.vdot(moved + 2 * step, bent) + ahead
        patience, reach = (40, 0.8) if not self.curvature.is_full else (8, 0.5) if step.size > 100 else (5, 0.3)
        return bool(squared_distance > reach**2 * point.curvature or self._steps >= patience)

    def propose(self, tolerance: float) -> bool:
        """Set the next point to try, and say whether it needs trying."""
        at = self.point.coefficients
        if self._share == 1.0:
            self._violation = self.penalty.violation(at, self.point.gradient)
            self._plan_step()
            bar = tolerance * self._loss_scale()
            if self._decrement <= bar and self._is_stalled(bar):
                self.curvature = Curvature(self.curvature.hessian)
                self._plan_step()
            self.converged = self._decrement <= bar
        self.trial = at + self._share * self._step
        if not (self.penalty.is_smooth or self.curvature.is_full):
            self.trial[(self.trial * at < 0) & ((self.penalty.l1 > 0) | self.penalty.signed)] = 0.0
            if len(at) > 1:
                self.trial -= self.penalty.best_shift(self.trial)
        # The last step is too short to need checking, and brings the answer closer for free.
        self.solution = self.trial if self.converged else at
        return not self.converged

    def _plan_step(self) -> None:
        self._step = self.curvature.step(self.point, self.penalty, self._violation)
        self._decrement = -self._slope(self._step)

    def _loss_scale(self) -> float:
        """What the tolerance multiplies: the base loss, or less where a penalised model nearly separates classes."""
        if 100 * self.point.loss > self.base_loss or not (cost := self.penalty.value(self.point.coefficients)):
            return self.base_loss
        return min(max(100 * (self.point.loss + cost), 1e-4 * self.base_loss), self.base_loss)

    def _is_stalled(self, bar: float) -> bool:
        """Old BFGS corrections can shrink a step to nothing, so convergence is checked against the diagonal too."""
        return (
            not self.curvature.is_full and self.curvature.diagonal_decrement(self._violation, self.penalty) > 1e3 * bar
        )

    def _slope(self, step: np.ndarray) -> float:
        at, penalty = self.point.coefficients, self.penalty
        if penalty.is_smooth or not self.curvature.is_full:
            return float(np.vdot(self._violation, step))
        kinks = ((np.abs(at + step) - np.abs(at)) @ penalty.l1).sum()
        return float(np.vdot(self.point.gradient + penalty.l2 * at, step) + kinks)

    def consider(self, new: Point) -> None:
        """Accept the trial point if it gains enough (the Armijo condition), and otherwise backtrack."""
        old, expected = self.point, self._share * self._decrement
        gain = old.loss - new.loss + self.penalty.value(old.coefficients) - self.penalty.value(new.coefficients)
        is_gain = gain >= 1e-4 * expected - 1e-12 * self.base_loss  # the last term allows for rounding
        # With a partial Hessian, a step too far shows a direction that the model lacked: learn it and plan again.
        replans = not (is_gain or self.curvature.is_full or self._has_overshot) and self.penalty.is_smooth
        self._has_overshot = not is_gain
        if replans or (is_gain and not (new.hessian and self.curvature.is_full)):
            self.curvature.learn(new.coefficients - old.coefficients, new.gradient - old.gradient, self.penalty)
        if is_gain:
            self.setbacks += self._share < 1.0
            self.point, self._share, self._steps = new, 1.0, self._steps + 1
            if new.hessian:
                self._anchor_at(new, self.curvature if self.curvature.resembles(new, self.penalty) else None)
        elif not replans:
            best = 0.5 * expected / (expected - gain)  # the minimum of a parabola fitted along the step
            self._share *= min(best, 0.5) if best > 0.1 else 0.1


class Solver:
    def __init__(self, objective: Objective, guess: np.ndarray | None = None) -> None:
        self.objective, self.passes = objective, 1
        # Counting weight as rows lets a weighted table take the very steps that its repeated rows would.
        rows = max(objective.rows, objective.total_weight)
        self._hessians_are_cheap = rows * (objective.outputs * objective.designs[0].width) ** 2 < 1e6
        self.starts = objective.starting_points(guess)
        self.iterates = [Iterate(fold, point, objective.base_losses[fold]) for fold, point in enumerate(self.starts)]

    def copy(self) -> "Solver":
        """A copy that can go on from this point without changing the original."""
        twin = copy(self)
        twin.iterates = [iterate.copy() for iterate in self.iterates]
        return twin

    def _floor(self, iterate: Iterate) -> float | None:
        if not iterate.wants_hessian(self._hessians_are_cheap):
            return None
        # Repeated backtracking means that the Hessian's sample misses rows that matter.
        return 0.0 if iterate.setbacks >= 4 else self.objective.floor(iterate.fold, iterate.point.curvature)

    def each(self, work: Callable[[Iterate], Any], iterates: list[Iterate]) -> list[Any]:
        """On threads where the algebra is large enough to repay them."""
        design = self.objective.designs[0]
        is_large = design.outputs * design.dense > 200 or design.outputs * design.width > 10_000
        return list((in_parallel if is_large else map)(work, iterates))

    def solve(self, penalties: Sequence[Penalty], tolerance: float) -> list[np.ndarray]:
        for iterate, penalty in zip(self.iterates, penalties, strict=True):
            iterate.set_penalty(penalty)
        points: dict[int, Point] = {}

        def advance(iterate: Iterate) -> tuple[Iterate, float | None] | None:
            if iterate.fold in points:
                iterate.consider(points[iterate.fold])
            return (iterate, self._floor(iterate)) if iterate.propose(tolerance) else None

        active = self.iterates
        for _ in range(MOST_PASSES):
            if not (asked := dict(filter(None, self.each(advance, active)))):
                break
            active, folds = list(asked), [iterate.fold for iterate in asked]
            found = self.objective.evaluate(folds, [iterate.trial for iterate in active], list(asked.values()))
            points = dict(zip(folds, found, strict=True))
            self.passes += 1
        solutions = [iterate.solution for iterate in self.iterates]
        if self.objective.outputs > 1 and penalties[0].is_smooth:  # rounding drifts the classes' mean off 0
            return [solution - solution.mean(axis=0) for solution in solutions]
        return solutions

    @property
    def converged(self) -> bool:
        return all(iterate.converged for iterate in self.iterates)
