"""What a reader should worry about, the gravest first."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from foldwise.checks.dependence import Dependence
from foldwise.checks.leaks import Leak
from foldwise.core.table import Label
from foldwise.data.inference.training import Training
from foldwise.messages.message import Message
from foldwise.search.runner import Search
from foldwise.search.winner import is_tied
from foldwise.study.result import Estimate, Finding, Result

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
_MARKS = {
    "filled": "mark_filled",
    "blank": "mark_blank",
    "level": "mark_level",
    "unequal": "mark_unequal",
    "below": "mark_below",
    "above": "mark_above",
}
_FEW_ROWS = 50


def about_leak(leak: Leak, classes: Sequence[Label]) -> Finding:
    if leak.label is None:
        return Finding("leak", leak.column, Message("leak_restates", column=leak.column))
    kind, mark = "leak_marks_rest" if leak.is_rest else "leak_marks", Message(_MARKS[leak.form], other=leak.other)
    message = Message(kind, column=leak.column, mark=mark, share=leak.share, label=classes[leak.label])
    return Finding("leak", leak.column, message)


def about_dependence(found: Dependence, respected: Dependence) -> Iterator[Finding]:
    if found.units.kind != respected.units.kind:
        yield Finding("dependence", found.key, Message("dependence_ignored"))


def about_skill(estimate: Estimate) -> Iterator[Finding]:
    auc, loss = estimate.roc_auc, estimate.log_loss.value
    if auc.low is None or loss is None:
        return
    if auc.low <= 0.5 or (loss >= estimate.base_log_loss and auc.low < 0.6):
        kind = "auc_near_chance" if auc.low <= 0.5 else "loss_near_base_rate"
        yield Finding("no_skill", None, Message(kind, auc=auc.in_words()))


def about_outcome(result: Result) -> Iterator[Finding]:
    if result.threshold.met is False:
        yield Finding("goal", None, result.threshold.message)
    if missed := result.never_found:
        yield Finding("never_found", None, Message("never_found", labels=missed, count=len(missed)))


def about_rows(training: Training, rows_per_weight: np.ndarray, dependence: Dependence) -> Iterator[Finding]:
    classes, independent_rows = training.classes, training.class_weights * rows_per_weight
    # A common class that lies in a few stretches is not scarce, though it is worth few independent rows.
    rarest = int(training.class_rows.argmin())
    if independent_rows[rarest] < _FEW_ROWS:
        message = Message("few_independent_rows", rows=independent_rows[rarest], label=classes[rarest])
        yield Finding("few_positives", None, message)
    if dependence.copies and dependence.time is None:
        yield Finding("copies", None, Message("copied_rows", count=dependence.copies))


def about_search(search: Search) -> Iterator[Finding]:
    if not (search.refit.converged and search.winner.fit and search.winner.fit.converged):
        yield Finding("not_converged", None, Message("winner_not_converged"))
    for status, kind in {"failed": "candidates_failed", "skipped": "candidates_skipped"}.items():
        if notes := [trial.note for trial in search.trials if trial.status == status]:
            first_line, is_long, _ = str(notes[0]).partition("\n")  # an error from scikit-learn can run to a page
            yield Finding(status, None, Message(kind, count=len(notes), note=first_line if is_long else notes[0]))


def about_challengers(search: Search, scoring: str) -> Iterator[Finding]:
    winner = search.winner
    metric, sign = scoring.removeprefix("neg_").replace("_", " "), -1 if scoring.startswith("neg_") else 1
    challengers = [trial for trial in search.trials if trial.candidate.challenger and trial.status == "scored"]
    for trial in sorted(challengers, key=lambda trial: -trial.score):
        if trial.score > winner.score and not is_tied(trial, winner):
            name, score, chosen = trial.candidate.challenger, sign * trial.score, sign * winner.score
            message = Message("challenger_wins", name=name, metric=metric, score=score, chosen=chosen)
            yield Finding("challenger", None, message)


def gravest_first(found: Iterable[Finding]) -> list[Finding]:
    return sorted(found, key=lambda finding: (*_GRAVITY, finding.kind).index(finding.kind))
