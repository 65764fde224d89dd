"""`fw.evaluate`: the metrics of any classifier's predictions."""

import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from foldwise.errors import FoldwiseError, FoldwiseWarning
from foldwise.metrics import display
from foldwise.metrics.confusion import Averages, Confusion, confusion
from foldwise.metrics.inputs import read_labels, read_scores, read_weights
from foldwise.metrics.positive import positive_class
from foldwise.metrics.ranking import LiftCurve, PrecisionRecallCurve, Ranking, RocCurve, rank

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_EPSILON = np.finfo(np.float64).eps
_SUM_TOLERANCE = 0.01  # probabilities that were rounded for printing still count as probabilities


class ClassMetrics(NamedTuple):
    precision: float
    recall: float
    specificity: float
    f1: float
    support: float


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Single figures are those of the positive class, or macro averages where there is none. Undefined is NaN."""

    classes: tuple[Any, ...]
    positive: Any
    confusion: Confusion
    rankings: dict[Any, Ranking]  # for each class that was scored, against all the others
    log_loss: float = math.nan
    brier: float = math.nan

    @property
    def confusion_matrix(self) -> np.ndarray:
        """Truth by row and prediction by column, in the order of `classes`."""
        return self.confusion.matrix

    @cached_property
    def per_class(self) -> dict[Any, ClassMetrics]:
        columns = [getattr(self.confusion, name).tolist() for name in ClassMetrics._fields]
        return {label: ClassMetrics(*row) for label, *row in zip(self.classes, *columns, strict=True)}

    @property
    def macro(self) -> Averages:
        return self.confusion.macro

    @property
    def micro(self) -> Averages:
        return self.confusion.micro

    @property
    def weighted(self) -> Averages:
        return self.confusion.weighted

    @property
    def accuracy(self) -> float:
        return self.confusion.accuracy

    @property
    def precision(self) -> float:
        return self._headline.precision

    @property
    def recall(self) -> float:
        return self._headline.recall

    @property
    def specificity(self) -> float:
        return self._headline.specificity

    @property
    def f1(self) -> float:
        return self._headline.f1

    @cached_property
    def roc_auc(self) -> float:
        return _mean(ranking.roc_auc for ranking in self.headline_rankings.values())

    @cached_property
    def average_precision(self) -> float:
        return _mean(ranking.average_precision for ranking in self.headline_rankings.values())

    @cached_property
    def ks(self) -> float:
        return _mean(ranking.ks for ranking in self.headline_rankings.values())

    def lift(self, share: float = 0.1) -> float:
        """How many times the base rate is found in the `share` of rows that score highest."""
        if not 0 < share <= 1:
            raise FoldwiseError(f"The share of rows must be above 0 and at most 1, not {share:g}.")
        return _mean(ranking.lift(share) for ranking in self.headline_rankings.values())

    def roc_curve(self, label: object = None) -> RocCurve:
        return self._ranking(label).roc_curve

    def precision_recall_curve(self, label: object = None) -> PrecisionRecallCurve:
        return self._ranking(label).precision_recall_curve

    def lift_curve(self, label: object = None) -> LiftCurve:
        return self._ranking(label).lift_curve

    def plot(self) -> "Figure":
        """The confusion matrix and, with scores, the ROC, precision-recall and lift curves."""
        return display.figure(self)

    def __repr__(self) -> str:
        return display.text(self)

    def _repr_html_(self) -> str:
        return display.html(self)

    @property
    def headline_rankings(self) -> dict[Any, Ranking]:
        """The positive class's ranking, or every class's where none is positive."""
        return {self.positive: self.rankings[self.positive]} if self.positive in self.rankings else self.rankings

    @property
    def _headline(self) -> ClassMetrics | Averages:
        return self.macro if self.positive is None else self.per_class[self.positive]

    def _ranking(self, label: object) -> Ranking:
        label = self.positive if label is None else label
        position = None if label is None else positive_class(self.classes, (), label)
        if position is None or self.classes[position] not in self.rankings:
            raise FoldwiseError("A curve needs one class's scores; pass scores= to evaluate, and name the class.")
        return self.rankings[self.classes[position]]


def evaluate(
    y_true: Any,
    y_pred: Any,
    scores: Any = None,
    *,
    sample_weight: Any = None,
    positive: object = None,
    labels: Iterable[Any] | None = None,
) -> Evaluation:
    """Measure predicted labels against true ones.

    `scores` is one number for each row, higher for the positive class, or one column for each class. `positive`
    defaults to 1 or true, else the rarer of two classes. `labels` lists every class, in the order of the score
    columns; the default is sorted order, as in scikit-learn.
    """
    classes, truth, predicted = read_labels(y_true, y_pred, labels, positive)
    weights = read_weights(sample_weight, len(truth))
    counts = confusion(truth, predicted, len(classes), weights)
    if weights is None:
        counts = Confusion(counts.matrix.astype(np.int64))
    position = positive_class(classes, counts.support, positive)
    label = None if position is None else classes[position]
    if scores is None:
        return Evaluation(classes, label, counts, {})

    scores = read_scores(scores, classes, len(truth))
    if scores.ndim == 2:
        columns = dict(enumerate(scores.T))
    elif position is None:
        raise FoldwiseError(f"With {len(classes)} classes, give one column of scores for each, or name positive=.")
    else:
        columns = {position: scores}
        if positive is None:
            _check_direction(scores, predicted == position, label)
    rankings = {classes[code]: rank(column, truth == code, weights) for code, column in columns.items()}
    return Evaluation(classes, label, counts, rankings, *_losses(scores, truth, position, weights))


def _mean(values: Iterable[float]) -> float:
    defined = [value for value in values if not math.isnan(value)]
    return sum(defined) / len(defined) if defined else math.nan


def _check_direction(scores: np.ndarray, flagged: np.ndarray, label: object) -> None:
    """`predict_proba(X)[:, 1]` belongs to the later class, which need not be the rarer one."""
    if flagged.any() and not flagged.all() and scores[flagged].mean() < scores.mean():
        warnings.warn(
            f"The positive class is {label!r}, but rows predicted as such have lower scores than the rest; "
            "if the scores are for the other class, name that one with positive=.",
            FoldwiseWarning,
            stacklevel=3,
        )


def _losses(
    scores: np.ndarray, truth: np.ndarray, positive: int | None, weights: np.ndarray | None
) -> tuple[float, float]:
    """Log loss and Brier score, which are defined only for probabilities."""
    if scores.min() < 0 or scores.max() > 1:
        return math.nan, math.nan
    if scores.ndim == 1:
        of_truth = np.where(truth == positive, scores, 1 - scores)
        squares = np.square(1 - of_truth)
    elif np.abs(scores.sum(axis=1) - 1).max() > _SUM_TOLERANCE:
        return math.nan, math.nan
    else:
        of_truth = scores[np.arange(len(truth)), truth]
        squares = np.einsum("ij,ij->i", scores, scores) - 2 * of_truth + 1
        if scores.shape[1] == 2:  # both columns hold the same error
            squares /= 2
    logs = np.log(of_truth.clip(_EPSILON, 1 - _EPSILON))
    return -float(np.average(logs, weights=weights)), float(np.average(squares, weights=weights))
