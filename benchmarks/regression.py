"""One logistic regression, against the fastest of scikit-learn's solvers that reaches the same loss."""

import warnings

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import scale

import foldwise as fw
from benchmarks import public_tables, tables
from benchmarks.harness import Comparison, timed

TITLE = "One regression"


def objective(model, X, y):
    return log_loss(y, model.predict_proba(X), normalize=False) + 0.5 * np.sum(model.coef_**2)


def compare(work, X, y, goal=1):
    X = scale(X)
    seconds, ours = timed(lambda: fw.LogisticRegression().fit(X, y), most=30)
    best, runs = objective(ours, X, y), []
    solvers = ["lbfgs", "newton-cg"]
    solvers += ["newton-cholesky"] * (X.shape[1] * len(ours.classes_) < 2000) + ["liblinear"] * (
        len(ours.classes_) == 2 and X.size < 1e6
    )
    for solver in solvers:
        for tolerance in (1e-4, 1e-5, 1e-6):  # the default first; tighter only if that stops over 0.1% short
            peer = LogisticRegression(solver=solver, tol=tolerance, max_iter=5000)
            peer_seconds, _ = timed(lambda peer=peer: peer.fit(X, y), budget=1, most=30)
            if (excess := objective(peer, X, y) / best - 1) < 1e-3:
                runs.append((peer_seconds, solver, excess))
                break
    peer_seconds, solver, excess = min(runs)
    return Comparison(work, solver, peer_seconds, seconds, goal, f"the peer's objective is {excess:.0e} higher")


def run():
    with warnings.catch_warnings(action="ignore"):
        yield compare("284,807 × 29, 0.17% positive", *tables.dense(284_807, 29, rate=0.0017), goal=2)
        frame, labels = public_tables.load("dry_bean.xlsx")
        yield compare("dry beans, 7 classes", frame.to_numpy(), np.unique(labels, return_inverse=True)[1])
        yield compare("1,000 × 20", *tables.dense(1000, 20))
        yield compare("300 × 10", *tables.dense(300, 10))
        yield compare("5,000 × 2,000", *tables.dense(5000, 2000))
        yield compare("200 × 3,000", *tables.dense(200, 3000))
        yield compare("20,000 × 30, 30 classes", *tables.dense(20_000, 30, classes=30))
        yield compare("5,000,000 × 10", *tables.dense(5_000_000, 10))
