"""How a table is split, as data, before anything is fitted."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from foldwise.checks.dependence import Dependence
from foldwise.data.inference.training import Training
from foldwise.errors import FoldwiseError
from foldwise.messages.message import Message
from foldwise.metrics.effective_rows import EffectiveRows
from foldwise.prepare.packed import PackedTable, pack
from foldwise.search.parts import Parts, assign_folds, census, time_borders
from foldwise.search.periods import Cohorts, cohorts
from foldwise.search.splits import Folds, forward, rotation, usable

# From this many independent rows of the rarest class, a fifth of them measures recall to about three points.
HOLDOUT_FROM = 5000
_HOLDOUT_SHARE = 0.2
_PERIODS = 100


@dataclass(frozen=True)
class Splitting:
    folds: int = 5
    holdout: float | None = None
    has_outer: bool = True  # False where a test file or the caller measures the model
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Schedule:
    method: Literal["nested", "holdout", "test file"]
    final: Folds
    outer: Folds
    inner: list[Folds]
    evidence: EffectiveRows
    dependence: Dependence  # what the splits respect


def feasible_schedule(
    training: Training, dependence: Dependence, positive: int | None, how: Splitting
) -> tuple[PackedTable, Schedule]:
    """Where a class lies in too few groups or periods to split by them, an inferred dependence is weakened."""
    while True:
        try:
            return schedule(training, dependence, positive, how)
        except FoldwiseError as error:
            if not dependence.is_inferred:
                raise
            if how.has_outer and dependence.units.are_groups and not dependence.is_trend:
                units = dependence.units
                sharing = Message("rows_sharing", name=units.column)
                rows = sharing if units.column else Message("rows_agreeing", names=units.alike)
                raise FoldwiseError("class_in_few_groups", rows=rows) from error
            dependence = dependence.weakened()


def schedule(
    training: Training, dependence: Dependence, positive: int | None, how: Splitting
) -> tuple[PackedTable, Schedule]:
    blocks, classes, unit_keys = training.blocks, training.classes, dependence.units.rule
    by_time, by_group = dependence.time is not None, dependence.units.are_groups
    listed = census(blocks, unit_keys, training.class_rows)
    evidence = listed.evidence(training.class_weights)
    is_large = (evidence.groups * training.class_weights).min() >= HOLDOUT_FROM
    holdout = how.holdout or (_HOLDOUT_SHARE if is_large else None)

    even = np.arange(1, how.folds) / how.folds
    second_half = 0.5 + np.append(0, even) / 2
    ends, shares, by_cohort = np.empty(0), np.ones(1), None
    if by_time:
        wanted = np.append(np.arange(1, _PERIODS) / _PERIODS, 1 - (holdout or 0.5))
        ends, shares = time_borders(blocks, training.rows, wanted)
        by_cohort = cohorts(blocks, unit_keys, ends, shares, second_half) if by_group else None
    is_assigned = not by_time or (by_group and by_cohort is None)
    borders = np.array([holdout]) if holdout else even
    borders = borders if is_assigned and how.has_outer else even[:0]
    assignment = assign_folds(listed, borders, how.folds if is_assigned else 1, how.seed)
    parts = np.arange(len(shares) * assignment.size if by_cohort is None else len(by_cohort.periods))
    data = pack(
        blocks, Parts(unit_keys, assignment, ends, by_cohort), len(parts), len(classes), positive, training.dates
    )
    period = parts // assignment.size if by_cohort is None else by_cohort.periods
    side, turn = parts % assignment.size // assignment.folds, parts % assignment.folds

    def folds(sides: np.ndarray, starts: np.ndarray, member: np.ndarray) -> Folds:
        result = rotation(sides, range(len(starts)))
        if by_time:
            timed = forward(period, shares[: period[member].max() + 1], starts)
            result = _across_groups(timed, result, by_cohort) if by_group and len(timed) else timed
        return usable(result.within(member), data.part_weights, classes, by_time)

    everything = parts >= 0
    final = folds(turn, second_half, everything)
    outer = folds(side, np.array([1 - holdout]) if holdout else second_half, everything) if how.has_outer else final[:0]
    inner = [folds(turn, second_half, member) for member in outer.train]
    outer, inner = (
        outer[np.array([len(splits) > 0 for splits in inner], bool)],
        [splits for splits in inner if len(splits)],
    )
    if not len(final) or (how.has_outer and not inner):
        raise FoldwiseError("too_few_times" if by_time else "too_few_groups" if by_group else "too_few_to_split")
    tested = [splits.test.any(axis=0) @ data.part_weights for splits in (final, *inner)]
    if dependence.is_inferred and by_time and not np.all(tested):
        raise FoldwiseError("class_absent_from_later_rows")
    method: Literal["nested", "holdout", "test file"] = "holdout" if holdout else "nested"
    plan = Schedule(method if how.has_outer else "test file", final, outer, inner, evidence, dependence)
    data = replace(data, design_effects=dependence.design_effects)
    return data.without(set(data.layout.kinds) - {*training.kinds, *training.dates}), plan


def _across_groups(timed: Folds, by_side: Folds, by_cohort: Cohorts | None) -> Folds:
    """Each fold tests on the future of groups that it does not train on."""
    if by_cohort is not None:
        return replace(timed, test=timed.test & by_cohort.begun_after(timed.train))
    # Long-lived groups are divided among the folds, and each fold tests on all the later rows of its groups.
    return Folds(timed.train[0] & by_side.train, timed.test.any(axis=0) & by_side.test)
