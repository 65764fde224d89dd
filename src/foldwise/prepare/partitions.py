"""Each fold's partition of each column, learned from that fold's training rows alone."""

from dataclasses import dataclass, field, replace

import numpy as np

from foldwise.blocks.threads import in_parallel
from foldwise.core.counts import Counts
from foldwise.core.partition import Groups, Intervals, Partition
from foldwise.core.table import level_text
from foldwise.data.limits import UNPOOLED_LEVELS
from foldwise.errors import FoldwiseError
from foldwise.prepare.binning.distribution import NO_VALUES, Distribution
from foldwise.prepare.binning.learn import candidate_partition, learn_groups, learn_intervals
from foldwise.prepare.binning.rule import BinRule
from foldwise.prepare.cells import count, count_levels
from foldwise.prepare.curves import most_curved
from foldwise.prepare.packed import PackedTable
from foldwise.prepare.recipe import Treatment
from foldwise.prepare.scaling import Moments

# A smooth line goes flat beyond the outer quantiles, or sooner if those lie this many ranges beyond the inner ones.
_QUANTILES, _FENCE = np.array([0.005, 0.05, 0.95, 0.995]), 2.0


@dataclass
class Learned:
    """Partitions and clipping limits by column, each with one entry for each fold."""

    intervals: dict[tuple[str, BinRule], list[Intervals]] = field(default_factory=dict)
    trimmed: dict[tuple[str, Treatment], np.ndarray] = field(default_factory=dict)  # low, high, mean and spread
    groups: dict[tuple[str, Treatment], list[Partition]] = field(default_factory=dict)
    # The steps of the columns that need a curve and show one in some fold. The other folds have no cuts.
    curves: dict[tuple[str, Treatment], list[Partition]] = field(default_factory=dict)


def learn(
    data: PackedTable, members: np.ndarray, treatments: list[tuple[str, Treatment]], moments: list[Moments]
) -> Learned:
    """Work that several treatments of a column have in common is done once."""
    learned = Learned()
    numeric: dict[str, list[Treatment]] = {}
    for name, treatment in treatments:
        if name in data.layout.numeric and (treatment.rules or treatment.special):
            numeric.setdefault(name, []).append(treatment)
    if numeric:
        _learn_numeric(learned, data, members, numeric, moments)
    if candidates := [(name, treatment) for name, treatment in treatments if treatment.needs_curve]:
        _learn_curves(learned, data, members, candidates)
    categorical = [(name, treatment) for name, treatment in treatments if name in data.layout.categorical]
    names = list(dict(categorical))
    by_level = dict(zip(names, count_levels(data, members, names), strict=True))
    for name, treatment in categorical:
        levels = data.layout.levels[name]
        learned.groups[name, treatment] = [
            _groups(name, treatment, levels, counts, data.positive) for counts in by_level[name]
        ]
    return learned


def _learn_numeric(
    learned: Learned, data: PackedTable, members: np.ndarray, wanted: dict[str, list[Treatment]], moments: list[Moments]
) -> None:
    weights = data.sample.weights(members)

    def from_sample(name: str) -> dict[tuple[str, int], list[Intervals]]:
        """Settles the rules that ignore the labels, and gives the candidates for the others."""
        row, candidates = data.layout.numeric[name], {}
        pairs = zip(data.sample.distributions(row, weights), moments, strict=True)
        folds = [replace(sampled, low=whole.low[row], high=whole.high[row]) for sampled, whole in pairs]
        for treatment in wanted[name]:
            if treatment.line == "smooth" or (treatment.line and treatment.special):
                learned.trimmed[name, treatment] = np.array([_trimmed(fold, treatment) for fold in folds])
            for rule in treatment.rules:
                if not rule.supervised:
                    learned.intervals[name, rule] = [learn_intervals(rule, fold, None, None) for fold in folds]
                elif (name, rule.cells) not in candidates:
                    candidates[name, rule.cells] = [candidate_partition(fold, rule) for fold in folds]
        return candidates

    def from_counts(job: tuple[tuple[str, int], list[Counts]]) -> None:
        (name, cells), folds = job
        for rule in {rule for treatment in wanted[name] for rule in treatment.rules}:
            if rule.supervised and rule.cells == cells:
                learned.intervals[name, rule] = [
                    learn_intervals(rule, NO_VALUES, counts, data.positive) for counts in folds
                ]

    candidates = {key: folds for found in in_parallel(from_sample, list(wanted)) for key, folds in found.items()}
    counted = count(data, members, [(name, folds) for (name, _), folds in candidates.items()])
    list(in_parallel(from_counts, [(key, folds) for key, (_, folds) in zip(candidates, counted, strict=True)]))


def _learn_curves(
    learned: Learned, data: PackedTable, members: np.ndarray, candidates: list[tuple[str, Treatment]]
) -> None:
    counted = count(
        data, members, [(name, learned.intervals[name, treatment.rules[0]]) for name, treatment in candidates]
    )
    for fold in range(len(members)):
        columns = [folds[fold] for _, folds in counted]
        for position in most_curved(columns):
            name, treatment = candidates[position]
            uncut: list[Partition] = [Intervals((), treatment.special)] * len(members)
            learned.curves.setdefault((name, treatment), uncut)[fold] = columns[position].partition


def _trimmed(distribution: Distribution, treatment: Treatment) -> tuple[float, float, float, float]:
    """A line's low, high, mean and spread, without special codes and, for `smooth`, with its tails clipped."""
    ordinary = distribution.without(treatment.special)
    values, weights = ordinary.values, ordinary.weights
    if len(values) < 2:
        return 0.0, 0.0, 0.0, 0.0
    below = np.cumsum(weights)
    low, near_low, near_high, high = values[np.searchsorted(below, below[-1] * _QUANTILES)]
    if reach := _FENCE * (near_high - near_low):
        low, high = max(low, near_low - reach), min(high, near_high + reach)
    if (
        low == high or treatment.line != "smooth"
    ):  # where nearly every row has one value, clipping would leave a constant
        low, high = values[0], values[-1]
    clipped = values.clip(low, high)
    mean = weights @ clipped / below[-1]
    return low, high, mean, np.sqrt(weights @ (clipped - mean) ** 2 / below[-1])


def _groups(
    name: str, treatment: Treatment, levels: tuple[str, ...], counts: np.ndarray, positive: int | None
) -> Groups:
    by_level, missing = counts[:-1], counts[-1]
    if treatment.rules:
        return learn_groups(treatment.rules[0], levels, by_level, positive, missing)
    sizes = by_level.sum(axis=1)
    seen = np.flatnonzero(sizes > 0)
    if treatment.mapping:
        groups = Groups(tuple((level_text(level) or "",) for level, _ in treatment.mapping))
        if unmapped := [levels[at] for at in seen if levels[at] not in groups.slot_of_level]:
            raise FoldwiseError("column_unmapped", name=name, levels=unmapped)
        return groups
    by_size = seen[np.argsort(-sizes[seen], kind="stable")]
    alone, pooled = (np.sort(part).tolist() for part in (by_size[:UNPOOLED_LEVELS], by_size[UNPOOLED_LEVELS:]))
    pool = [tuple(levels[at] for at in pooled)] if pooled else []
    return Groups((*((levels[at],) for at in alone), *pool))
