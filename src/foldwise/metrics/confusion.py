"""The confusion matrix, and the metrics that follow from it. An undefined metric is NaN."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from foldwise.core.counts import tally


def ratio(part: np.ndarray | float, whole: np.ndarray | float) -> np.ndarray:
    """NaN for 0 / 0, without a warning."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.divide(part, whole))


def defined_mean(values: Sequence[float] | np.ndarray, weights: Sequence[float] | None = None) -> float:
    """The mean of the values that are not NaN."""
    pairs = [pair for pair in zip(values, weights or [1.0] * len(values), strict=True) if not math.isnan(pair[0])]
    total = sum(weight for _, weight in pairs)
    return float(sum(value * weight for value, weight in pairs) / total) if total > 0 else math.nan


class ClassMetrics(NamedTuple):
    precision: float
    recall: float
    specificity: float
    f1: float
    support: float


class Averages(NamedTuple):
    precision: float
    recall: float
    specificity: float
    f1: float


@dataclass(frozen=True, eq=False)
class Confusion:
    """`matrix[truth, prediction]` is a sum of weights. Each array sets one class at a time against all the others."""

    matrix: np.ndarray

    @property
    def support(self) -> np.ndarray:
        return self.matrix.sum(axis=1)

    @property
    def predicted(self) -> np.ndarray:
        return self.matrix.sum(axis=0)

    @property
    def accuracy(self) -> float:
        return float(ratio(self.matrix.trace(), self.matrix.sum()))

    @property
    def precision(self) -> np.ndarray:
        return ratio(*self._fractions["precision"])

    @property
    def recall(self) -> np.ndarray:
        return ratio(*self._fractions["recall"])

    @property
    def specificity(self) -> np.ndarray:
        return ratio(*self._fractions["specificity"])

    @property
    def f1(self) -> np.ndarray:
        return ratio(*self._fractions["f1"])

    @property
    def per_class(self) -> list[ClassMetrics]:
        return list(map(ClassMetrics, *(getattr(self, name).tolist() for name in ClassMetrics._fields)))

    @property
    def macro(self) -> Averages:
        return self._mean(np.ones(len(self.matrix)))

    @property
    def weighted(self) -> Averages:
        return self._mean(self.support)

    @property
    def micro(self) -> Averages:
        return Averages(*(float(ratio(part.sum(), whole.sum())) for part, whole in self._fractions.values()))

    @property
    def _fractions(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """Each metric's numerators and denominators, in the order of `Averages`."""
        hits, support, predicted = self.matrix.diagonal(), self.support, self.predicted
        others = support.sum() - support
        return {
            "precision": (hits, predicted),
            "recall": (hits, support),
            "specificity": (np.maximum(others - (predicted - hits), 0), others),
            "f1": (2 * hits, support + predicted),
        }

    def _mean(self, weights: np.ndarray) -> Averages:
        """Over the classes for which each metric is defined."""
        values = np.array([ratio(*fraction) for fraction in self._fractions.values()])
        return Averages(*ratio(np.nansum(values * weights, axis=1), ~np.isnan(values) @ weights).tolist())


def confusion(
    truth_codes: np.ndarray, predicted_codes: np.ndarray, classes: int, weights: np.ndarray | None = None
) -> Confusion:
    """Codes are positions among `classes` classes."""
    return Confusion(tally(truth_codes, classes, predicted_codes, classes, weights))
