"""A threshold for the goal, from the out-of-fold scores of a search's winner."""

from dataclasses import dataclass

import msgspec
import numpy as np

from foldwise.core.model import Model
from foldwise.errors import FoldwiseError
from foldwise.metrics.ranking import Ranking
from foldwise.metrics.thresholds import Threshold, choose_threshold
from foldwise.search.branch import Task
from foldwise.search.held_out import pooled
from foldwise.search.runner import Search
from foldwise.search.splits import Folds
from foldwise.settings.goal import Goal, parse_goal


@dataclass(frozen=True, eq=False)
class Aim:
    goal: Goal
    confidence: float
    independence: np.ndarray  # each class's independent rows per unit of weight


def goal_for(text: str | None, positive: int | None) -> Goal | None:
    """Where no class is positive, the most probable class is predicted, which serves accuracy."""
    goal = None if text is None else parse_goal(text)
    if positive is not None or goal is None:
        return goal
    if goal.kind not in ("accuracy", "f1"):
        raise FoldwiseError(f"With more than two classes, the goal {goal} is for one of them; name it with --positive.")
    return None


def threshold_for(task: Task, search: Search, folds: Folds, aim: Aim) -> tuple[Threshold, Ranking]:
    assert search.winner.fit is not None
    outcome = pooled(task.data, search.winner.fit.models(), folds.test)
    ranking = outcome.scores[0].ranking()
    # A splitter that tests a row several times adds no evidence by doing so.
    rows = folds.test.any(axis=0) @ task.data.part_weights * aim.independence
    evidence = (rows[task.data.positive], rows.sum() - rows[task.data.positive])
    return choose_threshold(aim.goal, aim.confidence, ranking, evidence), ranking


def with_threshold(model: Model, threshold: Threshold, aim: Aim) -> Model:
    confidence = aim.confidence if aim.goal.is_promise else None
    return msgspec.structs.replace(model, threshold=threshold.value, goal=str(aim.goal), confidence=confidence)
