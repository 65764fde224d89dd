"""A model on new data: drift always, and performance where there are labels."""

import math
from collections.abc import Iterator

from msgspec.structs import replace

from foldwise.core.model import Model
from foldwise.data.inference.labelled import Labelled
from foldwise.messages.message import Message
from foldwise.search.weights import expanded
from foldwise.settings.goal import parse_goal
from foldwise.study.drift import measure_drift
from foldwise.study.findings import about_outcome, gravest_first
from foldwise.study.measure import measure, unseen_labels
from foldwise.study.performance import table_weights, with_performance
from foldwise.study.result import Decision, Drift, Estimate, Finding, Metric, Provenance, Result
from foldwise.study.result_file import versions, with_nulls
from foldwise.study.sketch import training_share

_SHIFTED = 0.25  # the usual bar for a PSI that calls for action
_LEAST_FALL = 0.01  # in AUC; on huge tables a smaller one is beyond chance, but of no account


def evaluate_model(model: Model, listed: Labelled, time: str | None) -> Result:
    baseline = model.baseline
    table, weighting = expanded(listed, model.classes, bool(baseline and baseline.from_counts))
    result = Result(
        target=model.target,
        classes=list(model.classes),
        positive=None if model.positive is None else model.classes[model.positive],
        rows=listed.rows,
        class_rows=listed.class_rows.tolist(),
        weights=table_weights(weighting),
        unlabelled_rows=table.unlabelled,
        threshold=Decision(model.threshold, model.goal, model.confidence),
        data=Provenance([path.name for path in table.source.paths], table.source.fingerprint()),
        notes=[*table.source.notes, *table.notes, *weighting.notes()],
        versions=versions(),
    )
    if table.class_rows.any():
        result = with_performance(result, *measure(model, table), "test file", weighting)
    if baseline:
        result.drift = measure_drift(model, baseline, table, time, weighting)
        result.fit_estimate = {name: Metric(*figures) for name, figures in baseline.estimate.items()} or None
        if baseline.sketch and result.estimate:
            result.training_share = training_share(baseline.sketch, table.blocks, model.kinds, weighting.is_counts)
    found = unseen_labels(table)
    if result.estimate:
        result.threshold = _with_verdict(result.threshold, result.estimate)
        found += [*_about_training_rows(result.training_share), *about_outcome(result)]
        if before := (result.fit_estimate or {}).get("roc_auc"):
            found += _about_fall(before, result.estimate.roc_auc)
    result.findings = gravest_first([*found, *_about_drift(result.drift)])
    return with_nulls(result)


def _with_verdict(decision: Decision, estimate: Estimate) -> Decision:
    """A goal has failed only where the whole interval lies below it; a shortfall within chance is said to be that."""
    goal = parse_goal(decision.goal or "f1")
    if not goal.is_promise or math.isnan((seen := getattr(estimate, goal.kind)).value):
        return decision
    verdict = "holds" if seen.value >= goal.value else "unclear" if seen.high >= goal.value else "fails"
    kind = {"holds": "goal_holds", "unclear": "goal_unclear", "fails": "goal_fails"}[verdict]
    message = Message(kind, goal=str(goal), metric=goal.kind, seen=seen.in_words())
    return replace(decision, met=verdict == "holds", verdict=verdict, message=message)


def _about_training_rows(share: float | None) -> Iterator[Finding]:
    if share:
        kind = "all_training_rows" if share > 0.995 else "some_training_rows"
        yield Finding("training_rows", None, Message(kind, share=share))


def _about_fall(before: Metric, now: Metric) -> Iterator[Finding]:
    if before.value is None or before.low is None or now.value is None or now.high is None:
        return
    # The two figures come from different rows, so their margins add in quadrature.
    margin = math.hypot(before.value - before.low, now.high - now.value)
    if before.value - now.value > max(margin, _LEAST_FALL):
        yield Finding("skill_fell", None, Message("skill_fell", now=now.in_words(), before=before.in_words()))


def _about_drift(drift: Drift | None) -> Iterator[Finding]:
    if drift is None:
        yield Finding("no_baseline", None, Message("no_baseline"))
        return
    for shift in (drift.score, *drift.columns):
        if shift.psi >= _SHIFTED + shift.psi_by_chance:
            subject = Message("subject_score") if shift.name is None else Message("subject_column", name=shift.name)
            yield Finding("drift", shift.name, Message("has_shifted", subject=subject, psi=shift.psi))
