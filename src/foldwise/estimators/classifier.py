"""`fw.Classifier`: the search of `fit` as a scikit-learn estimator."""

import warnings
from collections.abc import Sequence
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
from foldwise.checks.units import by_group
from foldwise.core.model import Model, decide
from foldwise.core.table import Rows, Table
from foldwise.data.inference.roles import Roles
from foldwise.data.inference.training import Training, training_from
from foldwise.data.parsing.apply import as_table
from foldwise.errors import FoldwiseWarning
from foldwise.estimators.cv_results import cv_results
from foldwise.estimators.inputs import read_classes, read_features
from foldwise.metrics.confusion import ratio
from foldwise.metrics.effective_rows import EffectiveRows
from foldwise.metrics.positive import positive_class
from foldwise.prepare.packed import PackedTable, pack
from foldwise.scoring.predictor import Predictor
from foldwise.search.branch import Task
from foldwise.search.grid import Grid, explicit_grid, grid_for
from foldwise.search.held_out import LOG_LOSS, Fitted, Scorer, named_scorer, predicted
from foldwise.search.parts import census
from foldwise.search.runner import Search, search
from foldwise.search.schedule import Splitting, feasible_schedule
from foldwise.search.splits import Folds, from_indices, usable
from foldwise.search.threshold import ThresholdGoal, goal_for, threshold_for, with_threshold
from foldwise.settings.options import Options, column_settings
from foldwise.study.findings import about_search
from foldwise.study.reviewed import Reviewed, reviewed
from foldwise.study.splitting import split_in_words


def _gives_probabilities(classifier: "Classifier") -> bool:
    return classifier.estimator is None or hasattr(classifier.estimator, "predict_proba")


class Classifier(ClassifierMixin, BaseEstimator):
    """Preparation, model and threshold, chosen by cross-validation and refitted on all rows.

    Parameters
    ----------
    grid : a dict or list of dicts over numeric, categorical, bins, penalty, l1_ratio, C and solver. A key left out
        means zscore, onehot, l2, and a range of C derived from the data. None is the default search of `fit`.
    estimator : any scikit-learn classifier, in place of logistic regression. Its parameters become grid keys.
    cv : None for five stratified folds that keep dependent rows together; else whatever GridSearchCV takes.
    scoring : a scikit-learn scorer or its name. None is log loss, or accuracy for an estimator with no probabilities.
    goal : such as "f1" or "recall>=0.9". With None, `predict` gives the most probable class.
    confidence : how sure a >= goal must be.
    positive : the class that the goal, `threshold_` and `oof_scores_` are about; by default 1, true or the rarer one.
    text : the columns that hold free text.
    columns : settings for single columns, as in a config file.
    n_jobs : threads; None is every core.
    random_state : decides the default folds, and seeds scikit-learn's solvers.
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
        grid, X = self._grid(), read_features(self, X, reset=True, sparse=True).data
        self.classes_, labels, weights = read_classes(self, y, sample_weight, X.shape[0])
        is_whole = isinstance(self.random_state, Integral)
        seed = int(self.random_state if is_whole else check_random_state(self.random_state).randint(2**31))
        with limited_to(self.n_jobs), single_threaded_blas(), quiet_folds():
            text = [self.text] if isinstance(self.text, str) else self.text
            roles = Roles(str(getattr(y, "name", None) or "y"), text=text, columns=column_settings(self.columns or {}))
            training = training_from(X, tuple(map(_plain, self.classes_)), labels, weights, roles)
            if groups is not None:
                codes = np.unique(np.asarray(groups), return_inverse=True)[1].astype(np.uint64)
                training = replace(training, blocks=training.blocks.map(_with_groups, codes))
            table = self._reviewed(training, grid, has_groups=groups is not None)
            training, weighting = table.training, table.weighting
            _warn_of_losses(training)
            positive = positive_class(training.classes, training.class_weights, self.positive)
            goal = goal_for(self.goal, positive)
            self.positive_ = None if positive is None else self.classes_[positive]
            self._positive = positive
            self._threshold: float | None = None
            self.goal_met_ = True
            self._kinds, self._names, self._schema = training.kinds, training.source.columns, training.schema
            origins = weighting.expansion.origins() if weighting.expansion else np.arange(len(labels))
            data, folds, evidence = self._split(table, X, labels, groups, seed)
            scorer = self._scorer(data, X, labels, sample_weight, origins)
            task = Task(data, training.target, training.classes, training.roles.columns, scorer, seed=seed)
            found = search(task, weighting.scaled_grid(grid), folds, data.everything, grid.is_default)
            (self._fitted,) = found.refit.models()
            if goal:
                evidence = evidence or census(training.blocks, by_group, training.class_rows).evidence(
                    training.class_weights
                )
                self._aim_at(ThresholdGoal(goal, self.confidence, evidence), task, found, folds)
            self._keep(weighting.restated(found), data, folds, origins)
        return self

    def _grid(self) -> Grid:
        if self.grid is None and self.estimator is None:
            return grid_for(Options())
        return explicit_grid({} if self.grid is None else self.grid, self.estimator)

    def _reviewed(self, training: Training, grid: Grid, has_groups: bool) -> Reviewed:
        """A given splitter splits the rows of X as they are, and a given grid treats its columns as it says."""
        checks = Checks(dependence=self.cv is None, leaks=False, codes=grid.is_default)
        # Another estimator's parameters are meant for the weights as they were given.
        in_unit, may_expand = self.estimator is None, self.cv is None
        return reviewed(training, as_given(training, has_groups), checks, in_unit, may_expand)

    def _split(
        self, table: Reviewed, X: Any, labels: np.ndarray, groups: Any, seed: int
    ) -> tuple[PackedTable, Folds, EffectiveRows | None]:
        training, review = table.training, table.review
        if self.cv is None:
            how = Splitting(has_outer=False, seed=seed)
            data, plan = feasible_schedule(training, review.dependence, self._positive, how)
            split = split_in_words(plan.dependence, review.made_up)
            if plan.dependence.is_inferred or review.made_up:
                warnings.warn(f"{split} Give cv to split otherwise.", FoldwiseWarning, stacklevel=3)
            return data, plan.final, plan.evidence
        # scikit-learn's own reading of a number would let groups straddle the folds.
        is_grouped = groups is not None and isinstance(self.cv, Integral)
        splitter = StratifiedGroupKFold(self.cv) if is_grouped else check_cv(self.cv, labels, classifier=True)
        rule, folds = from_indices(list(splitter.split(X, labels, groups)), len(labels))
        data = pack(training.blocks, rule, folds.train.shape[1], len(training.classes), self._positive, training.dates)
        return data, usable(folds, data.part_weights, training.classes), None

    def _scorer(
        self, data: PackedTable, X: Any, labels: np.ndarray, sample_weight: Any, origins: np.ndarray
    ) -> Scorer | None:
        """`origins` gives the row of X behind each row of `data`."""
        if not callable(self.scoring):
            return named_scorer(self.scoring or (LOG_LOSS if _gives_probabilities(self) else "accuracy"), data)
        parts, pieces = np.empty(data.rows, int), np.bincount(origins)
        for order, own in data.blocks.each(lambda block: (block.order, block.parts)):
            parts[order] = own

        def score(model: Fitted, test: np.ndarray) -> float:
            twin, rows = copy(self), origins[test[parts]]
            twin._fitted = model
            weights = {} if sample_weight is None else {"sample_weight": np.asarray(sample_weight)[rows] / pieces[rows]}
            return self.scoring(twin, _safe_indexing(X, rows), self.classes_[labels[rows]], **weights)

        return lambda models, tests: list(map(score, models, tests))

    def _aim_at(self, aim: ThresholdGoal, task: Task, found: Search, folds: Folds) -> None:
        threshold, _ = threshold_for(task, found, folds, task.data.everything, aim)
        self._threshold, self.goal_met_ = threshold.value, threshold.met
        if isinstance(self._fitted, Model):
            self._fitted = with_threshold(self._fitted, threshold, aim)
        if not threshold.met:
            warnings.warn(threshold.message, FoldwiseWarning, stacklevel=3)

    def _keep(self, found: Search, data: PackedTable, folds: Folds, origins: np.ndarray) -> None:
        for finding in about_search(found):
            warnings.warn(finding.message, FoldwiseWarning, stacklevel=3)
        self.threshold_ = 0.5 if self._threshold is None and data.classes == 2 else self._threshold
        self.best_params_, self.best_score_ = dict(found.winner.params), found.winner.score
        self.best_index_, self.n_splits_ = found.trials.index(found.winner), len(folds)
        self.cv_results_ = cv_results(found, len(folds))
        assert found.winner.fit is not None
        tested = predicted(data, found.winner.fit.models(), folds.test)
        order, probabilities = (
            origins[np.concatenate([one.order for one in tested])],
            np.vstack([one.probabilities for one in tested]),
        )
        times = np.bincount(order, minlength=origins[-1] + 1)
        means = [
            ratio(np.bincount(order, probabilities[:, one], len(times)), times)
            for one in ([self._positive] if data.classes == 2 else range(data.classes))
        ]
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
        return self._probabilities(X)

    def predict(self, X: Any) -> np.ndarray:
        probabilities = self._probabilities(X)
        return self.classes_[decide(probabilities, self._positive, self._threshold)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags


def _warn_of_losses(training: Training) -> None:
    left_out = [
        f"{one.name!r} ({one.reason})" for one in training.columns if one.reason not in (None, "constant", "empty")
    ]
    messages = list(training.notes)
    if left_out:
        messages.append(f"Left out {', '.join(left_out)}; a `kind` in `columns` overrides.")
    for message in messages:
        warnings.warn(message, FoldwiseWarning, stacklevel=3)


def _with_groups(rows: Rows, codes: np.ndarray) -> Rows:
    return replace(rows, groups=codes[rows.first : rows.first + rows.table.rows])


def _plain(label: Any) -> Any:
    return label.item() if isinstance(label, np.generic) else label
