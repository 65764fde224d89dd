"""The search: every preparation once per fold, every penalty path on it, then the winner again on all the rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from foldwise.blocks.threads import in_parallel
from foldwise.errors import FoldwiseError
from foldwise.linear.newton import EXACT
from foldwise.messages.message import Message
from foldwise.prepare.folds import Prepared, prepare
from foldwise.prepare.packed import PackedTable
from foldwise.prepare.recipe import Preparation, plan
from foldwise.search.branch import Branch, Fit, Task
from foldwise.search.grid import Candidate, Grid, Regression
from foldwise.search.splits import Folds
from foldwise.search.trials import FoldScorer, Trial, run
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
    prefer_simple: bool,
    step: Callable[[], None] = lambda: None,
) -> Search:
    """`train` marks the parts to refit on. `step` is called after each of the STEPS."""
    plans = {
        recipe: plan(recipe, task.data, task.columns) for recipe in {candidate.recipe for candidate in grid.candidates}
    }
    branches: dict[Preparation, list[Candidate]] = {}
    for candidate in _affordable(grid, task.data):
        _check_trends(candidate, plans[candidate.recipe])
        others = branches.setdefault(plans[candidate.recipe], [])
        # Candidates are duplicates if they differ only in how they treat a kind of column that the table lacks.
        if not (grid.is_default and any((candidate.model, candidate.C) == (other.model, other.C) for other in others)):
            others.append(candidate)
    dropped: list[Trial] = []
    if grid.is_default and len(folds) > 1 and sum(map(len, branches.values())) > 1:
        branches, dropped = _finalists(task, branches, folds)
    step()
    # The error that a tolerance leaves in a score falls with the rows, so a larger table can stop sooner.
    tolerance = _TOLERANCE if grid.is_default else min(_TOLERANCE_PER_ROW * task.data.rows, _TOLERANCE)
    trials = _trials(task, branches, folds, tolerance) + dropped
    places = {candidate: place for place, candidate in enumerate(grid.candidates)}
    trials.sort(key=lambda trial: (places[trial.candidate], trial.C or 0.0))
    winner = choose(trials, prefer_simple)
    step()
    preparation, model = plans[winner.candidate.recipe], winner.candidate.model
    (prepared,) = prepare(task.data, train[None], [preparation])
    branch = Branch(task, train[None], preparation, prepared, winner.fit.solution if winner.fit else None)
    refit = branch.path(model, EXACT)(winner.C) if winner.C else branch.estimator(model)
    step()
    return Search(trials, winner, replace(refit, held_out_losses=None))


def _check_trends(candidate: Candidate, preparation: Preparation) -> None:
    """Refuses a model that cannot hold a trend. A challenger is exempt, as it is never the saved model."""
    is_built_in = isinstance(candidate.model, Regression) and candidate.model.solver == "auto"
    columns = [name for name, treatment in preparation.treatments if treatment.trend]
    if columns and not (is_built_in or candidate.challenger):
        raise FoldwiseError("trend_needs_built_in", names=columns)


def _affordable(grid: Grid, data: PackedTable) -> list[Candidate]:
    """On text and on wide tables, the defaults that take many times longer and seldom win are left out."""
    is_wide = len(data.layout.numeric) * data.outputs > _WIDE
    has_text = not {"text", "matrix"}.isdisjoint(data.layout.kinds.values())
    candidates = [candidate for candidate in grid.candidates if not ((has_text or is_wide) and candidate.is_extra)]
    if grid.is_default and is_wide:
        return [candidate for candidate in candidates if candidate.recipe.numeric in ("smooth", "zscore")]
    return candidates


def _trials(task: Task, branches: dict[Preparation, list[Candidate]], folds: Folds, tolerance: float) -> list[Trial]:
    scorer = FoldScorer(task, folds.test)

    def run_branch(job: tuple[Preparation, Prepared]) -> list[Trial]:
        preparation, prepared = job
        return run(Branch(task, folds.train, preparation, prepared), branches[preparation], scorer, tolerance)

    jobs = list(zip(branches, prepare(task.data, folds.train, list(branches)), strict=True))
    return [trial for trials in side_by_side(task.data, run_branch, jobs) for trial in trials]


def _finalists(
    task: Task, branches: dict[Preparation, list[Candidate]], folds: Folds
) -> tuple[dict[Preparation, list[Candidate]], list[Trial]]:
    """Scores every candidate on the last fold, which has most history, and keeps `smooth` and the best others."""
    rivals = {
        preparation: [candidate for candidate in candidates if not candidate.challenger]
        for preparation, candidates in branches.items()
    }
    rivals = {preparation: listed for preparation, listed in rivals.items() if listed}
    trials = _trials(replace(task, scorer=None), rivals, folds[-1:], _SCREENING_TOLERANCE)
    bests: dict[Candidate, Trial] = {}
    for trial in sorted(contenders(trials), key=lambda trial: -trial.score):
        bests.setdefault(trial.candidate, trial)
    if not bests:
        return branches, []
    leader = next(iter(bests.values()))
    kept = [candidate for candidate, trial in bests.items() if candidate.recipe.numeric == "smooth"]
    close = [candidate for candidate, trial in bests.items() if candidate not in kept and is_tied(trial, leader)]
    kept += close[: max(_MOST_FINALISTS - len(kept), 1)]
    dropped = [
        replace(trial, status="dropped", fit=None, note=Message("screened_out", loss=-trial.score, best=-leader.score))
        for candidate, trial in bests.items()
        if candidate not in kept
    ]
    left = {
        preparation: [candidate for candidate in listed if candidate in kept or candidate not in bests]
        for preparation, listed in branches.items()
    }
    return {preparation: listed for preparation, listed in left.items() if listed}, dropped
