"""Thresholds at which a recall or a precision holds on new data, at a stated risk of being wrong.

Both rest on the exact binomial test. Counts are rescaled to effective independent rows, so they may be fractions.
"""

import math
from bisect import bisect_left
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, betaincinv

from foldwise.metrics.ranking import Ranking

_BATCH = 4096  # thresholds tested at once, so that little is computed past a failure


class Promise(NamedTuple):
    position: int  # among the ranking's thresholds
    met: bool
    level: float  # what holds there at the stated confidence
    positives_needed: int | None  # None where no number of rows is expected to be enough


def positives_needed(level: float, confidence: float) -> int | None:
    """The fewest positives that can support a recall or precision of `level`: that many, with no mistake."""
    return math.ceil(math.log1p(-confidence) / math.log(level)) if level < 1 else None


def _chance(right: ArrayLike, wrong: ArrayLike, rate: float) -> np.ndarray:
    """The probability of doing at least this well if the true rate were only `rate`."""
    return np.where(np.greater(right, 0), betainc(right, np.add(wrong, 1), rate), 1.0)


def _lower_bound(right: ArrayLike, wrong: ArrayLike, risk: float) -> np.ndarray:
    """The rate at which `_chance` equals `risk` (Clopper and Pearson)."""
    return np.where(np.greater(right, 0), betaincinv(right, np.add(wrong, 1), risk), 0.0)


def _rows_per_weight(ranking: Ranking, evidence: tuple[float, float]) -> list[float]:
    totals = (ranking.positives, ranking.negatives)
    return [rows / total if rows and total else 1.0 for rows, total in zip(evidence, totals, strict=True)]


def promise_recall(level: float, confidence: float, ranking: Ranking, evidence: tuple[float, float]) -> Promise:
    """The highest threshold whose misses the binomial tail allows, or else the highest that misses nothing.

    Recall only rises as the threshold falls, so the search needs no allowance (Tong, Feng and Li, 2018).
    """
    risk = 1 - confidence
    caught = ranking.true_positives * _rows_per_weight(ranking, evidence)[0]
    missed = caught[-1] - caught

    def holds(position: int) -> bool:
        return bool(_chance(caught[position], missed[position], level) <= risk)

    all_caught = int(np.searchsorted(caught, caught[-1]))
    position = bisect_left(range(all_caught), True, key=holds)
    bound = float(_lower_bound(caught[position], missed[position], risk))
    return Promise(position, holds(position), bound, positives_needed(level, confidence))


def interpolated_threshold(level: float, confidence: float, ranking: Ranking, evidence: tuple[float, float]) -> float:
    """A recall threshold whose risk is the stated one, where a whole number of misses would leave some of it unused.

    It lies part of the way to the threshold that misses one more positive, in proportion to the risk that is left.
    """
    position = promise_recall(level, confidence, ranking, evidence).position
    caught = ranking.true_positives * _rows_per_weight(ranking, evidence)[0]
    bolder = int(caught.searchsorted(caught[max(position - 1, 0)]))
    risks = _chance(caught[[position, bolder]], caught[-1] - caught[[position, bolder]], level)
    return float(np.interp(1 - confidence, risks, ranking.thresholds[[position, bolder]]))


def promise_precision(level: float, confidence: float, ranking: Ranking, evidence: tuple[float, float]) -> Promise:
    """The threshold with most recall among those that pass, or else the one with the highest lower bound."""
    risk = 1 - confidence
    per_positive, per_negative = _rows_per_weight(ranking, evidence)
    hits, alarms = ranking.true_positives * per_positive, ranking.false_positives * per_negative
    flagged = hits + alarms
    # Rescaling the classes by different factors multiplies the odds, so the goal must move with them.
    tilt = per_positive / per_negative
    rate = _times_odds(level, tilt)
    fewest = positives_needed(rate, confidence)
    sizes = _starting_sizes(rate, risk, hits[-1] / rate)
    passed = _descend(hits, alarms, _positions(flagged, sizes), rate, risk)
    if len(passed):
        return Promise(int(passed[hits[passed].argmax()]), True, level, fewest)

    # The same ladder, extended both ways, so that the fallback can never claim more than the goal.
    ladder = (sizes[0] if sizes else 1) * 2.0 ** np.arange(-40, 40)
    starts = _positions(flagged, ladder[ladder >= 1].tolist())
    risk /= len(starts)
    bounds = _lower_bound(hits[starts], alarms[starts], risk)
    best = int(starts[bounds.argmax()])
    if fewest is None or hits[-1] >= fewest:
        fewest = _positives_at_same_rates(hits[best], alarms[best], hits[-1], rate, risk)
    return Promise(best, False, _times_odds(float(bounds.max()), 1 / tilt), fewest)


def _times_odds(rate: float, factor: float) -> float:
    return rate * factor / (rate * factor + (1 - rate))


def _starting_sizes(rate: float, risk: float, most: float) -> list[float]:
    """Doubling numbers of flagged rows up to `most`, from the fewest that could pass on an equal share of the risk."""
    sizes: list[float] = []
    while (first := positives_needed(rate, 1 - risk / (len(sizes) + 1))) and first * 2 ** len(sizes) <= most:
        sizes = [first * 2**step for step in range(len(sizes) + 1)]
    return sizes


def _positions(flagged: np.ndarray, sizes: list[float]) -> np.ndarray:
    """The distinct thresholds that first flag each number of rows."""
    return np.unique(np.searchsorted(flagged[:-1], sizes))


def _descend(hits: np.ndarray, alarms: np.ndarray, starts: np.ndarray, rate: float, risk: float) -> np.ndarray:
    """The positions that pass, with at most `risk` that any of them should not have.

    Tests made in a fixed order that stop at the first failure need no allowance for their number. One such run from
    the top would often stop at once, on few rows, so several starts share the risk. A run that reaches the next start
    hands its share on.
    """
    passed = np.zeros(len(hits), bool)
    allowed = 0.0
    for start, stop in pairwise([*starts, len(hits)]):
        allowed += risk / len(starts)
        for first in range(start, stop, _BATCH):
            batch = slice(first, min(first + _BATCH, stop))
            passed[batch] = np.logical_and.accumulate(_chance(hits[batch], alarms[batch], rate) <= allowed)
            if not passed[batch].all():
                allowed = 0.0
                break
    return np.flatnonzero(passed)


def _positives_at_same_rates(hits: float, alarms: float, positives: float, rate: float, risk: float) -> int | None:
    """Roughly how many positives would let this threshold pass, if more rows showed the same precision."""
    if hits <= rate * (hits + alarms):
        return None
    growth = 1.1 ** np.arange(1, 100)
    enough = growth[_chance(hits * growth, alarms * growth, rate) <= risk]
    return math.ceil(positives * enough[0]) if len(enough) else None
