"""The procedure that makes a model, and the one way of measuring it: run all of it again inside each outer split."""

import operator
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from foldwise.core.model import Model
from foldwise.metrics.intervals import Interval, estimate, mean_auc
from foldwise.metrics.outcome import Outcome
from foldwise.metrics.ranking import Ranking
from foldwise.metrics.thresholds import Threshold
from foldwise.search.alignment import aligned
from foldwise.search.branch import Task
from foldwise.search.grid import Grid
from foldwise.search.held_out import Fitted, outcomes
from foldwise.search.runner import STEPS, Search, search, side_by_side
from foldwise.search.schedule import Schedule
from foldwise.search.splits import Folds
from foldwise.search.threshold import ThresholdGoal, threshold_for, with_threshold
from foldwise.study.progress import Progress


@dataclass(frozen=True, eq=False)
class Choice:
    search: Search
    model: Model
    threshold: Threshold | None = None
    out_of_fold: Ranking | None = None


def choose_everywhere(
    task: Task, grid: Grid, plan: Schedule, aim: ThresholdGoal | None, progress: Progress
) -> list[Choice]:
    """The choice made from all the rows, then the one made from each outer split's training rows."""

    def choose(job: tuple[Grid, Folds, np.ndarray]) -> Choice:
        own_grid, folds, train = job
        found = search(task, own_grid, folds, train, with_judgement=True, step=progress.advance)
        (model,) = found.refit.models()
        assert isinstance(model, Model)
        if aim is None:
            return Choice(found, model)
        threshold, ranking = threshold_for(task, found, folds, train, aim)
        return Choice(found, with_threshold(model, threshold, aim), threshold, ranking)

    contenders = replace(grid, candidates=[one for one in grid.candidates if not one.challenger])
    jobs = [(grid, plan.final, task.data.everything)]
    jobs += [(contenders, folds, train) for folds, train in zip(plan.inner, plan.outer.train, strict=True)]
    progress.begin("Searching", STEPS * len(jobs))
    return list(side_by_side(task.data, choose, jobs))


def checked_against(choice: Choice, aim: ThresholdGoal, intervals: dict[str, Interval]) -> Choice:
    """A promise assumes that new rows are like the old. Where unseen rows clearly break it, it is withdrawn."""
    goal, threshold = aim.goal, choice.threshold
    if not (threshold and threshold.met and goal.is_promise and intervals[goal.kind].high < (goal.value or 0)):
        return choice
    message = (
        f"The goal {goal} was met in tuning, but on unseen rows {goal.kind} is {intervals[goal.kind]}. "
        "Those rows differ from the training rows, so the promise does not carry over."
    )
    return replace(choice, threshold=replace(threshold, met=False, promised=None, message=message))


def cross_validated(task: Task, grid: Grid, folds: Folds) -> tuple[Fitted, float]:
    """The model that one search makes, and the AUC of its folds on the rows that they held out."""
    data = task.data
    found = search(task, grid, folds, data.everything, with_judgement=True)
    assert found.winner.fit is not None
    return found.refit.models()[0], mean_auc(outcomes(data, found.winner.fit.models(), folds.test))


def honest_estimate(
    task: Task, plan: Schedule, final: Choice, outer: list[Choice]
) -> tuple[list[Outcome], dict[str, Interval]]:
    data, models = task.data, [one.model for one in outer]
    seen = outcomes(data, models, plan.outer.test, [model.threshold for model in models])
    independence = plan.evidence.of_scores(reduce(operator.add, seen), data.positive)
    intervals = estimate(seen, data.positive, independence)
    if final.threshold:
        # The final model's own threshold may lie away from the splits', so the intervals are widened to cover it too.
        alike = aligned(data, models, plan.outer.train, final.model, data.everything)
        stand_ins = [alike]
        if intervals["roc_auc"].low <= 0.5:  # with no skill, models differ at random, and only the final one will do
            stand_ins.append([final.model] * len(models))
        for others in stand_ins:
            moved = outcomes(data, others, plan.outer.test, [final.threshold.value] * len(models))
            for name, other in estimate(moved, data.positive, independence, ranked=False).items():
                intervals[name] = intervals[name] if name == "log_loss" else intervals[name].covering(other)
    return seen, intervals
