"""How a table is split, as data, before anything is fitted."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from foldwise.data.training import Training
from foldwise.errors import FoldwiseError
from foldwise.prepare.packed import PackedTable, pack
from foldwise.search.copies import find_copies
from foldwise.search.parts import Parts, Units, census, deal, time_borders
from foldwise.search.splits import Folds, forward, rotation, usable

# From this many independent rows of the rarest class, a fifth of them measures recall to about three points.
HOLDOUT_FROM = 5000
_HOLDOUT_SHARE = 0.2
_PERIODS = 100


@dataclass(frozen=True)
class Splitting:
    folds: int = 5
    holdout: float | None = None
    has_outer: bool = True  # not where a test file or the caller does the measuring
    by_group: bool = False
    by_time: bool = False
    seed: int = 0
    independent: bool = False  # equal rows are known to be separate observations


@dataclass(frozen=True, eq=False)
class Schedule:
    method: Literal["nested", "holdout", "test file"]
    final: Folds
    outer: Folds
    inner: list[Folds]
    independent_rows: np.ndarray  # of each class
    copies: int


def schedule(training: Training, positive: int | None, how: Splitting) -> tuple[PackedTable, Schedule]:
    blocks, classes, class_rows, rows = training.blocks, training.classes, training.class_rows, training.rows
    copies = None if how.by_group or how.independent else find_copies(blocks, rows)
    units = Units(copies[1] if copies else None)
    listed = census(blocks, units, class_rows)
    independent = listed.independent_rows()
    holdout = how.holdout or (_HOLDOUT_SHARE if independent.min() >= HOLDOUT_FROM else None)

    even = np.arange(1, how.folds) / how.folds
    is_dealt = how.by_group or not how.by_time
    borders = np.array([holdout]) if holdout else even
    dealt = deal(listed, borders if is_dealt and how.has_outer else even[:0], how.folds if is_dealt else 1, how.seed)
    ends, shares = np.empty(0), np.ones(1)
    if how.by_time:
        ends, shares = time_borders(blocks, rows, np.append(np.arange(1, _PERIODS) / _PERIODS, 1 - (holdout or 0.5)))
    parts = np.arange(len(shares) * dealt.size)
    data = pack(blocks, Parts(units, dealt, ends), len(parts), len(classes), positive, training.dates)
    period, side, turn = parts // dealt.size, parts % dealt.size // dealt.folds, parts % dealt.folds

    def folds(sides: np.ndarray, starts: np.ndarray, member: np.ndarray) -> Folds:
        """With both groups and time, a fold tests on the future of the groups that it does not train on."""
        result = rotation(sides, range(len(starts)))
        if how.by_time:
            timed = forward(period, shares[: period[member].max() + 1], starts)
            both = how.by_group and len(timed)
            result = Folds(timed.train & result.train, timed.test & result.test) if both else timed
        return usable(result.within(member), data.part_weights, classes, how.by_time)

    later_half, everything = 0.5 + np.append(0, even) / 2, parts >= 0
    final = folds(turn, later_half, everything)
    outer = folds(side, np.array([1 - holdout]) if holdout else later_half, everything) if how.has_outer else final[:0]
    inner = [folds(turn, later_half, member) for member in outer.train]
    outer, inner = outer[np.array([len(one) > 0 for one in inner], bool)], [one for one in inner if len(one)]
    if not len(final) or (how.has_outer and not inner):
        cause = "distinct times after every class has appeared" if how.by_time else "groups" if how.by_group else "rows"
        raise FoldwiseError(f"There are too few {cause} to train on some and test on others; add more.")
    method: Literal["nested", "holdout", "test file"] = "holdout" if holdout else "nested"
    return data, Schedule(
        method if how.has_outer else "test file",
        final,
        outer,
        inner,
        independent,
        copies[0] if copies and not how.by_time else 0,
    )
