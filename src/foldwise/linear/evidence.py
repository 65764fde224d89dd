"""How much of the penalty each column should bear, learned from the fold's own rows.

The penalty is read as a normal prior. A column's line, its steps, its jumps and its levels each have a variance,
which MacKay's update moves towards the greatest marginal likelihood:

    variance = sum of squared coefficients / number of those coefficients that the data determine

So a column that is straight loses its steps, and one that says little is shrunk hard.
"""

from collections.abc import Mapping
from typing import NamedTuple, get_args

import numpy as np

from foldwise.linear.design import Design
from foldwise.linear.newton import Iterate, Solver
from foldwise.linear.penalty import penalty
from foldwise.prepare.features import Family


class _Hyperprior(NamedTuple):
    variance: float  # to start from
    pull: float  # the update also counts this many imagined coefficients...
    toward: float  # ...at this multiple of the family's mean variance, which steadies small tables


_HYPERPRIORS = {
    "line": _Hyperprior(0.2, 8.0, 1.0),
    "step": _Hyperprior(0.3, 8.0, 1.0),
    "jump": _Hyperprior(0.03, 3.0, 0.0),  # jumps were found by searching, so small ones are probably chance
    "level": _Hyperprior(0.2, 8.0, 1.0),
    "sparse": _Hyperprior(10.0, 1.0, 1.0),
}
_FAMILIES = get_args(Family)
_ROUNDS = 4
_TOLERANCE = 1e-4


def adapted_scales(solver: Solver, design_effects: Mapping[str, float]) -> list[np.ndarray]:
    """For each fold, input scales under which C = 1 is the penalty that the evidence favours."""
    priors = [_Prior(design, design_effects) for design in solver.objective.designs]
    for _ in range(_ROUNDS):
        solver.solve([penalty(prior.scales, 1.0, 0.0, prior.signed) for prior in priors], _TOLERANCE)
        solver.each(lambda iterate: priors[iterate.fold].update(iterate), solver.iterates)
    return [prior.scales for prior in priors]


class _Prior:
    def __init__(self, design: Design, design_effects: Mapping[str, float]) -> None:
        features, count = design.features, len(_FAMILIES)
        lines = len(features.lines.columns)
        keys = [np.arange(lines) * count + _FAMILIES.index("line")]
        for column, slots in enumerate(features.slots, start=lines):
            keys.append(np.array([column * count + _FAMILIES.index(family) for family in slots.families], int))
        for column, sparse in enumerate(features.sparse, start=lines + len(features.slots)):
            keys.append(np.full(sparse.width, column * count + _FAMILIES.index("sparse")))
        groups, self._group = np.unique(np.concatenate(keys), return_inverse=True)
        self._family = groups % count
        self._first, self._pull, self._toward = np.array([_HYPERPRIORS[name] for name in _FAMILIES])[self._family].T
        self._units, self._variances = design.scales[1:] ** 2, self._first
        self._units[:lines] = 1.0  # the prior applies to standardised lines, whatever their columns' units
        self.signed = design.signed
        # Rows that repeat each other overstate the evidence, so the penalty is raised in step.
        names = [*features.lines.columns, *(part.column for part in (*features.slots, *features.sparse))]
        self._repeats = np.array([design_effects.get(name, 1.0) for name in names])[groups // count]

    @property
    def scales(self) -> np.ndarray:
        return np.sqrt(np.append(1.0, self._units * (self._variances / self._repeats)[self._group]))

    def update(self, iterate: Iterate) -> None:
        undetermined = (iterate.curvature.variances(iterate.penalty) * iterate.penalty.l2)[:, 1:]
        determined = np.bincount(self._group, (1.0 - undetermined).clip(0.0).sum(axis=0))
        squares = np.bincount(self._group, (iterate.solution[:, 1:] ** 2).sum(axis=0) / self._units)
        all_squares, all_determined = (np.bincount(self._family, sums)[self._family] for sums in (squares, determined))
        usual = (all_squares + 1e-3 * self._first) / (all_determined + 1e-3)
        self._variances = ((squares + self._pull * self._toward * usual) / (determined + self._pull)).clip(1e-6, 1e3)
