"""Plain words for the parts of a result, shared by the terminal summary and the page."""

from typing import Any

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


def score_name(scoring: str) -> tuple[str, int]:
    """What to call a scikit-learn score, and the sign that turns it into that."""
    name = scoring.removeprefix("neg_")
    return METRIC_NAMES.get(name, name.replace("_", " ")), 1 if name == scoring else -1
