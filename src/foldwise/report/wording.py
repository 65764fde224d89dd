"""Plain words for the parts of a result, shared by the terminal summary and the page."""

from typing import Any

from foldwise.errors import listing
from foldwise.report.formats import percent

METRIC_NAMES = {
    "roc_auc": "AUC",
    "ks": "KS",
    "average_precision": "average precision",
    "log_loss": "log loss",
    "recall": "recall",
    "precision": "precision",
    "f1": "F1",
    "accuracy": "accuracy",
}


def chosen_in_words(chosen: dict[str, Any]) -> str:
    penalty = {"l1": "L1", "l2": "L2", "elasticnet": "elastic net", "none": "no penalty"}[chosen["penalty"]]
    strength = "" if chosen["C"] is None else f", C = {chosen['C']:g}"
    return f"{chosen['numeric']} numbers, {chosen['categorical']} categories, {penalty}{strength}"


def method_in_words(estimate: dict[str, Any]) -> str:
    if estimate["method"] == "nested":
        return f"nested cross-validation, {estimate['splits']} outer splits"
    return f"{'a holdout' if estimate['method'] == 'holdout' else 'a separate table'} of {estimate['rows']:,} rows"


def is_weighted(result: dict[str, Any]) -> bool:
    """Whether the table's counts are sums of weights. Those of a table of counts are rows."""
    return bool(result.get("weights")) and not result["weights"]["are_counts"]


def size_in_words(result: dict[str, Any]) -> str:
    rows, weights = f"{result['rows']:,}", result.get("weights")
    if not weights:
        return f"{rows} rows"
    if not weights["are_counts"]:
        return f"{rows} rows, weighted by {weights['column']}"
    labelled = sum(weights["class_totals"])
    return f"{rows} lines of counts" + (f" for {labelled:,.0f} labelled rows" if labelled else "")


def positive_rate(result: dict[str, Any]) -> float | None:
    totals = result["weights"]["class_totals"] if result.get("weights") else result["class_rows"]
    return totals[result["classes"].index(result["positive"])] / sum(totals) if sum(totals) else None


def source_of_counts(result: dict[str, Any]) -> str:
    """Why a fit's counts are not those of the saved threshold; empty where they are."""
    estimate, share = result["estimate"], result["threshold"].get("flagged_share")
    if share is None or estimate["method"] == "test file":
        return ""
    source = (
        "each outer split's own model and threshold"
        if estimate["splits"] > 1
        else "a model and threshold made without the held-out rows"
    )
    return (
        f"These counts come from {source}, not from the saved threshold, which flags {percent(share)} of the "
        f"training rows{' by weight' if is_weighted(result) else ''}."
    )


def split_in_words(estimate: dict[str, Any]) -> str:
    """How rows were kept apart, and what shuffling them would have claimed."""
    shuffled = estimate.get("if_independent")
    claim = None if shuffled is None else f"Shuffled splits would claim an AUC of {shuffled:.2f}."
    return " ".join(filter(None, [estimate.get("split"), claim]))


def outcome_columns(result: dict[str, Any]) -> list[str]:
    """The columns that were found to record the outcome, and left out."""
    left_out = {
        column["name"]
        for column in result.get("columns", [])
        if not column["used"] and column["reason"] == "records the outcome"
    }
    leaks = (finding["column"] for finding in result["findings"] if finding["kind"] == "leak")
    return list(dict.fromkeys(name for name in leaks if name in left_out))


def brief_findings(result: dict[str, Any]) -> list[dict[str, Any]]:
    """The findings, with those about several columns that record the outcome told as one."""
    findings, names = result["findings"], outcome_columns(result)
    if len(names) < 3:
        return findings
    message = (
        f"{len(names):,} columns record the outcome, and were left out: {listing(names)}. "
        "Confirm that; --keep restores a column that is known beforehand."
    )
    others = [finding for finding in findings if finding["kind"] != "leak" or finding["column"] not in names]
    return [{"kind": "leak", "column": names[0], "message": message}, *others]


def score_name(scoring: str) -> tuple[str, int]:
    """What to call a scikit-learn score, and the sign that turns it into that."""
    name = scoring.removeprefix("neg_")
    return METRIC_NAMES.get(name, name.replace("_", " ")), 1 if name == scoring else -1
