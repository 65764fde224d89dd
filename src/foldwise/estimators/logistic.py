"""`fw.LogisticRegression`."""

import math
import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted, validate_data

from foldwise.blocks.shared_state import quiet_folds
from foldwise.core.model import Link, class_probabilities
from foldwise.errors import FoldwiseError, check_choice
from foldwise.estimators.inputs import read_classes
from foldwise.linear.single import Coefficients, one_against_rest, regress
from foldwise.search.grid import checked_C, regression


class LogisticRegression(ClassifierMixin, BaseEstimator):
    """Penalised logistic regression on a dense or sparse matrix of numbers.

    Parameters
    ----------
    penalty : "l2", "l1", "elasticnet", or "none" (also None).
    C : the inverse strength of the penalty, as in scikit-learn. The built-in solver leaves the intercept free.
    l1_ratio : the elastic net's share of L1; 0.5 if not given.
    class_weight : None, "balanced", or a dict from label to weight. It distorts probabilities; to catch a rare class,
        prefer a goal in `Classifier`.
    multiclass : "multinomial", or "ovr" for each class against the rest, which is all that liblinear can do.
    solver : "auto" for the built-in one, or scikit-learn's "liblinear", "lbfgs", "newton-cg", "sag" or "saga".
    tol, max_iter, random_state : passed to scikit-learn's solvers. The built-in one always runs to the optimum.
    """

    def __init__(
        self,
        penalty: str | None = "l2",
        *,
        C: float = 1.0,
        l1_ratio: float | None = None,
        class_weight: Any = None,
        multiclass: str = "multinomial",
        solver: str = "auto",
        tol: float = 1e-4,
        max_iter: int = 10_000,
        random_state: Any = None,
    ) -> None:
        self.penalty = penalty
        self.C = C
        self.l1_ratio = l1_ratio
        self.class_weight = class_weight
        self.multiclass = multiclass
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        model = regression(self.penalty, self.l1_ratio, self.solver)
        check_choice("multiclass", self.multiclass, ("multinomial", "ovr"))
        if model.conflict:
            raise FoldwiseError(model.conflict)
        C = math.inf if model.penalty == "none" else checked_C(self.C)
        matrix = validate_data(self, X, accept_sparse="csr", dtype=np.float64)
        self.classes_, labels, weights = read_classes(self, y, sample_weight, matrix.shape[0])
        if self.class_weight is not None:
            given = self.classes_[labels]
            weights = (
                weights
                * compute_class_weight(self.class_weight, classes=self.classes_, y=given, sample_weight=weights)[labels]
            )

        def fit(own: np.ndarray) -> Coefficients:
            if model.solver == "auto":
                return regress(matrix, own, weights, C, model.l1_ratio)
            from foldwise.search.sklearn_models import fit_regression

            settings = {"tol": self.tol, "max_iter": self.max_iter, "random_state": self.random_state}
            with quiet_folds():
                return fit_regression(model, C, matrix, own, weights, **settings)

        apart = self.multiclass == "ovr" or model.solver == "liblinear"
        self._link: Link = "logit" if len(self.classes_) == 2 else "ovr" if apart else "softmax"
        fitted = one_against_rest(fit, labels) if self._link == "ovr" else fit(labels)
        self.intercept_, self.coef_, self.n_iter_, converged = fitted
        if not converged:
            message = f"The solver did not converge in {self.n_iter_} iterations; scale the columns, or lower C."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def _log_odds(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, accept_sparse="csr", reset=False) @ self.coef_.T + self.intercept_

    def decision_function(self, X: Any) -> np.ndarray:
        log_odds = self._log_odds(X)
        return log_odds[:, 0] if self._link == "logit" else log_odds

    def predict_proba(self, X: Any) -> np.ndarray:
        return class_probabilities(self._log_odds(X), self._link, 1)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> np.ndarray:
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
