"""Do the intervals cover, is the estimate unbiased, and do promises hold? Tables are drawn from a known truth.

Each gets the default `fit`, and the saved model is then measured on 100,000 fresh rows. Intervals are at 95%, and goals
(`recall>=0.9`, `precision>=0.5`) at 90% confidence; "held" counts among those reported as met.
"""

import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context

import numpy as np
import polars as pl
from scipy.optimize import brentq
from scipy.special import expit

import foldwise as fw
from foldwise.metrics.ranking import rank

TITLE = "Honesty of the estimates"
SETTINGS = (
    *(("linear", 300, 0.4), ("curved", 300, 0.4), ("noise", 300, 0.1)),
    *(("linear", 1000, 0.05), ("curved", 1000, 0.25), ("noise", 1000, 0.25)),
    *(("curved", 20_000, 0.02), ("linear", 20_000, 0.4), ("noise", 20_000, 0.4)),
)
GOALS = ("recall>=0.9", "f1", "precision>=0.5")
FRESH_ROWS = 100_000


def _inputs(rows, rng):
    numbers = rng.normal(size=(5, rows))
    return numbers, rng.integers(0, 4, rows)


def _signal(truth, numbers, levels):
    a, b, c = numbers[:3]
    by_level = np.array([-0.5, 0.0, 0.1, 0.6])[levels]
    if truth == "linear":
        return a - 0.7 * b + 0.4 * c + by_level
    return 0.6 * a**2 + np.sin(2 * b) + 1.2 * (c > 0.5) + by_level if truth == "curved" else 0 * a


@cache
def _intercept(truth, rate):
    signal = _signal(truth, *_inputs(FRESH_ROWS, np.random.default_rng(0)))
    return brentq(lambda shift: expit(signal + shift).mean() - rate, -20, 20)


def draw(truth, rows, rate, seed):
    """A table, and each row's true probability."""
    rng = np.random.default_rng(seed)
    numbers, levels = _inputs(rows, rng)
    risk = expit(_signal(truth, numbers, levels) + _intercept(truth, rate))
    columns = dict(zip("abcde", numbers, strict=True)) | {"kind": np.array(list("pqrs"))[levels]}
    return pl.DataFrame(columns | {"y": (rng.random(rows) < risk).astype(int)}), risk


@cache
def _fresh(truth, rate):
    return draw(truth, FRESH_ROWS, rate, 2**31)


def trial(truth, rows, rate, goal, seed, **options):
    """One fit against the truth. Each fresh row counts as both classes, by its true probability."""
    table, _ = draw(truth, rows, rate, seed)
    study = fw.fit(table, target="y", goal=goal, jobs=1, **options)
    fresh, risk = _fresh(truth, rate)
    with warnings.catch_warnings(action="ignore"):
        scores = study.model.predict_proba(fresh)[:, 1]
    flagged = scores >= study.model.threshold
    real = {
        "roc_auc": rank(np.tile(scores, 2), np.arange(2 * len(risk)) < len(risk), np.append(risk, 1 - risk)).roc_auc,
        "recall": risk[flagged].sum() / risk.sum(),
        "precision": risk[flagged].mean() if flagged.any() else 0.0,
    }
    kind, _, level = goal.partition(">=")
    return {
        "goal": goal,
        "auc_covered": study.estimate["roc_auc"].low <= real["roc_auc"] <= study.estimate["roc_auc"].high,
        "recall_covered": study.estimate["recall"].low <= real["recall"] <= study.estimate["recall"].high,
        "auc_error": study.estimate["roc_auc"].value - real["roc_auc"],
        "met": bool(level) and study.threshold["met"],
        "held": bool(level) and bool(real[kind] >= float(level)),
        "recall": real["recall"],
    }


def summarised(trials):
    frame = pl.DataFrame(trials)
    recall, precision = (frame.filter(pl.col("goal").str.starts_with(kind), "met") for kind in ("recall", "precision"))
    return {
        "Tables": len(frame),
        "AUC covered": f"{frame['auc_covered'].mean():.1%}",
        "Recall covered": f"{frame['recall_covered'].mean():.1%}",
        "AUC bias": f"{frame['auc_error'].mean():+.4f}",
        "Recall goal held": f"{recall['held'].sum()} of {len(recall)}",
        "Mean recall": f"{recall['recall'].mean():.3f}" if len(recall) else "",
        "Precision goal held": f"{precision['held'].sum()} of {len(precision)}",
    }


def _job(arguments):
    return trial(*arguments)


def run(tables=300):
    """Of each setting's tables, two thirds ask for recall and a sixth each for F1 and precision."""
    everything, goals = [], [GOALS[0]] * 4 + list(GOALS[1:])
    with ProcessPoolExecutor(2, mp_context=get_context("spawn")) as pool:
        for number, (truth, rows, rate) in enumerate(SETTINGS):
            jobs = [(truth, rows, rate, goals[at % 6], 1000 * number + at) for at in range(tables)]
            trials = list(pool.map(_job, jobs, chunksize=5))
            everything += trials
            yield {"Setting": f"{truth}, {rows:,} rows, {rate:.0%} positive", **summarised(trials)}
    yield {"Setting": "**all**", **summarised(everything)}
