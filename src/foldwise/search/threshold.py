"""A threshold for the goal, from the out-of-fold scores of a search's winner."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from foldwise.core.model import Model
from foldwise.errors import FoldwiseError
from foldwise.metrics.effective_rows import EffectiveRows
from foldwise.metrics.promises import interpolated_threshold
from foldwise.metrics.ranking import Ranking
from foldwise.metrics.thresholds import Threshold, choose_threshold
from foldwise.search.alignment import aligned
from foldwise.search.branch import Task
from foldwise.search.held_out import pooled
from foldwise.search.runner import Search
from foldwise.search.splits import Folds
from foldwise.settings.goal import Goal, parse_goal

# In standard errors of the AUC. The winner of a search gains about two by luck.
_LEAST_SKILL, _WEAK_SKILL, _CLEAR_SKILL = 3.0, 4.5, 7.0


@dataclass(frozen=True, eq=False)
class ThresholdGoal:
    goal: Goal
    confidence: float
    evidence: EffectiveRows


def goal_for(text: str | None, positive: int | None) -> Goal | None:
    """Where no class is positive, the most probable class is predicted, which serves accuracy."""
    goal = None if text is None else parse_goal(text)
    if positive is not None or goal is None:
        return goal
    if goal.kind not in ("accuracy", "f1"):
        raise FoldwiseError("goal_needs_positive", goal=str(goal))
    return None


def threshold_for(
    task: Task, search: Search, folds: Folds, train: np.ndarray, request: ThresholdGoal
) -> tuple[Threshold, Ranking]:
    """The threshold for the refitted model, and the out-of-fold scores that it came from."""
    data, (final,) = task.data, search.refit.models()
    assert search.winner.fit is not None and data.positive is not None
    models = aligned(data, search.winner.fit.models(), folds.train, final, train)
    # A splitter that tests a row several times adds no evidence by doing so.
    tested = np.asarray(folds.test.any(axis=0))
    weights = tested @ data.part_weights
    if not 0 < weights[data.positive] < weights.sum():
        label = task.classes[data.positive]
        raise FoldwiseError("only_positives_tested" if weights[data.positive] else "no_positives_tested", label=label)
    outcome = pooled(data, models, folds.test)
    ranking = outcome.scores[0].ranking()
    per_weight = request.evidence.of_labels if request.goal.kind == "precision" else request.evidence.of_scores
    rows = weights * per_weight(outcome, data.positive)
    evidence = (rows[data.positive], rows.sum() - rows[data.positive])
    threshold = choose_threshold(request.goal, request.confidence, ranking, evidence)
    if not request.goal.is_promise:
        return threshold, ranking
    # Rows with equal inputs get slightly different scores from different folds, and the threshold may fall among
    # them. The final model flags all or none of those rows, so the promise must also hold for its scores.
    in_sample = pooled(data, [final], tested[None]).scores[0].ranking()
    for_final = choose_threshold(request.goal, request.confidence, in_sample, evidence)
    if request.goal.kind == "recall":
        # Folds that run forward in time test only the later rows. Such a table changes, so more room is left.
        is_forward = weights.sum() < 0.75 * (train @ data.part_weights).sum()
        if not threshold.met:
            return replace(threshold, value=min(threshold.value, for_final.value)), ranking
        values = _recall_thresholds(request, ranking, in_sample, for_final, evidence, is_forward)
        return replace(threshold, value=min(values)), ranking
    if threshold.met:
        threshold = replace(for_final, value=max(threshold.value, for_final.value)) if for_final.met else for_final
    return threshold, ranking


def _recall_thresholds(
    request: ThresholdGoal,
    ranking: Ranking,
    in_sample: Ranking,
    for_final: Threshold,
    evidence: tuple[float, float],
    is_forward: bool,
) -> Iterator[float]:
    """Thresholds that a recall goal must not exceed. The scores also chose the model, so luck flatters a weak one."""
    assert request.goal.value is not None
    skill = (ranking.roc_auc - 0.5) / np.sqrt((1 / evidence[0] + 1 / evidence[1]) / 12)
    if skill > _LEAST_SKILL:
        discount = np.interp(skill, (_WEAK_SKILL, _CLEAR_SKILL), (2.0, 1.0)) * (2 if is_forward else 1)
        discounted = (evidence[0] / discount, evidence[1] / discount)
        yield interpolated_threshold(request.goal.value, request.confidence, ranking, discounted)
        yield for_final.value
    if skill > _WEAK_SKILL:
        return
    # With little skill, the only sure way to catch a share of the positives is to flag that share of the rows. A model
    # that was fitted on few groups spreads new ones more widely than its own, which the held-out scores show.
    is_grouped = (request.evidence.groups < 0.9 * request.evidence.rows).any()
    for scores in (in_sample, ranking) if is_grouped else (in_sample,):
        everyone = Ranking(scores.thresholds, scores.flagged, np.zeros(len(scores.thresholds)))
        # A group can hold both classes, so the two classes' effective rows must not be added up.
        yield choose_threshold(request.goal, request.confidence, everyone, (max(evidence), 0.0)).value


def with_threshold(model: Model, threshold: Threshold, request: ThresholdGoal) -> Model:
    confidence = request.confidence if request.goal.is_promise else None
    return msgspec.structs.replace(model, threshold=threshold.value, goal=str(request.goal), confidence=confidence)
