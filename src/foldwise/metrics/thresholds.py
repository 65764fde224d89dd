"""From a goal and out-of-fold probabilities to a threshold, and its price in plain words."""

import math
from dataclasses import dataclass

import numpy as np

from foldwise.errors import FoldwiseError
from foldwise.metrics.promises import Promise, promise_precision, promise_recall
from foldwise.metrics.ranking import Ranking
from foldwise.settings.goal import Goal

_TIE = 1e-12  # another engine's rounding could swap scores that are closer than this


@dataclass(frozen=True)
class Threshold:
    value: float
    met: bool = True
    promised: float | None = None  # for a >= goal, the recall or precision that holds at the stated confidence
    positives_needed: int | None = None  # for a >= goal, unless no number is expected to be enough
    message: str = ""  # why the goal is not met


def choose_threshold(
    goal: Goal, confidence: float, ranking: Ranking, evidence: tuple[float, float] | None = None
) -> Threshold:
    """`evidence` is the effective number of independent (positive, negative) rows; by default the ranking's totals."""
    if not 0 < confidence < 1:
        raise FoldwiseError(f"The confidence must be between 0 and 1, such as 0.9, not {confidence:g}.")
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
    message = "" if promise.met else _shortfall(goal, confidence, promise, evidence[0])
    value = float(ranking.thresholds[promise.position])
    return Threshold(value, promise.met, promise.level, promise.positives_needed, message)


def _merit(goal: Goal, ranking: Ranking) -> np.ndarray:
    """For flagging nothing, then for each threshold; higher is better."""
    hits, alarms = ranking.true_positives, ranking.false_positives
    if goal.kind == "f1":
        return np.append(-1.0, 2 * hits / (hits + alarms + ranking.positives))
    return np.append(0.0, (goal.value or 1.0) * hits - alarms)  # for accuracy, a miss costs one false alarm


def _shortfall(goal: Goal, confidence: float, promise: Promise, positives: float) -> str:
    if goal.value == 1:
        remedy = f"No number of rows can prove a {goal.kind} of 100%; ask for less."
    elif promise.positives_needed is None:
        remedy = "The model does not reach that precision, so more rows alone are unlikely to help; ask for less."
    else:
        remedy = (
            f"The goal needs {'at least' if goal.kind == 'recall' else 'about'} {promise.positives_needed:,} "
            f"independent positive rows, and the data has {math.floor(positives + 1e-9):,}."
        )
    promised = math.floor(promise.level * 1000) / 10  # a promise is never rounded up
    return (
        f"The data cannot support {goal} at {100 * confidence:g}% confidence. "
        f"The most cautious threshold is used, which promises a {goal.kind} of {promised:g}%. {remedy}"
    )


def price(recall: float, precision: float, flagged_share: float, positive_label: object, weighted: bool = False) -> str:
    """What a threshold catches and what that costs, as one sentence."""
    label = f"'{positive_label}'"
    if not flagged_share > 0:
        return f"No rows are flagged, so no {label} rows are caught."
    if weighted:
        return (
            f"By weight: to catch {_percent(recall)} of {label}, flag {_percent(flagged_share)} of the total; "
            f"{_percent(precision)} of what is flagged is {label}."
        )
    if not (recall > 0 and precision > 0):
        return f"The threshold flags {_percent(flagged_share)} of rows, and none of those is {label}."
    if precision >= 1:
        found = "all of those are"
    elif precision > 0.2:  # above this, "1 in n" is too coarse
        found = f"{_percent(precision)} of those are"
    else:
        found = f"1 in {round(1 / precision):,} of those is"
    return f"To catch {_percent(recall)} of {label} rows, flag {_percent(flagged_share)} of all rows; {found} {label}."


def _percent(share: float) -> str:
    """Whole percents, with more digits near the ends, so that only none reads 0% and only all reads 100%."""
    margin = 100 * min(share, 1 - share)
    digits = math.ceil(-math.log10(margin)) if 1e-9 < margin < 1 else 0
    return f"{share:.{digits}%}"
