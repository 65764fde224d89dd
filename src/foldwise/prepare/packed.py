"""A whole table as packed blocks, which is what every search and estimate passes over."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import as_strided

from foldwise.blocks.store import Blocks, MemoryBlocks, block_rows
from foldwise.core.counts import tally
from foldwise.core.hashing import bucket_of, uniform
from foldwise.core.table import Categories, Column, Matrix, Numbers, Rows, Table, Texts
from foldwise.core.tokens import bags
from foldwise.prepare.block import Layout, Packed
from foldwise.prepare.sample import Sample

_RUN = 512

# Gives each row's part, and a key that is equal for rows that are not independent of each other.
PartRule = Callable[[Rows], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True, eq=False)
class PackedTable:
    blocks: Blocks[Packed]
    layout: Layout
    rows: int
    part_weights: np.ndarray  # (parts, classes)
    positive: int | None
    sample: Sample

    @property
    def classes(self) -> int:
        return self.part_weights.shape[1]

    @property
    def everything(self) -> np.ndarray:
        """The mark of every part."""
        return np.ones(len(self.part_weights), bool)

    @property
    def outputs(self) -> int:
        return 1 if self.classes == 2 else self.classes


def one_part(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    return np.zeros(rows.table.rows, np.int32), np.arange(rows.first, rows.first + rows.table.rows)


def pack(
    blocks: Blocks[Rows], rule: PartRule, parts: int, classes: int, positive: int | None, dates: Sequence[str] = ()
) -> PackedTable:
    """`dates` are columns of numbers that are checked against the target, but are no inputs."""
    if isinstance(blocks, MemoryBlocks):
        blocks = MemoryBlocks([cut for rows in _tokenised(blocks.blocks) for cut in _recut(rows)])
    layout = blocks.first(_layout)
    layout.kinds.update(dict.fromkeys(dates, "date"))
    packed = blocks.map(_pack, layout, rule)
    rows, part_weights = packed.sum(_part_weights, parts, classes)
    return PackedTable(packed, layout, rows, part_weights, positive, Sample(packed, rows, len(layout.numeric)))


def _tokenised(blocks: list[Rows]) -> list[Rows]:
    """Text is split into tokens once, against one list of tokens, which tells the folds nothing about the labels."""
    for name, column in blocks[0].table.columns.items():
        if isinstance(column, Texts):
            whole = bags(Texts(np.concatenate([rows.table.columns[name].values for rows in blocks])))  # type: ignore[union-attr]
            runs = [whole.take(slice(rows.first, rows.first + rows.table.rows)) for rows in blocks]
            blocks = [
                replace(rows, table=Table({**rows.table.columns, name: run}, rows.table.rows))
                for rows, run in zip(blocks, runs, strict=True)
            ]
    return blocks


def _recut(rows: Rows) -> list[Rows]:
    count = rows.table.rows
    pieces = -(-count // block_rows(count, len(rows.table.columns)))
    if pieces == 1:
        return [rows]
    ends = np.linspace(0, count, pieces + pieces % 2 + 1).astype(int).tolist()  # an even number keeps two cores busy
    return [rows.cut(start, stop) for start, stop in pairwise(ends)]


def _layout(rows: Rows) -> Layout:
    layout = Layout({}, {}, {}, {}, {})
    for name, column in rows.table.columns.items():
        if isinstance(column, Numbers):
            layout.kinds[name], layout.numeric[name] = "numeric", len(layout.numeric)
        elif isinstance(column, Categories):
            layout.kinds[name], layout.levels[name] = "categorical", column.levels
            layout.categorical[name] = len(layout.categorical)
        elif isinstance(column, Matrix):
            layout.kinds[name], layout.widths[name] = "matrix", column.values.shape[1]
        else:
            layout.kinds[name], layout.levels[name] = "text", bags(column).tokens
    return layout


def _pack(rows: Rows, layout: Layout, rule: PartRule) -> Packed:
    parts, keys = rule(rows)
    order = np.argsort(parts.astype(np.min_scalar_type(parts.max(initial=0))), kind="stable")
    numbers = _gathered([one.values for one in rows.table.columns.values() if isinstance(one, Numbers)], order)
    codes = np.empty((len(layout.categorical), len(order)), np.int32)
    others: dict[str, Column] = {}
    for name, column in rows.table.columns.items():
        if isinstance(column, Categories):
            codes[layout.categorical[name]] = column.codes[order]
        elif not isinstance(column, Numbers):
            others[name] = column.take(order)
    return Packed(
        numbers,
        codes,
        others,
        rows.labels[order].astype(np.int32, copy=False),
        rows.weights[order].astype(np.float64, copy=False),
        parts[order].astype(np.int32, copy=False),
        bucket_of(keys[order]),
        uniform(order + rows.first, salt=2).astype(np.float32),
        order + rows.first,
    )


def _gathered(columns: list[np.ndarray], order: np.ndarray) -> np.ndarray:
    numbers = np.empty((len(columns), len(order)))
    if _are_adjacent(columns):
        # Taken a column at a time, a row-major array would pass through the cache once for each.
        source = as_strided(columns[0], (len(order), len(columns)), (columns[0].strides[0], 8), writeable=False)
        for start in range(0, len(order), _RUN):
            numbers[:, start : start + _RUN] = source[order[start : start + _RUN]].T
    else:
        for row, column in zip(numbers, columns, strict=True):
            column.take(order, out=row, mode="clip")
    return numbers


def _are_adjacent(columns: list[np.ndarray]) -> bool:
    """Whether these are neighbouring columns of one row-major array."""
    if len(columns) < 2 or columns[0].strides[0] <= 8:
        return False
    first = columns[0].ctypes.data
    return all(
        one.strides == columns[0].strides and one.ctypes.data == first + 8 * at for at, one in enumerate(columns)
    )


def _part_weights(block: Packed, parts: int, classes: int) -> tuple[int, np.ndarray]:
    return len(block.labels), tally(block.parts, parts, block.labels, classes, block.weights)
