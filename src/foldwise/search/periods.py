"""Groups that come and go, as lots do. A split in time then keeps them apart, but for the few that span its border."""

from dataclasses import dataclass

import numpy as np

from foldwise.blocks.store import Blocks
from foldwise.checks.units import UnitRule
from foldwise.core.table import Rows
from foldwise.search.splits import forward

_LEAST_TESTED = 0.6  # of the later rows; with fewer, sharing the groups out among the folds tests more


@dataclass(frozen=True, eq=False)
class Cohorts:
    """A part holds the rows of one period whose groups began in one period."""

    keys: np.ndarray  # of the groups, rising
    first_periods: np.ndarray  # of the groups
    part_of: np.ndarray  # (first period, period)
    beginnings: np.ndarray  # of the parts
    periods: np.ndarray  # of the parts

    def parts(self, keys: np.ndarray, periods: np.ndarray) -> np.ndarray:
        return self.part_of[self.first_periods[self.keys.searchsorted(keys)], periods]

    def begun_after(self, train: np.ndarray) -> np.ndarray:
        """(folds, parts): whether the part's groups began after the last period that the fold trains on."""
        return self.beginnings > (train * self.periods).max(axis=1, keepdims=True)


def cohorts(
    blocks: Blocks[Rows], unit_keys: UnitRule, ends: np.ndarray, shares: np.ndarray, starts: np.ndarray
) -> Cohorts | None:
    """None where most of the later rows belong to groups that were there before."""
    groups = _earliest(*blocks.concatenated(_first_periods, unit_keys, ends))
    rows = blocks.sum(_rows_by_cohort, unit_keys, ends, *groups)
    found = Cohorts(*groups, (rows > 0).cumsum().reshape(rows.shape) - 1, *np.nonzero(rows))
    splits, sizes = forward(found.periods, shares, starts), rows[rows > 0]
    tested = (splits.test & found.begun_after(splits.train)) @ sizes
    return found if tested.sum() > _LEAST_TESTED * (splits.test @ sizes).sum() else None


def periods_of(rows: Rows, ends: np.ndarray) -> np.ndarray:
    return np.zeros(rows.table.rows, np.intp) if rows.times is None else ends.searchsorted(rows.times)


def _earliest(keys: np.ndarray, periods: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(periods, kind="stable")
    distinct, firsts = np.unique(keys[order], return_index=True)
    return distinct, periods[order[firsts]]


def _first_periods(rows: Rows, unit_keys: UnitRule, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return _earliest(unit_keys(rows), periods_of(rows, ends).astype(np.uint8))


def _rows_by_cohort(
    rows: Rows, unit_keys: UnitRule, ends: np.ndarray, keys: np.ndarray, first_periods: np.ndarray
) -> np.ndarray:
    count = len(ends) + 1
    cells = first_periods[keys.searchsorted(unit_keys(rows))].astype(np.intp) * count + periods_of(rows, ends)
    return np.bincount(cells, minlength=count**2).reshape(count, count)
