"""Sharing passes between folds must give what separate fits give, and let nothing cross between them."""

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

import foldwise as fw
from tests.tables import loans, matrix

FOLDS = StratifiedKFold(4, shuffle=True, random_state=1)
TREATMENTS = ["zscore", "minmax", "width", "quantile", "chimerge", "optimal", "smooth"]


def fold_scores(search):
    return np.array([search.cv_results_[f"split{fold}_test_score"] for fold in range(search.n_splits_)]).T


@pytest.fixture(scope="module")
def table():
    frame = loans(600).drop(columns=["id", "fee"])
    frame.loc[7, "job"] = "seen once"
    frame["note"] = np.where(frame["bad"] * (frame["noise"] > 0), "paid late 逾期", "paid well") + frame["age"].astype(
        str
    )
    return frame.drop(columns="bad"), frame["bad"].to_numpy()


@pytest.mark.parametrize(("numeric", "scaler"), [("zscore", StandardScaler), ("minmax", MinMaxScaler)])
def test_fold_scores_match_a_scikit_learn_pipeline(numeric, scaler):
    frame = loans(600).dropna()
    X, y = frame[["income", "age", "noise", "job"]], frame["bad"]
    search = fw.Classifier({"numeric": numeric, "C": [0.1, 1]}, cv=FOLDS).fit(X, y)
    steps = make_column_transformer((scaler(), ["income", "age", "noise"]), (OneHotEncoder(), ["job"]))
    for C, scores in zip([0.1, 1], fold_scores(search), strict=True):
        pipeline = make_pipeline(steps, LogisticRegression(C=C, tol=1e-12, solver="newton-cg"))
        np.testing.assert_allclose(scores, cross_val_score(pipeline, X, y, cv=FOLDS, scoring="neg_log_loss"), atol=1e-6)


@pytest.mark.parametrize("method", ["width", "quantile", "chimerge", "optimal"])
def test_binned_fold_scores_match_a_pipeline_of_the_binner(method):
    X, y = matrix(500, 4)
    search = fw.Classifier({"numeric": method, "categorical": "woe", "C": 1}, cv=FOLDS).fit(X, y)
    pipeline = make_pipeline(fw.Binner(method, output="woe"), LogisticRegression(tol=1e-12, solver="newton-cg"))
    expected = cross_val_score(pipeline, X, y, cv=FOLDS, scoring="neg_log_loss")
    # An empty equal-width bin has a WoE of 0 in the pipeline, and the average effect in the model.
    np.testing.assert_allclose(fold_scores(search)[0], expected, atol=2e-3 if method == "width" else 1e-6)


@pytest.mark.parametrize("categorical", ["onehot", "woe"])
@pytest.mark.parametrize("numeric", TREATMENTS)
def test_fold_scores_match_a_loop_that_refits_everything(table, numeric, categorical):
    X, y = table
    search = fw.Classifier({"numeric": numeric, "categorical": categorical, "C": 0.5}, cv=FOLDS, text="note")
    shared = fold_scores(search.fit(X, y))[0]
    apart = [
        -log_loss(y[test], search.fit(X.iloc[train], y[train]).predict_proba(X.iloc[test]))
        for train, test in FOLDS.split(X, y)
    ]
    np.testing.assert_allclose(shared, apart, atol=1e-5)


@pytest.mark.parametrize("numeric", TREATMENTS)
def test_held_out_rows_cannot_change_their_folds_model(table, numeric):
    X, y = table
    splits = list(FOLDS.split(X, y))
    changed, probes = np.array_split(splits[0][1], 2)
    other, other_y = X.copy(), y.copy()
    other.loc[changed, ["income", "age", "noise", "job", "note"]] = [1e9, -5, np.nan, "pilot", "paid late again"]
    other_y[changed] = 1 - y[changed]
    grid = {"numeric": numeric, "categorical": "woe", "penalty": "l1", "C": 0.5}
    before, after = (fw.Classifier(grid, cv=splits, text="note").fit(*pair) for pair in ((X, y), (other, other_y)))
    np.testing.assert_allclose(after.oof_scores_[probes], before.oof_scores_[probes], atol=1e-9)


@pytest.mark.parametrize("numeric", TREATMENTS)
def test_weights_equal_repeated_rows(table, numeric):
    X, y = table
    times = np.random.default_rng(0).integers(0, 4, len(y))
    copies = np.repeat(np.arange(len(y)), times)
    search = fw.Classifier({"numeric": numeric, "C": 1}, cv=2, text="note")
    weighted = search.fit(X, y, sample_weight=times).predict_proba(X)
    np.testing.assert_allclose(weighted, search.fit(X.iloc[copies], y[copies]).predict_proba(X), atol=1e-6)


def test_a_category_with_many_levels_matches_scikit_learn():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 1200, 6000)
    X = loans(6000)[["age"]].assign(shop=[f"s{code}" for code in codes])
    y = rng.random(6000) < 0.2 + 0.5 * (codes % 3 == 0)
    steps = make_column_transformer((StandardScaler(), ["age"]), (OneHotEncoder(), ["shop"]))
    peer = make_pipeline(steps, LogisticRegression(tol=1e-10, solver="newton-cg")).fit(X, y)
    np.testing.assert_allclose(fw.Classifier({"C": 1}).fit(X, y).predict_proba(X), peer.predict_proba(X), atol=1e-5)
