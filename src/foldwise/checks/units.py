"""Rules that give each row a key, equal for the rows that must stay on one side of every split."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from foldwise.checks.copies import content_keys
from foldwise.core.table import Rows, Table

UnitRule = Callable[[Rows], np.ndarray]


def each_row(rows: Rows) -> np.ndarray:
    return rows.numbers.astype(np.uint64)


def by_group(rows: Rows) -> np.ndarray:
    """Each row by itself, where there is no group column."""
    return each_row(rows) if rows.groups is None else rows.groups


@dataclass(frozen=True)
class ByContent:
    columns: tuple[str, ...] | None = None  # None is all of them

    def __call__(self, rows: Rows) -> np.ndarray:
        columns = rows.table.columns
        return content_keys(Table({name: columns[name] for name in self.columns or columns}, rows.table.rows))


@dataclass(frozen=True, eq=False)
class Excepting:
    """As the rule says, but each row with one of these keys is by itself."""

    rule: UnitRule
    keys: np.ndarray

    def __call__(self, rows: Rows) -> np.ndarray:
        keys = self.rule(rows)
        return np.where(np.isin(keys, self.keys), each_row(rows), keys)


@dataclass(frozen=True, eq=False)
class ExceptingClasses:
    """As the rule says, but each row of these classes is by itself."""

    rule: UnitRule
    is_excepted: np.ndarray

    def __call__(self, rows: Rows) -> np.ndarray:
        return np.where(self.is_excepted[rows.labels], ~each_row(rows), self.rule(rows))
