"""A model on later data: drift always, and performance where there are labels."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np

from foldwise.core.counts import Counts, tally
from foldwise.core.model import Model, decide
from foldwise.core.partition import Groups, number_text
from foldwise.core.table import Rows
from foldwise.data.scoring import Labelled
from foldwise.metrics.confusion import Confusion
from foldwise.metrics.drift import psi
from foldwise.metrics.intervals import Interval
from foldwise.search.parts import sampled_times
from foldwise.settings.goal import parse_goal
from foldwise.study.columns import shortened
from foldwise.study.leaks import Finding
from foldwise.study.measure import measure, unseen_labels
from foldwise.study.performance import performance
from foldwise.study.profile import watched_score
from foldwise.study.result import versions

_SHIFTED = 0.25  # the usual bar for a PSI that calls for action
_MOST_PERIODS = 36


def review(model: Model, later: Labelled, time: str | None) -> dict[str, Any]:
    result: dict[str, Any] = {
        "target": model.target,
        "classes": model.classes,
        "positive": None if model.positive is None else model.classes[model.positive],
        "rows": later.rows,
        "class_rows": later.class_rows,
        "unlabelled_rows": later.unlabelled,
        "threshold": {"value": model.threshold, "goal": model.goal, "confidence": model.confidence, "met": None},
        "estimate": None,
    }
    found = unseen_labels(later)
    if later.class_rows.any():
        outcome, intervals = measure(model, later)
        result |= performance([outcome], intervals, "test file", model.classes, model.positive)
        result["threshold"] |= _verdict(model, intervals)
        if result["threshold"]["met"] is False:
            found.insert(0, Finding("goal", None, result["threshold"]["message"]))
    result["drift"] = drift = _drift(model, later, time)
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
        "findings": [asdict(one) for one in found],
        "data": {"files": [path.name for path in later.source.paths], "sha256": later.source.fingerprint()},
        "notes": [*later.source.notes, *later.notes],
        "versions": versions(),
    }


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


def _drift(model: Model, later: Labelled, time: str | None) -> dict[str, Any] | None:
    if model.baseline is None:
        return None
    starts, names = _periods(later) if time else (np.empty(0), ["all"])
    watched: dict[str | None, Counts] = {None: model.baseline.score, **model.baseline.columns}  # type: ignore[dict-item]
    totals, confusions = later.blocks.sum(_by_period, model, watched, starts)
    rows = totals[None].sum(axis=1)
    filled = np.flatnonzero(rows > 0)
    shifts = [_shift(name, counts, totals[name], filled if time else filled[:0]) for name, counts in watched.items()]
    periods = [
        {"period": names[at], "rows": rows[at], **_rates(Confusion(confusions[at]), model.positive)} for at in filled
    ]
    columns = sorted(shifts[1:], key=lambda one: -one["psi"])
    return {"score": shifts[0], "columns": columns, "time": time, "periods": periods if time else []}


def _shift(name: str | None, expected: Counts, by_period: np.ndarray, periods: np.ndarray) -> dict[str, Any]:
    before, after, partition = expected.totals, by_period.sum(axis=0), expected.partition
    shares = zip(partition.labels(), before / before.sum(), after / after.sum(), strict=True)
    return {
        "name": name,
        "psi": psi(before, after),
        "psi_by_chance": (np.count_nonzero(before) - 1) * (1 / before.sum() + 1 / after.sum()),
        "psi_by_period": [psi(before, by_period[at]) for at in periods],
        "unseen_rows": after[partition.unseen_slot] if isinstance(partition, Groups) else None,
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
) -> tuple[dict[str | None, np.ndarray], np.ndarray]:
    count, classes = len(starts) + 1, len(model.classes)
    period = np.zeros(rows.table.rows, np.intp) if rows.times is None else starts.searchsorted(rows.times, "right")
    probabilities, totals = model.probabilities(rows.table), {}
    for name, counts in watched.items():
        column = watched_score(model, probabilities) if name is None else rows.table.columns[name]
        totals[name] = tally(period, count, counts.partition.assign(column), counts.partition.size, rows.weights)
    known, predicted = rows.labels >= 0, decide(probabilities, model.positive, model.threshold)
    cells = (period * classes + rows.labels)[known]
    return totals, tally(cells, count * classes, predicted[known], classes, rows.weights[known]).reshape(
        count, classes, classes
    )
