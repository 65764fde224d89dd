"""The procedure that makes a model from a reviewed table. `fit` and `Classifier` both run it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldwise.checks.units import by_group
from foldwise.core.model import Model
from foldwise.core.points import PointScale
from foldwise.errors import FoldwiseError
from foldwise.linear.screening import Screen
from foldwise.metrics.positive import positive_class
from foldwise.metrics.ranking import Ranking
from foldwise.metrics.thresholds import Threshold
from foldwise.prepare.packed import PackedTable, pack
from foldwise.search.branch import Task
from foldwise.search.grid import Grid
from foldwise.search.held_out import Fitted, named_scorer
from foldwise.search.parts import census
from foldwise.search.runner import Search, search
from foldwise.search.schedule import Schedule, Splitting, feasible_schedule
from foldwise.search.splits import Folds, from_indices, usable
from foldwise.search.threshold import ThresholdGoal, goal_for, threshold_for, with_threshold
from foldwise.settings.options import Options
from foldwise.study.reviewed import Reviewed

IndexSplits = Sequence[tuple[np.ndarray, np.ndarray]]  # train and test rows, as scikit-learn's splitters give them


@dataclass(frozen=True, eq=False)
class SelectedModel:
    """What one run of the procedure chose."""

    search: Search
    model: Fitted
    threshold: Threshold | None = None
    out_of_fold: Ranking | None = None


@dataclass(frozen=True, eq=False)
class Procedure:
    table: Reviewed
    task: Task
    grid: Grid
    schedule: Schedule
    goal: ThresholdGoal | None

    def run(
        self, folds: Folds, train: np.ndarray, prefer_simple: bool, step: Callable[[], None] = lambda: None
    ) -> SelectedModel:
        """Search on the folds, refit the winner on the parts that `train` marks, and set its threshold."""
        found = search(self.task, self.grid, folds, train, prefer_simple, step)
        (model,) = found.refit.models()
        restated = self.table.weighting.restated(found)
        if self.goal is None:
            return SelectedModel(restated, model)
        threshold, out_of_fold = threshold_for(self.task, found, folds, train, self.goal)
        if isinstance(model, Model):
            model = with_threshold(model, threshold, self.goal)
        return SelectedModel(restated, model, threshold, out_of_fold)


def set_up(table: Reviewed, grid: Grid, options: Options, splits: Splitting | IndexSplits) -> Procedure:
    """Settle the positive class, the goal and the splits, before anything is fitted."""
    training, classes = table.training, table.training.classes
    positive = positive_class(classes, training.class_weights, options.positive)
    goal = goal_for(options.goal, positive)
    card = None
    if options.scorecard:
        if len(classes) > 2:
            raise FoldwiseError("scorecard_classes", target=training.target, count=len(classes))
        screen = Screen(options.min_iv, options.max_correlation, options.max_columns, tuple(training.roles.keep))
        card = screen, PointScale(options.base_score, options.base_odds, options.pdo)
    if isinstance(splits, Splitting):
        data, schedule = feasible_schedule(training, table.review.dependence, positive, splits)
    else:
        data, schedule = _given_schedule(table, positive, splits)
    units = schedule.dependence.units
    if grid.is_default and units.kind == "key" and training.kinds.get(units.column or "") == "categorical":
        grid = _by_evidence_alone(grid)
    scorer = named_scorer(options.scoring, data)
    task = Task(data, training.target, classes, training.roles.columns, scorer, card, options.seed)
    threshold_goal = ThresholdGoal(goal, options.confidence, schedule.evidence) if goal else None
    return Procedure(table, task, table.weighting.scaled_grid(grid), schedule, threshold_goal)


def _by_evidence_alone(grid: Grid) -> Grid:
    """Folds that hold whole merchants out cannot see what a known merchant is worth, and would shrink it away."""
    kept = [candidate for candidate in grid.candidates if candidate.challenger or candidate.recipe.numeric == "smooth"]
    return Grid([candidate if candidate.challenger else replace(candidate, C=1.0) for candidate in kept])


def _given_schedule(table: Reviewed, positive: int | None, splits: IndexSplits) -> tuple[PackedTable, Schedule]:
    training = table.training
    rule, folds = from_indices(splits, training.rows)
    data = pack(training.blocks, rule, folds.train.shape[1], len(training.classes), positive, training.dates)
    folds = usable(folds, data.part_weights, training.classes)
    evidence = census(training.blocks, by_group, training.class_rows).evidence(training.class_weights)
    return data, Schedule("test file", folds, folds[:0], [], evidence, table.review.dependence)
