"""From a rule and counts to a partition. No method sees rows."""

from collections.abc import Sequence

import numpy as np

from foldwise.core.counts import Counts
from foldwise.core.partition import Groups, Intervals
from foldwise.errors import FoldwiseError
from foldwise.prepare.binning.chimerge import chimerge_starts
from foldwise.prepare.binning.cuts import equal_weight_cuts, equal_weight_starts, equal_width_cuts
from foldwise.prepare.binning.distribution import Distribution
from foldwise.prepare.binning.levels import level_scores
from foldwise.prepare.binning.optimal import optimal_starts
from foldwise.prepare.binning.rule import MOST_BINS, BinRule, Limits
from foldwise.prepare.binning.trend import evidence_for_turn
from foldwise.prepare.locate import locate


def candidate_partition(distribution: Distribution, rule: BinRule) -> Intervals:
    """The fine cells, of about equal weight, that the supervised methods join into bins."""
    cuts = equal_weight_cuts(distribution.without(rule.special), rule.cells, rule.round_cuts)
    return Intervals(tuple(cuts.tolist()), rule.special)


def learn_intervals(rule: BinRule, values: Distribution, candidates: Counts | None, positive: int | None) -> Intervals:
    """A supervised rule reads only `candidates`, the class counts over `candidate_partition`; others only `values`."""
    if rule.groups is not None:
        raise FoldwiseError("groups_on_numbers")
    if rule.cuts is not None:
        cuts = np.array(rule.cuts)
    elif rule.supervised:
        assert candidates is not None and isinstance(candidates.partition, Intervals)
        cells = candidates.by_class[: candidates.partition.bins]
        filled = np.flatnonzero(cells.any(axis=1))
        limits, totals = rule.limits(), candidates.by_class.sum(axis=0)
        starts = _join(rule, limits, cells[filled], totals, positive)
        if rule.turn_evidence and limits.trend == "auto" and positive is not None and len(starts) > 1:
            by_bin = np.add.reduceat(cells[filled], np.append(0, starts))
            if 0 < evidence_for_turn(by_bin, positive) < rule.turn_evidence:
                starts = _join(rule, limits._replace(trend="monotone"), cells[filled], totals, positive)
        cuts = candidates.partition.edges[filled[starts - 1]]
    else:
        cuts = _unsupervised_cuts(rule, values)
    return Intervals(tuple(cuts.tolist()), rule.special, missing_to=_missing_bin(rule, len(cuts) + 1))


def learn_groups(
    rule: BinRule, levels: Sequence[str], by_level: np.ndarray, positive: int | None, missing: np.ndarray | float = 0.0
) -> Groups:
    """Groups from `by_level[level, class]` and the class weights of the `missing` rows. Empty levels stay unseen.

    The supervised methods join levels of like rate, lowest first. The others ignore the classes: each level is a
    bin, except that the smallest share one where the limits require it.
    """
    if rule.cuts is not None:
        raise FoldwiseError("cuts_on_categories")
    if rule.groups is not None:
        return Groups(rule.groups, missing_to=_missing_bin(rule, len(rule.groups)))
    # In alphabetical order, so that the order in which levels were met decides nothing.
    seen = sorted(np.flatnonzero(by_level.any(axis=1)).tolist(), key=levels.__getitem__)
    if not seen:
        return Groups()
    cells, limits = by_level[seen].astype(np.float64), rule.limits(categorical=True)
    totals = cells.sum(axis=0) + missing
    if rule.supervised:
        bins = _bins_by_rate(rule, limits, cells, totals, positive)
    else:
        bins = _bins_by_size(cells.sum(axis=1), limits.bins, _least(limits, totals))
    groups: dict[int, list[str]] = {number: [] for number in np.unique(bins).tolist()}
    for position, number in zip(seen, bins.tolist(), strict=True):
        groups[number].append(levels[position])
    return Groups(tuple(map(tuple, groups.values())), missing_to=_missing_bin(rule, len(groups)))


def _least(limits: Limits, weights: np.ndarray) -> float:
    # Slightly less, so that rounding cannot refuse a bin of exactly the share.
    return float(limits.min_share * weights.sum() * (1 - 1e-12))


def _join(rule: BinRule, limits: Limits, cells: np.ndarray, totals: np.ndarray, positive: int | None) -> np.ndarray:
    """The cell at which each bin but the first starts."""
    least = _least(limits, totals)

    def solve(cells: np.ndarray) -> np.ndarray:
        if len(cells) < 2:
            return np.empty(0, np.intp)
        if rule.method == "chimerge":
            return chimerge_starts(cells, limits.bins, least, limits.significance)
        return optimal_starts(cells, totals, positive, limits.bins, least, limits.trend)

    if len(cells) <= MOST_BINS:
        return solve(cells)
    starts = _shortlist(cells.sum(axis=1), least)
    found = starts[solve(np.add.reduceat(cells, starts))]
    if rule.method == "optimal" and len(found):
        # A second round among the neighbours of the chosen cuts. It includes those, so the IV cannot fall.
        reach = min(len(cells) // MOST_BINS + 1, ((MOST_BINS - 1) // len(found) - 1) // 2)
        starts = np.union1d(np.add.outer(found, np.arange(-reach, reach + 1)).clip(0, len(cells) - 1), 0)
        found = starts[solve(np.add.reduceat(cells, starts))]
    return found


def _shortlist(sizes: np.ndarray, least: float) -> np.ndarray:
    """Starts at equal weights, and those of the smallest end bins allowed: the ends often hold the most evidence."""
    first, last = (np.cumsum(order).searchsorted(least) + 1 for order in (sizes, sizes[::-1]))
    ends = np.clip([0, first, len(sizes) - last], 0, len(sizes) - 1)
    return np.union1d(equal_weight_starts(sizes, MOST_BINS - 2), ends)


def _unsupervised_cuts(rule: BinRule, whole: Distribution) -> np.ndarray:
    ordinary, limits = whole.without(rule.special), rule.limits()
    if not len(ordinary.values):
        return np.empty(0)

    def sizes(cuts: np.ndarray) -> np.ndarray:
        return np.bincount(locate(cuts, ordinary.values), ordinary.weights, len(cuts) + 1)

    if rule.method == "width":
        low = ordinary.values[0] if whole.low is None or whole.low in rule.special else whole.low
        high = ordinary.values[-1] if whole.high is None or whole.high in rule.special else whole.high
        cuts = equal_width_cuts(low, high, limits.bins, rule.round_cuts)
    elif rule.round_cuts:
        cuts = candidate_partition(whole, rule).edges
        cuts = cuts[equal_weight_starts(sizes(cuts), limits.bins) - 1]
    else:
        cuts = equal_weight_cuts(ordinary, limits.bins)
    if limits.min_share:  # given one class, ChiMerge only joins the bins that are too small
        cuts = cuts[chimerge_starts(sizes(cuts)[:, None], limits.bins, _least(limits, whole.weights), 0.0) - 1]
    return cuts


def _bins_by_rate(
    rule: BinRule, limits: Limits, by_level: np.ndarray, totals: np.ndarray, positive: int | None
) -> np.ndarray:
    scores = level_scores(by_level, positive)
    order = np.argsort(scores)
    ranked = scores[order]
    starts = np.append(0, (ranked[1:] > ranked[:-1]).nonzero()[0] + 1)
    cells = np.add.reduceat(by_level[order], starts)
    joined = _join(rule, limits._replace(trend="none"), cells, totals, positive)
    return ranked[starts[joined]].searchsorted(scores, side="right")


def _bins_by_size(sizes: np.ndarray, bins: int, least: float) -> np.ndarray:
    order = np.argsort(-sizes, kind="stable")
    after = sizes.sum() - np.cumsum(sizes[order])
    # A level stands alone if both it and the pool of all smaller levels are large enough.
    alone = min(int(np.sum(np.minimum(sizes[order], after) >= least)), bins - 1)
    numbers = np.arange(len(sizes))
    if alone < len(sizes) - 1:
        numbers[order[alone:]] = len(sizes)
    return numbers


def _missing_bin(rule: BinRule, bins: int) -> int | None:
    if rule.missing_to is None or rule.missing_to < bins:
        return rule.missing_to
    if rule.cuts is None and rule.groups is None:
        return bins - 1  # how many bins are learned varies from fold to fold
    raise FoldwiseError("missing_to_no_bin", given=rule.missing_to, last=bins - 1)
