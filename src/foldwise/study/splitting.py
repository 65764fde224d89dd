"""What was kept apart and why, and what shuffled splits would have claimed."""

from dataclasses import replace

from foldwise.checks.dependence import Dependence
from foldwise.messages.message import Message
from foldwise.search.grid import Grid
from foldwise.search.schedule import Splitting, schedule
from foldwise.study.nested import cross_validated
from foldwise.study.procedure import Procedure, SelectedModel


def auc_if_independent(procedure: Procedure, final: SelectedModel, splitting: Splitting) -> float | None:
    """From the folds of one search, so a shade high. None where the splits were shuffled anyway."""
    task, review, winner = procedure.task, procedure.table.review, final.search.winner.candidate
    if procedure.schedule.dependence.is_shuffled and not review.made_up:
        return None
    # Besides the winner only `smooth` is tried, as it is the best at memorising.
    grid = Grid([tried for tried in procedure.grid.candidates if tried is winner or tried.recipe.numeric == "smooth"])
    splitting = replace(splitting, has_outer=False)
    data, shuffled = schedule(review.if_independent, Dependence(), task.data.positive, splitting)
    return cross_validated(replace(task, data=data), grid, shuffled.final)[1]


def split_in_words(dependence: Dependence, made_up: int) -> Message:
    units, parts = dependence.units, []
    alike = Message("alike_labels_and", names=units.alike) if units.alike else Message("alike_labels")
    if made_up:
        parts.append(Message("split_made_up", count=made_up))
    if dependence.time is not None:
        parts.append(Message("split_by_trend" if dependence.is_trend else "split_by_time", time=dependence.time))
    if units.kind != "rows" and (units.are_groups or dependence.time is None):
        kinds = {
            "given": "split_by_column" if units.column else "split_by_groups",
            "key": "split_by_key",
            "fingerprint": "split_by_fingerprint",
            "clumps": "split_by_clumps",
            "stretches": "split_time_stretches" if units.column else "split_file_stretches",
            "copies": "split_by_copies",
        }
        parts.append(Message(kinds[units.kind], column=units.column, names=units.alike, alike=alike))
    return Message("in_sequence", parts=parts) if parts else Message("split_shuffled")
