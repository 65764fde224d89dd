import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.datasets import load_iris
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    LeaveOneOut,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_predict,
    train_test_split,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import foldwise as fw
from tests.tables import loans, matrix

pytestmark = pytest.mark.filterwarnings("ignore:Left out 'id'")

IRIS_CS = [1, 0.5, 0.1, 0.05, 0.01]


def peer_search(**settings):
    pipeline = make_pipeline(StandardScaler(), LogisticRegression(solver="newton-cg", tol=1e-10))
    return GridSearchCV(pipeline, {"logisticregression__C": [0.01, 1]}, **settings)


def test_the_textbook_grid_search_on_iris():
    X, _, y, _ = train_test_split(*load_iris(return_X_y=True), random_state=114)
    grid = {"numeric": ["none"], "penalty": ["l1", "l2"], "C": IRIS_CS}
    saga = fw.Classifier(grid | {"solver": ["saga"]}, cv=5, scoring="accuracy").fit(X, y)
    assert saga.best_score_ == pytest.approx(0.972727, abs=1e-6)
    results = pd.DataFrame(fw.Classifier(grid, cv=5, scoring="accuracy").fit(X, y).cv_results_)
    converged = results[results["param_penalty"] == "l2"].set_index("param_C")["mean_test_score"][IRIS_CS]
    np.testing.assert_allclose(converged, [0.981818, 0.972727, 0.946245, 0.919368, 0.759289], atol=1e-6)


@pytest.mark.parametrize(
    ("cv", "scoring"),
    [
        (3, "roc_auc"),
        (RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0), "average_precision"),
        (ShuffleSplit(4, test_size=0.3, train_size=0.5, random_state=0), "f1"),
        (TimeSeriesSplit(3), "neg_brier_score"),
        (GroupKFold(3), make_scorer(fbeta_score, beta=2)),
        (LeaveOneOut(), "accuracy"),
    ],
)
@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_any_splitter_and_scorer_give_what_grid_search_gives(cv, scoring):
    X, y = matrix(40 if isinstance(cv, LeaveOneOut) else 300)
    groups = np.arange(len(y)) // 7 if isinstance(cv, GroupKFold) else None
    ours = fw.Classifier({"C": [0.01, 1]}, cv=cv, scoring=scoring).fit(X, y, groups=groups)
    peer = peer_search(cv=cv, scoring=scoring).fit(X, y, groups=groups)
    for key in ("mean_test_score", "std_test_score", "split1_test_score", "rank_test_score"):
        np.testing.assert_allclose(ours.cv_results_[key], peer.cv_results_[key], atol=1e-6)
    assert ours.best_params_ == {"C": peer.best_params_["logisticregression__C"]}


def test_out_of_fold_scores_and_the_best_estimator():
    X, y = matrix()
    search = fw.Classifier({"C": [0.01, 1]}, cv=4).fit(X, y)
    peer = peer_search(cv=4, scoring="neg_log_loss").fit(X, y).best_estimator_
    np.testing.assert_allclose(
        search.oof_scores_, cross_val_predict(peer, X, y, cv=4, method="predict_proba")[:, 1], atol=1e-5
    )
    for fitted in (search.best_estimator_, clone(search.best_estimator_).fit(X, y), search.model_):
        np.testing.assert_allclose(fitted.predict_proba(X), peer.predict_proba(X), atol=1e-7)


@pytest.mark.parametrize("penalty", ["l1", "l2"])
@pytest.mark.parametrize("scale", [1e-3, 1.0, 1e3])
def test_the_derived_range_of_C_holds_the_winner_inside(penalty, scale):
    X, y = matrix(200, 30)
    results = fw.Classifier({"numeric": "none", "penalty": penalty}).fit(X * scale, y).cv_results_
    assert 0 < np.argmax(results["mean_test_score"]) < len(results["params"]) - 1
    if penalty == "l1":
        assert not fw.LogisticRegression("l1", C=results["param_C"][0] / 2).fit(X * scale, y).coef_.any()


def test_pairs_that_a_solver_lacks_are_skipped_and_listed():
    with pytest.warns(fw.FoldwiseWarning, match="lbfgs cannot fit"):
        search = fw.Classifier({"penalty": ["l1", "l2"], "solver": ["lbfgs", "liblinear"], "C": 1}).fit(
            *matrix(classes=3)
        )
    assert search.cv_results_["status"] == ["skipped", "scored", "scored", "scored"]


@pytest.mark.parametrize("numeric", ["minmax", "quantile"])
def test_a_named_solver_gives_the_same_model_through_the_search(numeric):
    frame = loans(300)
    X, y = frame.drop(columns="bad"), np.where(frame["bad"], "bad", "good")
    grids = ({"numeric": numeric, "C": 1, "solver": solver} for solver in ("auto", "newton-cg"))
    built_in, named = (fw.Classifier(grid).fit(X, y).predict_proba(X) for grid in grids)
    np.testing.assert_allclose(named, built_in, atol=2e-3)


class Fickle(ClassifierMixin, BaseEstimator):
    def __init__(self, score=0.0):
        self.score = score

    def fit(self, X, y):
        if self.score is None:
            raise ValueError("no luck")
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.zeros(len(X), int)


def test_a_failed_candidate_is_listed_and_cannot_win():
    search = fw.Classifier(
        {"score": [np.nan, None, 0.7, 0.8]}, estimator=Fickle(), scoring=lambda fitted, X, y: fitted.estimator_.score
    )
    with pytest.warns(fw.FoldwiseWarning, match="2 candidates failed"):
        search.fit(*matrix())
    assert search.best_params_ == {"score": 0.8}
    assert search.cv_results_["status"] == ["failed", "failed", "scored", "scored"]
    assert search.cv_results_["note"][1] == "no luck"


def test_another_estimator_matches_its_own_grid_search():
    X, y = matrix()
    ours = fw.Classifier({"n_neighbors": [3, 15]}, estimator=KNeighborsClassifier(), cv=4, scoring="accuracy").fit(X, y)
    pipeline = make_pipeline(StandardScaler(), KNeighborsClassifier())
    peer = GridSearchCV(pipeline, {"kneighborsclassifier__n_neighbors": [3, 15]}, cv=4).fit(X, y)
    np.testing.assert_allclose(ours.cv_results_["mean_test_score"], peer.cv_results_["mean_test_score"])
    np.testing.assert_array_equal(ours.predict(X), peer.predict(X))


@pytest.mark.parametrize(
    "estimator",
    [
        SGDClassifier(alpha=0.1, random_state=0),
        RandomForestClassifier(20, random_state=0),
        HistGradientBoostingClassifier(max_iter=10),
    ],
)
def test_other_estimators_take_mixed_columns_and_a_goal(estimator):
    # Enough rows to show a small forest's skill. Without that, a recall goal is kept by flagging nearly every row.
    frame, later = loans(1500), loans(400, seed=1)
    search = fw.Classifier(estimator=estimator, goal="recall>=0.8").fit(frame.drop(columns="bad"), frame["bad"])
    flagged = search.predict(later)
    assert flagged[later["bad"] == 1].mean() > 0.7
    assert flagged.mean() < 0.95


def test_sparse_input_is_never_made_dense():
    X = sp.random_array((3000, 400_000), density=2e-5, rng=0, format="lil")  # 9.6 GB if it were
    y = np.arange(3000) % 2
    X[np.flatnonzero(y)[::2], 5] = 1.0
    search = fw.Classifier({"C": 1}, cv=2).fit(X.tocsr(), y)
    np.testing.assert_allclose(search.predict_proba(X), fw.LogisticRegression().fit(X, y).predict_proba(X), atol=1e-5)


def test_frames_are_matched_by_position_and_columns_by_name():
    frame = loans(200)
    X, y = frame.drop(columns="bad"), frame["bad"]
    expected = fw.Classifier({"C": 1}).fit(X, y).predict_proba(X)
    shifted = fw.Classifier({"C": 1}).fit(X.set_axis(range(10, 210)), y)
    np.testing.assert_array_equal(shifted.predict_proba(X[X.columns[::-1]]), expected)
    in_polars = pl.from_pandas(X)
    np.testing.assert_allclose(fw.Classifier({"C": 1}).fit(in_polars, pl.Series(y)).predict_proba(in_polars), expected)


def test_the_same_seed_gives_the_same_result_on_any_number_of_threads():
    frame = loans(20_000)
    one, two = (fw.Classifier(n_jobs=jobs).fit(frame.drop(columns="bad"), frame["bad"]) for jobs in (1, 2))
    np.testing.assert_array_equal(one.predict_proba(frame), two.predict_proba(frame))


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"penality": ["l1"]}, "did you mean 'penalty'"),
        ({"C": [0]}, "above 0"),
        ({"numeric": ["zscor"]}, "zscore"),
        ({"C": []}, "no value"),
    ],
)
def test_a_bad_grid_is_explained(grid, message):
    with pytest.raises(fw.FoldwiseError, match=message):
        fw.Classifier(grid).fit(*matrix())


@pytest.mark.parametrize(
    ("X", "y", "weights", "message"),
    [
        ([1, 2], [0, 1], None, "Reshape"),
        ([[1, 2], [3]], [0, 1], None, "inhomogeneous"),
        ([[1], [2]], [0, 1, 1], None, "one label for each row"),
        ([[1], [2]], [0, np.nan], None, "NaN, infinity or blank"),
        ([[1], [2]], ["a", None], None, "NaN, infinity or blank"),
        ([[1], [2]], [0.5, 1.5], None, "continuous"),
        ([[1], [2]], [1, 1], None, "one class"),
        ([[1], [2]], [0, 1], [1, -1], "negative"),
        (np.array([[1], [np.inf]]), [0, 1], None, "'column_0' has an infinite value in row 2"),
        (np.array([[1j], [2]]), [0, 1], None, "Complex"),
        (np.empty((0, 2)), [], None, "0 sample"),
    ],
)
def test_bad_arrays(X, y, weights, message):
    with pytest.raises(ValueError, match=message):
        fw.Classifier(cv=2).fit(X, y, weights)


def test_a_model_past_the_limit_on_width_is_refused():
    with pytest.raises(fw.FoldwiseError, match="coefficients"):
        fw.Classifier().fit(sp.eye_array(30, 20_000_000, format="csr"), np.arange(30) % 2)
