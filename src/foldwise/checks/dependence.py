"""How the rows depend on each other, and so which splits leave the held-out rows as new as tomorrow's will be."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from foldwise.checks.clumps import find_clumps
from foldwise.checks.copies import find_copies
from foldwise.checks.fingerprints import find_fingerprint
from foldwise.checks.keys import crowded, find_key
from foldwise.checks.likeness import as_codes
from foldwise.checks.order import Stretches, find_stretches, positions
from foldwise.checks.sample import RowSample
from foldwise.checks.trend import can_test_forward, event_dates, shows_trend
from foldwise.checks.units import ByContent, Excepting, ExceptingClasses, UnitRule, by_group, each_row
from foldwise.core.table import Numbers, Rows
from foldwise.data.inference.reasons import Reason
from foldwise.data.inference.training import Training

UnitKind = Literal["rows", "given", "copies", "key", "fingerprint", "clumps", "stretches"]

_RARE_ROWS = 20


@dataclass(frozen=True, eq=False)
class Units:
    """The sets of rows that stay together."""

    kind: UnitKind = "rows"
    rule: UnitRule = each_row
    column: str | None = None  # the group or key; for stretches, the date that orders them
    alike: tuple[str, ...] = ()  # the inputs that are alike within a unit
    finer: "Units | None" = None  # the units that stretches are made of

    @property
    def are_groups(self) -> bool:
        """Whether they must be kept apart in splits by time too, which copies and stretches are anyway."""
        return self.kind in ("given", "key", "fingerprint", "clumps")


@dataclass(frozen=True, eq=False)
class Dependence:
    units: Units = Units()
    time: str | None = None  # splits run forward along this column
    is_trend: bool = False  # the time column was found, not given
    copies: int = 0
    key: str | None = None  # a column that was found to stand for customers, lots or the like
    key_is_id: bool = False  # it says only who or which lot, so it is no input
    design_effects: Mapping[str, float] = field(default_factory=dict)

    @property
    def is_shuffled(self) -> bool:
        return self.units.kind == "rows" and self.time is None

    @property
    def is_inferred(self) -> bool:
        return self.is_trend or self.units.kind not in ("rows", "given", "copies")

    def weakened(self) -> "Dependence":
        """Without the trend, or else with finer units than those that were found."""
        if self.is_trend:
            return replace(self, time=None, is_trend=False)
        return replace(self, units=self.units.finer or Units())


def as_given(training: Training, has_groups: bool = False) -> Dependence:
    group = training.roles.group
    return Dependence(Units("given", by_group, group) if group or has_groups else Units(), training.roles.time)


def find_dependence(training: Training, sample: RowSample, given: Dependence) -> tuple[Training, Dependence]:
    """What the user gave stands, and the rest is found from the rows. The table is regrouped if a key is found."""
    found = given
    if given.units.kind == "rows":
        if copies := find_copies(training.blocks, training.rows):
            found = replace(found, units=Units("copies", Excepting(ByContent(), copies[1])), copies=copies[0])
        training, found = _find_units(training, sample, found)
    keys = sample.units(training.blocks, found.units.rule) if found.units.kind != "rows" else sample.numbers
    dates, by_key = event_dates(sample), found
    if found.units.kind != "given":
        # One row speaks for each unit, or the units themselves would pass for a likeness of neighbours.
        firsts = sample if found.units.kind == "rows" else sample.one_of_each(keys)
        orders = [*(date.name for date in dates[:2]), None]
        if stretches := next(filter(None, (find_stretches(firsts, order) for order in orders)), None):
            found = replace(found, units=_in_stretches(stretches, found.units, sample, keys))
            keys = sample.units(training.blocks, found.units.rule)
    if found.time is None:
        dropped = {column.name for column in training.columns if column.reason == Reason.DROPPED}
        trends = (date for date in dates if date.name not in dropped and can_test_forward(date, sample.labels))
        if trend := next((date for date in trends if shows_trend(date, sample.labels, as_codes(keys))), None):
            found = replace(found, time=trend.name, is_trend=True)
            training = replace(training, blocks=training.blocks.map(_timed, trend.name, trend.distinct[0]))
    # Forward splits keep neighbours in time apart by themselves, but not the rows of a key.
    units = by_key.units if found.time and by_key.units.are_groups else found.units
    # A class of a few rows cannot reach every fold in whole units, and must not stop the others from being kept apart.
    is_rare = training.class_rows < min(_RARE_ROWS, 0.01 * training.rows)
    if len(is_rare) > 2 and is_rare.any() and units.kind not in ("rows", "given", "copies"):
        units = replace(units, rule=ExceptingClasses(units.rule, is_rare))
    return training, replace(found, units=units)


def _timed(rows: Rows, date: str, earliest: float) -> Rows:
    """A row with no date is learned from, but never tested."""
    column = rows.table.columns[date]
    assert isinstance(column, Numbers)
    return replace(rows, times=np.nan_to_num(column.values, nan=earliest))


def _find_units(training: Training, sample: RowSample, found: Dependence) -> tuple[Training, Dependence]:
    copies = as_codes(sample.units(training.blocks, found.units.rule)) if found.copies else None
    if key := find_key(sample, copies):
        training = training.grouped_by(key.name)
        keys, sizes = np.unique(sample.units(training.blocks, by_group), return_counts=True)
        units = Units("key", Excepting(by_group, keys[crowded(sizes)]), key.name, tuple(key.followers))
        return training, replace(found, units=units, key=key.name, key_is_id=key.is_id)
    distinct = sample if copies is None else sample.one_of_each(copies)
    if columns := tuple(find_fingerprint(distinct)):
        return training, replace(found, units=Units("fingerprint", ByContent(columns), alike=columns))
    if clumps := find_clumps(distinct):
        return training, replace(found, units=Units("clumps", clumps, alike=tuple(clumps.columns)))
    return training, found


def _in_stretches(stretches: Stretches, units: Units, sample: RowSample, keys: np.ndarray) -> Units:
    if units.kind != "rows":
        distinct, firsts = np.unique(keys, return_index=True)
        first_stretches = stretches.at(positions(sample, stretches.date)[firsts], sample.labels[firsts])
        stretches = replace(stretches, unit_keys=units.rule, units=distinct, unit_stretches=first_stretches)
    return Units("stretches", stretches, stretches.date, tuple(stretches.columns), units)
