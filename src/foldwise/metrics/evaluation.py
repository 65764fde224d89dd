"""`fw.evaluate`: the metrics of any classifier's predictions."""

import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from foldwise.errors import FoldwiseError, FoldwiseWarning
from foldwise.messages.message import Message
from foldwise.metrics import display
from foldwise.metrics.confusion import Averages, ClassMetrics, Confusion, confusion, defined_mean
from foldwise.metrics.inputs import read_labels, read_scores, read_weights
from foldwise.metrics.positive import positive_class
from foldwise.metrics.ranking import LiftCurve, PrecisionRecallCurve, Ranking, RocCurve, rank

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_EPSILON = np.finfo(np.float64).eps
_SUM_TOLERANCE = 0.01  # probabilities that were rounded for printing still count as probabilities


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """The result of `evaluate`.

    Single figures are those of the positive class, or macro averages where there is none. An undefined figure is NaN.

    Attributes
    ----------
    classes : tuple
        The labels, in the order of the confusion matrix.
    positive : label or None
    confusion_matrix : ndarray of shape (n_classes, n_classes)
        Truth by row and prediction by column.
    accuracy, precision, recall, specificity, f1 : float
    per_class : dict of {label: ClassMetrics}
        Each class's precision, recall, specificity, f1 and support, against all the others.
    macro, micro, weighted : Averages
        Precision, recall, specificity and f1 over the classes.
    roc_auc, average_precision, ks : float
        Defined if scores were given.
    log_loss, brier : float
        Defined if the scores are probabilities.
    """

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
        return dict(zip(self.classes, self.confusion.per_class, strict=True))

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
        return defined_mean([ranking.roc_auc for ranking in self.headline_rankings.values()])

    @cached_property
    def average_precision(self) -> float:
        return defined_mean([ranking.average_precision for ranking in self.headline_rankings.values()])

    @cached_property
    def ks(self) -> float:
        return defined_mean([ranking.ks for ranking in self.headline_rankings.values()])

    def lift(self, share: float = 0.1) -> float:
        """Measure how many times the base rate is found among the rows that score highest.

        Parameters
        ----------
        share : float, default=0.1
            The share of the rows to take, above 0 and at most 1.

        Returns
        -------
        float
        """
        if not 0 < share <= 1:
            raise FoldwiseError("bad_lift_share", share=share)
        return defined_mean([ranking.lift(share) for ranking in self.headline_rankings.values()])

    def roc_curve(self, label: object = None) -> RocCurve:
        """Compute the ROC curve, from the highest threshold down.

        Parameters
        ----------
        label : label, default=None
            The class to set against the rest. By default the positive class.

        Returns
        -------
        RocCurve
            The arrays `false_positive_rate`, `true_positive_rate` and `thresholds`.
        """
        return self._ranking(label).roc_curve

    def precision_recall_curve(self, label: object = None) -> PrecisionRecallCurve:
        """Compute precision and recall, from the highest threshold down.

        Parameters
        ----------
        label : label, default=None
            The class to set against the rest. By default the positive class.

        Returns
        -------
        PrecisionRecallCurve
            The arrays `precision`, `recall` and `thresholds`.
        """
        return self._ranking(label).precision_recall_curve

    def lift_curve(self, label: object = None) -> LiftCurve:
        """Compute the lift, from the highest threshold down.

        Parameters
        ----------
        label : label, default=None
            The class to set against the rest. By default the positive class.

        Returns
        -------
        LiftCurve
            The arrays `flagged_share`, `lift` and `thresholds`.
        """
        return self._ranking(label).lift_curve

    def plot(self) -> "Figure":
        """Draw the confusion matrix and, with scores, the ROC, precision-recall and lift curves.

        Returns
        -------
        matplotlib.figure.Figure
        """
        return display.figure(self.classes, self.confusion.matrix, self.headline_rankings)

    def __repr__(self) -> str:
        return display.text(self._tables())

    def _repr_html_(self) -> str:
        return display.html(self._tables())

    def _tables(self) -> list[display.TextTable]:
        figures = {"accuracy": self.accuracy}
        if self.rankings:
            figures |= {"ROC AUC": self.roc_auc, "average precision": self.average_precision, "KS": self.ks}
            figures |= {"lift in top 10%": self.lift(), "log loss": self.log_loss, "Brier score": self.brier}
        return display.tabulate(self.classes, self.positive, self.confusion, figures)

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
            raise FoldwiseError("curve_needs_scores")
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
    """Measure any classifier's predictions against the true labels.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        The true labels. Rows are matched by position, whatever their index.
    y_pred : array-like of shape (n_samples,)
        The predicted labels.
    scores : array-like of shape (n_samples,) or (n_samples, n_classes), default=None
        One number for each row, higher for the positive class, or one column for each class. Curves, AUC, KS and
        lift need scores; log loss and the Brier score need them to be probabilities.
    sample_weight : array-like of shape (n_samples,), default=None
        A weight of 3 means three identical rows.
    positive : label, default=None
        The class that single figures are for. By default 1 or true, else the rarer of two; none among more classes.
    labels : list, default=None
        Every class, in the order of the score columns. By default sorted, as in scikit-learn.

    Returns
    -------
    Evaluation
        The metrics as attributes. It prints as a report.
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
        raise FoldwiseError("scores_need_positive", classes=len(classes))
    else:
        columns = {position: scores}
        if positive is None:
            _check_direction(scores, predicted == position, label)
    rankings = {classes[code]: rank(column, truth == code, weights) for code, column in columns.items()}
    return Evaluation(classes, label, counts, rankings, *_losses(scores, truth, position, weights))


def _check_direction(scores: np.ndarray, flagged: np.ndarray, label: object) -> None:
    """`predict_proba(X)[:, 1]` belongs to the second class, which need not be the rarer one."""
    if flagged.any() and not flagged.all() and scores[flagged].mean() < scores.mean():
        warnings.warn(str(Message("scores_reversed", label=label)), FoldwiseWarning, stacklevel=3)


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
