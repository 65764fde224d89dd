"""How the inputs, the weight and the time are read from one source."""

from collections.abc import Mapping

from foldwise.core.schema import ColumnSchema, Schema
from foldwise.core.table import Kind
from foldwise.data.formats.source import Source
from foldwise.data.inference.date_columns import lacks_year, numeric_dates
from foldwise.data.inference.evidence import Evidence
from foldwise.data.inference.passes import ReadPlan
from foldwise.data.inference.roles import Roles
from foldwise.data.names import matches
from foldwise.data.parsing.convert import Reading
from foldwise.data.parsing.notation import settle
from foldwise.errors import FoldwiseError
from foldwise.messages.message import Message


def plan_reading(
    inputs: Mapping[str, Reading], roles: Roles, evidence: Mapping[str, Evidence], source: Source, saved: Schema
) -> tuple[ReadPlan, list[Message]]:
    """Also gives notes on what was inferred. `saved` is the model's schema, or an empty one in training."""
    by_role, notes = {}, list[Message]()
    if roles.weight is not None:
        known = _saved_column(saved, roles.weight)
        by_role["weight"] = Reading(roles.weight, ColumnSchema("numeric", known.decimal if known else None))
    if (time := roles.time) is not None:
        schema, notes = _time_schema(time, roles.given_kind(time), evidence[time], _saved_column(saved, time))
        by_role["time"] = Reading(time, schema, utc=True)
    inputs, mark_notes = settle(inputs, evidence, source.options, source.separator)
    by_role, _ = settle(by_role, evidence, source.options, source.separator)
    if time is not None and not source.options.date_order:
        order, seen = by_role["time"].schema.date_order, evidence[time]
        if order and ("unsure date" in seen.signs or seen.year_may_be_first):
            notes.append(Message("date_order_used", name=time, order=order))
    if not source.options.decimal:
        notes += mark_notes or _mark_notes([*inputs.values(), *by_role.values()], evidence)
    return ReadPlan(inputs, by_role.get("weight"), by_role.get("time"), roles.group, roles.group_has_gaps), notes


def _saved_column(saved: Schema, name: str) -> ColumnSchema | None:
    known = saved.other_columns | {name: column for name, column in saved.columns.items() if column.kind == "date"}
    return next((known[found] for found in matches([name], list(known)).values()), None)


def _mark_notes(readings: list[Reading], evidence: Mapping[str, Evidence]) -> list[Message]:
    notes = []
    for mark, kind, signs in (
        (",", "decimal_is_comma", {"comma", "unsure comma", "unsure point"}),
        (".", "decimal_is_point", {"unsure comma"}),
    ):
        with_mark = dict.fromkeys(reading.column for reading in readings if reading.schema.decimal == mark)
        if names := [name for name in with_mark if signs & evidence[name].signs.keys()]:
            notes.append(Message(kind, names=names))
    return notes


def _time_schema(
    name: str, given: Kind | None, seen: Evidence, saved: ColumnSchema | None
) -> tuple[ColumnSchema, list[Message]]:
    if given != "date" and lacks_year(seen):
        raise FoldwiseError("time_lacks_year", name=name, text=seen.signs["short month"])
    if not (seen.cells["dates"] or seen.cells["numbers"]):
        raise FoldwiseError("time_unreadable", name=name)
    kind, known = given or (saved.kind if saved else None), saved or ColumnSchema("numeric")
    found = numeric_dates(seen, known.date_format)
    dates = ColumnSchema("date", None, known.date_order, found.format if found else known.date_format)
    if seen.cells["dates"] or kind == "date":
        return dates, []
    # In a column that is known to hold times, numbers need no shape if all of them can be dates.
    if kind is None and found and (found.shape or found.rows == seen.cells["numbers"]):
        return dates, [found.note(name)]
    may_be_months = "fraction" in seen.signs and seen.low > 1900 and seen.high < 2100
    notes = [Message("time_may_be_months", name=name)] if may_be_months else []
    return ColumnSchema("numeric", known.decimal), notes
