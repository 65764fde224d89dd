"""What a reader should worry about, the gravest first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.checks.dependence import Dependence
from foldwise.checks.leaks import Leak
from foldwise.core.table import Label
from foldwise.errors import listing
from foldwise.metrics.intervals import Interval
from foldwise.search.runner import Search
from foldwise.search.winner import is_tied

_GRAVITY = (
    "leak",
    "dependence",
    "training_rows",
    "no_skill",
    "goal",
    "skill_fell",
    "never_found",
    "few_positives",
    "not_converged",
    "challenger",
    "date",
    "order",
)
_FEW_ROWS = 50


@dataclass(frozen=True)
class Finding:
    kind: str
    column: str | None
    message: str


def about_leak(leak: Leak, classes: Sequence[Label]) -> Finding:
    if leak.label is None:
        form = "restates the label"
    else:
        marked = {
            "filled": "is filled in or set",
            "blank": "is blank",
            "unequal": f"differs from {leak.other!r}",
        }.get(leak.form, f"is {leak.form} {leak.other!r}")
        rows = f"the rows {'not ' * leak.is_rest}labelled {classes[leak.label]!r}"
        form = f"{marked} for {leak.share:.0%} of {rows}, and for practically no others"
    message = (
        f"The column {leak.column!r} {form}, so it seems to record the outcome, and was left out. "
        "Confirm that with --drop, or restore it with --keep."
    )
    return Finding("leak", leak.column, message)


def about_dependence(found: Dependence, respected: Dependence) -> Iterator[Finding]:
    if found.units.kind != respected.units.kind:
        message = (
            "Some rows are alike, but a class lies in too few places for them all to be kept apart. The choices, "
            "and any estimate from those splits, flatter the model; add rows from more groups or periods."
        )
        yield Finding("dependence", found.key, message)


def about_estimate(intervals: dict[str, Interval], base_log_loss: float) -> Iterator[Finding]:
    auc, loss = intervals["roc_auc"], intervals["log_loss"]
    if auc.low <= 0.5 or (loss.value >= base_log_loss and auc.low < 0.6):
        cause = "and chance is 0.5" if auc.low <= 0.5 else "but its log loss is no better than the base rate's"
        message = f"The model shows no clear skill over the base rate: its AUC is {auc}, {cause}."
        yield Finding("no_skill", None, message)


def about_classes(per_class: list[dict[str, Any]]) -> Iterator[Finding]:
    if missed := [row["class"] for row in per_class if row["recall"] == 0]:
        subject = f"the class {missed[0]!r}" if len(missed) == 1 else f"the classes {listing(missed, most=30)}"
        yield Finding("never_found", None, f"The model never finds {subject}: recall is 0.")


def about_rows(classes: Sequence[Label], independent_rows: np.ndarray, copies: int) -> Iterator[Finding]:
    rarest = int(independent_rows.argmin())
    if independent_rows[rarest] < _FEW_ROWS:
        message = (
            f"There are only {independent_rows[rarest]:.0f} independent rows labelled {classes[rarest]!r}: too few "
            "to rank models or to measure one closely. Read the intervals, not the single figures."
        )
        yield Finding("few_positives", None, message)
    if copies:
        subject = "1 row is a copy" if copies == 1 else f"{copies:,} rows are copies"
        yield Finding("copies", None, f"{subject} of others. Copies were kept on one side of every split.")


def about_search(search: Search) -> Iterator[Finding]:
    if not (search.refit.converged and search.winner.fit and search.winner.fit.converged):
        message = "The solver did not converge for the chosen model; try a smaller C, or scaled or binned columns."
        yield Finding("not_converged", None, message)
    for status in ("failed", "skipped"):
        if notes := [trial.note.splitlines()[0] for trial in search.trials if trial.status == status]:
            subject = "1 candidate" if len(notes) == 1 else f"{len(notes)} candidates"
            yield Finding(
                status, None, f"{subject} {'failed' if status == 'failed' else 'could not be tried'}. {notes[0]}"
            )


def about_challengers(search: Search, scoring: str) -> Iterator[Finding]:
    winner = search.winner
    ahead = [
        trial
        for trial in search.trials
        if trial.candidate.challenger
        and trial.status == "scored"
        and trial.score > winner.score
        and not is_tied(trial, winner)
    ]
    name, sign = scoring.removeprefix("neg_").replace("_", " "), -1 if scoring.startswith("neg_") else 1
    for trial in sorted(ahead, key=lambda trial: -trial.score):
        message = (
            f"The challenger {trial.candidate.challenger} clearly beats the chosen model on the same folds ({name} "
            f"{sign * trial.score:.4f} against {sign * winner.score:.4f}). The effect of one column may depend on "
            "another, which an additive model cannot learn."
        )
        yield Finding("challenger", None, message)


def gravest_first(found: list[Finding]) -> list[Finding]:
    return sorted(found, key=lambda one: _GRAVITY.index(one.kind) if one.kind in _GRAVITY else len(_GRAVITY))
