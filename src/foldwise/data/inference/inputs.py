"""Which columns a model may learn from, and as what kind."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from foldwise.blocks.store import Blocks
from foldwise.core.schema import ColumnSchema
from foldwise.core.table import Kind, level_text
from foldwise.data.inference import kinds, passes, unusable
from foldwise.data.inference.date_columns import numeric_dates
from foldwise.data.inference.evidence import Evidence
from foldwise.data.inference.passes import Numbered, TargetColumn
from foldwise.data.inference.reasons import Reason
from foldwise.data.inference.roles import Roles
from foldwise.data.parsing.convert import Reading
from foldwise.errors import FoldwiseError
from foldwise.messages.message import Message
from foldwise.settings.columns import ColumnSettings


@dataclass(frozen=True)
class ColumnInfo:
    name: str
    kind: Kind
    used: bool
    reason: Reason | None = None


@dataclass(frozen=True)
class InputChoice:
    columns: list[ColumnInfo]
    inputs: dict[str, Reading]
    dates: dict[str, Reading]  # no inputs, but they say which rows came first
    notes: list[Message]


def choose_inputs(
    pieces: Blocks[Numbered],
    evidence: Mapping[str, Evidence],
    roles: Roles,
    target: TargetColumn,
    extent: unusable.Extent,
) -> InputChoice:
    """A column whose kind the user gave is never taken for an id, a date or free text."""
    given = {name: roles.given_kind(name) for name in evidence}
    kind_of = {name: given[name] or kinds.infer_kind(seen, name in roles.columns) for name, seen in evidence.items()}
    if kept_date := next((name for name in roles.keep if kind_of.get(name) == "date"), None):
        raise FoldwiseError("kept_date", name=kept_date)
    protected = {*roles.columns, *roles.keep}  # never taken for an id or a row number
    reasons = {
        name: unusable.plain_reason(kind_of[name], seen, extent, name in protected) for name, seen in evidence.items()
    } | roles.set_aside()
    to_count = [
        name
        for name, kind in kind_of.items()
        if not reasons[name]
        and (kind == "categorical" or (kind == "numeric" and unusable.may_be_numeric_id(evidence[name], extent)))
    ]
    levels, choice = {}, InputChoice([], {}, {}, [])
    for name, distinct in passes.census(pieces, to_count, target).items():
        if name not in protected:
            reasons[name] = unusable.distinct_reason(kind_of[name], evidence[name], distinct, extent)
            if evidence[name].cells["words"] and (note := kinds.unit_note(name, distinct.values)):
                choice.notes.append(note)
        if kind_of[name] == "categorical" and not reasons[name]:
            levels[name] = distinct.levels(name)
            if name in roles.columns and (absent := _absent_levels(roles.columns[name], levels[name])):
                choice.notes.append(Message("groups_list_absent_levels", name=name, levels=absent))
            if len(levels[name]) + distinct.gaps < 2:
                reasons[name] = Reason.CONSTANT if levels[name] else Reason.EMPTY

    for name, kind in kind_of.items():
        reason, seen = reasons[name], evidence[name]
        choice.columns.append(ColumnInfo(name, "text" if reason == Reason.FREE_TEXT else kind, not reason, reason))
        if kind == "date" and reason in (Reason.DATE, Reason.DROPPED):
            found = numeric_dates(seen)
            schema = ColumnSchema(kind, None, seen.proven_order, found.format if found else None, strays_missing=True)
            choice.dates[name] = Reading(name, schema, utc=True)
            if found and reason == Reason.DATE and not given[name]:
                choice.notes.append(found.note(name))
        elif not reason:
            has_strays = kind == "numeric" and 0 < seen.cells["numbers"] < seen.filled
            choice.inputs[name] = Reading(name, ColumnSchema(kind, strays_missing=has_strays), levels.get(name))
            if (has_strays or not given[name]) and (note := kinds.kind_note(name, kind, seen)):
                choice.notes.append(note)
    return choice


def _absent_levels(settings: ColumnSettings, levels: tuple[str, ...]) -> list[str]:
    listed = {level_text(level) or "" for group in settings.groups or () for level in group}
    return sorted(listed - {"", *levels})
