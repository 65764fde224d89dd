"""What a model did on rows it had not seen, in a form that adds up over blocks and splits."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from foldwise.core.counts import tally
from foldwise.core.hashing import BUCKETS
from foldwise.core.model import decide
from foldwise.metrics.ranking import Ranking, rank

MOST_SCORES = 500_000  # beyond this many, scores are counted in a histogram, which is then much the smaller
_REACH = 20.0  # the histogram spans this much log-odds on each side of 0
_FINE, _COARSE = 2**16, 2**9


@dataclass(frozen=True, eq=False)
class Scores:
    """One class's probability on each row."""

    values: np.ndarray
    is_positive: np.ndarray
    weights: np.ndarray
    buckets: np.ndarray

    def __add__(self, other: Scores) -> Scores:
        return Scores(*(np.concatenate(pair) for pair in zip(vars(self).values(), vars(other).values(), strict=True)))

    def ranking(self) -> Ranking:
        return rank(self.values, self.is_positive, self.weights)

    def by_bucket(self) -> np.ndarray:
        """(buckets, cells of rising score, 2): fine enough for a variance, and quick to recount."""
        sides = (np.sort(self.values[side]) for side in (self.is_positive, ~self.is_positive))
        edges = np.unique(np.concatenate([side[:: len(side) // 150 + 1] for side in sides]))
        return _by_bucket(np.searchsorted(edges, self.values), len(edges) + 1, self)


@dataclass(frozen=True, eq=False)
class Histogram:
    """The same for a very large table: weights in equal cells of log-odds."""

    fine: np.ndarray
    coarse: np.ndarray

    def __add__(self, other: Histogram) -> Histogram:
        return Histogram(self.fine + other.fine, self.coarse + other.coarse)

    def ranking(self) -> Ranking:
        cells = np.flatnonzero(self.fine.any(axis=1))[::-1]
        middles = (cells + 0.5) * (2 * _REACH / _FINE) - _REACH
        return Ranking(1 / (1 + np.exp(-middles)), self.fine[cells, 1].cumsum(), self.fine[cells, 0].cumsum())

    def by_bucket(self) -> np.ndarray:
        return self.coarse

    @property
    def auc_error(self) -> float:
        """The most that the AUC can be off: half the share of positive-negative pairs that lie in one cell."""
        return float(self.fine.prod(axis=1).sum() / max(2 * self.fine.sum(axis=0).prod(), 1e-300))


def _by_bucket(cells: np.ndarray, size: int, scores: Scores) -> np.ndarray:
    slots = scores.buckets.astype(np.intp) * size + cells
    return tally(slots, BUCKETS * size, scores.is_positive, 2, scores.weights).reshape(BUCKETS, size, 2)


def _histogram(scores: Scores) -> Histogram:
    with np.errstate(divide="ignore"):
        log_odds = np.log(scores.values) - np.log1p(-scores.values)
    cells = ((log_odds + _REACH) * (_FINE / 2 / _REACH)).clip(0, _FINE - 1).astype(np.intp)
    fine = tally(cells, _FINE, scores.is_positive, 2, scores.weights)
    return Histogram(fine, _by_bucket(cells // (_FINE // _COARSE), _COARSE, scores))


@dataclass(frozen=True, eq=False)
class Outcome:
    rows: int
    confusion: np.ndarray  # (buckets, truth, prediction)
    losses: np.ndarray  # (buckets,)
    scores: list  # of the positive class, or of every class where none is positive: Scores or Histograms

    def __add__(self, other: Outcome) -> Outcome:
        scores = [left + right for left, right in zip(self.scores, other.scores, strict=True)]
        return Outcome(self.rows + other.rows, self.confusion + other.confusion, self.losses + other.losses, scores)


@dataclass(frozen=True)
class OutcomeRule:
    """How probabilities are turned into an outcome."""

    positive: int | None
    threshold: float | None
    table_rows: int

    def outcome(
        self, probabilities: np.ndarray, labels: np.ndarray, weights: np.ndarray, buckets: np.ndarray
    ) -> Outcome:
        classes = probabilities.shape[1]
        predicted = decide(probabilities, self.positive, self.threshold)
        confusion = tally(buckets.astype(np.intp) * classes + labels, BUCKETS * classes, predicted, classes, weights)
        losses = -np.log(probabilities[np.arange(len(labels)), labels].clip(np.finfo(float).eps))
        ranked = range(classes) if self.positive is None else [self.positive]
        scores = [Scores(probabilities[:, k].copy(), labels == k, weights, buckets) for k in ranked]
        return Outcome(
            len(labels),
            confusion.reshape(BUCKETS, classes, classes),
            np.bincount(buckets, weights * losses, BUCKETS),
            [_histogram(each) for each in scores] if self.table_rows * min(len(scores), 10) > MOST_SCORES else scores,
        )
