"""Tell a table of counts from a table of weighted rows, and write out the rows that it stands for.

A table of counts has whole weights, and lists the same inputs once for each label. Its lines cannot be split into
folds as they are: holding out a cell's positives would leave a model that has seen only its negatives.
"""

from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from foldwise.blocks.store import Blocks, MemoryBlocks
from foldwise.checks.copies import content_keys
from foldwise.core.hashing import mix, uniform
from foldwise.core.table import Label, Matrix, Numbers, Rows, Table
from foldwise.data.formats.pieces import Piece
from foldwise.data.inference.labelled import Labelled
from foldwise.data.inference.passes import TargetColumn
from foldwise.data.inference.training import Training
from foldwise.data.parsing.cells import RawNumbers
from foldwise.data.parsing.convert import level_hashes

_MOST_COMPARED = 200_000
_CHANCE = 1e-3
_OFTEN_REPEATED = 0.1
_MOST_ROWS, _MOST_VALUES = 2_000_000, 40_000_000  # of the expanded table
_LEAST_PIECES = 4  # for the average line, however long the table is


def lists_cells(table: Training | Labelled, classes: tuple[Label, ...], weight: str | None) -> bool:
    """Whether the same inputs are listed once for each label. `weight` names the source's column of weights."""
    share = _MOST_COMPARED / table.rows
    keys, labels = table.blocks.concatenated(_input_keys, share)
    if weight and _repeated_lines(keys, labels) > _OFTEN_REPEATED * len(keys):
        # The lines may differ in columns that are no inputs, which only the source still has.
        source, target = table.source, TargetColumn(table.target, True, classes)
        names = [name for name in source.columns if name not in (target.column, weight)]
        keys, labels = MemoryBlocks(source.pieces).concatenated(_written_keys, names, target, share)
    if not len(keys) or _repeated_lines(keys, labels):
        return False
    listings = np.unique(keys, return_counts=True)[1]
    mixed, shares = np.count_nonzero(listings > 1), np.bincount(labels) / len(labels)
    # A few weighted rows can share their inputs and differ in label by chance.
    return bool(2 * mixed >= len(listings) or (mixed and (1 - shares @ shares) ** mixed < _CHANCE))


def _repeated_lines(keys: np.ndarray, labels: np.ndarray) -> int:
    return len(keys) - len(np.unique(keys ^ mix(labels)))


def _sampled(keys: np.ndarray, labels: np.ndarray, share: float) -> tuple[np.ndarray, np.ndarray]:
    """Chosen by key, so that all the lines of a cell come together."""
    chosen = (uniform(keys) < share) & (labels >= 0)
    return keys[chosen], labels[chosen]


def _input_keys(rows: Rows, share: float) -> tuple[np.ndarray, np.ndarray]:
    keys = content_keys(rows.table)
    for role in (rows.groups, rows.times):
        keys = keys if role is None else mix(keys ^ role.view(np.uint64))
    return _sampled(keys, rows.labels, share)


def _written_keys(piece: Piece, names: list[str], target: TargetColumn, share: float) -> tuple[np.ndarray, np.ndarray]:
    cells, labels = target.labelled(target.load(piece, names, ()))
    keys = np.zeros(cells.rows, np.uint64)
    for name in names:
        if isinstance(column := cells.columns[name], RawNumbers):
            keys = mix(keys ^ content_keys(Table({name: Numbers(column.values.astype(np.float64))}, cells.rows)))
        elif not isinstance(column, Matrix):
            keys = mix(keys ^ level_hashes(column))
    return _sampled(keys, labels, share)


@dataclass(frozen=True, eq=False)
class Expansion:
    """Each line of a table of counts as that many rows; in a huge class, as fewer rows that share its count."""

    listed: Blocks[Rows]
    steps: np.ndarray  # the greatest weight of a row of each class, then of a row with no label

    @classmethod
    def of(cls, listed: Blocks[Rows], classes: int) -> "Expansion":
        lines, totals = listed.sum(_lines_and_totals, classes)
        room = min(_MOST_ROWS, _MOST_VALUES / max(listed.first(_width), 1)) / classes
        return cls(listed, np.ceil(totals / np.maximum(room, _LEAST_PIECES * lines)).clip(1))

    def rows(self) -> tuple[Blocks[Rows], np.ndarray]:
        """The rows, and how many there are of each class, then with no label."""
        firsts, sizes = zip(*self.listed.each(_sizes, self.steps), strict=True)
        # An empty block starts where the next does, so the two agree on their entry.
        starts = dict(zip(firsts, accumulate((int(size.sum()) for size in sizes), initial=0), strict=False))
        return self.listed.map(_expanded, self.steps, starts), np.sum(sizes, axis=0)

    def origins(self) -> np.ndarray:
        """The line that each row came from."""
        pieces = np.concatenate(list(self.listed.each(_pieces, self.steps)))
        return np.repeat(np.arange(len(pieces)), pieces)


def _width(rows: Rows) -> int:
    return len(rows.table.columns)


def _lines_and_totals(rows: Rows, classes: int) -> tuple[np.ndarray, np.ndarray]:
    slots = rows.labels % (classes + 1)
    return np.bincount(slots, minlength=classes + 1), np.bincount(slots, rows.weights, classes + 1)


def _pieces(rows: Rows, steps: np.ndarray) -> np.ndarray:
    """A line with a count of 0 stays, so that it is still scored."""
    return np.ceil(rows.weights / steps[rows.labels]).astype(np.intp).clip(1)


def _sizes(rows: Rows, steps: np.ndarray) -> tuple[int, np.ndarray]:
    return rows.first, np.bincount(rows.labels % len(steps), _pieces(rows, steps), len(steps)).astype(np.int64)


def _expanded(rows: Rows, steps: np.ndarray, starts: dict[int, int]) -> Rows:
    pieces = _pieces(rows, steps)
    lines = np.repeat(np.arange(len(pieces)), pieces)
    return replace(
        rows,
        table=rows.table.take(lines),
        labels=rows.labels[lines],
        weights=(rows.weights / pieces)[lines],
        first=starts[rows.first],
        groups=None if rows.groups is None else rows.groups[lines],
        times=None if rows.times is None else rows.times[lines],
    )
