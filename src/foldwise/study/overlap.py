"""Rows and groups of a test table that are also in the training table. Both are at hand, so matches are exact."""

from collections.abc import Collection, Iterator

import numpy as np

from foldwise.blocks.store import Blocks
from foldwise.core.hashing import uniform
from foldwise.core.table import Rows
from foldwise.data.inference.labelled import Labelled
from foldwise.data.inference.training import Training
from foldwise.messages.message import Message
from foldwise.study.result import Finding
from foldwise.study.row_keys import LABEL_BITS, Smallest, row_keys, smallest_keys

_MOST_ROWS, _MOST_GROUP_ROWS = 100_000, 500_000
_LEAST_SHARE = 0.02
_LEAST_SINGLES = 20
_MOST_RELABELLED = 0.1  # for each row that seems to be a copy


def overlap(training: Training, test: Labelled, is_counts: bool) -> Iterator[Finding]:
    sample = smallest_keys(training.blocks, training.kinds, is_counts, _MOST_ROWS)
    if share := _copied_share(sample, test.blocks, training.kinds, is_counts):
        yield Finding("leak", None, Message("test_rows_overlap", share=share))
    elif name := training.roles.group:
        fraction = _MOST_GROUP_ROWS / max(training.rows, test.rows)
        trained, tested = (np.concatenate(list(table.blocks.each(_group_keys, fraction))) for table in (training, test))
        shared = np.isin(tested, trained[trained > training.rows])  # a lower key stands for a row with no id
        if len(shared) and shared.mean() > _LEAST_SHARE:
            yield Finding("leak", name, Message("test_groups_overlap", share=shared.mean(), name=name))


def _copied_share(sample: Smallest, blocks: Blocks[Rows], columns: Collection[str], is_counts: bool) -> float:
    """The share of these rows that the sampled table also holds; 0 where chance would explain it.

    Rows that training saw more than once are common, so meeting them again says nothing. By Good and Turing's
    estimate, a new row is one that training saw once, rather than never, with odds of twice the number of rows seen
    twice to the number seen once. Matches beyond those odds are copies.
    """
    keys, repeats = sample.keys, sample.repeats.round()
    if not (len(keys) and columns):
        return 0.0
    matches, novel, relabelled = blocks.sum(_matches, keys, sample.is_complete, list(columns), is_counts)
    if not novel and np.array_equal(matches.round(), repeats):
        return 1.0
    singles, doubled = np.count_nonzero(repeats == 1), 2 * np.count_nonzero(repeats == 2)
    matched = matches[repeats == 1].sum()
    if singles < _LEAST_SINGLES or not matched:
        return 0.0
    expected = (doubled + 1) / (singles + doubled + 2)
    noise = np.sqrt(expected * (1 - expected) * (1 / (matched + novel) + 2 / (singles + doubled)))
    copies = matched - novel * doubled / singles
    if matched / (matched + novel) <= expected + 4 * noise + _LEAST_SHARE:
        return 0.0
    # Copies keep their label. Where many do not, the same settings were tried again, as in a designed experiment.
    _, inputs, labels_seen = np.unique(keys >> LABEL_BITS, return_inverse=True, return_counts=True)
    by_chance = novel * np.mean(labels_seen[inputs][repeats == 1] > 1)
    return 0.0 if relabelled - by_chance > _MOST_RELABELLED * copies else float(copies / (copies + novel))


def _matches(
    rows: Rows, known: np.ndarray, is_complete: bool, columns: list[str], is_counts: bool
) -> tuple[np.ndarray, float, float]:
    """Of the rows within the sample's range: those with each known key, with none, and with another label only."""
    keys, repeats = row_keys(rows, columns, is_counts)
    if not is_complete:
        in_range = keys <= known[-1]
        keys, repeats = keys[in_range], repeats[in_range]
    places = known.searchsorted(keys).clip(max=len(known) - 1)
    is_known = known[places] == keys
    relabelled = ~is_known & np.isin(keys >> LABEL_BITS, known >> LABEL_BITS)
    matches = np.bincount(places[is_known], repeats[is_known], len(known))
    return matches, float(repeats[~is_known].sum()), float(repeats[relabelled].sum())


def _group_keys(rows: Rows, fraction: float) -> np.ndarray:
    return np.empty(0, np.uint64) if rows.groups is None else rows.groups[uniform(rows.groups) < fraction]
