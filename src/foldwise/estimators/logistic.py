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
from foldwise.messages.message import Message
from foldwise.search.grid import checked_C, regression


class LogisticRegression(ClassifierMixin, BaseEstimator):
    """Penalised logistic regression on a dense or sparse matrix of numbers.

    Parameters
    ----------
    penalty : {"l2", "l1", "elasticnet", "none", None}, default="l2"
        The built-in solver never penalises the intercept.
    C : float, default=1.0
        The inverse strength of the penalty, as in scikit-learn.
    l1_ratio : float, default=None
        The elastic net's share of L1; 0.5 if not given.
    class_weight : dict of {label: weight} or "balanced", default=None
        It distorts probabilities; to catch a rare class, prefer a goal in `Classifier`.
    multiclass : {"multinomial", "ovr"}, default="multinomial"
        "ovr" fits each class against the rest, as liblinear always does.
    solver : {"auto", "liblinear", "lbfgs", "newton-cg", "sag", "saga"}, default="auto"
        "auto" is the built-in solver, which always runs to the optimum. The others are scikit-learn's.
    tol : float, default=1e-4
        The stopping tolerance of scikit-learn's solvers.
    max_iter : int, default=10_000
        The most iterations of scikit-learn's solvers.
    random_state : int or RandomState, default=None
        The seed of scikit-learn's solvers.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        With two classes, the coefficients for `classes_[1]`.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        The intercept for each row of `coef_`.
    n_iter_ : int
        The iterations taken; for the built-in solver, passes over the rows.
    n_features_in_ : int
        The number of columns seen at fit.
    feature_names_in_ : ndarray of str
        Their names, if X was a frame with text for names.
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
        """Fit the coefficients.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Numbers, none missing.
        y : array-like of shape (n_samples,)
            Class labels.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of 3 means three identical rows.

        Returns
        -------
        self
        """
        model = regression(self.penalty, self.l1_ratio, self.solver)
        check_choice("multiclass", self.multiclass, ("multinomial", "ovr"))
        if conflict := model.conflict:
            raise FoldwiseError(conflict.kind, **conflict.values)
        C = math.inf if model.penalty == "none" else checked_C(self.C)
        matrix = validate_data(self, X, accept_sparse="csr", dtype=np.float64)
        self.classes_, labels, weights = read_classes(self, y, sample_weight, matrix.shape[0])
        if self.class_weight is not None:
            given = self.classes_[labels]
            by_class = compute_class_weight(self.class_weight, classes=self.classes_, y=given, sample_weight=weights)
            weights = weights * by_class[labels]

        def fit(codes: np.ndarray) -> Coefficients:
            if model.solver == "auto":
                return regress(matrix, codes, weights, C, model.l1_ratio)
            from foldwise.search.sklearn_models import fit_regression

            settings = {"tol": self.tol, "max_iter": self.max_iter, "random_state": self.random_state}
            with quiet_folds():
                return fit_regression(model, C, matrix, codes, weights, **settings)

        apart = self.multiclass == "ovr" or model.solver == "liblinear"
        self._link: Link = "logit" if len(self.classes_) == 2 else "ovr" if apart else "softmax"
        fitted = one_against_rest(fit, labels) if self._link == "ovr" else fit(labels)
        self.intercept_, self.coef_, self.n_iter_, converged = fitted
        if not converged:
            warnings.warn(str(Message("out_of_iterations", iterations=self.n_iter_)), ConvergenceWarning, stacklevel=2)
        return self

    def _log_odds(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, accept_sparse="csr", reset=False) @ self.coef_.T + self.intercept_

    def decision_function(self, X: Any) -> np.ndarray:
        """Compute the linear scores.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            With two classes, the log-odds of `classes_[1]`.
        """
        log_odds = self._log_odds(X)
        return log_odds[:, 0] if self._link == "logit" else log_odds

    def predict_proba(self, X: Any) -> np.ndarray:
        """Estimate each class's probability.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            In the order of `classes_`.
        """
        return class_probabilities(self._log_odds(X), self._link, 1)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """Estimate the logarithm of each class's probability.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            In the order of `classes_`.
        """
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> np.ndarray:
        """Predict the most probable class.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
