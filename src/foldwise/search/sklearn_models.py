"""scikit-learn's solvers and classifiers, on the same prepared inputs. Imported only where one is asked for."""

import threading
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from foldwise.core.model import class_probabilities
from foldwise.core.table import Table
from foldwise.errors import FoldwiseError
from foldwise.linear.single import Coefficients, one_against_rest
from foldwise.prepare.features import Features
from foldwise.search.grid import Regression

_MOST_ITERATIONS = 10_000
_LIBLINEAR = threading.Lock()  # it has one random generator for the whole process


@dataclass(frozen=True, eq=False)
class SklearnModel:
    """A fitted classifier behind the preparation that it was trained on."""

    features: Features
    estimator: Any

    def probabilities(self, table: Table) -> np.ndarray:
        """A classifier that gives only margins has them mapped into (0, 1), in order but not calibrated."""
        matrix = self.features.matrix(table)
        if hasattr(self.estimator, "predict_proba"):
            return np.asarray(self.estimator.predict_proba(matrix), np.float64)
        if not hasattr(self.estimator, "decision_function"):
            return np.eye(len(self.estimator.classes_))[self.estimator.predict(matrix)]
        margins = self.estimator.decision_function(matrix).reshape(table.rows, -1)
        return class_probabilities(margins, "logit" if margins.shape[1] == 1 else "softmax", 1)


def fit_estimator(estimator: Any, matrix: Any, labels: np.ndarray, weights: np.ndarray) -> Any:
    name, weighting = type(estimator).__name__, {} if (weights == 1).all() else {"sample_weight": weights}
    if weighting and not has_fit_parameter(estimator, "sample_weight"):
        raise FoldwiseError("takes_no_weights", name=name)
    try:
        return clone(estimator).fit(matrix, labels, **weighting)
    except TypeError as error:
        if issparse(matrix) and not get_tags(estimator).input_tags.sparse:
            raise FoldwiseError("takes_no_sparse", name=name) from error
        raise


def fit_regression(
    model: Regression, C: float, matrix: Any, labels: np.ndarray, weights: np.ndarray, **settings: Any
) -> Coefficients:
    """Intercepts, coefficients, iterations, and whether it converged. liblinear sets each class against the rest."""
    if model.solver == "liblinear" and labels.max() > 1:
        return one_against_rest(
            lambda in_class: fit_regression(model, C, matrix, in_class, weights, **settings), labels
        )
    estimator = LogisticRegression(C=C, l1_ratio=model.l1_ratio, solver=model.solver, max_iter=_MOST_ITERATIONS)
    with _LIBLINEAR if model.solver == "liblinear" else nullcontext():
        estimator = fit_estimator(estimator.set_params(**settings), matrix, labels, weights)
    iterations = int(estimator.n_iter_.max())
    return estimator.intercept_, estimator.coef_, iterations, iterations < estimator.max_iter


def challenger(name: str, seed: int) -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
    from sklearn.linear_model import SGDClassifier
    from sklearn.neighbors import KNeighborsClassifier

    return {
        "sgd": SGDClassifier(loss="log_loss", alpha=1e-3, learning_rate="adaptive", eta0=0.01, random_state=seed),
        "knn": KNeighborsClassifier(n_neighbors=50),
        "forest": RandomForestClassifier(n_estimators=200, min_samples_leaf=3, random_state=seed),
        "boosting": HistGradientBoostingClassifier(
            max_iter=500, learning_rate=0.05, early_stopping=True, random_state=seed
        ),
    }[name]
