"""A hash for each row of a table, and a sample of rows that depends only on those hashes.

The hash is part of the model format. It depends on a row's values alone, not on the order or the format of a file.
"""

from collections.abc import Collection
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from foldwise.blocks.store import Blocks
from foldwise.core.hashing import mix
from foldwise.core.table import Categories, Column, Numbers, Rows, Texts

LABEL_BITS = np.uint64(10)  # the lowest bits of a key hold the label
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Smallest:
    """The smallest distinct keys of some rows. A key is in or out with all its rows, whatever the blocks."""

    keys: np.ndarray
    repeats: np.ndarray
    size: int

    @classmethod
    def of(cls, keys: np.ndarray, repeats: np.ndarray, size: int) -> "Smallest":
        # Sorting is slow, and most keys are too large to matter, unless the smallest ones are much repeated.
        candidates = keys <= np.partition(keys, 4 * size)[4 * size] if len(keys) > 8 * size else slice(None)
        for chosen in (candidates, slice(None)):
            distinct, inverse = np.unique(keys[chosen], return_inverse=True)
            if len(distinct) >= size or isinstance(chosen, slice):
                break
        return cls(distinct[:size], np.bincount(inverse, repeats[chosen])[:size], size)

    @property
    def is_complete(self) -> bool:
        return len(self.keys) < self.size

    def __add__(self, other: "Smallest") -> "Smallest":
        return Smallest.of(np.append(self.keys, other.keys), np.append(self.repeats, other.repeats), self.size)


def smallest_keys(blocks: Blocks[Rows], columns: Collection[str], is_counts: bool, size: int) -> Smallest:
    return blocks.sum(_smallest, list(columns), is_counts, size)


def _smallest(rows: Rows, columns: list[str], is_counts: bool, size: int) -> Smallest:
    return Smallest.of(*row_keys(rows, columns, is_counts), size)


def row_keys(rows: Rows, columns: list[str], is_counts: bool) -> tuple[np.ndarray, np.ndarray]:
    """For the rows that have a label and some weight: their keys, and how many rows each stands for."""
    keys = np.zeros(rows.table.rows, np.uint64)
    for name in sorted(columns):
        keys += _value_bits(rows.table.columns[name])
        keys *= _MULTIPLIER
    kept = (rows.labels >= 0) & (rows.weights > 0)
    keys = mix(keys[kept]) << LABEL_BITS | rows.labels[kept].astype(np.uint64)
    return keys, rows.weights[kept] if is_counts else np.ones(len(keys))


def _value_bits(column: Column) -> np.ndarray:
    if isinstance(column, Numbers):
        # Single precision survives a trip through a workbook or float32. Each zero and each NaN gets one pattern.
        with np.errstate(over="ignore"):
            values = column.values.astype(np.float32)
        values += 0.0
        return np.fmin(values, np.inf, out=values).view(np.uint32)
    if isinstance(column, Categories):
        return _checksums([*column.levels, ""])[column.codes]
    return _checksums(column.values) if isinstance(column, Texts) else np.zeros(1, np.uint32)


def _checksums(texts: Collection[str]) -> np.ndarray:
    return np.array([crc32(text.strip().encode(errors="replace")) for text in texts], np.uint32)
