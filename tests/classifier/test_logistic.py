import numpy as np
import pytest
from sklearn import linear_model
from sklearn.multiclass import OneVsRestClassifier

import foldwise as fw
from tests.tables import matrix


@pytest.mark.parametrize("solver", ["lbfgs", "newton-cg", "sag", "saga"])
@pytest.mark.parametrize("classes", [2, 3])
def test_named_solvers_reach_the_built_in_ones_answer(solver, classes):
    X, y = matrix(classes=classes)
    named = fw.LogisticRegression(solver=solver, tol=1e-8, random_state=0).fit(X, y)
    np.testing.assert_allclose(named.predict_proba(X), fw.LogisticRegression().fit(X, y).predict_proba(X), atol=1e-4)


@pytest.mark.parametrize(("solver", "peer"), [("auto", "newton-cg"), ("liblinear", "liblinear")])
def test_one_against_the_rest(solver, peer):
    X, y = matrix(classes=4)
    ours = fw.LogisticRegression(solver=solver, multiclass="ovr", tol=1e-10).fit(X, y)
    expected = OneVsRestClassifier(linear_model.LogisticRegression(solver=peer, tol=1e-10)).fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(X), expected.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("class_weight", ["balanced", {"a": 1, "b": 5}])
def test_class_weights(class_weight):
    X, y = matrix(seed=3)
    labels = np.array(["a", "b"])[y]
    ours = fw.LogisticRegression(class_weight=class_weight).fit(X, labels)
    peer = linear_model.LogisticRegression(class_weight=class_weight, solver="newton-cg", tol=1e-10).fit(X, labels)
    np.testing.assert_allclose(ours.coef_, peer.coef_, atol=1e-6)


def test_a_penalty_that_the_solver_lacks_names_those_that_have_it():
    with pytest.raises(fw.FoldwiseError, match="lbfgs cannot fit penalty l1; use auto or liblinear or saga"):
        fw.LogisticRegression("l1", solver="lbfgs").fit(*matrix())
