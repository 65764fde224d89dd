"""What was kept apart and why, and what shuffled splits would have claimed."""

from dataclasses import replace

from foldwise.checks.dependence import Dependence
from foldwise.checks.review import Review
from foldwise.errors import listing
from foldwise.search.branch import Task
from foldwise.search.grid import Grid
from foldwise.search.schedule import Splitting, schedule
from foldwise.study.procedure import cross_validated


def auc_if_independent(task: Task, grid: Grid, review: Review, how: Splitting) -> float:
    """From the folds of one search. Without outer splits it is a shade high, which will do for this figure."""
    data, plan = schedule(review.if_independent, Dependence(), task.data.positive, replace(how, has_outer=False))
    return cross_validated(replace(task, data=data, scorer=None), grid, plan.final)[1]


def split_in_words(dependence: Dependence, made_up: int) -> str:
    units, sentences = dependence.units, []
    alike = f"their labels and in {listing(units.alike, 3)}" if units.alike else "their labels"
    if made_up:
        sentences.append(f"{made_up:,} rows that oversampling made up, each between two others, were left out.")
    if dependence.time is not None:
        cause = ", as the label's rate changes along it" if dependence.is_trend else ""
        sentences.append(
            f"Later rows were tested by models of earlier ones, in the order of {dependence.time!r}{cause}."
        )
    if units.kind == "given":
        sentences.append(f"Rows that share {units.column or 'a group'!r} stayed on one side of every split.")
    elif units.kind == "key":
        sentences.append(f"Rows that share {units.column!r} stayed on one side of every split, being alike in {alike}.")
    elif units.kind == "fingerprint":
        sentences.append(
            f"Rows that agree on {listing(units.alike, 4)} stayed on one side of every split, as they are alike in "
            "their labels too, like the rows of one customer."
        )
    elif units.kind == "clumps":
        sentences.append(
            f"Rows that are nearly equal in {listing(units.alike, 3)} stayed on one side of every split, as they are "
            "alike in their labels too, like the parts of one lot."
        )
    elif units.kind == "stretches" and dependence.time is None:
        order = "the file" if units.column is None else f"time, by {units.column!r},"
        sentences.append(f"Long stretches of {order} were held out whole, as neighbouring rows are alike in {alike}.")
    elif units.kind == "copies" and dependence.time is None:
        sentences.append("Copies of a row stayed on one side of every split.")
    return " ".join(sentences) or "The rows were shuffled."
