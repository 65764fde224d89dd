"""The part of a result that says how good a model is: estimates, confusion counts and curves."""

import operator
from collections.abc import Sequence
from dataclasses import asdict
from functools import reduce
from typing import Any

import numpy as np

from foldwise.core.table import Label
from foldwise.metrics.confusion import Confusion
from foldwise.metrics.intervals import Interval
from foldwise.metrics.outcome import Histogram, Outcome
from foldwise.metrics.ranking import Ranking
from foldwise.metrics.thresholds import price
from foldwise.search.weights import Weighting

_CURVE_POINTS = 150  # along each of two axes


def performance(
    outcomes: Sequence[Outcome],
    intervals: dict[str, Interval],
    method: str,
    classes: Sequence[Label],
    positive: int | None,
    weighting: Weighting,
) -> dict[str, Any]:
    """`weighting` is that of the measured rows. Counts are given in the user's unit."""
    outcome = reduce(operator.add, outcomes)
    confusion = Confusion(outcome.confusion.sum(axis=0) * weighting.unit)
    shares = confusion.support / confusion.support.sum()
    rows = round(confusion.support.sum()) if weighting.is_counts else outcome.rows
    estimate = {"method": method, "splits": len(outcomes), "rows": rows, "weighted": weighting.is_weighted}
    estimate |= {name: asdict(interval) for name, interval in intervals.items()}
    estimate["base_log_loss"] = float(-shares[shares > 0] @ np.log(shares[shares > 0]))
    if isinstance(outcome.scores[0], Histogram):
        estimate["roc_auc_error_bound"] = max(one.auc_error for one in outcome.scores)
    by_class = zip(classes, confusion.support, confusion.precision, confusion.recall, confusion.f1, strict=True)
    ranked = classes if positive is None else [classes[positive]]
    result = {
        "estimate": estimate,
        "confusion": confusion.matrix.tolist(),
        "per_class": [
            dict(zip(("class", "support", "precision", "recall", "f1"), row, strict=True)) for row in by_class
        ],
        "curves": [
            {"class": label, **_curves(scores.ranking(), weighting.unit)}
            for label, scores in zip(ranked, outcome.scores, strict=True)
        ],
        "price": None,
    }
    if positive is not None and confusion.support[positive] > 0:
        flagged = confusion.predicted[positive] / confusion.support.sum()
        recall, precision = confusion.recall[positive], confusion.precision[positive]
        result["price"] = price(recall, precision, flagged, classes[positive], weighting.is_weighted)
    return result


def _curves(ranking: Ranking, unit: float) -> dict[str, Any]:
    """Points spread evenly over the rows, and again over the positives, so that a rare class is drawn as finely."""
    ranking = Ranking(ranking.thresholds, ranking.true_positives * unit, ranking.false_positives * unit)
    marks = np.linspace(0, 1, _CURVE_POINTS + 1)
    places = [np.searchsorted(totals, marks * totals[-1]) for totals in (ranking.flagged, ranking.true_positives)]
    kept = np.unique(np.concatenate(places))
    points = Ranking(ranking.thresholds[kept], ranking.true_positives[kept], ranking.false_positives[kept])
    columns = {
        "threshold": points.thresholds,
        "true_positives": points.true_positives,
        "false_positives": points.false_positives,
        "precision": points.precision.round(5),
        "recall": points.recall.round(5),
        "false_positive_rate": points.false_positive_rate.round(5),
        "flagged_share": points.lift_curve.flagged_share.round(5),
        "lift": points.lift_curve.lift.round(4),
    }
    curves: dict[str, Any] = {name: values.tolist() for name, values in columns.items()}
    return curves | {
        "positives": ranking.positives,
        "negatives": ranking.negatives,
        "calibration": _calibration(ranking),
    }


def _calibration(ranking: Ranking) -> list[dict[str, float]]:
    """Predicted against observed rate, in bands that are narrow where either class is dense."""
    weights, hits = np.diff(ranking.flagged, prepend=0.0), np.diff(ranking.true_positives, prepend=0.0)
    expected = weights * ranking.thresholds
    progress = (ranking.flagged / ranking.flagged[-1] + expected.cumsum() / max(expected.sum(), 1e-300)) / 2
    band = np.ceil(progress * 10 - 1e-9).astype(int)
    sums = np.array([np.bincount(band, values) for values in (weights, expected, hits)]).T[::-1]
    return [
        {"rows": rows, "predicted": mean / rows, "observed": seen / rows}
        for rows, mean, seen in sums.tolist()
        if rows > 0
    ]
