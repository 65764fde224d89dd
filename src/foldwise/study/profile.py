"""Each column as a reader sees it: a few bins with their counts and effects. The same bins are the drift baseline."""

from dataclasses import dataclass

import numpy as np

from foldwise.blocks.compiled import frozen, kernel
from foldwise.core.counts import Counts, tally
from foldwise.core.model import Baseline, Model, class_probabilities, decide
from foldwise.core.partition import Groups, Intervals, Partition
from foldwise.core.table import Numbers
from foldwise.core.terms import Lookup
from foldwise.metrics.ranking import Ranking
from foldwise.prepare.binning.learn import learn_intervals
from foldwise.prepare.binning.rule import BinRule
from foldwise.prepare.block import BlockLayout, Packed
from foldwise.prepare.cells import count_levels
from foldwise.prepare.locate import locate
from foldwise.prepare.packed import PackedTable

_MOST_BINS = 20
_CONFIDENCE_CUTS = (0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


@dataclass(frozen=True, eq=False)
class Profile:
    baseline: Baseline
    effects: dict[str, np.ndarray]  # (slots, outputs): the mean log-odds that a column adds in each of its bins
    importance: dict[str, float]  # the mean distance of a column's effect from the average
    flagged_share: float | None  # of the weight, at the model's threshold
    squared_weights: np.ndarray  # summed for each class


def watched_score(model: Model, probabilities: np.ndarray) -> Numbers:
    return Numbers(probabilities.max(axis=1) if model.positive is None else probabilities[:, model.positive].copy())


def profile(data: PackedTable, model: Model, out_of_fold: Ranking | None) -> Profile:
    partitions, score = _partitions(data, model), _score_bins(out_of_fold)
    score_counts, counts, effects, sizes, decided = data.blocks.sum(_sums, data.layout, model, partitions, score)
    columns = {name: Counts(partition, counts[name]) for name, partition in partitions.items()}
    means = {name: effects[name] / np.where(bins.totals, bins.totals, 1.0)[:, None] for name, bins in columns.items()}
    importance = {name: float(size / data.part_weights.sum()) for name, size in sizes.items()}
    flagged = None if model.threshold is None else float(decided[model.positive] / decided.sum())
    squared_weights = data.blocks.sum(_squared_weights, data.classes)
    return Profile(Baseline(Counts(score, score_counts), columns), means, importance, flagged, squared_weights)


def _squared_weights(block: Packed, classes: int) -> np.ndarray:
    return np.bincount(block.labels, block.weights**2, classes)


def _score_bins(ranking: Ranking | None) -> Intervals:
    if ranking is None:
        return Intervals(_CONFIDENCE_CUTS)
    tenths = ranking.thresholds[np.searchsorted(ranking.flagged, ranking.flagged[-1] * np.arange(1, 10) / 10)]
    return Intervals(tuple(sorted({float(f"{cut:.3g}") for cut in tenths})))


def _partitions(data: PackedTable, model: Model) -> dict[str, Partition]:
    """The model's own bins where they are few and are all it uses; else tenths, or the commonest levels."""
    terms = model.terms_by_column()
    everything = data.everything[None]
    partitions: dict[str, Partition] = {}
    weights = None
    for name, kind in model.kinds.items():
        fitted = next((term.partition for term in terms[name] if isinstance(term, Lookup)), None)
        if isinstance(fitted, Partition) and len(terms[name]) == 1 and (1 < fitted.bins <= _MOST_BINS or model.scale):
            partitions[name] = fitted
        elif kind == "numeric":
            weights = data.sample.weights(everything) if weights is None else weights
            rule = BinRule("quantile", special=fitted.special if isinstance(fitted, Intervals) else (), round_cuts=True)
            partitions[name] = learn_intervals(
                rule, data.sample.distributions(data.layout.numeric[name], weights)[0], None, None
            )
        elif isinstance(fitted, Groups):
            partitions[name] = _commonest(
                fitted, data.layout.levels[name], count_levels(data, everything, [name])[0][0]
            )
    return partitions


def _commonest(fitted: Groups, levels: tuple[str, ...], by_level: np.ndarray) -> Groups:
    if fitted.bins <= _MOST_BINS:
        return fitted
    size = dict(zip(levels, by_level.sum(axis=1).tolist(), strict=False))
    groups = sorted(fitted.groups, key=lambda group: -sum(size.get(level, 0.0) for level in group))
    return Groups((*groups[: _MOST_BINS - 1], tuple(level for group in groups[_MOST_BINS - 1 :] for level in group)))


def _sums(
    block: Packed, layout: BlockLayout, model: Model, partitions: dict[str, Partition], score: Intervals
) -> tuple[np.ndarray, dict[str, np.ndarray], dict[str, np.ndarray], dict[str, float], np.ndarray]:
    table, classes = layout.table(block), len(model.classes)
    log_odds = np.tile(model.intercept, (table.rows, 1))
    labels, weights = frozen(block.labels, np.int32), frozen(block.weights)
    counts, effects, sizes = {}, {}, {}
    for name, effect in model.effects(table):
        log_odds += effect
        if name in partitions:
            slots, size = partitions[name].assign(table.columns[name], locate), partitions[name].size
        else:
            slots, size = np.zeros(table.rows, np.int32), 1
        counts[name], effects[name] = np.zeros((size, classes)), np.zeros((size, effect.shape[1]))
        sizes[name] = _add_up(slots, labels, weights, frozen(effect), counts[name], effects[name])
    probabilities = class_probabilities(log_odds, model.link, model.positive)
    score_counts = tally(score.assign(watched_score(model, probabilities)), score.size, labels, classes, weights)
    decided = np.bincount(decide(probabilities, model.positive, model.threshold), weights, classes)
    return score_counts, counts, effects, sizes, decided


@kernel
def _add_up(
    slots: np.ndarray, labels: np.ndarray, weights: np.ndarray, effect: np.ndarray, counts: np.ndarray, sums: np.ndarray
) -> float:
    """Add each row to its slot's counts and sums, and return the total size of the effect."""
    size = 0.0
    for row in range(len(slots)):
        counts[slots[row], labels[row]] += weights[row]
        for output in range(effect.shape[1]):
            sums[slots[row], output] += weights[row] * effect[row, output]
            size += weights[row] * abs(effect[row, output])
    return size / effect.shape[1]
