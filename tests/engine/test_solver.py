"""The built-in solver against scikit-learn, and against the optimality conditions themselves."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning

import foldwise as fw
from foldwise.linear import newton
from tests.tables import matrix

PENALTIES = {"l2": 0.0, "l1": 1.0, "elasticnet": 0.4, "none": 0.0}


def violation(model, X, y, weights=None):
    """The largest breach of the optimality conditions, from the definition, per row."""
    weights = np.ones(len(y)) if weights is None else weights
    residuals = (model.predict_proba(X) - (y[:, None] == model.classes_)) * weights[:, None]
    residuals = residuals[:, 1:] if len(model.classes_) == 2 else residuals
    ratio, strength = PENALTIES[model.penalty], 0.0 if model.penalty == "none" else 1 / model.C
    slope = (X.T @ residuals).T + strength * (1 - ratio) * model.coef_
    at_zero = np.maximum(np.abs(slope) - strength * ratio, 0)
    breach = np.where(model.coef_ == 0, at_zero, np.abs(slope + strength * ratio * np.sign(model.coef_)))
    return max(breach.max(), np.abs(residuals.sum(axis=0)).max()) / weights.sum()


@pytest.mark.parametrize("classes", [2, 3, 5])
@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("C", [0.03, 1.0])
def test_coefficients_match_converged_scikit_learn(penalty, classes, C):
    X, y = matrix(classes=classes)
    ours = fw.LogisticRegression(penalty, C=C, l1_ratio=0.4).fit(X, y)
    solver = "saga" if PENALTIES[penalty] else "newton-cg"
    peer = linear_model.LogisticRegression(
        C=np.inf if penalty == "none" else C, l1_ratio=PENALTIES[penalty], solver=solver, tol=1e-11, max_iter=20_000
    ).fit(X, y)
    np.testing.assert_allclose(ours.coef_, peer.coef_, atol=1e-5)
    np.testing.assert_allclose(ours.intercept_, peer.intercept_, atol=1e-5)


@given(
    penalty=st.sampled_from(["l1", "l2", "elasticnet"]),
    classes=st.integers(2, 4),
    shape=st.sampled_from([(60, 3), (200, 12), (40, 90)]),
    C=st.sampled_from([0.01, 1.0, 100.0]),
    sparse=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_optimality_conditions_hold(penalty, classes, shape, C, sparse, seed):
    X, y = matrix(*shape, classes, seed)
    weights = np.random.default_rng(seed).uniform(0.1, 3, len(y))
    X = sp.csr_array(X * (X > 0.3)) if sparse else X
    model = fw.LogisticRegression(penalty, C=C, l1_ratio=0.4).fit(X, y, weights)
    assert violation(model, X, y, weights) < 1e-6


@pytest.mark.parametrize(
    ("rows", "columns", "classes"), [(30_000, 8, 2), (9000, 10, 4), (300, 1500, 2), (1500, 60, 25)]
)
@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_sampled_and_partial_hessians_reach_the_same_optimum(rows, columns, classes, penalty):
    X, y = matrix(rows, columns, classes)
    assert violation(fw.LogisticRegression(penalty, C=0.1).fit(X, y), X, y) < 1e-6


@pytest.mark.parametrize("classes", [2, 3])
def test_small_separable_sparse_tables_converge_under_a_weak_penalty(classes):
    rng = np.random.default_rng(0)
    X, y = rng.random((20, 30)), np.arange(20) % classes
    model = fw.LogisticRegression(C=1e6).fit(sp.csr_array(X), y)
    assert model.n_iter_ < 300
    np.testing.assert_allclose(model.coef_, fw.LogisticRegression(C=1e6).fit(X, y).coef_, atol=0.01)


@pytest.mark.parametrize(("penalty", "classes"), [("l1", 2), ("l1", 4), ("elasticnet", 4)])
def test_sparse_columns_on_wild_scales_converge(penalty, classes):
    rng = np.random.default_rng(0)
    scales = 10 ** rng.uniform(-1, 4, 1500)
    X, y = sp.random_array((400, 1500), density=0.02, rng=rng) @ sp.diags_array(scales), rng.integers(0, classes, 400)
    model = fw.LogisticRegression(penalty, l1_ratio=0.4).fit(X, y)
    assert model.n_iter_ < newton.MOST_PASSES
    assert violation(model, X, y) < 1e-4


def test_wild_scales_and_outliers_converge():
    X, y = matrix(20_000, 5)
    X = X * [1e-8, 1, 1e6, 1, 1] + [0, 1e9, 0, 0, 0]
    X[::997, 3] = 5e4
    model = fw.LogisticRegression("none").fit(X, y)
    standard = (X - X.mean(axis=0)) / X.std(axis=0)
    peer = linear_model.LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(standard, y)
    np.testing.assert_allclose(model.predict_proba(X), peer.predict_proba(standard), atol=1e-5)


@pytest.mark.parametrize("classes", [2, 3])
def test_separable_and_collinear_data_stay_finite(classes):
    x = np.linspace(-1, 1, 60)
    X, y = np.column_stack([x, x, 2 * x, np.ones(60)]), np.arange(60) * classes // 60
    model = fw.LogisticRegression("none").fit(X, y)
    assert np.isfinite(model.coef_).all()
    assert (model.predict(X) == y).all()


def test_the_intercept_is_not_shrunk():
    X = np.arange(10.0)[:, None]
    model = fw.LogisticRegression(C=1e-12).fit(X, [1] * 7 + [0] * 3)
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], 0.7)


def test_it_says_when_it_has_not_converged(monkeypatch):
    monkeypatch.setattr(newton, "MOST_PASSES", 2)
    with pytest.warns(ConvergenceWarning, match="did not converge"):
        fw.LogisticRegression().fit(*matrix())
    with pytest.warns(fw.FoldwiseWarning, match="did not converge"):
        fw.Classifier({"C": 1}).fit(*matrix())
