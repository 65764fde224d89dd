"""Columns that record the outcome. Strength cannot tell them from a very good measurement, but their form can.

Most forms come down to a mark, such as "is filled in", that practically no row of one class has and many rows of the
other do.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import betainc

from foldwise.checks.neighbours import some
from foldwise.checks.sample import RowSample, SampledColumn
from foldwise.core.counts import tally

Form = Literal["filled", "blank", "level", "unequal", "below", "above", "restated"]

_MOST_CLASSES, _FEW_LEVELS = 12, 30
_CHANCE = 1e-6
_PROBES = 12  # rows on which two columns are compared before all the rows are


@dataclass(frozen=True)
class Leak:
    column: str
    form: Form
    label: int | None = None  # the class that it gives away
    is_rest: bool = False  # it gives away that a row is not of that class
    share: float = 1.0  # of the rows so given away
    other: str | None = None  # the column that it is compared with


@dataclass(frozen=True, eq=False)
class _Side:
    """The rows that a leak would mark: one class, or all the others."""

    sample: RowSample
    units: np.ndarray
    label: int
    is_rest: bool
    rows: np.ndarray

    def share_of_table(self, among: np.ndarray | slice = slice(None)) -> float:
        stands_for = 1 / self.sample.shares[self.sample.labels[among]]
        return float(stands_for @ self.rows[among] / stands_for.sum())

    @property
    def is_rare(self) -> bool:
        return not self.is_rest and self.share_of_table() <= 0.4

    def coverage(self, marks: np.ndarray) -> float:
        return float(marks[self.rows].mean())

    def is_given_away(self, marks: np.ndarray, chance: float = _CHANCE, is_by_gaps: bool = False) -> bool:
        """Whether the mark is practically confined to this side, in too many independent rows for that to be luck."""
        coverage = self.coverage(marks)
        # A measurement seldom decides whether a cell is filled in at all, so more strays are allowed there.
        is_lenient = is_by_gaps and coverage > 0.3
        if not coverage or marks[~self.rows].mean() > (0.04 if is_lenient else 0.02) * coverage:
            return False
        if not is_lenient and self.share_of_table(marks) < (0.9 if coverage > 0.5 else 0.97):
            return False
        cells = (marks & self.rows, marks & ~self.rows, self.rows, ~self.rows)
        # Rows are too many to count as evidence, and whole units too few where the mark varies within them.
        by_rows = _luck(*(int(rows.sum()) for rows in cells))
        return by_rows < chance and _luck(*(len(np.unique(self.units[rows])) for rows in cells)) < max(chance, 1e-3)

    def leak(self, column: str, form: Form, marks: np.ndarray, other: str | None = None) -> Leak:
        return Leak(column, form, self.label, self.is_rest, self.coverage(marks), other)


def _luck(hits: int, strays: int, inside: int, outside: int) -> float:
    """The chance of so few marks outside. Many marks prove nothing where too few rows are outside to show any."""
    by_marks = betainc(hits, strays + 1, inside / (inside + outside))
    by_others = betainc(max(outside - strays, 1), strays + 1, 1 - (hits + strays) / (inside + outside + 1))
    return float(max(by_marks, by_others))


def find_leaks(sample: RowSample, units: np.ndarray, keep: Collection[str]) -> list[Leak]:
    """One for each column that leaks. `units` has equal keys for rows that are not independent of each other."""
    class_rows = np.bincount(sample.labels)
    labels = np.argsort(-class_rows, kind="stable")[: min(np.count_nonzero(class_rows), _MOST_CLASSES)].tolist()
    found = [Leak(column.name, "restated") for column in sample.inputs if _restates(column, sample, units)]
    for label in labels[::-1] if len(labels) > 1 else ():
        for is_rest in (False, True) if len(labels) > 2 else (False,):
            side = _Side(sample, units, label, is_rest, (sample.labels == label) != is_rest)
            found += [*_filled(side), *_blank(side), *(_unequal(side) if len(labels) <= 3 else ())]
            found += _telling_levels(side) if len(labels) == 2 and side.is_rare else ()
    first: dict[str, Leak] = {}
    for leak in found:
        first.setdefault(leak.column, leak)
    return sorted((leak for leak in first.values() if leak.column not in keep), key=lambda leak: -leak.share)


def _restates(column: SampledColumn, sample: RowSample, units: np.ndarray) -> bool:
    """Whether it is the label under other names, or as two tight heaps of numbers such as 0.0001 and 0.9999."""
    class_rows = np.bincount(sample.labels)
    if class_rows.min() < 10:
        return False
    if len(column.distinct) <= (5 if column.is_numeric else _FEW_LEVELS):
        counts = tally(column.codes + 1, len(column.distinct) + 1, sample.labels, len(class_rows), None)
        right = np.bincount(counts.argmax(axis=1), counts.max(axis=1), len(class_rows))
        is_pure = (right >= 0.98 * class_rows).all() and class_rows.sum() - right.sum() <= 0.05 * class_rows.min()
        return bool(is_pure and len(np.unique(units)) >= 10 * len(column.distinct))
    if not column.is_numeric or len(class_rows) > 2:
        return False
    mean_ranks = np.bincount(sample.labels, column.ranks) / class_rows
    if np.ptp(mean_ranks) < 0.48:
        return False
    low, high = (np.nanquantile(column.values[sample.labels == label], [0.01, 0.99]) for label in mean_ranks.argsort())
    return bool(high[0] - low[1] > 0.6 * (high[1] - low[0]))


def _filled(side: _Side) -> list[Leak]:
    """Columns that are blank, zero or constant on the other side."""
    marked, sure = [], []
    for column in side.sample.inputs:
        if column.agreement < 0.2 * (1 - side.rows.mean()) ** 2:
            continue
        usual = int(np.bincount(column.codes[~side.rows] + 1).argmax()) - 1
        is_empty = np.isnan(column.values) | ((column.values == 0) & column.is_numeric)
        is_usual = column.codes == usual
        # Where a zero is what marks a row, blanks and zeros are not one thing.
        choices = [~is_empty, ~is_usual] if is_empty[is_usual.argmax()] else [~is_usual]
        if given_away := [marks for marks in choices if side.is_given_away(marks, 1e3 * _CHANCE, usual < 0)]:
            marks = max(given_away, key=np.count_nonzero)
            marked.append((side.leak(column.name, "filled", marks), usual < 0))
            sure += [marks] if side.is_given_away(marks, is_by_gaps=usual < 0) else []
    if not sure:
        return []
    # A long contract marks part of those who stay, and no one who leaves. So for a common class the bar is higher.
    if side.coverage(np.any(sure, axis=0)) >= (0.1 if side.is_rare else 0.9):
        return [leak for leak, _ in marked]
    expected = 0 if side.is_rest else np.count_nonzero(~side.rows)
    return [leak for leak, is_by_gaps in marked if is_by_gaps and leak.share >= 0.25 and leak.share * expected >= 50]


def _telling_levels(side: _Side) -> Iterator[Leak]:
    """A level such as "written off" among ordinary ones, or a stand-in such as -999 among measurements."""
    for column in side.sample.inputs:
        is_many_valued = len(column.distinct) > _FEW_LEVELS
        if len(column.distinct) > 2 and column.is_numeric == is_many_valued:
            outside, inside = tally(column.codes + 1, len(column.distinct) + 1, side.rows, 2, None).T
            least = max(10, 0.2 * inside.sum() * column.is_numeric)
            marks = ((inside >= least) & (outside <= 0.02 * inside))[column.codes + 1] & (column.codes >= 0)
            if side.coverage(marks) >= 0.2 and side.is_given_away(marks):
                yield side.leak(column.name, "level", marks)


def _blank(side: _Side) -> Iterator[Leak]:
    """Columns that are wiped once the outcome is known."""
    for column in side.sample.inputs:
        if column.sizes.sum() < len(column.values):
            marks = column.codes < 0
            if side.coverage(marks) >= (0.9 if side.is_rest else 0.3) and side.is_given_away(marks, is_by_gaps=True):
                yield side.leak(column.name, "blank", marks)


def _unequal(side: _Side) -> Iterator[Leak]:
    """Pairs that are equal on the other side, as principal repaid and principal lent are for a loan that was paid."""
    quiet = np.flatnonzero(~side.rows)
    # Two columns that are constant there are equal for no reason.
    columns = [column for column in side.sample.inputs if np.bincount(column.codes[quiet] + 1).max() < 0.8 * len(quiet)]
    values = _comparable(columns)
    probes = np.array([column[quiet[some(len(quiet), _PROBES)]] for column in values])
    partners = {}
    for first, second in _mostly_equal(probes):
        # A blank is no evidence either way.
        marks = ~_close(values[first], values[second]) & ~np.isnan(values[first] + values[second])
        if side.coverage(marks) >= 0.2 and side.is_given_away(marks):
            # The one that was overwritten is the one that differs more between the two sides.
            leak, partner = sorted((columns[first], columns[second]), key=lambda column: -_shift(column, side.rows))
            if _shift(leak, side.rows) < _shift(partner, side.rows) + 0.1:  # it could be either
                yield side.leak(partner.name, "unequal", marks, leak.name)
            else:
                partners[partner.name] = partner
            yield side.leak(leak.name, "unequal", marks, partner.name)
    # Once one total is known to be measured against a column, so is any other that never falls short of it.
    for partner in (partner for partner in partners.values() if partner.is_numeric):
        for column in (column for column in columns if column.is_numeric and column.name not in partners):
            forms: dict[Form, np.ndarray] = {"below": column.values < partner.values}
            forms["above"] = column.values > partner.values
            for form, marks in forms.items():
                marks &= ~_close(column.values, partner.values)
                if side.coverage(marks) >= 0.5 and side.is_given_away(marks):
                    yield side.leak(column.name, form, marks, partner.name)


def _comparable(columns: list[SampledColumn]) -> list[np.ndarray]:
    """Numbers as they are, and categories as numbers that are equal for one level and far from any other."""
    numbering: dict[str, float] = {}
    values = []
    for column in columns:
        if column.is_numeric or len(column.levels) > 1000:
            values.append(column.values)
        else:
            numbers = [numbering.setdefault(level, -(1.001 ** (len(numbering) + 1))) for level in column.levels]
            values.append(np.array([*numbers, np.nan])[np.nan_to_num(column.values, nan=-1).astype(np.intp)])
    return values


def _close(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Equal but for the rounding of cents."""
    return abs(first - second) <= 1e-4 * abs(first)


def _mostly_equal(probes: np.ndarray) -> Iterator[tuple[int, int]]:
    for first in range(len(probes) - 1):
        equal = _close(probes[first], probes[first + 1 :]).sum(axis=1)
        yield from ((first, first + 1 + at) for at in np.flatnonzero(equal >= 0.7 * probes.shape[1]).tolist())


def _shift(column: SampledColumn, rows: np.ndarray) -> float:
    """How far the column's distribution on these rows lies from that on the others, from 0 to 1."""
    cells = (column.ranks * 9.99).astype(np.intp) if column.is_numeric else column.codes + 1
    counts = tally(cells, cells.max() + 1, rows, 2, None)
    return float(abs(np.diff(counts / counts.sum(axis=0))).sum() / 2)
