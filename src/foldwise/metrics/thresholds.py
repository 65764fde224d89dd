"""From a goal and out-of-fold probabilities to a threshold, and its price in plain words."""

import math
from dataclasses import dataclass

import numpy as np

from foldwise.errors import FoldwiseError
from foldwise.messages.message import Message
from foldwise.metrics.promises import Promise, promise_precision, promise_recall
from foldwise.metrics.ranking import Ranking
from foldwise.settings.goal import Goal

_TIE = 1e-12  # rounding in an exported model could swap scores that are closer than this


@dataclass(frozen=True)
class Threshold:
    value: float
    met: bool = True
    promised: float | None = None  # for a >= goal, the recall or precision that holds at the stated confidence
    positives_needed: int | None = None  # for a >= goal, unless no number is expected to be enough
    message: Message | None = None  # why the goal is not met


def choose_threshold(
    goal: Goal, confidence: float, ranking: Ranking, evidence: tuple[float, float] | None = None
) -> Threshold:
    """`evidence` is the effective number of independent (positive, negative) rows; by default the ranking's totals."""
    if not 0 < confidence < 1:
        raise FoldwiseError("confidence_out_of_range", given=confidence)
    # The ends of the range of probabilities stand in for the neighbours that the first and last scores lack.
    scores = np.concatenate([[max(1.0, ranking.thresholds[0] + 2 * _TIE)], ranking.thresholds, [0.0]])
    apart = np.append(scores[1:-2] - scores[2:-1] >= _TIE, True)
    values = ((scores[:-1] + scores[1:]) / 2)[np.append(True, apart)]  # values[0] flags nothing
    ranking = Ranking(values[1:], ranking.true_positives[apart], ranking.false_positives[apart])
    if not goal.is_promise:
        return Threshold(float(values[_merit(goal, ranking).argmax()]))

    assert goal.value is not None
    evidence = evidence or (ranking.positives, ranking.negatives)
    search = promise_recall if goal.kind == "recall" else promise_precision
    promise = search(goal.value, confidence, ranking, evidence)
    message = None if promise.met else _shortfall(goal, confidence, promise, evidence[0])
    value = float(ranking.thresholds[promise.position])
    return Threshold(value, promise.met, promise.level, promise.positives_needed, message)


def _merit(goal: Goal, ranking: Ranking) -> np.ndarray:
    """For flagging nothing, then for each threshold; higher is better."""
    hits, alarms = ranking.true_positives, ranking.false_positives
    if goal.kind == "f1":
        return np.append(-1.0, 2 * hits / (hits + alarms + ranking.positives))
    return np.append(0.0, (goal.value or 1.0) * hits - alarms)  # for accuracy, a miss costs one false alarm


def _shortfall(goal: Goal, confidence: float, promise: Promise, positives: float) -> Message:
    metric, needed = Message("name_recall" if goal.kind == "recall" else "name_precision"), promise.positives_needed
    if goal.value == 1:
        remedy = Message("perfection_unprovable", metric=metric)
    elif needed is None:
        remedy = Message("precision_out_of_reach")
    else:
        kind = "recall_needs_rows" if goal.kind == "recall" else "precision_needs_rows"
        remedy = Message(kind, needed=needed, rows=math.floor(positives + 1e-9))
    level = math.floor(promise.level * 1000) / 10  # a promise is never rounded up
    return Message("goal_unmet", goal=str(goal), confidence=100 * confidence, metric=metric, level=level, remedy=remedy)


def price(recall: float, precision: float, flagged_share: float, label: object, weighted: bool = False) -> Message:
    """What a threshold catches of the positive class `label` and what that costs, as one sentence."""
    shares = {"recall": _percent(recall), "precision": _percent(precision), "flagged": _percent(flagged_share)}
    if not flagged_share > 0:
        return Message("price_none_flagged", label=label)
    if weighted:
        return Message("price_by_weight", label=label, **shares)
    if not (recall > 0 and precision > 0):
        return Message("price_none_caught", label=label, **shares)
    if precision > 0.2:  # above this, "1 in n" is too coarse
        return Message("price_all_right" if precision >= 1 else "price_as_share", label=label, **shares)
    return Message("price_as_odds", label=label, n=round(1 / precision), **shares)


def _percent(share: float) -> str:
    """Whole percents, with more digits near the ends, so that only none reads 0% and only all reads 100%."""
    margin = 100 * min(share, 1 - share)
    digits = math.ceil(-math.log10(margin)) if 1e-9 < margin < 1 else 0
    return f"{share:.{digits}%}"
