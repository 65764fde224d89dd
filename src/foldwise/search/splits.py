"""Folds as sets of parts: in rotation, forward in time, or from a scikit-learn splitter."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np

from foldwise.core.table import Label, Rows
from foldwise.errors import FoldwiseError
from foldwise.prepare.packed import PartRule


@dataclass(frozen=True, eq=False)
class Folds:
    train: np.ndarray  # (folds, parts)
    test: np.ndarray

    def __len__(self) -> int:
        return len(self.train)

    def __getitem__(self, chosen: slice | np.ndarray) -> "Folds":
        return Folds(self.train[chosen], self.test[chosen])

    def within(self, member: np.ndarray) -> "Folds":
        return Folds(self.train & member, self.test & member)


def rotation(sides: np.ndarray, tested: Iterable[int]) -> Folds:
    """Test on each of these sides in turn, and train on all the others."""
    test = np.array([sides == side for side in tested])
    return Folds(~test, test)


def forward(periods: np.ndarray, shares: np.ndarray, starts: np.ndarray) -> Folds:
    """Train on the past and test on what follows, up to the next start. Starts are shares of the rows in `shares`."""
    lasts = np.empty(0, int)
    if len(shares) > 1:
        lasts = np.abs(shares[:-1, None] / shares[-1] - starts).argmin(axis=0)
    ends = np.append(lasts[1:], len(shares) - 1)[: len(lasts)]
    return Folds(periods <= lasts[:, None], (periods > lasts[:, None]) & (periods <= ends[:, None]))


def usable(folds: Folds, part_weights: np.ndarray, classes: Sequence[Label], by_time: bool = False) -> Folds:
    """Without the folds that test nothing. Every class must reach each training set; with time, others are dropped."""
    folds = folds[(folds.test @ part_weights).any(axis=1)]
    absent = folds.train @ part_weights <= 0
    if absent.any() and not by_time:
        raise FoldwiseError("class_misses_folds", labels=list(compress(classes, absent.any(axis=0))))
    return folds[~absent.any(axis=1)]


def _listed_parts(parts: np.ndarray, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    return parts[rows.numbers], rows.numbers


def from_indices(splits: Sequence[tuple[np.ndarray, np.ndarray]], rows: int) -> tuple[PartRule, Folds]:
    """Any splitter's folds. Rows that play the same role in every split make one part."""
    parts, roles = np.zeros(rows, np.intp), np.zeros((1, 0), np.uint8)
    for train, test in splits:
        role = np.zeros(rows, np.uint8)
        role[train] = 1
        if np.asarray(train).dtype != bool and np.count_nonzero(role) < len(train):
            raise FoldwiseError("row_twice_in_split")
        role[test] |= 2
        refined = parts * 4 + role
        occurs = np.bincount(refined) > 0
        kept = np.flatnonzero(occurs)
        parts, roles = (occurs.cumsum() - 1)[refined], np.column_stack([roles[kept // 4], kept % 4])
    return partial(_listed_parts, parts), Folds(*(np.ascontiguousarray(roles.T & bit > 0) for bit in (1, 2)))
