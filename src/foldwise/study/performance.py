"""The part of a result that says how good a model is: estimates, confusion counts and curves."""

import operator
from collections.abc import Sequence
from dataclasses import asdict
from functools import reduce
from typing import Literal

import numpy as np
from msgspec.structs import replace

from foldwise.core.table import Label
from foldwise.metrics.confusion import Confusion
from foldwise.metrics.intervals import Interval
from foldwise.metrics.outcome import Histogram, Outcome
from foldwise.metrics.ranking import Ranking
from foldwise.metrics.thresholds import price
from foldwise.search.weights import Weighting
from foldwise.study.result import CalibrationBand, ClassSummary, Curves, Estimate, Metric, Result, Weights

_CURVE_POINTS = 150  # along each of two axes


def table_weights(weighting: Weighting) -> Weights | None:
    if weighting.column is None:
        return None
    return Weights(weighting.column, weighting.is_counts, weighting.class_totals.tolist())


def with_performance(
    result: Result,
    outcomes: Sequence[Outcome],
    intervals: dict[str, Interval],
    method: Literal["nested", "holdout", "test file"],
    weighting: Weighting,
) -> Result:
    """`weighting` is that of the measured rows. Counts are given in the user's unit."""
    outcome, classes, positive = reduce(operator.add, outcomes), result.classes, result.positive
    confusion = Confusion(outcome.confusion.sum(axis=0) * weighting.unit)
    shares = confusion.support[confusion.support > 0] / confusion.support.sum()
    errors = [scores.auc_error for scores in outcome.scores if isinstance(scores, Histogram)]
    estimate = Estimate(
        method=method,
        splits=len(outcomes),
        rows=round(confusion.support.sum()) if weighting.is_counts else outcome.rows,
        weighted=weighting.is_weighted,
        base_log_loss=float(-shares @ np.log(shares)),
        roc_auc_error_bound=max(errors, default=None),
        split=None,
        if_independent=None,
        **{name: Metric(**asdict(interval)) for name, interval in intervals.items()},
    )
    per_class = list(map(ClassSummary, classes, confusion.support, confusion.precision, confusion.recall, confusion.f1))
    ranked = zip(classes if positive is None else [positive], outcome.scores, strict=True)
    curves = [_curves(label, scores.ranking(), weighting.unit) for label, scores in ranked]
    result = replace(result, estimate=estimate, confusion=confusion.matrix.tolist(), per_class=per_class, curves=curves)
    if positive is not None and confusion.support[at := classes.index(positive)] > 0:
        flagged = confusion.predicted[at] / confusion.support.sum()
        result.price = price(confusion.recall[at], confusion.precision[at], flagged, positive, weighting.is_weighted)
    return result


def _curves(label: Label, ranking: Ranking, unit: float) -> Curves:
    """Points spread evenly over the rows, and again over the positives, so that a rare class is drawn as finely."""
    ranking = Ranking(ranking.thresholds, ranking.true_positives * unit, ranking.false_positives * unit)
    marks = np.linspace(0, 1, _CURVE_POINTS + 1)
    places = [np.searchsorted(totals, marks * totals[-1]) for totals in (ranking.flagged, ranking.true_positives)]
    kept = np.unique(np.concatenate(places))
    points = Ranking(ranking.thresholds[kept], ranking.true_positives[kept], ranking.false_positives[kept])
    return Curves(
        label=label,
        threshold=points.thresholds.tolist(),
        true_positives=points.true_positives.tolist(),
        false_positives=points.false_positives.tolist(),
        precision=points.precision.round(5).tolist(),
        recall=points.recall.round(5).tolist(),
        false_positive_rate=points.false_positive_rate.round(5).tolist(),
        flagged_share=points.lift_curve.flagged_share.round(5).tolist(),
        lift=points.lift_curve.lift.round(4).tolist(),
        positives=ranking.positives,
        negatives=ranking.negatives,
        calibration=_calibration(ranking),
    )


def _calibration(ranking: Ranking) -> list[CalibrationBand]:
    """Predicted against observed rate, in bands that are narrow where either class is dense."""
    weights, hits = np.diff(ranking.flagged, prepend=0.0), np.diff(ranking.true_positives, prepend=0.0)
    expected = weights * ranking.thresholds
    progress = (ranking.flagged / ranking.flagged[-1] + expected.cumsum() / max(expected.sum(), 1e-300)) / 2
    band = np.ceil(progress * 10 - 1e-9).astype(int)
    sums = np.array([np.bincount(band, values) for values in (weights, expected, hits)]).T[::-1]
    return [CalibrationBand(rows, mean / rows, seen / rows) for rows, mean, seen in sums.tolist() if rows > 0]
