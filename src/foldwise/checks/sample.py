"""The rows that the checks look at: all of a small table, or a sample of each class that their row numbers pick."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from foldwise.blocks.store import Blocks
from foldwise.core.hashing import uniform
from foldwise.core.table import Categories, Numbers, Rows, Selection
from foldwise.data.inference.training import Training

_USUAL_ROWS, _LEAST_ROWS, _MOST_VALUES = 20_000, 5_000, 4_000_000


@dataclass(frozen=True, eq=False)
class SampledColumn:
    name: str
    values: np.ndarray  # float64, NaN where missing; for a category, a number that stands for its level
    is_numeric: bool
    is_input: bool = True
    is_date: bool = False
    levels: tuple[str, ...] = ()  # of a category that is an input

    @cached_property
    def _distinct(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        distinct, codes, sizes = np.unique(self.values, return_inverse=True, return_counts=True)
        if len(distinct) and np.isnan(distinct[-1]):
            return distinct[:-1], np.where(codes == len(distinct) - 1, -1, codes), sizes[:-1]
        return distinct, codes, sizes

    @property
    def distinct(self) -> np.ndarray:
        """The values that occur, in rising order."""
        return self._distinct[0]

    @property
    def codes(self) -> np.ndarray:
        """Each row's position in `distinct`, or -1 where it is missing."""
        return self._distinct[1]

    @property
    def sizes(self) -> np.ndarray:
        """The rows that hold each distinct value."""
        return self._distinct[2]

    @cached_property
    def agreement(self) -> float:
        """The chance that two rows drawn at random hold the same value, or are both missing."""
        rows, sizes = len(self.values), np.append(self.sizes, len(self.values) - self.sizes.sum())
        return float(sizes @ (sizes - 1.0) / max(rows * (rows - 1), 1))

    @cached_property
    def ranks(self) -> np.ndarray:
        """From 0 to 1, with missing values in the middle. The levels of a category get an arbitrary order."""
        if not self.is_numeric:
            return uniform(self.codes + 1)
        middles = (self.sizes.cumsum() - self.sizes / 2) / max(self.sizes.sum(), 1)
        return np.append(middles, 0.5)[self.codes]

    @property
    def is_whole(self) -> bool:
        return self.is_numeric and bool((self.distinct == np.floor(self.distinct)).all())

    @property
    def is_measurement(self) -> bool:
        """A numeric input with many values, none of which (nor missing) fills much of the column."""
        return self.is_input and self.is_numeric and len(self.distinct) >= 20 and self.agreement < 0.06


@dataclass(frozen=True, eq=False)
class RowSample:
    numbers: np.ndarray  # each row's number in the table, rising
    labels: np.ndarray
    shares: np.ndarray  # for each class, the share of its rows that was drawn
    columns: list[SampledColumn]

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def is_whole_table(self) -> bool:
        return bool((self.shares >= 1).all())

    @property
    def inputs(self) -> list[SampledColumn]:
        return [column for column in self.columns if column.is_input]

    @property
    def dates(self) -> list[SampledColumn]:
        return [column for column in self.columns if column.is_date]

    def take(self, rows: Selection) -> RowSample:
        columns = [replace(column, values=column.values[rows]) for column in self.columns]
        return RowSample(self.numbers[rows], self.labels[rows], self.shares, columns)

    def rows_per_group(self, codes: np.ndarray) -> float:
        """In the whole table, the size of the group that a typical row lies in. A code of -1 is no group."""
        grouped = codes >= 0
        stands_for = 1 / self.shares[self.labels[grouped]]
        totals = np.bincount(codes[grouped], stands_for)
        return float(1 + (totals @ totals - stands_for @ stands_for) / stands_for.sum())

    def one_of_each(self, units: np.ndarray) -> RowSample:
        """The first row of each unit. These are independent of each other, where the units are."""
        return self.take(np.sort(np.unique(units, return_index=True)[1]))

    def column(self, name: str) -> SampledColumn:
        return self._by_name[name]

    @cached_property
    def _by_name(self) -> dict[str, SampledColumn]:
        return {column.name: column for column in self.columns}

    def without(self, names: set[str]) -> RowSample:
        return replace(self, columns=[column for column in self.columns if column.name not in names])

    def units(self, blocks: Blocks[Rows], keys: Callable[[Rows], np.ndarray]) -> np.ndarray:
        """The key that a rule for whole blocks gives to each of these rows."""
        return np.concatenate(list(blocks.each(_keys_at, keys, self.numbers)))


def _keys_at(rows: Rows, keys: Callable[[Rows], np.ndarray], numbers: np.ndarray) -> np.ndarray:
    start, stop = numbers.searchsorted([rows.first, rows.first + rows.table.rows])
    return keys(rows)[numbers[start:stop] - rows.first]


def draw_sample(training: Training) -> RowSample:
    """Rows of weight 0 are left out. Text and sparse columns are not examined."""
    empty = training.blocks.first(_without_rows)
    # Two rows of one customer must both be drawn to be compared, so the sample grows with the root of the rows.
    wanted = max(_USUAL_ROWS, 25 * training.rows**0.5)
    shares = _class_shares(training.class_rows, min(wanted, max(_LEAST_ROWS, _MOST_VALUES / max(len(empty), 1))))
    numbers, labels, values = zip(*training.blocks.each(_draw, list(empty), shares), strict=True)
    columns = []
    for (name, column), drawn in zip(empty.items(), np.hstack(values), strict=True):
        if isinstance(column, Categories):
            columns.append(SampledColumn(name, np.where(drawn < 0, np.nan, drawn), False, levels=column.levels))
        else:
            columns.append(SampledColumn(name, drawn, True, name not in training.dates, name in training.dates))
    # Ids and dropped columns may say which rows belong together.
    for name, (drawn, is_numeric) in training.unused_values(np.concatenate(numbers)).items():
        columns.append(SampledColumn(name, drawn, is_numeric, is_input=False))
    return RowSample(np.concatenate(numbers), np.concatenate(labels), shares, columns)


def _class_shares(class_rows: np.ndarray, rows: float) -> np.ndarray:
    """Small classes are taken whole, and the larger ones share what room is left equally."""
    ordered = np.sort(class_rows)
    room = (rows - (ordered.cumsum() - ordered)) / np.arange(len(ordered), 0, -1)
    too_large = ordered > room
    most = room[too_large.argmax()] if too_large.any() else ordered[-1]
    return np.minimum(1.0, most / np.maximum(class_rows, 1))


def _without_rows(rows: Rows) -> dict[str, Numbers | Categories]:
    columns = rows.table.take(np.arange(0)).columns
    return {name: column for name, column in columns.items() if isinstance(column, Numbers | Categories)}


def _draw(rows: Rows, names: list[str], shares: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    numbers = rows.numbers
    chosen = np.flatnonzero((uniform(numbers, salt=5) < shares[rows.labels]) & (rows.weights > 0))
    values = np.empty((len(names), len(chosen)))
    for line, name in zip(values, names, strict=True):
        column = rows.table.columns[name]
        line[:] = (column.codes if isinstance(column, Categories) else column.values)[chosen]  # type: ignore[union-attr]
    return numbers[chosen], rows.labels[chosen], values
