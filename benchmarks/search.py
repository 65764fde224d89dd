"""The cross-validated grid search against its peers: five folds, five values of C, final refit included."""

import tracemalloc
import warnings
from unittest.mock import patch

import numpy as np
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import KBinsDiscretizer, MinMaxScaler, StandardScaler

import foldwise as fw
from benchmarks import public_tables, tables
from benchmarks.harness import Comparison, beside_reading, timed
from foldwise.blocks.store import MemoryBlocks

TITLE = "Grid search"
CS = [0.01, 0.05, 0.1, 0.5, 1]
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


def ours(X, y, **grid):
    return -fw.Classifier({"C": CS, **grid}, cv=FOLDS).fit(X, y).best_score_


def grid_search(X, y, steps, grid, solver):
    pipeline = Pipeline([("prepare", steps), ("model", LogisticRegression(solver=solver, max_iter=1000))])
    search = GridSearchCV(pipeline, {"model__C": CS, **grid}, scoring="neg_log_loss", cv=FOLDS, n_jobs=2)
    return -search.fit(X, y).best_score_


def regression_cv(X, y, solver, n_jobs):
    """Scaled once for all the folds, which favours the peer."""
    model = LogisticRegressionCV(
        Cs=CS,
        l1_ratios=(0,),
        cv=FOLDS,
        scoring="neg_log_loss",
        solver=solver,
        n_jobs=n_jobs,
        max_iter=1000,
        use_legacy_attributes=False,
    )
    return -model.fit(StandardScaler().fit_transform(X), y).scores_.mean(axis=0).max()


def glum_path(X, y, n_jobs):
    from glum import GeneralizedLinearRegressorCV

    alphas = [1 / (C * 0.8 * len(y)) for C in CS]
    splits = list(FOLDS.split(X, y))
    model = GeneralizedLinearRegressorCV(
        family="binomial", alphas=alphas, l1_ratio=[0.0, 1.0], cv=splits, n_jobs=n_jobs
    )
    scaled = StandardScaler().fit_transform(X)
    return model.fit(scaled, y), scaled, splits


def glum_loss(model, scaled, splits, y):
    """Not timed: the held-out log loss of glum's fold models."""
    losses = [
        [
            log_loss(y[test], 1 / (1 + np.exp(-margin)))
            for margin in (slopes.reshape(-1, scaled.shape[1]) @ scaled[test].T + intercepts.reshape(-1, 1))
        ]
        for (_, test), slopes, intercepts in zip(splits, model.coef_path_, model.intercept_path_, strict=True)
    ]
    return np.mean(losses, axis=0).min()


def losses(own, peer):
    return f"log loss {own:.6f} against {peer:.6f}" + (" **worse**" if own > 1.001 * peer else "")


def fastest(work, settings):
    """The peer's best time over its settings, with that run's result and setting."""
    return min(((*timed(lambda one=one: work(*one), budget=2), one) for one in settings), key=lambda run: run[0])


def dense_grid():
    X, y = tables.dense(284_807, 29, rate=0.0017)
    work = "284,807 × 29, 0.17% positive, z-score, "
    seconds, loss = timed(lambda: ours(X, y, penalty=["l1", "l2"]))
    peer_seconds, peer = timed(lambda: grid_search(X, y, StandardScaler(), {"model__l1_ratio": [0, 1]}, "liblinear"))
    yield Comparison(work + "L1 and L2", "GridSearchCV, liblinear", peer_seconds, seconds, 100, losses(loss, peer))
    peer_seconds, fitted, _ = fastest(lambda jobs: glum_path(X, y, jobs), [(1,), (2,)])
    yield Comparison("the same", "glum's path", peer_seconds, seconds, 20, losses(loss, glum_loss(*fitted, y)))
    seconds, loss = timed(lambda: ours(X, y))
    settings = [(solver, jobs) for solver in ("lbfgs", "newton-cholesky", "newton-cg") for jobs in (1, 2)]
    peer_seconds, peer, (solver, _) = fastest(lambda *setting: regression_cv(X, y, *setting), settings)
    yield Comparison(
        "the same, L2 only", f"LogisticRegressionCV, {solver}", peer_seconds, seconds, 6, losses(loss, peer)
    )


def treatments():
    from optbinning import BinningProcess

    frame, y = public_tables.load("taiwan_credit_default.csv.gz")
    numeric = ["minmax", "zscore", "width", "quantile"]
    grid = [{"numeric": numeric, "C": CS}, {"numeric": "optimal", "categorical": "woe", "C": CS}]
    seconds, loss = timed(lambda: -fw.Classifier(grid, cv=FOLDS).fit(frame, y).best_score_)
    bins = [KBinsDiscretizer(10, strategy=strategy) for strategy in ("uniform", "quantile")]
    steps = {"prepare": [MinMaxScaler(), StandardScaler(), *bins, BinningProcess(list(frame))]}
    peer_seconds, peer, (solver,) = fastest(
        lambda solver: grid_search(frame, y, "passthrough", steps, solver), [("newton-cholesky",)]
    )
    work = "Taiwan credit; min-max, z-score, width, quantile, optimal; L2"
    yield Comparison(work, f"GridSearchCV ({solver}) and optbinning", peer_seconds, seconds, 20, losses(loss, peer))


def default_fit():
    from benchmarks.accuracy_peers import ebm

    frame, y = public_tables.load("taiwan_credit_default.csv.gz")
    seconds, study = timed(lambda: fw.fit(frame.assign(y=y), target="y"))
    peer_seconds, _ = timed(lambda: ebm(frame, y), budget=8)
    answers = f"ours includes its estimate ({study.result['estimate']['method']})"
    yield Comparison("Taiwan credit, the default `fit`", "one additive EBM", peer_seconds, seconds, 2, answers)


def against_memory():
    X, y = tables.dense(284_807, 29, rate=0.0017)
    for work, penalty in (("L1 and L2", ["l1", "l2"]), ("L2 only", "l2")):
        seconds, _ = timed(lambda penalty=penalty: ours(X, y, penalty=penalty))
        with patch.object(MemoryBlocks, "each", autospec=True, side_effect=MemoryBlocks.each) as passes:
            ours(X, y, penalty=penalty)
        yield beside_reading(work, seconds, passes.call_count, X)


def memory():
    X, y = tables.dense(284_807, 29, rate=0.0017)
    tracemalloc.start()
    ours(X, y, penalty=["l1", "l2"])
    peak = tracemalloc.get_traced_memory()[1] + X.nbytes
    tracemalloc.stop()
    yield {
        "Memory": "the first row, table included",
        "Peak": f"{peak / 1e6:.0f} MB",
        "Times the table": f"{peak / X.nbytes:.2f}",
        "Goal": "3",
    }


def run():
    with warnings.catch_warnings(action="ignore"):
        for part in (dense_grid, treatments, default_fit, against_memory, memory):
            yield from part()
