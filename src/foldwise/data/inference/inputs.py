"""Which columns a model may learn from, and as what kind."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from foldwise.blocks.store import Blocks
from foldwise.core.table import Kind, level_text
from foldwise.data.inference import kinds, passes
from foldwise.data.inference.evidence import Evidence
from foldwise.data.inference.passes import Numbered, TargetColumn
from foldwise.data.inference.roles import Roles
from foldwise.data.parsing.convert import Reading
from foldwise.errors import listing
from foldwise.settings.columns import ColumnSettings


@dataclass(frozen=True)
class ColumnInfo:
    name: str
    kind: Kind
    used: bool
    reason: str | None = None


@dataclass(frozen=True)
class InputChoice:
    columns: list[ColumnInfo]
    inputs: dict[str, Reading]
    notes: list[str]
    forgiving: list[str]


def choose_inputs(
    pieces: Blocks[Numbered],
    evidence: Mapping[str, Evidence],
    roles: Roles,
    target: TargetColumn,
    extent: kinds.Extent,
    guess_row_numbers: bool,
) -> InputChoice:
    """A column whose kind the user gave is never taken for an id, a date or free text."""
    given = {name: roles.given_kind(name) for name in evidence}
    kind_of = {name: given[name] or kinds.infer_kind(seen, name in roles.columns) for name, seen in evidence.items()}
    reasons = {
        name: kinds.plain_reason(kind_of[name], seen, extent, guess_row_numbers and name not in roles.columns)
        for name, seen in evidence.items()
    } | roles.set_aside()
    to_count = [
        name
        for name, kind in kind_of.items()
        if not reasons[name]
        and (kind == "categorical" or (kind == "numeric" and kinds.may_be_numeric_id(name, evidence[name])))
    ]
    levels, choice = {}, InputChoice([], {}, [], [])
    for name, distinct in passes.census(pieces, to_count, target).items():
        if name not in roles.columns:
            reasons[name] = kinds.distinct_reason(name, kind_of[name], evidence[name], distinct.values, extent)
            if evidence[name].cells["words"] and (note := kinds.unit_note(name, distinct.values)):
                choice.notes.append(note)
        if kind_of[name] == "categorical" and not reasons[name]:
            levels[name] = distinct.levels(name)
            if name in roles.columns and (absent := _absent_levels(roles.columns[name], levels[name])):
                choice.notes.append(f"The groups for {name!r} list {listing(absent)}, which no row has.")
            if len(levels[name]) + distinct.gaps < 2:
                reasons[name] = "constant" if levels[name] else "empty"

    for name, kind in kind_of.items():
        reason = reasons[name]
        choice.columns.append(ColumnInfo(name, "text" if reason == kinds.FREE_TEXT else kind, not reason, reason))
        if reason == "date" and not given[name] and (note := kinds.date_note(name, evidence[name])):
            choice.notes.append(note)
        if not reason:
            choice.inputs[name] = Reading(
                name, kind, forgiving=evidence[name].cells["numbers"] > 0, levels=levels.get(name)
            )
            if (kind == "numeric" or not given[name]) and (note := kinds.kind_note(name, kind, evidence[name])):
                choice.notes.append(note)
                choice.forgiving.extend([name] if kind == "numeric" else [])
    return choice


def _absent_levels(settings: ColumnSettings, levels: tuple[str, ...]) -> list[str]:
    listed = {level_text(level) or "" for group in settings.groups or () for level in group}
    return sorted(listed - {"", *levels})
