"""One real report of each kind, from a small made-up table."""

from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl
import pytest

import foldwise as fw
from foldwise.api.evaluate import evaluate
from foldwise.core.model import Model
from foldwise.report.page import render
from foldwise.settings.options import resolve
from foldwise.study.result import Result
from tests.report.samples import COLUMN, LABEL, LEVEL, TARGET, TIME

QUICK = {"numeric": "zscore", "categorical": "onehot", "penalty": "l2", "C": [0.1, 1, 10], "folds": 3}
FITS = {
    "binary": {**QUICK, "goal": "recall>=0.8"},
    "unmet goal": {**QUICK, "goal": "precision>=1"},
    "scorecard": {"scorecard": True, "goal": "cost=5", "folds": 3},
    "challenger": {**QUICK, "challenger": "knn", "goal": "accuracy"},
    "multiclass": {**QUICK, "target": "grade"},
    "multiclass with a positive": {**QUICK, "target": "grade", "positive": "高"},
    "text": {**QUICK, "text": "review"},
    "leak": {**QUICK, "extra": "answer"},
    "weights": {**QUICK, "weight": "weight", "holdout": 0.3},
    "no terms": {**QUICK, "penalty": "l1", "C": 1e-6},
}
LATER = {  # the model, a change to the rows, and options
    "later": ("binary", lambda rows: rows, {"time": TIME}),
    "later multiclass": ("multiclass", lambda rows: rows, {"time": TIME}),
    "no labels": ("binary", lambda rows: rows.drop(TARGET), {"time": TIME}),
    "only positives": ("binary", lambda rows: rows.filter(pl.col(TARGET) == LABEL), {}),
    "only negatives": ("binary", lambda rows: rows.filter(pl.col(TARGET) != LABEL), {"time": TIME}),
    "one row": ("scorecard", lambda rows: rows.head(1), {"time": TIME}),
}


class Report(NamedTuple):
    result: Result
    model: Model
    html: str


def table(seed, shift=0.0, rows=600):
    random = np.random.default_rng(seed)
    income, level = random.normal(size=rows), random.integers(3, size=rows)
    risk = 1.5 * income + level + random.logistic(size=rows)
    bad = risk > 2
    return pl.DataFrame(
        {
            "收入": income + shift,
            COLUMN: np.array(["北京", "a_very_long_level" * 8, LEVEL])[level],
            "constant": np.ones(rows),
            TARGET: np.where(bad, LABEL, "good"),
            "grade": np.array([LABEL, "中", "高"])[np.digitize(risk, [0, 2])],
            "review": np.where(bad ^ (random.random(rows) < 0.3), "难吃 <b> slow", "好吃 & quick"),
            "answer": bad + np.random.default_rng(0).normal(0, 0.15, rows),
            "weight": random.random(rows) / 100,
            TIME: random.integers(1, 5, rows),
        }
    )


@pytest.fixture(scope="session")
def report(tmp_path_factory):
    @cache
    def study(kind):
        options = {"target": TARGET, **FITS[kind]}
        roles = [options["target"], options.get("text"), options.get("weight"), options.pop("extra", None)]
        return fw.fit(table(0).select("收入", COLUMN, "constant", *filter(None, roles)), **options)

    @cache
    def make(kind):
        if kind in FITS:
            return Report(study(kind).value, study(kind).model.value, study(kind).report())
        fit, change, options = LATER[kind]
        folder, model = tmp_path_factory.mktemp("later"), study(fit).model.value
        study(fit).save(folder / "fit")
        change(table(1, shift=-1.5)).write_csv(folder / "rows.csv")
        result = evaluate(folder / "fit/model.json", str(folder / "rows.csv"), folder / "out", resolve(**options))
        return Report(result, model, render(result, model))

    return make


@pytest.fixture(params=[*FITS, *LATER])
def any_report(request, report):
    return report(request.param)
