"""A whole table as packed blocks, which is what every search and estimate passes over."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.lib.stride_tricks import as_strided

from foldwise.blocks.store import Blocks, MemoryBlocks, block_rows
from foldwise.blocks.threads import in_parallel
from foldwise.core.counts import tally
from foldwise.core.hashing import bucket_of, uniform
from foldwise.core.table import Categories, Column, Matrix, Numbers, Rows, Table, Texts
from foldwise.core.tokens import bags
from foldwise.prepare.block import BlockLayout, Packed
from foldwise.prepare.sample import Sample

_CACHED_VALUES = 32_000

# Gives each row's part, and a key that is equal for rows that are not independent of each other.
PartRule = Callable[[Rows], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True, eq=False)
class PackedTable:
    blocks: Blocks[Packed]
    layout: BlockLayout
    rows: int
    part_weights: np.ndarray  # (parts, classes)
    positive: int | None
    sample: Sample
    # For the columns where it is above 1: how many rows tell as much about the column as one independent row.
    design_effects: Mapping[str, float] = field(default_factory=dict)

    @property
    def classes(self) -> int:
        return self.part_weights.shape[1]

    @property
    def everything(self) -> np.ndarray:
        """A mask that selects every part."""
        return np.ones(len(self.part_weights), bool)

    @property
    def outputs(self) -> int:
        return 1 if self.classes == 2 else self.classes

    def without(self, names: Collection[str]) -> "PackedTable":
        """Drops the columns from the layout only, so that no block is copied."""
        fields = vars(self.layout).values()
        kept = [{name: value for name, value in by_name.items() if name not in names} for by_name in fields]
        return replace(self, layout=BlockLayout(*kept))


def single_part(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    return np.zeros(rows.table.rows, np.int32), rows.numbers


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


def pack_matrix(matrix: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> PackedTable:
    """Plain numbers as one part, with no work for each column. With two classes, 1 is positive."""

    def block(run: slice) -> Packed:
        order = np.arange(run.start, run.stop)
        none, zeros = np.empty((0, len(order)), np.int32), np.zeros(len(order), np.int32)
        numbers = _transposed(matrix, order)
        return Packed(numbers, none, {}, labels[run], weights[run], zeros, zeros.astype(np.uint8), _draws(order), order)

    blocks, (rows, columns) = MemoryBlocks(list(in_parallel(block, _runs(*matrix.shape)))), matrix.shape
    numeric = {str(at): at for at in range(columns)}
    layout = BlockLayout(dict.fromkeys(numeric, "numeric"), numeric, {}, {}, {})
    return PackedTable(blocks, layout, rows, np.bincount(labels, weights)[None], 1, Sample(blocks, rows, columns))


def _draws(numbers: np.ndarray) -> np.ndarray:
    return uniform(numbers, salt=2).astype(np.float32)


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


def _runs(rows: int, columns: int) -> list[slice]:
    """Slices of the rows: each a multiple of eight long, and an even number of them to keep two cores busy."""
    pieces = -(-rows // block_rows(rows, columns))
    step = rows if pieces == 1 else -(-rows // (8 * (pieces + pieces % 2))) * 8
    return [slice(start, min(start + step, rows)) for start in range(0, rows, max(step, 1))]


def _recut(rows: Rows) -> list[Rows]:
    runs = _runs(rows.table.rows, len(rows.table.columns))
    return [rows] if len(runs) == 1 else [rows.cut(run.start, run.stop) for run in runs]


def _layout(rows: Rows) -> BlockLayout:
    layout = BlockLayout({}, {}, {}, {}, {})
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


def _pack(rows: Rows, layout: BlockLayout, rule: PartRule) -> Packed:
    parts, keys = rule(rows)
    order = np.argsort(parts.astype(np.min_scalar_type(parts.max(initial=0))), kind="stable")
    numbers = _gathered([column.values for column in rows.table.columns.values() if isinstance(column, Numbers)], order)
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
        _draws(order + rows.first),
        order + rows.first,
    )


def _aligned(columns: int, rows: int) -> np.ndarray:
    """An empty matrix that starts on a cache line, so that no vector load of a pass straddles two."""
    room = np.empty(columns * rows + 8)
    return room[-room.ctypes.data % 64 // 8 :][: columns * rows].reshape(columns, rows)


def _transposed(matrix: np.ndarray, order: np.ndarray) -> np.ndarray:
    numbers, run = _aligned(matrix.shape[1], len(order)), max(32, _CACHED_VALUES // matrix.shape[1])
    for start in range(0, len(order), run):
        numbers[:, start : start + run] = matrix[order[start : start + run]].T
    return numbers


def _gathered(columns: list[np.ndarray], order: np.ndarray) -> np.ndarray:
    if _are_adjacent(columns):  # taken a column at a time, such an array would pass through the cache once for each
        shape, strides = (len(order), len(columns)), (columns[0].strides[0], 8)
        return _transposed(as_strided(columns[0], shape, strides, writeable=False), order)
    numbers = _aligned(len(columns), len(order))
    for row, column in zip(numbers, columns, strict=True):
        column.take(order, out=row, mode="clip")
    return numbers


def _are_adjacent(columns: list[np.ndarray]) -> bool:
    """Whether these are neighbouring columns of one row-major array."""
    if len(columns) < 2 or columns[0].strides[0] <= 8:
        return False
    first = columns[0].ctypes.data
    return all(
        column.strides == columns[0].strides and column.ctypes.data == first + 8 * at
        for at, column in enumerate(columns)
    )


def _part_weights(block: Packed, parts: int, classes: int) -> tuple[int, np.ndarray]:
    return len(block.labels), tally(block.parts, parts, block.labels, classes, block.weights)
