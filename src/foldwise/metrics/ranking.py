"""Every curve and ranking metric, from one sort of the scores."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from foldwise.metrics.confusion import ratio


class RocCurve(NamedTuple):
    """Starts at (0, 0), where the threshold is infinite."""

    false_positive_rate: np.ndarray
    true_positive_rate: np.ndarray
    thresholds: np.ndarray


class PrecisionRecallCurve(NamedTuple):
    precision: np.ndarray
    recall: np.ndarray
    thresholds: np.ndarray


class LiftCurve(NamedTuple):
    flagged_share: np.ndarray
    lift: np.ndarray  # precision over the base rate
    thresholds: np.ndarray


@dataclass(frozen=True, eq=False)
class Ranking:
    """The distinct scores, descending, with the weight of each class at or above each. Undefined results are NaN."""

    thresholds: np.ndarray
    true_positives: np.ndarray
    false_positives: np.ndarray

    @property
    def positives(self) -> float:
        return float(self.true_positives[-1]) if len(self.thresholds) else 0.0

    @property
    def negatives(self) -> float:
        return float(self.false_positives[-1]) if len(self.thresholds) else 0.0

    @property
    def flagged(self) -> np.ndarray:
        return self.true_positives + self.false_positives

    @property
    def precision(self) -> np.ndarray:
        return ratio(self.true_positives, self.flagged)

    @property
    def recall(self) -> np.ndarray:
        return ratio(self.true_positives, self.positives)

    @property
    def false_positive_rate(self) -> np.ndarray:
        return ratio(self.false_positives, self.negatives)

    @property
    def roc_auc(self) -> float:
        if not (self.positives and self.negatives):
            return math.nan
        hits, alarms = self.true_positives, self.false_positives
        twice_area = hits[0] * alarms[0] + np.sum(np.diff(alarms) * (hits[1:] + hits[:-1]))
        return float(twice_area / (2 * self.positives * self.negatives))

    @property
    def average_precision(self) -> float:
        if not self.positives:
            return math.nan
        gains = np.diff(self.true_positives, prepend=0.0)
        steps = np.flatnonzero(gains > 0)
        hits = self.true_positives[steps]
        return float(np.sum(gains[steps] * hits / (hits + self.false_positives[steps])) / self.positives)

    @property
    def ks(self) -> float:
        """The widest gap between the two classes' distributions of scores."""
        if not (self.positives and self.negatives):
            return math.nan
        gaps = self.recall - self.false_positive_rate
        return float(max(gaps.max(), -gaps.min()))

    @property
    def roc_curve(self) -> RocCurve:
        alarms, hits = np.append(0.0, self.false_positives), np.append(0.0, self.true_positives)
        return RocCurve(ratio(alarms, self.negatives), ratio(hits, self.positives), np.append(np.inf, self.thresholds))

    @property
    def precision_recall_curve(self) -> PrecisionRecallCurve:
        return PrecisionRecallCurve(self.precision, self.recall, self.thresholds)

    @property
    def lift_curve(self) -> LiftCurve:
        share = ratio(self.flagged, self.positives + self.negatives)
        return LiftCurve(share, ratio(self.recall, share), self.thresholds)

    def lift(self, share: float) -> float:
        """How many times the base rate is found in the top `share` of rows. Tied rows are taken in proportion."""
        if not self.positives:
            return math.nan
        flagged, wanted = self.flagged, share * (self.positives + self.negatives)
        end = np.searchsorted(flagged, wanted) + 1
        caught = np.interp(wanted, np.append(0.0, flagged[:end]), np.append(0.0, self.true_positives[:end]))
        return float(caught / self.positives / share)


def rank(scores: np.ndarray, is_positive: np.ndarray, weights: np.ndarray | None = None) -> Ranking:
    """Scores must not be NaN. Rows of weight 0 are left out."""
    scores, is_positive = np.asarray(scores, np.float64), np.asarray(is_positive, bool)
    if weights is None or (weights == 1).all():
        return _rank_by_count(scores, is_positive)
    kept = np.flatnonzero(weights > 0)
    order = kept[np.argsort(scores[kept])[::-1]]
    scores, is_positive, weights = scores[order], is_positive[order], weights[order]
    ends = _run_ends(scores)
    hits, alarms = (np.cumsum(weights * side, dtype=np.float64)[ends] for side in (is_positive, ~is_positive))
    return Ranking(scores[ends], hits, alarms)


def _rank_by_count(scores: np.ndarray, is_positive: np.ndarray) -> Ranking:
    """Sorting values is several times faster than sorting positions, so the labels are matched up afterwards."""
    rising = -scores
    rising.sort()
    ends = _run_ends(rising)
    distinct = rising[ends]
    places = np.searchsorted(distinct, np.sort(-scores[is_positive]))
    hits = np.bincount(places, minlength=len(distinct)).cumsum().astype(np.float64)
    return Ranking(np.negative(distinct, out=distinct), hits, ends + 1 - hits)


def _run_ends(ordered: np.ndarray) -> np.ndarray:
    """The last position of each run of equal values."""
    last = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=last[:-1])
    return np.flatnonzero(last)
