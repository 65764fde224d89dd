"""A threshold for the goal, from the out-of-fold scores of a search's winner."""

from dataclasses import dataclass, replace

import msgspec
import numpy as np

from foldwise.core.model import Model
from foldwise.errors import FoldwiseError
from foldwise.metrics.evidence import Evidence
from foldwise.metrics.promises import interpolated_threshold
from foldwise.metrics.ranking import Ranking
from foldwise.metrics.thresholds import Threshold, choose_threshold
from foldwise.search.alignment import aligned
from foldwise.search.branch import Task
from foldwise.search.held_out import pooled
from foldwise.search.runner import Search
from foldwise.search.splits import Folds
from foldwise.settings.goal import Goal, parse_goal


@dataclass(frozen=True, eq=False)
class Aim:
    goal: Goal
    confidence: float
    evidence: Evidence


def goal_for(text: str | None, positive: int | None) -> Goal | None:
    """Where no class is positive, the most probable class is predicted, which serves accuracy."""
    goal = None if text is None else parse_goal(text)
    if positive is not None or goal is None:
        return goal
    if goal.kind not in ("accuracy", "f1"):
        raise FoldwiseError(f"With more than two classes, the goal {goal} is for one of them; name it with --positive.")
    return None


def threshold_for(task: Task, search: Search, folds: Folds, train: np.ndarray, aim: Aim) -> tuple[Threshold, Ranking]:
    """The threshold for the refitted model, and the out-of-fold scores that it came from."""
    data, (final,) = task.data, search.refit.models()
    assert search.winner.fit is not None and data.positive is not None
    models = aligned(data, search.winner.fit.models(), folds.train, final, train)
    # A splitter that tests a row several times adds no evidence by doing so.
    tested = np.asarray(folds.test.any(axis=0))
    weights = tested @ data.part_weights
    if not 0 < weights[data.positive] < weights.sum():
        label = task.classes[data.positive]
        raise FoldwiseError(
            f"The tested rows hold {'only' if weights[data.positive] else 'no'} {label!r}, so no threshold can be set; "
            "if the latest labels are not final yet, leave those rows out."
        )
    outcome = pooled(data, models, folds.test)
    ranking = outcome.scores[0].ranking()
    rows = weights * (aim.evidence.of_labels if aim.goal.kind == "precision" else aim.evidence.of_scores)(
        outcome, data.positive
    )
    evidence = (rows[data.positive], rows.sum() - rows[data.positive])
    threshold = choose_threshold(aim.goal, aim.confidence, ranking, evidence)
    if not aim.goal.is_promise:
        return threshold, ranking
    # Where many rows share a score, the folds scatter it, and the threshold may fall within the scatter. The final
    # model then takes or leaves all those rows, so the promise must hold for its own scores too.
    in_sample = pooled(data, [final], tested[None]).scores[0].ranking()
    own = choose_threshold(aim.goal, aim.confidence, in_sample, evidence)
    if aim.goal.kind == "recall":
        if threshold.met and not _shows_skill(ranking, evidence):
            # The scores that chose the winner flatter it, and the only sure way to catch a share is to flag that share.
            everyone = Ranking(in_sample.thresholds, in_sample.flagged, np.zeros(len(in_sample.thresholds)))
            by_share = choose_threshold(aim.goal, aim.confidence, everyone, (sum(evidence), 0.0))
            return replace(threshold, value=by_share.value), ranking
        value = threshold.value
        if threshold.met and aim.goal.value:
            value = interpolated_threshold(aim.goal.value, aim.confidence, ranking, evidence)
        return replace(threshold, value=min(value, own.value)), ranking
    if threshold.met:
        threshold = replace(own, value=max(threshold.value, own.value)) if own.met else own
    return threshold, ranking


def _shows_skill(ranking: Ranking, evidence: tuple[float, float]) -> bool:
    """By three standard errors of the AUC, as the winner of a search gains about two by luck."""
    return ranking.roc_auc - 0.5 > 3 * np.sqrt((1 / evidence[0] + 1 / evidence[1]) / 12)


def with_threshold(model: Model, threshold: Threshold, aim: Aim) -> Model:
    confidence = aim.confidence if aim.goal.is_promise else None
    return msgspec.structs.replace(model, threshold=threshold.value, goal=str(aim.goal), confidence=confidence)
