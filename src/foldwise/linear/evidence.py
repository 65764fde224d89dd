"""How much of the penalty each column should bear, learned from the fold's own rows.

The penalty is read as a normal prior. A column's line, its steps, its jumps and its levels each have a variance,
which MacKay's update moves towards the greatest marginal likelihood:

    variance = sum of squared coefficients / number of those coefficients that the data determine

So a column that is straight loses its steps, and one that says nothing loses its line too. The update is pulled
towards the mean of the columns of its family, which steadies small tables.
"""

import numpy as np

from foldwise.linear.design import Design
from foldwise.linear.newton import Iterate, Solver
from foldwise.linear.penalty import penalty

_FAMILIES = ("line", "step", "jump", "level", "sparse")
_FIRST_VARIANCES = (0.2, 0.3, 0.03, 0.2, 10.0)
_ROUNDS = 4
_TOLERANCE = 1e-4
_DOUBT = (0, 0, 3, 0, 0)
_PULL = (8, 8, 0, 8, 1)  # in well-determined coefficients
_LOCAL = 0


def adapted_scales(solver: Solver) -> list[np.ndarray]:
    """For each fold, input scales under which C = 1 is the penalty that the evidence favours."""
    priors = [_Prior(design) for design in solver.objective.designs]
    for _ in range(_ROUNDS):
        solver.solve([penalty(prior.scales, 1.0, 0.0) for prior in priors], _TOLERANCE)
        for prior, iterate in zip(priors, solver.iterates, strict=True):
            prior.update(iterate)
    return [prior.scales for prior in priors]


class _Prior:
    def __init__(self, design: Design) -> None:
        features = design.features
        lines, count = len(features.lines.columns), len(_FAMILIES)
        keys = [np.arange(lines) * count]
        for column, one in enumerate(features.slots, start=lines):
            keys.append(np.array([column * count + _FAMILIES.index(family) for family in one.families], int))
        for column, other in enumerate(features.sparse, start=lines + len(features.slots)):
            keys.append(np.full(other.width, column * count + _FAMILIES.index("sparse")))
        groups, self._group = np.unique(np.concatenate(keys), return_inverse=True)
        self._family = groups % count
        self._units = design.scales[1:] ** 2
        self._variances = np.array(_FIRST_VARIANCES)[self._family]
        self._local = np.ones(len(self._units))

    @property
    def scales(self) -> np.ndarray:
        return np.sqrt(np.append(1.0, self._units * self._local * self._variances[self._group]))

    def update(self, iterate: Iterate) -> None:
        left = (iterate.curvature.variances(iterate.penalty) * iterate.penalty.l2)[:, 1:]
        known = (1.0 - left).clip(0.0).sum(axis=0)
        own = (iterate.solution[:, 1:] ** 2).sum(axis=0) / self._units
        determined = np.bincount(self._group, known)
        squares = np.bincount(self._group, own / self._local)
        usual = (np.bincount(self._family, squares)[self._family] + 1e-3 * np.array(_FIRST_VARIANCES)[self._family]) / (
            np.bincount(self._family, determined)[self._family] + 1e-3
        )
        self._variances = (
            (squares + np.array(_PULL)[self._family] * usual)
            / (determined + np.array(_PULL)[self._family] + np.array(_DOUBT)[self._family] + 1e-9)
        ).clip(1e-6, 1e3)
        if _LOCAL:
            loc = (own / self._variances[self._group] + _LOCAL) / (known + _LOCAL)
            self._local = np.where(np.isin(self._family[self._group], (1, 2)), loc, 1.0)
