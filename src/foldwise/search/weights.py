"""Weights in a unit that the data decides, so that no choice depends on the unit that they were written in.

Penalties, least sizes of bins and tests of significance all read a weight of 1 as one row.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from foldwise.core.table import Label, Rows
from foldwise.data.inference.labelled import Labelled
from foldwise.data.inference.passes import class_weights
from foldwise.data.inference.training import Training
from foldwise.messages.message import Message
from foldwise.search.frequencies import Expansion, lists_cells
from foldwise.search.grid import Candidate, Grid
from foldwise.search.runner import Search
from foldwise.search.trials import Trial

_MOST_REPEATS = 20  # larger multiples are sampling weights or amounts, not repeated rows
_ROUNDING = 1e-4


@dataclass(frozen=True, eq=False)
class Weighting:
    """How a table's weights were read."""

    column: str | None
    class_totals: np.ndarray  # in the user's unit
    unit: float = 1.0  # the user's weight that the search sees as 1
    expansion: Expansion | None = None

    @property
    def is_counts(self) -> bool:
        """Whether this is a table of counts, whose equal neighbouring rows are still separate observations."""
        return self.expansion is not None

    @property
    def is_weighted(self) -> bool:
        """Whether sums of the weights are something other than numbers of rows."""
        return self.column is not None and not self.is_counts

    def notes(self) -> list[Message]:
        if self.expansion is None:
            return []
        note, step = Message("table_of_counts", name=self.column), float(self.expansion.steps.max())
        return [Message("counts_split_coarsely", note=note, rows=step) if step > 1 else note]

    def scaled_grid(self, grid: Grid) -> Grid:
        """With each given C moved to the search's unit, so that it means what it does in scikit-learn."""
        candidates = [
            candidate if candidate.C is None else replace(candidate, C=candidate.C * self._C_factor(candidate))
            for candidate in grid.candidates
        ]
        return replace(grid, candidates=candidates)

    def restated(self, search: Search) -> Search:
        """With each C back in the user's unit."""
        trials = [self._restated_trial(trial) for trial in search.trials]
        return replace(search, trials=trials, winner=trials[search.trials.index(search.winner)])

    def _restated_trial(self, trial: Trial) -> Trial:
        if trial.C is None or (factor := self._C_factor(trial.candidate)) == 1:
            return trial
        return replace(trial, C=float(f"{trial.C / factor:.12g}"))

    def _C_factor(self, candidate: Candidate) -> float:
        # With smooth, C multiplies the penalty that the evidence favours, so it has no unit.
        return 1.0 if candidate.recipe.numeric == "smooth" else self.unit


def normalised(training: Training, may_expand: bool = True) -> tuple[Training, Weighting]:
    """The rows to search on: those that a table of counts stands for, or else the same rows in the search's unit."""
    weighting = Weighting(training.roles.weight, training.class_weights)
    survey = training.blocks.sum(_survey)
    if survey.distinct.tolist() == [1.0]:
        return training, weighting
    if survey.may_be_counts and lists_cells(training, training.classes, weighting.column):
        if not may_expand:
            return training, weighting
        expansion = Expansion.of(training.blocks, len(training.classes))
        blocks, sizes = expansion.rows()
        return replace(training, blocks=blocks, class_rows=sizes[:-1]), replace(weighting, expansion=expansion)
    unit, is_whole = survey.unit()
    blocks = training.blocks if unit == 1 else training.blocks.map(_divided, unit, is_whole)
    totals = training.class_weights / unit
    training = replace(training, blocks=blocks, class_weights=totals.round() if is_whole else totals)
    return training, replace(weighting, unit=unit)


def expanded(labelled: Labelled, classes: tuple[Label, ...], expects_counts: bool) -> tuple[Labelled, Weighting]:
    """Rows to measure on, whose unit does not matter. After training on counts, whole weights are counts here too."""
    if labelled.weight is None:
        return labelled, Weighting(None, labelled.class_rows)
    weighting = Weighting(labelled.weight, labelled.blocks.sum(class_weights, len(classes)))
    survey = labelled.blocks.sum(_survey)
    if not (expects_counts and survey.is_whole) and not (
        survey.may_be_counts and lists_cells(labelled, classes, labelled.weight)
    ):
        return labelled, weighting
    expansion = Expansion.of(labelled.blocks, len(classes))
    blocks, sizes = expansion.rows()
    labelled = replace(labelled, blocks=blocks, rows=int(sizes.sum()), class_rows=sizes[:-1])
    return labelled, replace(weighting, expansion=expansion)


@dataclass(frozen=True, eq=False)
class _Survey:
    """A summary of the weights above 0."""

    rows: int
    total: float
    distinct: np.ndarray  # ascending; only the first few
    is_whole: bool

    def __add__(self, other: "_Survey") -> "_Survey":
        distinct = np.union1d(self.distinct, other.distinct)[: _MOST_REPEATS + 1]
        return _Survey(self.rows + other.rows, self.total + other.total, distinct, self.is_whole and other.is_whole)

    @property
    def may_be_counts(self) -> bool:
        return self.is_whole and len(self.distinct) > 1

    def unit(self) -> tuple[float, bool]:
        """The greatest weight of which all are small whole multiples, and True; or else their mean, and False."""
        least, most = self.distinct[[0, -1]].tolist()
        if len(self.distinct) <= _MOST_REPEATS:
            for divisor in range(1, math.floor(_MOST_REPEATS * least / most + _ROUNDING) + 1):
                multiples = self.distinct / least * divisor
                if np.allclose(multiples, multiples.round(), rtol=_ROUNDING, atol=0):
                    return least / divisor, True
        return self.total / self.rows, False


def _survey(rows: Rows) -> _Survey:
    weights = rows.weights[rows.weights > 0]
    distinct = weights[:1] if (weights == weights[:1]).all() else np.unique(weights)
    return _Survey(len(weights), float(weights.sum()), distinct[: _MOST_REPEATS + 1], not (distinct % 1).any())


def _divided(rows: Rows, unit: float, is_whole: bool) -> Rows:
    weights = rows.weights / unit
    return replace(rows, weights=weights.round() if is_whole else weights)
