"""Rows in, partition out: the steps that `fit` takes for one column."""

import numpy as np

from foldwise.core.counts import Counts, tally
from foldwise.core.table import Numbers
from foldwise.prepare.binning.distribution import distribution
from foldwise.prepare.binning.learn import candidate_partition, learn_intervals


def counted(partition, values, labels, weights=None):
    slots = partition.assign(Numbers(np.asarray(values, float)))
    return Counts(partition, tally(slots, partition.size, np.asarray(labels), max(2, max(labels) + 1), weights))


def learned(rule, values, labels=None, weights=None, positive=1):
    """The counts over the learned intervals."""
    labels = np.zeros(len(values), int) if labels is None else labels
    spread = distribution(np.asarray(values, float), weights)
    candidates = counted(candidate_partition(spread, rule), values, labels, weights)
    return counted(learn_intervals(rule, spread, candidates, positive), values, labels, weights)


def sizes(counts):
    return counts.totals[: counts.partition.bins].tolist()


def rows_of(cells):
    """Values 0, 1, 2... and labels, with `cells[value][label]` rows of each."""
    cells = np.asarray(cells)
    return np.divmod(np.repeat(np.arange(cells.size), cells.ravel()), cells.shape[1])


def risky(log_odds, rng):
    return (rng.random(len(log_odds)) < 1 / (1 + np.exp(-log_odds))).astype(int)
