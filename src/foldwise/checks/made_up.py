"""Rows that oversampling made up, as SMOTE does: each lies on the straight line between two others of its class.

In three or more columns, real rows all but never do. How close they come by chance is read off the other classes.
"""

from dataclasses import dataclass

import numpy as np

from foldwise.blocks.store import Blocks
from foldwise.checks.neighbours import nearest, some, spread_evenly
from foldwise.checks.sample import RowSample
from foldwise.core.table import Numbers, Rows

_MOST_COLUMNS, _MOST_CLASSES = 40, 12
_QUERIES, _NEIGHBOURS, _MOST_NEIGHBOURS = 48, 24, 96
_WIDEST_BEND = 0.15  # in radians, at the middle row of three
_LEAST_SHARE, _LEAST_ORIGINALS = 0.15, 6
_CHUNK = 4000


@dataclass(frozen=True, eq=False)
class _Space:
    """The columns that are interpolated, on one scale."""

    columns: list[str]
    means: np.ndarray
    spreads: np.ndarray

    def points(self, columns: list[np.ndarray]) -> np.ndarray:
        return np.nan_to_num((np.array(columns).T - self.means) / self.spreads)


def find_made_up(blocks: Blocks[Rows], sample: RowSample) -> np.ndarray:
    """The numbers of those rows in the whole table, rising."""
    # Oversampling cuts the fractions off a column of whole numbers, which bends the line unless its range is wide.
    columns = [
        column
        for column in sample.columns
        if column.is_input and column.is_numeric and len(column.distinct) >= 20
        if column.codes.min() >= 0 and not (column.is_whole and column.values.std() < 100)
    ]
    class_rows = np.bincount(sample.labels)
    labels = [label for label in np.argsort(-class_rows, kind="stable")[:_MOST_CLASSES] if class_rows[label] >= 30]
    if len(columns) < 3 or len(labels) < 2:
        return np.empty(0, np.int64)
    columns = spread_evenly(columns, _MOST_COLUMNS)
    values = np.array([column.values for column in columns])
    space = _Space([column.name for column in columns], values.mean(axis=1), values.std(axis=1))
    points = space.points(list(values))
    tests = [_straightest(points[sample.labels == label]) for label in labels]
    by_chance = max((bends for bends, _ in tests), key=np.median)
    limit = min(np.sort(by_chance)[1] / 2, _WIDEST_BEND)
    found = [np.empty(0, np.int64)]
    for label, (bends, offsets) in zip(labels, tests, strict=True):
        if (is_between := bends < limit).mean() >= _LEAST_SHARE:
            # The cells were rounded when the file was saved, which moves a row off its line by about this much.
            rounding = 4 * np.quantile(offsets[is_between], 0.75) + 1e-6
            found.append(_made_up_in_class(blocks, space, label, rounding))
    return np.sort(np.concatenate(found))


def _spokes(points: np.ndarray, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each query's neighbours, and the (queries, count, count) dot products of the vectors that lead to them."""
    neighbours = nearest(points[queries], points, min(count, len(points)))
    spokes = points[neighbours] - points[queries, None]
    return neighbours, spokes @ spokes.transpose(0, 2, 1)


def _offsets(products: np.ndarray) -> np.ndarray:
    """The squared distance from a row to the line through each two neighbours; infinite unless it lies between them."""
    first = np.einsum("qii->qi", products)[:, :, None]
    second = first.transpose(0, 2, 1)
    is_between = (products < first) & (products < second)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(is_between, (first * second - products**2) / (first + second - 2 * products), np.inf)


def _straightest(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For some rows, the least bend in a path from one neighbour to another, and the row's distance from that line."""
    queries = some(len(points), _QUERIES)
    neighbours, products = _spokes(points, queries, _NEIGHBOURS)
    # Rows that differ in only a column or two lie on one line by chance.
    is_free = (points[neighbours] != points[queries, None]).sum(axis=2) >= 3
    products = products * (is_free[:, :, None] & is_free[:, None, :])
    lengths = np.sqrt(np.einsum("qii->qi", products))
    cosines = (products / (lengths[:, :, None] * lengths[:, None, :] + 1e-18)).reshape(len(products), -1)
    best = np.arange(len(products)), cosines.argmin(axis=1)
    return np.arccos(-cosines[best].clip(-1, 1)), np.sqrt(_offsets(products).reshape(len(products), -1)[best].clip(0))


def _made_up_in_class(blocks: Blocks[Rows], space: _Space, label: int, rounding: float) -> np.ndarray:
    numbers, points = (np.concatenate(part) for part in zip(*blocks.each(_class_points, space, label), strict=True))
    left, neighbours = some(len(points), len(points)), _NEIGHBOURS
    # A row between two others is made up whichever rows it is compared with, so chunks do most of the work cheaply.
    chunk = _CHUNK
    while True:
        chunks = np.array_split(left, -(-len(left) // chunk))
        kept = np.concatenate([rows[_not_between(points[rows], neighbours, rounding)] for rows in chunks])
        is_stalled, left = len(kept) > 0.98 * len(left), kept[some(len(kept), len(kept))]
        if is_stalled and len(chunks) > 1:
            chunk *= 4
        elif is_stalled and neighbours < _MOST_NEIGHBOURS:
            neighbours *= 2
        elif is_stalled:
            break
    # Real rows that lie along one curve would all go, down to its ends.
    return np.delete(numbers, left) if len(left) >= _LEAST_ORIGINALS else numbers[:0]


def _class_points(rows: Rows, space: _Space, label: int) -> tuple[np.ndarray, np.ndarray]:
    chosen = np.flatnonzero((rows.labels == label) & (rows.weights > 0))
    columns = [column for name in space.columns if isinstance(column := rows.table.columns[name], Numbers)]
    return rows.numbers[chosen], space.points([column.values[chosen] for column in columns])


def _not_between(points: np.ndarray, count: int, rounding: float) -> np.ndarray:
    kept = np.ones(len(points), bool)
    for queries in np.array_split(np.arange(len(points)), len(points) * count**2 // 2_000_000 + 1):
        neighbours, products = _spokes(points, queries, count)
        is_on_line = _offsets(products) < rounding**2
        is_far = np.einsum("qii->qi", products) > (4 * rounding) ** 2
        is_inside = (is_on_line & is_far[:, :, None] & is_far[:, None, :] & (products < 0)).any(axis=(1, 2))
        kept[queries[is_inside]] = False
        # Of two rows that all but coincide at the end of a line, each seems to lie on it, and one must stay.
        for at in np.flatnonzero(is_on_line.any(axis=(1, 2)) & ~is_inside):
            is_end = kept[neighbours[at]] | is_far[at]
            kept[queries[at]] = not is_on_line[at][np.ix_(is_end, is_end)].any()
    return kept
