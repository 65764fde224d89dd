"""Typed columns, and the labelled rows that a model learns from."""

from __future__ import annotations

import re
from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

Kind = Literal["numeric", "categorical", "text", "date", "matrix"]
Label = bool | int | float | str
Selection = np.ndarray | slice

TRUTH_DIGITS = {"true": "1", "false": "0"}  # as labels, these are the same
NO_BREAK_SPACE = "\u00a0"  # comes with text pasted from the web, and looks like a space
ZERO_WIDTH = "\u200b\ufeff"
_PADDING = ZERO_WIDTH + "".join(filter(str.isspace, map(chr, range(0x3001))))
_WHOLE_DECIMAL = re.compile(r"(-?(?:0|[1-9][0-9]*))\.0+")


def plain_label(label: Any) -> Any:
    return label.item() if isinstance(label, np.generic) else label


def level_text(value: object) -> str | None:
    """The one spelling of a category, so that 1, 1.0 and " 1" are the same level. None where it is missing."""
    if value is None or type(value).__name__ in ("NAType", "NaTType") or value != value:
        return None
    text = str(value).strip(_PADDING).replace(NO_BREAK_SPACE, " ")
    if text.lower() in ("true", "false"):
        return text.capitalize()
    whole = _WHOLE_DECIMAL.fullmatch(text)
    return whole[1] if whole else text or None


@dataclass(frozen=True, eq=False)
class Numbers:
    """Finite float64 values, NaN where missing; may be a strided or read-only view. Dates are days since 1970."""

    values: np.ndarray

    def take(self, rows: Selection) -> Numbers:
        return Numbers(self.values[rows])


@dataclass(frozen=True, eq=False)
class Categories:
    """int32 positions in `levels`, -1 where missing. Levels are distinct and spelled by `level_text`."""

    codes: np.ndarray
    levels: tuple[str, ...]

    def take(self, rows: Selection) -> Categories:
        return Categories(self.codes[rows], self.levels)

    def rows_outside(self, known: Container[str]) -> dict[str, int]:
        """The rows of each level that occurs but is not known."""
        if not (new := [at for at, level in enumerate(self.levels) if level not in known]):
            return {}
        rows = np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]
        return {self.levels[at]: int(rows[at]) for at in new if rows[at]}


@dataclass(frozen=True, eq=False)
class Texts:
    """An object array of free text, empty where missing."""

    values: np.ndarray

    def take(self, rows: Selection) -> Texts:
        return Texts(self.values[rows])


@dataclass(frozen=True, eq=False)
class Bags:
    """Free text after tokenising. Row i holds tokens[found[j]], counts[j] times, for starts[i] <= j < starts[i+1]."""

    starts: np.ndarray
    found: np.ndarray
    counts: np.ndarray
    tokens: tuple[str, ...]

    @property
    def row_of_entry(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def take(self, rows: Selection) -> Bags:
        lengths = np.diff(self.starts)[rows]
        starts = np.concatenate([[0], np.cumsum(lengths)])
        entries = np.arange(starts[-1]) + np.repeat(self.starts[:-1][rows] - starts[:-1], lengths)
        return Bags(starts, self.found[entries], self.counts[entries], self.tokens)


@dataclass(frozen=True, eq=False)
class Matrix:
    """Many sparse numeric columns as one: a SciPy CSR array of float64."""

    values: Any

    def take(self, rows: Selection) -> Matrix:
        return Matrix(self.values[rows])


@dataclass(frozen=True, eq=False)
class Pair:
    """The two inputs of one term."""

    first: Column
    second: Column

    def take(self, rows: Selection) -> Pair:
        return Pair(self.first.take(rows), self.second.take(rows))


Column = Numbers | Categories | Texts | Bags | Matrix | Pair


@dataclass(frozen=True, eq=False)
class Table:
    columns: Mapping[str, Column]
    rows: int

    def take(self, rows: Selection) -> Table:
        """The rows in a slice or at the given positions."""
        count = len(range(self.rows)[rows]) if isinstance(rows, slice) else len(rows)
        return Table({name: column.take(rows) for name, column in self.columns.items()}, count)


@dataclass(frozen=True, eq=False)
class Rows:
    """A run of labelled rows. All the blocks of one table have the same columns and the same levels."""

    table: Table
    labels: np.ndarray  # int32 positions in the classes
    weights: np.ndarray  # float64, not negative
    first: int = 0  # labelled rows before this block, so a row's number does not depend on the blocks
    groups: np.ndarray | None = None  # uint64, equal for rows of one group
    times: np.ndarray | None = None  # float64, never missing

    @property
    def numbers(self) -> np.ndarray:
        """Each row's number in the whole table."""
        return np.arange(self.first, self.first + self.table.rows)

    def cut(self, start: int, stop: int) -> Rows:
        run = slice(start, stop)
        groups, times = (None if extra is None else extra[run] for extra in (self.groups, self.times))
        return Rows(self.table.take(run), self.labels[run], self.weights[run], self.first + start, groups, times)
