"""The one way of measuring the procedure: run all of it again inside each outer split."""

import operator
from dataclasses import replace
from functools import reduce

from foldwise.messages.message import Message
from foldwise.metrics.intervals import Interval, estimate, mean_auc
from foldwise.metrics.outcome import Outcome
from foldwise.search.alignment import aligned
from foldwise.search.branch import Task
from foldwise.search.grid import Grid
from foldwise.search.held_out import Fitted, outcomes
from foldwise.search.runner import STEPS, search, side_by_side
from foldwise.search.splits import Folds
from foldwise.study.procedure import Procedure, SelectedModel
from foldwise.study.progress import Progress


def run_everywhere(procedure: Procedure, progress: Progress) -> list[SelectedModel]:
    """The selection from all the rows, then that from each outer split's training rows, which needs no challengers."""
    data, schedule, grid = procedure.task.data, procedure.schedule, procedure.grid
    contenders = [candidate for candidate in grid.candidates if not candidate.challenger]
    inner = replace(procedure, grid=replace(grid, candidates=contenders))
    jobs = [(procedure, schedule.final, data.everything)]
    jobs += [(inner, folds, train) for folds, train in zip(schedule.inner, schedule.outer.train, strict=True)]
    progress.begin(Message("stage_searching"), STEPS * len(jobs))
    return list(side_by_side(data, lambda job: Procedure.run(*job, prefer_simple=True, step=progress.advance), jobs))


def nested_estimate(
    procedure: Procedure, final: SelectedModel, outer: list[SelectedModel]
) -> tuple[list[Outcome], dict[str, Interval]]:
    data, splits, models = procedure.task.data, procedure.schedule.outer, [selection.model for selection in outer]
    thresholds = [selection.threshold.value if selection.threshold else None for selection in outer]
    tested = outcomes(data, models, splits.test, thresholds)
    independence = procedure.schedule.evidence.of_scores(reduce(operator.add, tested), data.positive)
    intervals = estimate(tested, data.positive, independence)
    if final.threshold:
        # The final model's own threshold may lie away from the splits', so the intervals are widened to cover it too.
        stand_ins = [aligned(data, models, splits.train, final.model, data.everything)]
        if intervals["roc_auc"].low <= 0.5:  # with no skill, models differ at random, and only the final one will do
            stand_ins.append([final.model] * len(models))
        for others in stand_ins:
            moved = outcomes(data, others, splits.test, [final.threshold.value] * len(models))
            for name, other in estimate(moved, data.positive, independence, ranked=False).items():
                intervals[name] = intervals[name] if name == "log_loss" else intervals[name].covering(other)
    return tested, intervals


def cross_validated(task: Task, grid: Grid, folds: Folds) -> tuple[Fitted, float]:
    """The model that one search by log loss makes, and the AUC of its folds on the rows that they held out."""
    found = search(replace(task, scorer=None), grid, folds, task.data.everything, prefer_simple=True)
    assert found.winner.fit is not None
    return found.refit.models()[0], mean_auc(outcomes(task.data, found.winner.fit.models(), folds.test))
