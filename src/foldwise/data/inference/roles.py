"""What each column is for, and how the weight and time columns are read."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from foldwise.core.table import Kind
from foldwise.data.formats.source import Source
from foldwise.data.inference.date_columns import lacks_year, numeric_dates, time_dates
from foldwise.data.inference.evidence import Evidence
from foldwise.data.inference.kinds import date_order, decimal_marks
from foldwise.data.inference.passes import ReadPlan
from foldwise.data.names import find
from foldwise.data.parsing.convert import Reading
from foldwise.errors import FoldwiseError, listing
from foldwise.settings.columns import ColumnSettings


@dataclass(frozen=True)
class Roles:
    target: str
    drop: Sequence[str] = ()
    text: Sequence[str] = ()
    weight: str | None = None
    group: str | None = None
    time: str | None = None
    columns: Mapping[str, ColumnSettings] = field(default_factory=dict)
    keep: Sequence[str] = ()
    group_has_gaps: bool = False  # where the user named no group, a row with no id is a group by itself

    def with_row_roles(self, columns: Sequence[str]) -> Roles:
        """With the weight, group and time columns spelled as the source has them."""
        weight, group, time = (
            None if name is None else find(name, columns, option)
            for name, option in ((self.weight, "--weight"), (self.group, "--group"), (self.time, "--time"))
        )
        return replace(self, weight=weight, group=group, time=time)

    def with_input_roles(self, columns: Sequence[str]) -> Roles:
        """The same for the columns that are dropped, are text or have settings."""
        keep = [find(name, columns, "--keep") for name in self.keep]
        settings = {find(name, columns, "its settings"): settings for name, settings in self.columns.items()}
        roles = replace(
            self,
            keep=keep,
            drop=[find(name, columns, "--drop") for name in self.drop],
            text=[find(name, columns, "--text") for name in self.text],
            # A column with settings is never taken for an id, and nor is one that the user keeps.
            columns=dict.fromkeys(keep, ColumnSettings()) | settings,
        )
        if clash := next((name for name in keep if name in roles.set_aside()), None):
            role = roles.set_aside()[clash].replace("dropped", "drop")
            raise FoldwiseError(f"Column {clash!r} is named by both --keep and --{role}; give it one role.")
        return roles

    def set_aside(self) -> dict[str, str]:
        """The columns that are no inputs, each with its reason."""
        special = {self.weight: "weight", self.group: "group", self.time: "time"}
        return dict.fromkeys(self.drop, "dropped") | {name: why for name, why in special.items() if name is not None}

    def given_kind(self, name: str) -> Kind | None:
        if name in self.text:
            return "text"
        settings = self.columns.get(name)
        if settings is None:
            return None
        if settings.mapping is not None or settings.groups is not None:
            return "categorical"
        return settings.kind


def plan_reading(
    inputs: Mapping[str, Reading],
    roles: Roles,
    evidence: Mapping[str, Evidence],
    source: Source,
    usual_mark: str | None = None,
) -> tuple[ReadPlan, list[str]]:
    """Settles the decimal marks and the formats of dates. Also gives notes on what was inferred."""
    weight = None if roles.weight is None else Reading(roles.weight, "numeric")
    time, notes = None, list[str]()
    if roles.time is not None:
        kind = roles.given_kind(roles.time)
        time, notes = _time_reading(roles.time, kind, evidence[roles.time], source.options.date_order)
    numeric = [reading.column for reading in (*inputs.values(), weight, time) if reading and reading.kind == "numeric"]
    marks = decimal_marks(evidence, numeric, source.options.decimal, source.separator, usual_mark)
    if not source.options.decimal:
        for mark, word in ((",", "comma"), (".", "point")):
            signs = {"unsure comma"} if mark == "." else {"comma", "unsure comma", "unsure point"}
            if named := [name for name in marks if marks[name] == mark and signs & evidence[name].signs.keys()]:
                notes.append(f"The decimal mark is a {word} in {listing(named, 4)}; --decimal overrides.")

    def settled(reading: Reading) -> Reading:
        if reading.kind == "date" and (found := numeric_dates(evidence[reading.column])):
            return replace(reading, number_format=found.format)
        return replace(reading, decimal=",") if marks.get(reading.column) == "," else reading

    inputs = {name: settled(reading) for name, reading in inputs.items()}
    return ReadPlan(
        inputs, weight and settled(weight), time and settled(time), roles.group, roles.group_has_gaps
    ), notes


def _time_reading(name: str, kind: Kind | None, seen: Evidence, given_order: str | None) -> tuple[Reading, list[str]]:
    if kind != "date" and lacks_year(seen):
        raise FoldwiseError(
            f"The time column {name!r} holds dates such as {seen.signs['short month']!r}, which seem to have a day "
            "but no year; write dates as 2024-03-05."
        )
    if seen.cells["dates"]:
        order = date_order(name, seen, given_order)
        inferred = "unsure date" in seen.signs and not given_order
        notes = [f"Dates in {name!r} are read as {order}; --date-order overrides."] if inferred else []
        return Reading(name, "date", date_order=order), notes
    if not seen.cells["numbers"]:
        raise FoldwiseError(f"The time column {name!r} holds no dates or numbers; write dates as 2024-03-05.")
    if kind == "date":
        return Reading(name, "date"), []
    if kind is None and (found := time_dates(seen)):
        return Reading(name, "date"), [found.note(name)]
    may_be_months = "fraction" in seen.signs and seen.low > 1900 and seen.high < 2100
    note = f"{name!r} is read as numbers, so 2023.10 is 2023.1; if it holds months, write 2023-10."
    return Reading(name, "numeric"), [note] if may_be_months else []
