"""Is the headline right on tables that flatter a shuffled split, and are clean tables left alone?

Each trap gets `fit` with the goal `recall>=0.9`, and the saved model is then measured on truly new rows. The aims: the
claimed AUC within 0.03 of the real one on average, its interval reaching down to the real one in 90% of runs, and a
goal that is reported as met holding in 88%. Of the clean tables, under 5% should have their splits or columns changed.
"""

import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

import foldwise as fw
from benchmarks.trap_tables import CLEAN, TRAPS

TITLE = "Tables that flatter"
QUICK = {"numeric": "zscore", "penalty": "l2", "C": 1, "holdout": 0.3}  # the checks do not depend on the search


def trial(name, seed, **options):
    table, new, needed = TRAPS[name](np.random.default_rng(seed))
    with warnings.catch_warnings(action="ignore"):
        study = fw.fit(table, target="bad", goal="recall>=0.9", jobs=1, **needed, **options)
        scores = study.model.predict_proba(new)[:, 1]
    claim = study.estimate["roc_auc"]
    return {
        "claimed": claim.value,
        "low": claim.low,
        "shuffled": study.result["estimate"]["if_independent"],
        "real": roc_auc_score(new["bad"], scores),
        "met": study.threshold["met"],
        "recall": float((scores >= study.model.threshold)[new["bad"] == 1].mean()),
    }


def is_changed(name, seed):
    table = CLEAN[name](np.random.default_rng(seed))
    with warnings.catch_warnings(action="ignore"):
        result = fw.fit(table, target="bad", jobs=1, **QUICK).result
    columns = [column for column in result["columns"] if column["name"] not in ("id", "day")]
    is_as_given = all(
        column["used"] and (column["kind"] == "numeric") == (table[column["name"]].dtype.kind in "if")
        for column in columns
    )
    return result["estimate"]["if_independent"] is not None or not is_as_given


def summarised(trials):
    runs = pl.DataFrame(trials, infer_schema_length=None)
    met, gap, shuffled = runs.filter("met"), (runs["claimed"] - runs["real"]).mean(), runs["shuffled"].mean()
    return {
        "Shuffled": "" if shuffled is None else f"{shuffled:.3f}",
        "Claimed": f"{runs['claimed'].mean():.3f}",
        "Real": f"{runs['real'].mean():.3f}",
        "Gap": f"{gap:+.3f}" + (" **missed**" if abs(gap) > 0.03 else ""),
        "Interval reaches down": f"{(runs['low'] <= runs['real']).sum()} of {len(runs)}",
        "Goal held": f"{(met['recall'] >= 0.9).sum()} of {len(met)}",
    }


def run(seeds=20, clean_seeds=100, names=tuple(TRAPS)):
    everything = []
    with ProcessPoolExecutor(2, mp_context=get_context("spawn")) as pool:
        for name in names:
            trials = list(pool.map(trial, [name] * seeds, range(seeds)))
            everything += trials
            yield {"Trap": name, **summarised(trials)}
        yield {"Trap": "**all**", **summarised(everything), "Shuffled": ""}
        for name in CLEAN if clean_seeds else ():
            changed = sum(pool.map(is_changed, [name] * clean_seeds, range(clean_seeds), chunksize=10))
            yield {"Independent rows": name, "Splits or columns changed": f"{changed} of {clean_seeds}"}
