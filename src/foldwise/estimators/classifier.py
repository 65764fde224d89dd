"""`fw.Classifier`: the search of `fit` as a scikit-learn estimator."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import msgspec
import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import StratifiedGroupKFold, check_cv
from sklearn.utils import Tags, _safe_indexing, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from foldwise.blocks.shared_state import quiet_folds, single_threaded_blas
from foldwise.blocks.threads import limited_to
from foldwise.checks.dependence import as_given
from foldwise.checks.review import Checks
from foldwise.core.model import Model, decide
from foldwise.core.table import Rows, Table, plain_label
from foldwise.data.inference.reasons import Reason
from foldwise.data.inference.roles import Roles
from foldwise.data.inference.training import Training, training_from
from foldwise.data.parsing.apply import as_table
from foldwise.errors import FoldwiseWarning
from foldwise.estimators.cv_results import cv_results
from foldwise.estimators.inputs import read_classes, read_features
from foldwise.messages.message import Message
from foldwise.metrics.confusion import ratio
from foldwise.prepare.packed import PackedTable
from foldwise.scoring.predictor import Predictor
from foldwise.search.grid import Grid, explicit_grid, grid_for
from foldwise.search.held_out import LOG_LOSS, Fitted, Scorer, predicted
from foldwise.search.schedule import Splitting
from foldwise.search.splits import Folds
from foldwise.settings.options import Options, column_settings
from foldwise.study.columns import reason_in_words
from foldwise.study.findings import about_search
from foldwise.study.procedure import IndexSplits, SelectedModel, set_up
from foldwise.study.reviewed import Reviewed, reviewed
from foldwise.study.splitting import split_in_words


def _gives_probabilities(classifier: "Classifier") -> bool:
    return classifier.estimator is None or hasattr(classifier.estimator, "predict_proba")


class Classifier(ClassifierMixin, BaseEstimator):
    """Preparation, model and threshold, chosen by cross-validation and refitted on all rows.

    Parameters
    ----------
    grid : dict or list of dict, optional
        Over numeric, categorical, bins, penalty, l1_ratio, C and solver. A key left out means zscore, onehot, l2, and
        a range of C derived from the data. None is the default search of `fit`.
    estimator : scikit-learn classifier, optional
        In place of logistic regression. Its parameters become grid keys.
    cv : int, splitter or iterable, optional
        Whatever GridSearchCV takes. None is five stratified folds that keep dependent rows together.
    scoring : str or callable, optional
        A scikit-learn scorer. None is log loss, or accuracy for an estimator with no probabilities.
    goal : str, optional
        Such as "f1" or "recall>=0.9". With None, `predict` gives the most probable class.
    confidence : float, default=0.9
        How sure a >= goal must be.
    positive : label, optional
        The class that the goal, `threshold_` and `oof_scores_` are about. By default 1 (beside 0 or -1) or true, else
        the rarer of two.
    text : str or list of str, default=()
        The columns that hold free text.
    columns : dict, optional
        Settings for single columns, as in a config file.
    n_jobs : int, optional
        Threads. None is every core.
    random_state : int or RandomState, default=0
        Decides the default folds, and seeds scikit-learn's solvers.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of `predict_proba`.
    positive_ : label or None
        The positive class.
    best_params_, best_score_, best_index_, best_estimator_, n_splits_
        As in GridSearchCV.
    cv_results_ : dict
        As in GridSearchCV, with `tied`, `status` and `note` too.
    oof_scores_ : ndarray of shape (n_samples,) or (n_samples, n_classes)
        The winner's out-of-fold probabilities; NaN for a row that no fold tested.
    threshold_ : float or None
        A row is positive from this probability up.
    goal_met_ : bool
        Whether the data supports the goal.
    model_ : Predictor or None
        The model to save or export; None with `estimator`.
    estimator_ : scikit-learn classifier or None
        The fitted copy of `estimator`.
    """

    def __init__(
        self,
        grid: Any = None,
        *,
        estimator: Any = None,
        cv: Any = None,
        scoring: Any = None,
        goal: str | None = None,
        confidence: float = 0.9,
        positive: Any = None,
        text: str | Sequence[str] = (),
        columns: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.grid = grid
        self.estimator = estimator
        self.cv = cv
        self.scoring = scoring
        self.goal = goal
        self.confidence = confidence
        self.positive = positive
        self.text = text
        self.columns = columns
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search the grid, refit the winner on all the rows, and set its threshold.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        sample_weight : array-like of shape (n_samples,), optional
        groups : array-like of shape (n_samples,), optional
            Rows that share a value stay on one side of every split.

        Returns
        -------
        self
        """
        grid, X = self._grid(), read_features(self, X, reset=True, sparse=True).data
        self.classes_, labels, weights = read_classes(self, y, sample_weight, X.shape[0])
        options = self._options()
        with limited_to(self.n_jobs), single_threaded_blas(), quiet_folds():
            table = self._reviewed(X, y, labels, weights, groups, grid)
            _warn(_losses(table.training))
            procedure = set_up(table, grid, options, self._splits(X, labels, groups, options.seed))
            data, schedule, training = procedure.task.data, procedure.schedule, table.training
            if schedule.dependence.is_inferred or table.review.made_up:
                _warn([Message("classifier_split", split=split_in_words(schedule.dependence, table.review.made_up))])
            self.positive_ = None if data.positive is None else self.classes_[data.positive]
            self._positive = data.positive
            self._threshold: float | None = None
            self._kinds, self._names, self._schema = training.kinds, training.source.columns, training.schema
            # A table of counts is expanded, so several rows of the search may come from one row of X.
            origins = table.weighting.expansion.origins() if table.weighting.expansion else np.arange(len(labels))
            if callable(self.scoring):
                scorer = self._callable_scorer(data, X, labels, sample_weight, origins)
                procedure = replace(procedure, task=replace(procedure.task, scorer=scorer))
            selection = procedure.run(schedule.final, data.everything, prefer_simple=grid.is_default)
            self._store(selection, data, schedule.final, origins)
        if selection.threshold and not self.goal_met_:
            _warn([selection.threshold.message])
        _warn(finding.message for finding in about_search(selection.search))
        return self

    def _options(self) -> Options:
        is_whole = isinstance(self.random_state, Integral)
        seed = int(self.random_state if is_whole else check_random_state(self.random_state).randint(2**31))
        named = None if callable(self.scoring) else self.scoring
        scoring = named or (LOG_LOSS if _gives_probabilities(self) else "accuracy")
        return Options(positive=self.positive, goal=self.goal, confidence=self.confidence, scoring=scoring, seed=seed)

    def _grid(self) -> Grid:
        if self.grid is None and self.estimator is None:
            return grid_for(Options())
        return explicit_grid({} if self.grid is None else self.grid, self.estimator)

    def _reviewed(
        self, X: Any, y: Any, labels: np.ndarray, weights: np.ndarray | None, groups: Any, grid: Grid
    ) -> Reviewed:
        text = [self.text] if isinstance(self.text, str) else self.text
        roles = Roles(str(getattr(y, "name", None) or "y"), text=text, columns=column_settings(self.columns or {}))
        training = training_from(X, tuple(map(plain_label, self.classes_)), labels, weights, roles)
        if groups is not None:
            codes = np.unique(np.asarray(groups), return_inverse=True)[1].astype(np.uint64)
            training = replace(training, blocks=training.blocks.map(_with_groups, codes))
        # A given splitter splits the rows of X as they are, and a given grid treats its columns as it says.
        checks = Checks(dependence=self.cv is None, leaks=False, codes=grid.is_default)
        # Another estimator's parameters are meant for the weights as they were given.
        in_unit, may_expand = self.estimator is None, self.cv is None
        return reviewed(training, as_given(training, groups is not None), checks, in_unit, may_expand)

    def _splits(self, X: Any, labels: np.ndarray, groups: Any, seed: int) -> Splitting | IndexSplits:
        if self.cv is None:
            return Splitting(has_outer=False, seed=seed)
        # scikit-learn's own reading of a number would let groups straddle the folds.
        is_grouped = groups is not None and isinstance(self.cv, Integral)
        splitter = StratifiedGroupKFold(self.cv) if is_grouped else check_cv(self.cv, labels, classifier=True)
        return list(splitter.split(X, labels, groups))

    def _callable_scorer(
        self, data: PackedTable, X: Any, labels: np.ndarray, sample_weight: Any, origins: np.ndarray
    ) -> Scorer:
        parts, pieces = np.empty(data.rows, int), np.bincount(origins)
        for order, block_parts in data.blocks.each(lambda block: (block.order, block.parts)):
            parts[order] = block_parts

        def score(model: Fitted, test: np.ndarray) -> float:
            twin, rows = copy(self), origins[test[parts]]
            twin._fitted = model
            weights = {} if sample_weight is None else {"sample_weight": np.asarray(sample_weight)[rows] / pieces[rows]}
            return self.scoring(twin, _safe_indexing(X, rows), self.classes_[labels[rows]], **weights)

        return lambda models, tests: list(map(score, models, tests))

    def _store(self, selection: SelectedModel, data: PackedTable, folds: Folds, origins: np.ndarray) -> None:
        found, threshold, self._fitted = selection.search, selection.threshold, selection.model
        self._threshold, self.goal_met_ = (threshold.value, threshold.met) if threshold else (None, True)
        self.threshold_ = 0.5 if self._threshold is None and data.classes == 2 else self._threshold
        self.best_params_, self.best_score_ = dict(found.winner.params), found.winner.score
        self.best_index_, self.n_splits_ = found.trials.index(found.winner), len(folds)
        self.cv_results_ = cv_results(found, len(folds))
        assert found.winner.fit is not None
        tested = predicted(data, found.winner.fit.models(), folds.test)
        order = origins[np.concatenate([rows.order for rows in tested])]
        probabilities = np.vstack([rows.probabilities for rows in tested])
        times = np.bincount(order, minlength=origins[-1] + 1)
        wanted = [probabilities[:, self._positive]] if data.classes == 2 else list(probabilities.T)
        means = [ratio(np.bincount(order, column, len(times)), times) for column in wanted]
        self.oof_scores_ = means[0] if data.classes == 2 else np.column_stack(means)

    @property
    def model_(self) -> Predictor | None:
        """The model that can be saved and exported; None with `estimator`."""
        check_is_fitted(self)
        return (
            Predictor(msgspec.structs.replace(self._fitted, schema=self._schema))
            if isinstance(self._fitted, Model)
            else None
        )

    @property
    def estimator_(self) -> Any:
        """The fitted copy of `estimator`, which takes prepared inputs."""
        check_is_fitted(self)
        return getattr(self._fitted, "estimator", None)

    @property
    def best_estimator_(self) -> "Classifier":
        """This fitted classifier, with a grid that holds only the winner."""
        check_is_fitted(self)
        return copy(self).set_params(grid={key: [value] for key, value in self.best_params_.items()})

    def _probabilities(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        if hasattr(X, "columns") and hasattr(self, "feature_names_in_"):
            return self._fitted.probabilities(as_table(X, self._schema))  # by name, in any order
        X = read_features(self, X, reset=False, sparse=True).data
        if not (sp.issparse(X) or "matrix" in self._kinds.values()):
            used = [at for at, name in enumerate(self._names) if name in self._kinds]
            X = np.asarray(X)[:, used if len(used) < len(self._names) else slice(None)]  # by position
        return self._fitted.probabilities(as_table(X, self._schema) if self._kinds else Table({}, X.shape[0]))

    @available_if(_gives_probabilities)
    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
        """
        return self._probabilities(X)

    def predict(self, X: Any) -> np.ndarray:
        """The positive class from `threshold_` up, else the most probable of the others.

        Parameters
        ----------
        X : array, sparse matrix or frame of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        probabilities = self._probabilities(X)
        return self.classes_[decide(probabilities, self._positive, self._threshold)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags


def _losses(training: Training) -> Iterator[Message]:
    yield from training.notes
    left_out = [
        Message("name_with_reason", name=repr(column.name), reason=reason_in_words(column.reason))
        for column in training.columns
        if column.reason and column.reason not in (Reason.CONSTANT, Reason.EMPTY)
    ]
    if left_out:
        yield Message("classifier_left_out", columns=", ".join(map(str, left_out)))


def _warn(messages: Iterable[Message | None]) -> None:
    for message in messages:
        warnings.warn(str(message), FoldwiseWarning, stacklevel=3)


def _with_groups(rows: Rows, codes: np.ndarray) -> Rows:
    return replace(rows, groups=codes[rows.first : rows.first + rows.table.rows])
