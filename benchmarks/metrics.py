"""`fw.evaluate` against the scikit-learn calls that give the same class report, curves and losses."""

import numpy as np
from sklearn import metrics

import foldwise as fw
from benchmarks.harness import Comparison, timed

TITLE = "Metrics"


def sample(rows, classes):
    random = np.random.default_rng(0)
    truth = (random.random(rows) < 0.2).astype(int) if classes == 2 else random.integers(classes, size=rows)
    odds = np.exp(random.normal(size=(rows, classes)) + 1.5 * np.eye(classes)[truth])
    probabilities = odds / odds.sum(axis=1, keepdims=True)
    return truth, probabilities.argmax(axis=1), probabilities[:, 1].copy() if classes == 2 else probabilities


def with_scikit_learn(truth, predicted, scores):
    """The areas are taken from the curves, which spares the peer two more sorts."""
    report = metrics.classification_report(truth, predicted, output_dict=True)
    metrics.confusion_matrix(truth, predicted)
    areas = []
    for label, column in [(1, scores)] if scores.ndim == 1 else enumerate(scores.T):
        alarms, hits, _ = metrics.roc_curve(truth == label, column)
        precision, recall, _ = metrics.precision_recall_curve(truth == label, column)
        areas.append([metrics.auc(alarms, hits), -np.diff(recall) @ precision[:-1]])
    losses = metrics.log_loss(truth, scores), metrics.brier_score_loss(truth, scores)
    return [report["macro avg"]["f1-score"], report["weighted avg"]["precision"], *np.mean(areas, axis=0), *losses]


def with_foldwise(truth, predicted, scores):
    result = fw.evaluate(truth, predicted, scores)
    for label in result.rankings:
        result.roc_curve(label)
        result.precision_recall_curve(label)
    areas = result.roc_auc, result.average_precision
    return [result.macro.f1, result.weighted.precision, *areas, result.log_loss, result.brier]


def compare(rows, classes, goal):
    data = sample(rows, classes)
    peer_seconds, theirs = timed(lambda: with_scikit_learn(*data))
    our_seconds, ours = timed(lambda: with_foldwise(*data))
    work = f"Class report, curves and losses, {rows:,} rows, {classes} classes"
    gap = np.abs(np.subtract(ours, theirs)).max()
    return Comparison(work, "scikit-learn", peer_seconds, our_seconds, goal, f"differ by at most {gap:.0e}")


def run():
    yield compare(5_000_000, 2, goal=8)
    yield compare(300, 2, goal=1)
    yield compare(100_000, 30, goal=1)
