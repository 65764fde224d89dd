"""scikit-learn's named scorers, on probabilities that are already known."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer


class _Known(ClassifierMixin, BaseEstimator):
    """A classifier that takes probabilities as X and returns them, as scorers need an estimator."""

    classes_: np.ndarray

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return X

    def predict(self, X: np.ndarray) -> np.ndarray:
        return X.argmax(axis=1)


def score(name: str, probabilities: np.ndarray, labels: np.ndarray, weights: np.ndarray, positive: int | None) -> float:
    known = _Known()
    known.classes_ = np.arange(probabilities.shape[1])
    if len(known.classes_) == 2 and positive == 0:  # two-class scorers take the second class as the positive one
        probabilities, labels = probabilities[:, ::-1], 1 - labels
    sample_weight = None if (weights == 1).all() else weights
    return float(get_scorer(name)(known, probabilities, labels, sample_weight=sample_weight))
