"""A model on later data: drift always, and performance where there are labels."""

import math
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from foldwise.core.counts import Counts, tally
from foldwise.core.model import Model, decide
from foldwise.core.partition import Groups, number_text
from foldwise.core.table import Rows
from foldwise.data.parsing.apply import Labelled
from foldwise.errors import FoldwiseError
from foldwise.metrics.confusion import Confusion
from foldwise.metrics.drift import psi
from foldwise.metrics.intervals import Interval
from foldwise.search.parts import sampled_times
from foldwise.search.weights import Weighting, expanded
from foldwise.settings.goal import parse_goal
from foldwise.study.columns import shortened
from foldwise.study.findings import Finding, about_classes, gravest_first
from foldwise.study.measure import measure, unseen_labels
from foldwise.study.overlap import training_share
from foldwise.study.performance import performance
from foldwise.study.profile import watched_score
from foldwise.study.result import versions

_SHIFTED = 0.25  # the usual bar for a PSI that calls for action
_MOST_PERIODS = 36
_LEAST_FALL = 0.01  # in AUC; on huge tables a smaller one is beyond chance, but of no account


def review(model: Model, listed: Labelled, time: str | None) -> dict[str, Any]:
    baseline = model.baseline
    later, weighting = expanded(listed, model.classes, bool(baseline and baseline.from_counts))
    fit_estimate = {name: Interval(*ends) for name, ends in baseline.estimate.items()} if baseline else {}
    result: dict[str, Any] = {
        "target": model.target,
        "classes": model.classes,
        "positive": None if model.positive is None else model.classes[model.positive],
        "rows": listed.rows,
        "class_rows": listed.class_rows,
        "weights": weighting.described(),
        "unlabelled_rows": later.unlabelled,
        "threshold": {"value": model.threshold, "goal": model.goal, "confidence": model.confidence, "met": None},
        "estimate": None,
        "fit_estimate": {name: asdict(interval) for name, interval in fit_estimate.items()} or None,
        "training_share": None,
    }
    found = unseen_labels(later)
    if later.class_rows.any():
        outcome, intervals = measure(model, later)
        result |= performance([outcome], intervals, "test file", model.classes, model.positive, weighting)
        if baseline and baseline.sketch:
            result["training_share"] = training_share(baseline.sketch, later.blocks, model.kinds, weighting.is_counts)
        found += [*_about_training_rows(result["training_share"]), *_about_skill(fit_estimate, intervals)]
        found += about_classes(result["per_class"])
        result["threshold"] |= _verdict(model, intervals)
        if result["threshold"]["met"] is False:
            found.append(Finding("goal", None, result["threshold"]["message"]))
    result["drift"] = drift = _drift(model, later, time, weighting)
    if drift is None:
        found.append(
            Finding(
                "no_baseline",
                None,
                "This model holds no record of its training rows, so drift cannot be measured; make it with `fit`.",
            )
        )
    for one in [drift["score"], *drift["columns"]] if drift else []:
        if one["psi"] >= _SHIFTED + one["psi_by_chance"]:
            subject = "The score" if one["name"] is None else f"The column {one['name']!r}"
            found.append(Finding("drift", one["name"], f"{subject} has shifted since training (PSI {one['psi']:.2f})."))
    return result | {
        "findings": [asdict(finding) for finding in gravest_first(found)],
        "data": {"files": [path.name for path in later.source.paths], "sha256": later.source.fingerprint()},
        "notes": [*later.source.notes, *later.notes, *weighting.notes()],
        "versions": versions(),
    }


def _about_training_rows(share: float | None) -> Iterator[Finding]:
    if share:
        subject = "These are" if share > 0.995 else f"About {share:.0%} of these rows are"
        message = f"{subject} rows that the model was trained on, so the figures flatter it; evaluate it on new rows."
        yield Finding("training_rows", None, message)


def _about_skill(fit_estimate: dict[str, Interval], intervals: dict[str, Interval]) -> Iterator[Finding]:
    before, now = fit_estimate.get("roc_auc"), intervals["roc_auc"]
    # The two figures come from different rows, so their margins add in quadrature.
    if before and before.value - now.value > max(
        math.hypot(before.value - before.low, now.high - now.value), _LEAST_FALL
    ):
        yield Finding(
            "skill_fell", None, f"The model's skill has fallen: its AUC is {now}, and was {before} in the fit."
        )


def _verdict(model: Model, intervals: dict[str, Interval]) -> dict[str, Any]:
    """A goal has failed only where the whole interval lies below it; a shortfall within chance is said to be that."""
    goal = parse_goal(model.goal) if model.goal else None
    if goal is None or goal.value is None or not goal.is_promise or math.isnan((seen := intervals[goal.kind]).value):
        return {}
    if seen.value >= goal.value:
        return {"met": True, "verdict": "holds", "message": f"The goal {goal} holds: {goal.kind} is {seen}."}
    if seen.high >= goal.value:
        message = f"The goal {goal} is missed, but by no more than chance allows: {goal.kind} is {seen}."
        return {"met": False, "verdict": "unclear", "message": message}
    return {"met": False, "verdict": "fails", "message": f"The goal {goal} no longer holds: {goal.kind} is {seen}."}


def _drift(model: Model, later: Labelled, time: str | None, weighting: Weighting) -> dict[str, Any] | None:
    if model.baseline is None:
        return None
    starts, names = _periods(later) if time else (np.empty(0), ["all"])
    watched: dict[str | None, Counts] = {None: model.baseline.score, **model.baseline.columns}  # type: ignore[dict-item]
    totals, confusions, squares = later.blocks.sum(_by_period, model, watched, starts)
    rows = totals[None].sum(axis=1)
    filled = np.flatnonzero(rows > 0)
    if not len(filled):
        raise FoldwiseError("Every row has a weight of 0, so there is nothing to compare; check --weight.")
    squares = rows if weighting.is_counts else squares
    # Kish's effective rows for each unit of weight: in training, in all these rows, and in each period.
    density = rows.sum() / squares.sum()
    densities = (
        _training_density(model, rows.sum() * density, density if weighting.is_weighted else None),
        density,
        {at: rows[at] / squares[at] for at in filled.tolist() if time},
    )
    shifts = [_shift(name, counts, totals[name], *densities) for name, counts in watched.items()]
    periods = [
        {"period": names[at], "rows": rows[at], **_rates(Confusion(confusions[at]), model.positive)} for at in filled
    ]
    columns = sorted(shifts[1:], key=lambda one: -one["psi"])
    return {"score": shifts[0], "columns": columns, "time": time, "periods": periods if time else []}


def _training_density(model: Model, later_rows: float, later_density: float | None) -> float:
    assert model.baseline is not None
    total = model.baseline.score.totals.sum()
    if model.baseline.effective_rows:
        return model.baseline.effective_rows / total
    if model.weight is None:
        return 1.0
    # Format 1 kept only sums of weights, so take the later rows to have the same weights, or else to be as many.
    return later_density or later_rows / total


def _shift(
    name: str | None,
    expected: Counts,
    by_period: np.ndarray,
    training_density: float,
    density: float,
    period_densities: dict[int, float],
) -> dict[str, Any]:
    totals, partition = by_period.sum(axis=0), expected.partition
    before, after = expected.totals * training_density, totals * density
    shares = zip(partition.labels(), before / before.sum(), after / after.sum(), strict=True)
    return {
        "name": name,
        "psi": psi(before, after),
        "psi_by_chance": (np.count_nonzero(before) - 1) * (1 / before.sum() + 1 / after.sum()),
        "psi_by_period": [psi(before, by_period[at] * scale) for at, scale in period_densities.items()],
        "unseen_rows": totals[partition.unseen_slot] if isinstance(partition, Groups) else None,
        "bins": [{"bin": shortened(label), "expected": old, "observed": new} for label, old, new in shares],
    }


def _rates(confusion: Confusion, positive: int | None) -> dict[str, float]:
    if positive is None or not confusion.support.any():
        return {"accuracy": confusion.accuracy}
    rate = confusion.support[positive] / confusion.support.sum()
    return {
        "accuracy": confusion.accuracy,
        "rate": rate,
        "precision": confusion.precision[positive],
        "recall": confusion.recall[positive],
    }


def _periods(later: Labelled) -> tuple[np.ndarray, list[str]]:
    """Where each period but the first starts, and all their names: days, months or years; else values or tenths."""
    times = sampled_times(later.blocks, later.rows)
    if later.dated:
        days = np.floor(times).astype(np.int64).astype("datetime64[D]")
        choices = [np.unique(days.astype(f"datetime64[{unit}]")) for unit in "DMY"]
        periods = next((one for one in choices if len(one) <= _MOST_PERIODS), choices[-1])
        return periods[1:].astype("datetime64[D]").astype(np.float64), periods.astype(str).tolist()
    starts = np.unique(times)
    if len(starts) <= _MOST_PERIODS:
        return starts[1:], [number_text(start) for start in starts]
    starts = np.unique(times[len(times) * np.arange(10) // 10])
    return starts[1:], [f"from {number_text(start)}" for start in starts]


def _by_period(
    rows: Rows, model: Model, watched: dict[str | None, Counts], starts: np.ndarray
) -> tuple[dict[str | None, np.ndarray], np.ndarray, np.ndarray]:
    count, classes = len(starts) + 1, len(model.classes)
    period = np.zeros(rows.table.rows, np.intp) if rows.times is None else starts.searchsorted(rows.times, "right")
    probabilities, totals = model.probabilities(rows.table), {}
    for name, counts in watched.items():
        column = watched_score(model, probabilities) if name is None else rows.table.columns[name]
        totals[name] = tally(period, count, counts.partition.assign(column), counts.partition.size, rows.weights)
    known, predicted = rows.labels >= 0, decide(probabilities, model.positive, model.threshold)
    cells = (period * classes + rows.labels)[known]
    confusions = tally(cells, count * classes, predicted[known], classes, rows.weights[known])
    return totals, confusions.reshape(count, classes, classes), np.bincount(period, rows.weights**2, count)
