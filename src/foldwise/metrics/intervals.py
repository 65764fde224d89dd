"""Each metric with a 95% interval, from a jackknife that leaves out one bucket of rows at a time."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy.special import stdtrit

from foldwise.metrics.confusion import Confusion, defined_mean
from foldwise.metrics.outcome import Outcome
from foldwise.metrics.ranking import Ranking

METRICS = ("roc_auc", "log_loss", "accuracy", "precision", "recall", "f1", "average_precision", "ks")

# Each row tests one outer split and trains the others, so their errors move together, which a jackknife cannot see.
# benchmarks/simulation.py checks the coverage that this factor on the variance gives.
_REUSE = 1.5


@dataclass(frozen=True)
class Interval:
    """NaN where the metric is undefined."""

    value: float
    low: float
    high: float

    def covering(self, other: "Interval") -> "Interval":
        if math.isnan(self.value) or math.isnan(other.value):
            return self
        return Interval(self.value, min(self.low, other.low), max(self.high, other.high))

    def __repr__(self) -> str:
        return "undefined" if math.isnan(self.value) else f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f})"


def estimate(
    outcomes: Sequence[Outcome], positive: int | None, independence: np.ndarray, ranked: bool = True
) -> dict[str, Interval]:
    """From one outcome for each outer split. `independence` is each class's independent rows per unit of weight.

    Without `ranked`, the metrics that need the order of the scores are left undefined, which saves the sorting.
    """
    pooled = reduce(operator.add, outcomes)
    lists = [outcome.scores if ranked else [] for outcome in ([*outcomes, pooled] if len(outcomes) > 1 else outcomes)]
    matrix, loss = pooled.confusion.sum(axis=0), pooled.losses.sum()
    values = _metrics(matrix, loss, [[scores.ranking() for scores in split] for split in lists], positive)
    # For each split and class, the weight at or above each score in the rows outside each bucket.
    above = [[scores.by_bucket()[:, ::-1].cumsum(axis=1) for scores in split] for split in lists]
    outside = [[counts.sum(axis=0) - counts for counts in split] for split in above]

    def without(bucket: int) -> list[float]:
        rankings = [[Ranking(n[bucket, :, 0], n[bucket, :, 1], n[bucket, :, 0]) for n in split] for split in outside]
        return _metrics(matrix - pooled.confusion[bucket], loss - pooled.losses[bucket], rankings, positive)

    used = np.flatnonzero(pooled.confusion.any(axis=(1, 2)))
    left_out = [without(bucket) for bucket in used.tolist()]
    reuse = _REUSE if len(outcomes) > 1 else 1.0
    reach = float(stdtrit(max(len(used) - 1, 1), 0.975))
    most = _most_rows(matrix * independence[:, None], positive)
    intervals = {}
    for name, value, replicates in zip(METRICS, values, np.array(left_out).T, strict=True):
        known = replicates[~np.isnan(replicates)]
        variance = reuse * (len(known) - 1) * float(known.var()) if len(known) > 1 else math.inf
        if name == "log_loss":
            factor = math.exp(min(reach * math.sqrt(variance) / value, 5.0)) if value > 0 else 1.0
            intervals[name] = Interval(value, value / factor, value * factor)
        else:
            rows = value * (1 - value) / variance if variance > 1e-18 and 0 < value < 1 else math.inf
            intervals[name] = _wilson(value, min(rows, most[name] / reuse), reach)
    return intervals


def _metrics(matrix: np.ndarray, loss: float, rankings: list[list[Ranking]], positive: int | None) -> list[float]:
    """In the order of METRICS. `rankings` holds each split's, then the pooled ones; without a positive, macro means."""
    confusion = Confusion(matrix.clip(0.0))
    per_class = (confusion.precision, confusion.recall, confusion.f1)
    decided = [defined_mean(values) if positive is None else float(values[positive]) for values in per_class]
    average_precision = defined_mean([ranking.average_precision for ranking in rankings[-1]])
    ks = defined_mean([ranking.ks for ranking in rankings[-1]])
    log_loss = float(loss / matrix.sum()) if matrix.sum() > 0 else math.nan
    return [_auc(rankings[:-1] or rankings), log_loss, confusion.accuracy, *decided, average_precision, ks]


def mean_auc(outcomes: Sequence[Outcome]) -> float:
    return _auc([[scores.ranking() for scores in outcome.scores] for outcome in outcomes])


def _auc(by_split: list[list[Ranking]]) -> float:
    """Averaged over the splits by their numbers of pairs, as different splits' scores are not quite on one scale."""
    by_class = [
        defined_mean([split.roc_auc for split in splits], [split.positives * split.negatives for split in splits])
        for splits in zip(*by_split, strict=True)
    ]
    return defined_mean(by_class)


def _most_rows(matrix: np.ndarray, positive: int | None) -> dict[str, float]:
    """The most evidence that a metric can rest on. It keeps a small, lucky sample from claiming certainty."""
    truth, flagged = matrix.sum(axis=1), matrix.sum(axis=0)
    if positive is None:
        truths, flags = (len(counts[counts > 0]) ** 2 / (1 / counts[counts > 0]).sum() for counts in (truth, flagged))
        rarest = truths
    else:
        truths, flags, rarest = truth[positive], flagged[positive], min(truth[positive], truth.sum() - truth[positive])
    most = {"accuracy": matrix.sum(), "precision": flags, "recall": truths, "f1": truths + flags}
    return most | {"roc_auc": 4 * rarest, "average_precision": 2 * truths, "ks": 2 * rarest}


def _wilson(value: float, rows: float, reach: float) -> Interval:
    """The score interval of a proportion seen in this many rows, which stays sound near 0 and 1."""
    if math.isnan(value):
        return Interval(math.nan, math.nan, math.nan)
    if not rows > 0:
        return Interval(value, 0.0, 1.0)
    share = reach**2 / rows
    middle = (value + share / 2) / (1 + share)
    half = math.sqrt(share * max(value * (1 - value), 0.0) + share**2 / 4) / (1 + share)
    return Interval(value, float(min(max(middle - half, 0.0), value)), float(max(min(middle + half, 1.0), value)))
