"""Plain words for the parts of a result, shared by the terminal summary and the page."""

from collections.abc import Iterable

from foldwise.messages.message import Message
from foldwise.report.formats import percent
from foldwise.study.result import Chosen, Estimate, Finding, LeaderboardRow, Result

METRIC_NAMES = {
    "roc_auc": "AUC",
    "ks": "KS",
    "average_precision": Message("name_average_precision"),
    "log_loss": Message("name_log_loss"),
    "recall": Message("name_recall"),
    "precision": Message("name_precision"),
    "f1": "F1",
    "accuracy": Message("name_accuracy"),
}
_PENALTIES = {"l1": "L1", "l2": "L2", "elasticnet": Message("elastic_net"), "none": Message("no_penalty")}
_METHODS = {"nested": "method_nested", "holdout": "method_holdout", "test file": "method_test_file"}
_MOST_NAMES = 8


def first_few(names: Iterable[str]) -> Message | str:
    names = list(names)
    shown, more = ", ".join(names[:_MOST_NAMES]), len(names) - _MOST_NAMES
    return Message("and_more", shown=shown, more=more) if more > 0 else shown


def sentences(*parts: Message | None) -> Message:
    return Message("in_sequence", parts=[part for part in parts if part])


def basis(is_weighted: bool) -> Message | str:
    return Message("basis_weight") if is_weighted else ""


def chosen_in_words(chosen: Chosen | LeaderboardRow) -> Message:
    penalty, strength = _PENALTIES[chosen.penalty or "none"], "" if chosen.C is None else f", C = {chosen.C:g}"
    treatments = {"numeric": chosen.numeric, "categorical": chosen.categorical}
    return Message("chosen_model", **treatments, penalty=penalty, strength=strength)


def method_in_words(estimate: Estimate) -> Message:
    return Message(_METHODS[estimate.method], splits=estimate.splits, rows=estimate.rows)


def size_in_words(result: Result) -> Message:
    if not result.weights:
        return Message("size_rows", rows=result.rows)
    if result.is_weighted:
        return Message("size_weighted", rows=result.rows, column=result.weights.column)
    labelled = sum(result.weights.class_totals)
    return Message("size_labelled_counts" if labelled else "size_counts", rows=result.rows, labelled=labelled)


def positive_rate(result: Result) -> float | None:
    assert result.positive is not None
    totals = result.weights.class_totals if result.weights else result.class_rows
    return totals[result.classes.index(result.positive)] / sum(totals) if sum(totals) else None


def source_of_counts(result: Result) -> Message | None:
    """Why a fit's counts are not those of the saved threshold; None where they are."""
    estimate, share = result.estimate, result.threshold.flagged_share
    if share is None or estimate is None or estimate.method == "test file":
        return None
    kind = "counts_from_splits" if estimate.splits > 1 else "counts_from_holdout"
    return Message(kind, share=percent(share), basis=basis(result.is_weighted))


def split_and_claim(estimate: Estimate) -> Message:
    """How rows were kept apart, and what shuffling them would have claimed."""
    auc = estimate.if_independent
    return sentences(estimate.split, None if auc is None else Message("shuffled_claim", auc=auc))


def brief_findings(result: Result) -> list[Finding]:
    """The findings, with those about several columns that record the outcome told as one."""
    if len(names := result.leaks) < 3:
        return result.findings
    others = [finding for finding in result.findings if finding.kind != "leak" or finding.column not in names]
    return [Finding("leak", names[0], Message("many_leaks", count=len(names), names=names)), *others]


def score_name(scoring: str) -> tuple[str, int]:
    """What to call a scikit-learn score, and the sign that turns it into that."""
    name = scoring.removeprefix("neg_")
    return str(METRIC_NAMES.get(name, name.replace("_", " "))), 1 if name == scoring else -1
