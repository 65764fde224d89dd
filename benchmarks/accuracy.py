"""Test AUC and log loss on the public two-class tables, with every tool at its defaults on the same outer folds.

The outer folds are shuffled. foldwise finds that the rows of `bank-additional-full`, `steel_plate_faults` and
`nanjing_housing` (and in some folds `hmeq`) depend on each other, and tunes for new ones, which costs it on folds that
reward recognising them.
"""

import json
import warnings
from pathlib import Path

import numpy as np
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold

import foldwise as fw
from benchmarks import public_tables
from benchmarks.accuracy_peers import PEERS

TITLE = "Accuracy"
# The peers are seeded and take half an hour, so their scores are kept until this folder is deleted.
KEPT = Path(__file__).resolve().parents[1] / ".cache" / "accuracy"
SECOND_COPIES = ("german.data", "adult-test.csv.gz")  # of germancredit.csv and adult.data.gz


def cross_validated(fit, frame, labels):
    """The mean AUC and log loss over five stratified folds."""
    scores = []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(frame, labels):
        with warnings.catch_warnings(action="ignore"):
            risk = fit(frame.iloc[train], labels[train]).predict_proba(frame.iloc[test])[:, 1]
        scores.append((roc_auc_score(labels[test], risk), log_loss(labels[test], risk)))
    return np.mean(scores, axis=0).tolist()


def kept(file, peer, fit, frame, labels):
    path = KEPT / f"{file}.{peer}.json"
    if not path.exists():
        KEPT.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(cross_validated(fit, frame, labels)))
    return json.loads(path.read_text())


def ours(frame, labels):
    """The same search as `fw.fit`, without the estimate that `fit` makes of it."""
    return fw.Classifier().fit(frame, labels)


def run():
    results = []
    for file, entry in public_tables.catalogue().items():
        if entry["task"] != "binary" or entry["text_columns"] or file in SECOND_COPIES:
            continue
        frame, labels = public_tables.load(file)
        if labels.sum() < 200:
            continue
        scores = {"foldwise": cross_validated(ours, frame, labels)}
        scores |= {peer: kept(file, peer, fit, frame, labels) for peer, fit in PEERS.items()}
        results.append(scores)
        lead = scores["foldwise"][0] - max(scores["scikit-learn"][0], scores["optbinning"][0])
        yield _row(file, scores, f"{lead:+.4f}" + (" **missed**" if lead < -0.005 else ""))
    yield _row("**mean**", {tool: np.mean([scores[tool] for scores in results], axis=0) for tool in results[0]}, "")


def _row(name, scores, lead):
    cells = {tool: f"{auc:.4f} / {loss:.4f}" for tool, (auc, loss) in scores.items()}
    return {"Table (AUC / log loss)": name, **cells, "AUC over the better regression": lead}
