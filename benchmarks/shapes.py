"""The search on other shapes and inputs: z-score and one-hot, L2, five folds, five values of C.

The peer scales and encodes once for all the folds. That saves it time and, on 200 rows, shifts its log loss.
The solver's settings for wide tables were chosen on the two here, so their ratios may flatter it.
"""

import warnings

import polars as pl
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import foldwise as fw
from benchmarks import tables
from benchmarks.harness import Comparison, duration, timed
from benchmarks.search import CS, FOLDS, fastest, losses, ours

TITLE = "Other shapes"


def peer(X, y, jobs):
    steps = StandardScaler()
    if hasattr(X, "dtypes"):
        steps = make_column_transformer(
            (make_pipeline(SimpleImputer(add_indicator=True), steps), make_column_selector(dtype_include="number")),
            remainder=OneHotEncoder(),
        )
    model = LogisticRegressionCV(
        Cs=CS, l1_ratios=(0,), cv=FOLDS, scoring="neg_log_loss", n_jobs=jobs, max_iter=2000, use_legacy_attributes=False
    )
    return -model.fit(steps.fit_transform(X), y).scores_.mean(axis=0).max()


def shapes():
    yield "300 × 10", *tables.dense(300, 10)
    yield "5,000 × 2,000", *tables.dense(5000, 2000)
    yield "200 × 3,000", *tables.dense(200, 3000)
    yield "20,000 × 30, 30 classes", *tables.dense(20_000, 30, classes=30)
    yield "100,000 × 33, mostly categories", *tables.mixed(100_000, 3, 30)
    yield "200,000 × 6, 3,000 levels each in two", *tables.mixed(200_000, 4, 2, levels=3000)
    yield "5,000,000 × 10", *tables.dense(5_000_000, 10)


def run():
    defaults = []
    with warnings.catch_warnings(action="ignore"):
        for work, X, y in shapes():
            seconds, loss = timed(lambda X=X, y=y: ours(X, y))
            peer_seconds, peer_loss, _ = fastest(lambda jobs, X=X, y=y: peer(X, y, jobs), [(1,), (2,)])
            yield Comparison(work, "LogisticRegressionCV", peer_seconds, seconds, 1, losses(loss, peer_loss))
            frame = (pl.from_pandas(X) if hasattr(X, "dtypes") else pl.DataFrame(X)).with_columns(y=y)
            seconds, study = timed(lambda frame=frame: fw.fit(frame, "y"), budget=1)
            defaults.append(
                {"The default `fit`": work, "Time": duration(seconds), "Estimate": study.result["estimate"]["method"]}
            )
        X, y = tables.mixed(200_000, 10, 10)
        peer_seconds, peer_loss, _ = fastest(lambda jobs: peer(X, y, jobs), [(1,), (2,)])
        for library, frame in (("pandas", X), ("polars", pl.from_pandas(X))):
            seconds, loss = timed(lambda frame=frame: ours(frame, y))
            yield Comparison(
                f"200,000 × 20 mixed, {library}",
                "the same, on pandas",
                peer_seconds,
                seconds,
                1,
                losses(loss, peer_loss),
            )
    yield from defaults
