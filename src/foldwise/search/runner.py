"""The search: every preparation once per fold, every penalty path on it, then the winner again on all the rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from foldwise.blocks.threads import in_parallel
from foldwise.errors import FoldwiseError, listing
from foldwise.linear.newton import EXACT
from foldwise.prepare.folds import Prepared, prepare
from foldwise.prepare.packed import PackedTable
from foldwise.prepare.recipe import Plan, plan
from foldwise.search.branch import Branch, Fit, Task
from foldwise.search.grid import Candidate, Grid, Regression
from foldwise.search.splits import Folds
from foldwise.search.trials import Examiner, Trial, run
from foldwise.search.winner import choose, contenders, is_tied

Item = TypeVar("Item")
Result = TypeVar("Result")

STEPS = 3  # screening, cross-validation and the refit
_SCREENING_TOLERANCE, _TOLERANCE, _TOLERANCE_PER_ROW = 1e-5, 1e-6, 2e-12
_MOST_FINALISTS = 3
_WIDE = 300  # numeric columns times outputs
_SMALL_TABLE = 3_000_000


@dataclass(frozen=True, eq=False)
class Search:
    trials: list[Trial]  # in the order of the grid
    winner: Trial
    refit: Fit


def side_by_side(data: PackedTable, work: Callable[[Item], Result], items: list[Item]) -> Iterator[Result]:
    """On a small table the threads share out whole jobs. On a large one they share out the blocks of each pass."""
    is_small = data.blocks.in_memory and data.rows * len(data.layout.kinds) <= _SMALL_TABLE
    return in_parallel(work, items) if is_small else map(work, items)


def search(
    task: Task,
    grid: Grid,
    folds: Folds,
    train: np.ndarray,
    with_judgement: bool,
    step: Callable[[], None] = lambda: None,
) -> Search:
    """`train` marks the parts to refit on. `step` is called after each of the STEPS."""
    plans = {recipe: plan(recipe, task.data, task.columns) for recipe in {one.recipe for one in grid.candidates}}
    branches: dict[Plan, list[Candidate]] = {}
    for one in _affordable(grid, task.data):
        _check_trends(one, plans[one.recipe])
        others = branches.setdefault(plans[one.recipe], [])
        # Treatments of a kind of column that the table lacks all come to the same thing.
        if not (grid.is_default and any((one.model, one.C) == (other.model, other.C) for other in others)):
            others.append(one)
    dropped: list[Trial] = []
    if grid.is_default and len(folds) > 1 and sum(map(len, branches.values())) > 1:
        branches, dropped = _finalists(task, branches, folds)
    step()
    # The error that a tolerance leaves in a score falls with the rows, so a larger table can stop sooner.
    tolerance = _TOLERANCE if grid.is_default else min(_TOLERANCE_PER_ROW * task.data.rows, _TOLERANCE)
    trials = _trials(task, branches, folds, tolerance) + dropped
    places = {one: place for place, one in enumerate(grid.candidates)}
    trials.sort(key=lambda trial: (places[trial.candidate], trial.C or 0.0))
    winner = choose(trials, with_judgement)
    step()
    own, model = plans[winner.candidate.recipe], winner.candidate.model
    (prepared,) = prepare(task.data, train[None], [own])
    branch = Branch(task, train[None], own, prepared, winner.fit.solution if winner.fit else None)
    refit = branch.path(model, EXACT)(winner.C) if winner.C else branch.estimator(model)
    step()
    return Search(trials, winner, replace(refit, held_out_losses=None))


def _check_trends(candidate: Candidate, preparation: Plan) -> None:
    """A challenger is never the saved model, so it need not obey."""
    is_built_in = isinstance(candidate.model, Regression) and candidate.model.solver == "auto"
    if not (is_built_in or candidate.challenger) and (columns := preparation.with_trend):
        raise FoldwiseError(
            f"Only the built-in solver can hold the trend of {listing(columns)}; "
            "remove the trend, or leave out the other solvers and estimators."
        )


def _affordable(grid: Grid, data: PackedTable) -> list[Candidate]:
    """On text and on wide tables, the defaults that take many times longer and seldom win are left out."""
    is_wide = len(data.layout.numeric) * data.outputs > _WIDE
    has_text = not {"text", "matrix"}.isdisjoint(data.layout.kinds.values())
    candidates = [one for one in grid.candidates if not ((has_text or is_wide) and one.is_extra)]
    if grid.is_default and is_wide:
        return [one for one in candidates if one.recipe.numeric in ("smooth", "zscore")]
    return candidates


def _trials(task: Task, branches: dict[Plan, list[Candidate]], folds: Folds, tolerance: float) -> list[Trial]:
    examiner = Examiner(task, folds.test)

    def one_branch(job: tuple[Plan, Prepared]) -> list[Trial]:
        own, prepared = job
        return run(Branch(task, folds.train, own, prepared), branches[own], examiner, tolerance)

    jobs = list(zip(branches, prepare(task.data, folds.train, list(branches)), strict=True))
    return [trial for trials in side_by_side(task.data, one_branch, jobs) for trial in trials]


def _finalists(
    task: Task, branches: dict[Plan, list[Candidate]], folds: Folds
) -> tuple[dict[Plan, list[Candidate]], list[Trial]]:
    """Try everything on one fold, the last as it has most history. Keep the adaptive treatment, and the best rivals."""
    rivals = {own: [one for one in candidates if not one.challenger] for own, candidates in branches.items()}
    trials = _trials(
        replace(task, scorer=None),
        {own: ones for own, ones in rivals.items() if ones},
        folds[-1:],
        _SCREENING_TOLERANCE,
    )
    bests: dict[Candidate, Trial] = {}
    for trial in sorted(contenders(trials), key=lambda trial: -trial.score):
        bests.setdefault(trial.candidate, trial)
    if not bests:
        return branches, []
    leader = next(iter(bests.values()))
    kept = [one for one, trial in bests.items() if one.recipe.numeric == "smooth"]
    close = [one for one, trial in bests.items() if one not in kept and is_tied(trial, leader)]
    kept += close[: max(_MOST_FINALISTS - len(kept), 1)]
    dropped = [
        replace(
            trial,
            status="dropped",
            fit=None,
            note=f"Log loss {-trial.score:.4f} on one fold, where the best had {-leader.score:.4f}.",
        )
        for one, trial in bests.items()
        if one not in kept
    ]
    left = {own: [one for one in ones if one in kept or one not in bests] for own, ones in branches.items()}
    return {own: ones for own, ones in left.items() if ones}, dropped
