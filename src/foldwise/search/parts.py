"""Which part of the table each row belongs to. Folds are sets of parts, so they do not depend on the blocks."""

from dataclasses import dataclass

import numpy as np

from foldwise.blocks.store import Blocks
from foldwise.checks.units import UnitRule
from foldwise.core.hashing import mix, uniform
from foldwise.core.table import Rows
from foldwise.metrics.effective_rows import EffectiveRows
from foldwise.search.periods import Cohorts, periods_of

_MOST_STRATIFIED = 200_000  # rows of one class; in a larger class, chance alone stratifies well enough


@dataclass(frozen=True, eq=False)
class Census:
    """The rows of each class, or for a large class those of a sample of the units."""

    keys: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    shares: np.ndarray  # of each class's units that are listed

    def evidence(self, class_weights: np.ndarray) -> EffectiveRows:
        counts = np.ones((2, len(self.shares)))
        for label, share in enumerate(self.shares):
            weights, keys = self.weights[self.labels == label], self.keys[self.labels == label]
            if len(weights):
                by_unit = np.bincount(np.unique(keys, return_inverse=True)[1], weights)
                counts[:, label] = [weights.sum() ** 2 / (totals @ totals) / share for totals in (by_unit, weights)]
        return EffectiveRows(*counts / np.where(class_weights > 0, class_weights, 1.0))


def census(blocks: Blocks[Rows], unit_keys: UnitRule, class_rows: np.ndarray) -> Census:
    shares = np.minimum(1.0, _MOST_STRATIFIED / np.maximum(class_rows, 1))
    keys, labels, weights = blocks.concatenated(_listed, unit_keys, shares)
    return Census(keys, labels, weights, shares)


def _listed(rows: Rows, unit_keys: UnitRule, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    keys = unit_keys(rows)
    chosen = (uniform(keys, salt=3) < shares[rows.labels]) & (rows.weights > 0) & (rows.labels >= 0)
    return keys[chosen], rows.labels[chosen], rows.weights[chosen]


@dataclass(frozen=True, eq=False)
class FoldAssignment:
    """Assigns each unit, a row or a group of rows, to an outer and an inner fold. Both are stratified by class."""

    borders: np.ndarray  # between the outer folds, as shares of the table
    folds: int
    salt: int
    keys: np.ndarray  # ascending: the units that are stratified exactly; the others are assigned by a hash
    assigned: np.ndarray  # the part of each of those units

    @property
    def size(self) -> int:
        return (len(self.borders) + 1) * self.folds

    def parts(self, keys: np.ndarray) -> np.ndarray:
        turns = (mix(keys, self.salt + 1) >> np.uint64(1)).view(np.int64)
        parts = self.borders.searchsorted(uniform(keys, self.salt)) * self.folds + turns % self.folds
        if len(self.keys):
            places = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
            parts = np.where(self.keys[places] == keys, self.assigned[places], parts)
        return parts


def assign_folds(listed: Census, borders: np.ndarray, folds: int, seed: int) -> FoldAssignment:
    """A unit with rows of several classes is stratified under the rarest of them."""
    salt, whole = 10 + 2 * seed, listed.shares[listed.labels] >= 1
    keys, unit = np.unique(listed.keys[whole], return_inverse=True)
    rarity = np.argsort(np.argsort(np.bincount(listed.labels), kind="stable"))[listed.labels[whole]]
    strata = np.full(len(keys), len(listed.shares))
    np.minimum.at(strata, unit, rarity)
    sizes = np.bincount(unit, rarity == strata[unit], len(keys))
    order = np.argsort(mix(keys, salt))
    order = order[np.argsort(strata[order].astype(np.int16), kind="stable")]
    strata, sizes = strata[order], sizes[order]
    totals = np.bincount(strata, sizes)
    middles = (sizes.cumsum() - sizes / 2 - (totals.cumsum() - totals)[strata]) / totals[strata]
    assigned = np.empty(len(keys), np.int32)
    assigned[order] = borders.searchsorted(middles) * folds + np.arange(len(keys)) % folds
    return FoldAssignment(borders, folds, salt, keys, assigned)


def time_borders(blocks: Blocks[Rows], rows: int, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The times at which periods end, near these shares of the rows, and the share of rows up to each period's end."""
    times = sampled_times(blocks, rows)
    ends = np.unique(times[(np.ceil(shares * len(times)).astype(int) - 1).clip(0)])
    ends = ends[ends < times[-1]]
    return ends, np.append(times.searchsorted(ends, "right") / len(times), 1.0)


def sampled_times(blocks: Blocks[Rows], rows: int) -> np.ndarray:
    return np.sort(np.concatenate(list(blocks.each(_times, _MOST_STRATIFIED / rows))))


def _times(rows: Rows, share: float) -> np.ndarray:
    assert rows.times is not None
    return rows.times[uniform(rows.numbers, salt=3) < share]


@dataclass(frozen=True, eq=False)
class Parts:
    """A row's part is its period, where there is a time column, and the folds that its unit is assigned to."""

    unit_keys: UnitRule
    assignment: FoldAssignment
    period_ends: np.ndarray
    cohorts: Cohorts | None = None

    def __call__(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        keys, periods = self.unit_keys(rows), periods_of(rows, self.period_ends)
        if self.cohorts is not None:
            return self.cohorts.parts(keys, periods), keys
        return periods * self.assignment.size + self.assignment.parts(keys), keys
