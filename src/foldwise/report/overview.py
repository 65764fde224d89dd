"""The first screen in plain words: one verdict, and the few figures behind it."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal, NamedTuple

from foldwise.messages.message import Message
from foldwise.report.formats import figure, percent, quoted
from foldwise.report.wording import basis, first_few, sentences
from foldwise.settings.goal import parse_goal
from foldwise.study.result import Estimate, Finding, Metric, Result, Shift

Tone = Literal["good", "warn", "bad", "plain"]

_GRADES = ((0.9, "grade_very_good"), (0.8, "grade_good"), (0.7, "grade_fair"), (0.0, "grade_weak"))  # by AUC
_GOAL_STATES: dict[str | bool | None, tuple[str, Tone]] = {
    True: ("state_met", "good"),
    False: ("state_not_met", "bad"),
    "holds": ("state_holds", "good"),
    "unclear": ("state_unclear", "warn"),
    "fails": ("state_missed", "bad"),
    None: ("state_not_checked", "plain"),
}
_STABLE_PSI = 0.1
_whole_percent = partial(percent, digits=0)


class Verdict(NamedTuple):
    text: Message
    tone: Tone = "plain"


class Tile(NamedTuple):
    title: Message
    value: Message | str
    meaning: Message
    interval: Message | str = ""
    tone: Tone = "plain"


def verdict(result: Result) -> Verdict:
    text, tone = _grade(result)
    cautions = [
        Message(kind, names=first_few(map(quoted, names)), count=len(names))
        for kind, names in (("verdict_never_finds", result.never_found), ("verdict_left_out", result.leaks))
        if names
    ]
    return Verdict(sentences(text, *cautions), "warn" if cautions and tone != "bad" else tone)


def _grade(result: Result) -> Verdict:
    kinds, left_out = {finding.kind for finding in result.findings}, result.leaks
    if "training_rows" in kinds:
        return Verdict(Message("verdict_training_rows", share=_whole_percent(result.training_share)), "bad")
    if any(finding.kind == "leak" and finding.column not in left_out for finding in result.findings):
        return Verdict(Message("verdict_leak"), "bad")
    auc = result.estimate.roc_auc if result.estimate else None
    if auc is None or auc.value is None or auc.low is None:
        lack = Message("verdict_few_classes" if auc else "verdict_no_labels")
        return Verdict(sentences(lack, Message("verdict_shifted")), "warn") if "drift" in kinds else Verdict(lack)
    if "no_skill" in kinds or auc.low <= 0.5:
        return Verdict(Message("verdict_no_skill"), "bad")
    grade, goal = next(kind for least, kind in _GRADES if auc.value >= least), _goal(result).tone
    task = "skill_at_classes" if result.positive is None else "skill_at_positive"
    skill = Message(task, grade=Message(grade), label=result.positive)
    reservations: list[tuple[bool, str, Tone]] = [
        (goal == "bad", "verdict_goal_missed", "bad"),
        ("skill_fell" in kinds, "verdict_skill_fell", "bad"),
        (goal == "warn", "verdict_goal_unclear", "warn"),
        ("drift" in kinds, "verdict_drift", "warn"),
        ("few_positives" in kinds, "verdict_few_rows", "warn"),
    ]
    for applies, kind, tone in reservations:
        if applies:
            return Verdict(Message(kind, skill=skill), tone)
    text = Message("verdict_goal_met" if goal == "good" else "verdict_skill", skill=skill)
    return Verdict(text, "warn" if grade == "grade_weak" else "good")


def tiles(result: Result) -> Iterator[Tile]:
    if result.estimate:
        yield from _performance(result.estimate, result.positive, (result.fit_estimate or {}).get("roc_auc"))
    if result.threshold.value is not None and result.threshold.goal:
        yield _goal(result)
    if result.drift:
        state, tone = drift_status(result.drift.score, result)
        yield Tile(Message("tile_drift"), state, Message("means_drift", psi=figure(result.drift.score.psi)), tone=tone)


def finding_tone(finding: Finding, result: Result) -> Tone:
    if finding.kind == "goal":
        return _goal(result).tone
    if finding.kind == "leak" and finding.column in result.leaks:
        return "warn"
    return "bad" if finding.kind in ("leak", "no_skill", "training_rows", "skill_fell") else "warn"


def drift_status(shift: Shift, result: Result) -> Verdict:
    if any(finding.kind == "drift" and finding.column == shift.name for finding in result.findings):
        return Verdict(Message("state_shifted"), "bad")
    if shift.psi >= _STABLE_PSI + shift.psi_by_chance:
        return Verdict(Message("state_moving"), "warn")
    return Verdict(Message("state_stable"), "good")


def outcomes(result: Result) -> dict[str, float]:
    """The confusion matrix as the positive class against the rest."""
    assert result.positive is not None
    matrix, at = result.confusion, result.classes.index(result.positive)
    others = matrix[:at] + matrix[at + 1 :]
    return {
        "caught": matrix[at][at],
        "missed": sum(matrix[at]) - matrix[at][at],
        "false alarms": sum(row[at] for row in others),
        "rightly passed": sum(sum(row) - row[at] for row in others),
    }


def _performance(estimate: Estimate, positive: object, auc_in_fit: Metric | None) -> Iterator[Tile]:
    rows = Message("unit_weighted_rows" if estimate.weighted else "unit_rows")

    def tile(title: str, metric: Metric, meaning: str, shown: Callable[[float | None], str] = _whole_percent) -> Tile:
        interval = (
            "" if metric.value is None else Message("low_to_high", low=shown(metric.low), high=shown(metric.high))
        )
        return Tile(Message(title), shown(metric.value), Message(meaning, label=positive, rows=rows), interval)

    auc = tile("tile_auc", estimate.roc_auc, "means_class_auc" if positive is None else "means_auc", figure)
    before = Message("fit_estimated", auc=figure(auc_in_fit.value)) if auc_in_fit else None
    yield auc._replace(meaning=sentences(auc.meaning, before))
    if positive is None:
        yield tile("tile_right", estimate.accuracy, "means_accuracy")
        yield tile("tile_typical", estimate.recall, "means_class_recall")
    else:
        yield tile("tile_caught", estimate.recall, "means_recall")
        yield tile("tile_right", estimate.precision, "means_precision")


def _goal(result: Result) -> Tile:
    threshold, title = result.threshold, Message("tile_goal")
    goal = parse_goal(threshold.goal or "f1")
    if goal.kind == "f1":
        return Tile(title, Message("state_best_f1"), Message("means_f1_goal"))
    if goal.value is None:
        return Tile(title, Message("state_best_accuracy"), Message("means_accuracy_goal"))
    if goal.kind == "cost":
        return Tile(title, Message("state_least_cost"), Message("means_cost", cost=goal.value))
    meaning = Message(
        "means_recall_goal" if goal.kind == "recall" else "means_precision_goal",
        percent=100 * goal.value,
        label=result.positive,
        basis=basis(bool(result.estimate and result.estimate.weighted)),
        confidence=Message("with_confidence", percent=100 * (threshold.confidence or 0)) if result.chosen else "",
    )
    state, tone = _GOAL_STATES[threshold.met if result.chosen else threshold.verdict]
    return Tile(title, Message(state), meaning, tone=tone)
