"""Fitting any number of models on one preparation of some folds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp

from foldwise.blocks.threads import in_parallel
from foldwise.core.model import Link, Model
from foldwise.core.points import PointScale
from foldwise.core.table import Label
from foldwise.errors import FoldwiseError
from foldwise.linear.evidence import adapted_scales
from foldwise.linear.newton import Solver
from foldwise.linear.objective import Objective
from foldwise.linear.path import CRange, range_for_units, zeroing_C
from foldwise.linear.penalty import penalty
from foldwise.linear.screening import Screen, screened
from foldwise.prepare.block import Packed
from foldwise.prepare.encoding import in_steps
from foldwise.prepare.features import Features
from foldwise.prepare.folds import Prepared
from foldwise.prepare.packed import PackedTable
from foldwise.prepare.recipe import Preparation
from foldwise.search.grid import Regression
from foldwise.search.held_out import Fitted, Scorer
from foldwise.settings.columns import ColumnSettings


@dataclass(frozen=True, eq=False)
class Task:
    """What stays the same through every search on one table."""

    data: PackedTable
    target: str
    classes: tuple[Label, ...]
    columns: Mapping[str, ColumnSettings] = field(default_factory=dict)
    scorer: Scorer | None = None  # None is log loss
    card: tuple[Screen, PointScale] | None = None
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Fit:
    """One candidate at one C, on each fold."""

    models: Callable[[], Sequence[Fitted]]  # built on demand, as most candidates never need them
    size: float | None = None  # the mean number of coefficients that are not zero
    converged: bool = True
    held_out_losses: Callable[[np.ndarray], np.ndarray] | None = None
    solution: np.ndarray | None = None  # the last fold's, to start the refit from; only if all inputs are lines


class Branch:
    """One preparation on some folds, from which any number of models can be fitted."""

    def __init__(
        self, task: Task, train: np.ndarray, plan: Preparation, prepared: Prepared, guess: np.ndarray | None = None
    ) -> None:
        """`guess` is a solution to start from. It is used only for lines, as bins differ between sets of rows."""
        self.task, self._train, self._cells, self._is_adaptive = task, train, prepared.cells, plan.is_adaptive
        self.features = prepared.features
        if task.card and plan.card:
            self.features = screened(task.data, train, prepared, task.card[0])
        if plan.card == "onehot":
            self.features = [replace(fold, slots=tuple(map(in_steps, fold.slots))) for fold in self.features]
        self._guess = guess if _has_only_lines(self.features[0]) and not plan.is_adaptive else None
        self._started: tuple[Solver, list[np.ndarray]] | None = None
        self._matrices: list[tuple[Any, np.ndarray, np.ndarray]] = []

    def _start(self) -> tuple[Solver, list[np.ndarray]]:
        if self._started is None:
            solver = Solver(Objective(self.task.data, self._train, self.features, self._cells), self._guess)
            scales = [design.scales for design in solver.objective.designs]
            if self._is_adaptive:
                scales = adapted_scales(solver, self.task.data.design_effects)
            self._started = solver, scales
        return self._started

    def span(self, model: Regression) -> CRange:
        if not self._is_adaptive:
            return range_for_units(self._start()[0], model.l1_ratio)
        # The adapted penalty is already about right at C = 1, whatever the units.
        first = zeroing_C(*self._start()) if model.l1_ratio else 0.3
        return CRange(first, first)

    def path(self, model: Regression, tolerance: float) -> Callable[[float], Fit]:
        """A function from C to a fit, which starts from the fit before."""
        if model.solver != "auto":
            return lambda C: self._named_solver(model, C)
        start, scales = self._start()
        solver, signs = start.copy(), [design.signed for design in start.objective.designs]

        def fit(C: float) -> Fit:
            penalties = [penalty(scale, C, model.l1_ratio, signed) for scale, signed in zip(scales, signs, strict=True)]
            solutions = solver.solve(penalties, tolerance)
            if self._started and self._started[0] is start:  # later paths begin near this one's first answer
                self._started = solver.copy(), scales
            # A card is scored after its points are rounded, which the solver's own pass cannot do.
            held_out = None if self.task.card else partial(solver.objective.held_out_losses, solutions)
            return linear_fit(self.task, self.features, solutions, "softmax", solver.converged, held_out)

        return fit

    def matrices(self) -> list[tuple[Any, np.ndarray, np.ndarray]]:
        """Each fold's inputs, labels and weights, in the order of the table."""
        if not self._matrices:
            data = self.task.data
            for features, member in zip(self.features, self._train, strict=True):
                blocks = [block for block in data.blocks.each(Packed.within, member) if len(block.labels)]
                order = np.argsort(np.concatenate([block.order for block in blocks]))
                parts = [features.matrix(data.layout.table(block)) for block in blocks]
                matrix = sp.vstack(parts, format="csr") if sp.issparse(parts[0]) else np.vstack(parts)
                labels = np.concatenate([block.labels for block in blocks])
                weights = np.concatenate([block.weights for block in blocks])
                self._matrices.append((matrix[order], labels[order], weights[order]))
        return self._matrices

    def _named_solver(self, model: Regression, C: float) -> Fit:
        from foldwise.search.sklearn_models import fit_regression

        if self._is_adaptive:
            raise FoldwiseError("smooth_needs_built_in")
        data, seed = self.task.data, self.task.seed
        fits = list(in_parallel(lambda rows: fit_regression(model, C, *rows, random_state=seed), self.matrices()))
        sign = -1.0 if data.outputs == 1 and data.positive == 0 else 1.0
        solutions = [sign * fold.from_matrix(*fit[:2]) for fold, fit in zip(self.features, fits, strict=True)]
        link: Link = "ovr" if model.solver == "liblinear" else "softmax"
        return linear_fit(self.task, self.features, solutions, link, all(fit[3] for fit in fits))

    def estimator(self, estimator: Any) -> Fit:
        from foldwise.search.sklearn_models import SklearnModel, fit_estimator

        fitted = in_parallel(lambda rows: fit_estimator(estimator, *rows), self.matrices())
        models = [SklearnModel(*pair) for pair in zip(self.features, fitted, strict=True)]
        return Fit(lambda: models)


def _has_only_lines(features: Features) -> bool:
    return not (features.slots or features.sparse)


def linear_fit(
    task: Task,
    features: list[Features],
    solutions: list[np.ndarray],
    link: Link,
    converged: bool,
    held_out_losses: Callable[[np.ndarray], np.ndarray] | None = None,
) -> Fit:
    def model(inputs: Features, solution: np.ndarray) -> Model:
        intercept, terms = inputs.terms(solution)
        value = Model(
            target=task.target,
            classes=task.classes,
            positive=task.data.positive,
            link="logit" if len(solution) == 1 else link,
            intercept=intercept,
            terms=terms,
        )
        return value.as_scorecard(task.card[1]) if task.card else value

    size = float(np.mean([np.count_nonzero(solution[:, 1:]) for solution in solutions]))
    guess = solutions[-1] if _has_only_lines(features[-1]) else None
    return Fit(lambda: list(map(model, features, solutions)), size, converged, held_out_losses, guess)
