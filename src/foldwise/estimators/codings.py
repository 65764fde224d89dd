"""What a column's slots are written out as: a value for each slot, or an indicator column for each."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse

from foldwise.core.counts import Counts
from foldwise.core.partition import Partition
from foldwise.errors import FoldwiseError
from foldwise.prepare.binning.table import class_suffixes


@dataclass(frozen=True, eq=False)
class Values:
    partition: Partition
    suffixes: list[str]  # what each output adds to the column's name
    by_slot: np.ndarray  # (outputs, slots)

    def write(self, slots: np.ndarray, out: np.ndarray) -> None:
        """Fills `out[output, row]`."""
        for values, target in zip(self.by_slot.astype(out.dtype), out, strict=True):
            values.take(slots, out=target, mode="clip")  # the default mode writes through a buffer

    def entries(self, slots: np.ndarray) -> list[tuple[np.ndarray | int, np.ndarray]]:
        """Each row's output and value, in as few passes over the rows as hold all that is not 0."""
        return list(enumerate(self.by_slot.take(slots, axis=1)))

    def read(self, written: Any) -> np.ndarray:
        """The slots that gave `written[row, 0]`."""
        numbers, codes = (written.toarray() if issparse(written) else written)[:, 0], self.by_slot[0]
        if len(set(codes[: self.partition.bins])) < self.partition.bins:
            raise FoldwiseError("levels_share_number")
        order = np.argsort(codes)  # NaN, which the missing slot has, sorts and is found last
        slots = order[codes.searchsorted(numbers, sorter=order)]
        if (strange := (codes[slots] != numbers) & ~np.isnan(numbers)).any():
            raise FoldwiseError("number_has_no_level", numbers=np.unique(numbers[strange]).tolist())
        return slots


@dataclass(frozen=True, eq=False)
class Indicators:
    partition: Partition
    suffixes: list[str]
    shown: np.ndarray  # the slot of each output; a row in any other slot is all 0

    def write(self, slots: np.ndarray, out: np.ndarray) -> None:
        """Fills `out[output, row]`, which holds zeros."""
        if len(out) <= 32:  # a few vector comparisons beat scattered writes
            for slot, target in zip(self.shown.tolist(), out, strict=True):
                np.equal(slots, slot, out=target, casting="unsafe")
        else:
            [(outputs, ones)] = self.entries(slots)
            out[outputs, np.arange(len(slots))] = ones

    def entries(self, slots: np.ndarray) -> list[tuple[np.ndarray | int, np.ndarray]]:
        output_of = np.full(self.partition.size, -1, np.int32)
        output_of[self.shown] = np.arange(len(self.shown))
        outputs = output_of.take(slots)
        return [(outputs, outputs >= 0)]

    def read(self, written: Any) -> np.ndarray:
        """The slots that gave `written[row, output]`. All zeros is the first level if that was dropped."""
        slots = np.full(written.shape[0], self.partition.missing_slot if 0 in self.shown else 0)
        rows, outputs = written.nonzero()
        if len(np.unique(rows)) < len(rows):
            raise FoldwiseError("several_levels_marked")
        slots[rows] = self.shown[outputs]
        return slots


Coding = Values | Indicators


def woe_coding(counts: Counts, classes: list, positive: int | None) -> Values:
    """One output for the positive class or, where there is none, one for each class."""
    suffixes = class_suffixes(classes, positive)
    return Values(counts.partition, list(suffixes), np.array([counts.woe(label) for label in suffixes.values()]))
