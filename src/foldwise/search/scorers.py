"""scikit-learn's named scorers, on probabilities that are already known."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer, get_scorer_names

from foldwise.errors import check_choice


class _Known(ClassifierMixin, BaseEstimator):
    """A classifier whose input is its answer."""

    classes_: np.ndarray

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return X

    def predict(self, X: np.ndarray) -> np.ndarray:
        return X.argmax(axis=1)


def check_name(name: str) -> None:
    check_choice("scoring", name, get_scorer_names())


def score(name: str, probabilities: np.ndarray, labels: np.ndarray, weights: np.ndarray, positive: int | None) -> float:
    known = _Known()
    known.classes_ = np.arange(probabilities.shape[1])
    if len(known.classes_) == 2 and positive == 0:  # two-class scorers take the second class as the positive one
        probabilities, labels = probabilities[:, ::-1], 1 - labels
    return float(
        get_scorer(name)(known, probabilities, labels, sample_weight=None if (weights == 1).all() else weights)
    )
