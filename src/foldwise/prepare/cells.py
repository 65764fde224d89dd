"""One set of codes for every fold. Folds cut a column in different places; a cell is a piece that none of them cuts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldwise.blocks.compiled import kernel
from foldwise.core.counts import Counts
from foldwise.core.partition import Intervals, Partition, cuts_below
from foldwise.core.table import Categories, Numbers
from foldwise.prepare.block import BlockLayout, Packed
from foldwise.prepare.locate import locate
from foldwise.prepare.packed import PackedTable


@dataclass(frozen=True, eq=False)
class SharedCells:
    row: int  # in the block's numbers or codes
    finest: Intervals | np.ndarray  # for categories, the cell of each level and then of missing
    slots: np.ndarray  # (folds, cells): the slot that each cell lies in

    def of(self, block: Packed) -> np.ndarray:
        if isinstance(self.finest, Intervals):
            return self.finest.assign(Numbers(block.numbers[self.row]), locate)
        return self.finest.take(block.codes[self.row])


def cells(layout: BlockLayout, column: str, partitions: Sequence[Partition]) -> SharedCells:
    """The cells of one column, given each fold's partition of it."""
    if column in layout.categorical:
        levels = layout.levels[column]
        every = Categories(np.append(np.arange(len(levels)), -1), levels)
        slots = np.stack([partition.assign(every) for partition in partitions])
        finest = np.arange(len(levels) + 1)
        if len(levels) > 1000:
            slots, finest = np.unique(slots, axis=1, return_inverse=True)
        return SharedCells(layout.categorical[column], finest.astype(np.int32).ravel(), np.ascontiguousarray(slots))
    intervals = [partition for partition in partitions if isinstance(partition, Intervals)]
    edges = np.unique(np.concatenate([partition.edges for partition in intervals]))
    tops, special = np.append(edges, np.inf), intervals[0].special
    slots = np.empty((len(intervals), len(tops) + len(special) + 1), np.int32)
    for row, partition in zip(slots, intervals, strict=True):
        row[: len(tops)] = cuts_below(partition.edges, tops)
        row[len(tops) :] = [*range(partition.bins, partition.bins + len(special)), partition.missing_slot]
    return SharedCells(layout.numeric[column], Intervals(cuts=tuple(edges.tolist()), special=special), slots)


def count_slots(data: PackedTable, members: np.ndarray, columns: list[SharedCells]) -> list[np.ndarray]:
    """For each column, the (folds, slots, classes) weights of each fold's rows, from one pass."""
    return data.blocks.sum(_count, members, columns, data.classes) if columns else []


def count_levels(data: PackedTable, members: np.ndarray, names: list[str]) -> list[np.ndarray]:
    """Like `count_slots`, with a slot for each level, then one for missing."""
    every = [np.arange(len(data.layout.levels[name]) + 1, dtype=np.int32) for name in names]
    rows = [data.layout.categorical[name] for name in names]
    columns = [SharedCells(row, cell, np.tile(cell, (len(members), 1))) for row, cell in zip(rows, every, strict=True)]
    return [counts[:, :-1] for counts in count_slots(data, members, columns)]


def count(
    data: PackedTable, members: np.ndarray, wanted: Sequence[tuple[str, Sequence[Partition]]]
) -> list[tuple[SharedCells, list[Counts]]]:
    """Given a column and a partition for each fold: its cells, and each fold's counts in its own partition."""
    columns = [cells(data.layout, name, partitions) for name, partitions in wanted]
    return [
        (column, [Counts(fold, counts[: fold.size]) for fold, counts in zip(partitions, sums, strict=True)])
        for column, (_, partitions), sums in zip(columns, wanted, count_slots(data, members, columns), strict=True)
    ]


def _count(block: Packed, members: np.ndarray, columns: list[SharedCells], classes: int) -> list[np.ndarray]:
    runs = np.searchsorted(block.parts, np.arange(members.shape[1] + 1))
    # One spare slot, because no cell leads to a last slot for unseen levels.
    results = [np.zeros((len(members), column.slots.max() + 2, classes)) for column in columns]
    for column, counts in zip(columns, results, strict=True):
        _add_counts(column.of(block), column.slots, block.labels, block.weights, runs, members, counts)
    return results


@kernel
def _add_counts(
    cell: np.ndarray,
    slots: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    runs: np.ndarray,
    members: np.ndarray,
    counts: np.ndarray,
) -> None:
    for fold in range(len(members)):
        for part in range(len(runs) - 1):
            if members[fold, part]:
                for i in range(np.uint64(runs[part]), np.uint64(runs[part + 1])):
                    counts[fold, np.uint32(slots[fold, np.uint32(cell[i])]), np.uint32(labels[i])] += weights[i]
