"""Rows that oversampling made up, as SMOTE does: each lies on the straight line between two others of its class.

Real rows all but never do. How close they come by chance is read off the other classes, and off decoys: points beside
the class's own rows, which share their plane if some columns were computed from others, and their grid if rounded.
"""

from dataclasses import dataclass

import numpy as np

from foldwise.blocks.store import Blocks
from foldwise.checks.neighbours import nearest, some, spread_evenly
from foldwise.checks.sample import RowSample, SampledColumn
from foldwise.core.table import Numbers, Rows

_MOST_COLUMNS, _MOST_CLASSES = 40, 12
_QUERIES, _NEIGHBOURS, _MOST_NEIGHBOURS = 48, 24, 192
_WIDEST_BEND = 0.6  # in radians, at the middle row of three
_EXACT = 1e-6  # a bend this small by chance means that the values lie on a grid
_LEAST_SHARE, _LEAST_ORIGINALS = 0.2, 10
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
    columns = [column for column in sample.inputs if column.is_numeric and len(column.distinct) >= 20]
    columns = [column for column in columns if column.codes.min() >= 0]
    # Oversampling cuts the fractions off whole numbers, which bends the lines, so other columns are tried first.
    fine = [column for column in columns if not (column.is_whole and column.values.std() < 100)]
    for chosen in [fine, columns][len(fine) == len(columns) :]:
        if len(chosen) >= 2 and len(found := _made_up(blocks, sample, spread_evenly(chosen, _MOST_COLUMNS))):
            return found
    return np.empty(0, np.int64)


def _made_up(blocks: Blocks[Rows], sample: RowSample, columns: list[SampledColumn]) -> np.ndarray:
    class_rows, found = np.bincount(sample.labels), [np.empty(0, np.int64)]
    labels = [label for label in np.argsort(-class_rows, kind="stable")[:_MOST_CLASSES] if class_rows[label] >= 30]
    values = np.array([column.values for column in columns])
    space = _Space([column.name for column in columns], values.mean(axis=1), values.std(axis=1))
    points = space.points(list(values))
    by_class = [points[sample.labels == label] for label in labels]
    tests = [_straightest(points, points[some(len(points), _QUERIES)]) for points in by_class]
    for label, points, (bends, offsets) in zip(labels, by_class, tests, strict=True):
        chance_bends, chance_offsets = max(tests, key=lambda test: np.median(test[0]))
        limit = min(np.sort(chance_bends)[1] / 2, _WIDEST_BEND)
        if (bends < limit).mean() >= _LEAST_SHARE:
            limit = min(limit, np.sort(_straightest(points, _decoys(points))[0])[1] / 2)
        if limit > _EXACT and (is_between := bends < limit).mean() >= _LEAST_SHARE:
            # The cells were rounded when the file was saved, which moves a row off its line by about this much.
            rounding = (1 + 5 / np.sqrt(len(columns) - 1)) * np.median(offsets[is_between])
            found.append(_made_up_in_class(blocks, space, label, min(rounding, np.sort(chance_offsets)[1]) + 1e-6))
    return np.sort(np.concatenate(found))


def _decoys(points: np.ndarray) -> np.ndarray:
    """Rows moved by the step from another row to its neighbour, which keeps them on the rows' plane or grid."""
    rows, others = points[np.resize(some(len(points), 2 * _QUERIES), (2, _QUERIES))]
    steps = _spokes(points, others, _NEIGHBOURS)[1]
    return rows + steps[np.arange(_QUERIES), np.linalg.norm(steps, axis=2).argmax(axis=1)]


def _spokes(
    points: np.ndarray, queries: np.ndarray, count: int, scales: np.ndarray | float = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    """Each query's nearest points, with the columns on these scales, and the vectors that lead to them."""
    neighbours = nearest(queries * scales, points * scales, min(count, len(points)))
    return neighbours, points[neighbours] - queries[:, None]


def _offsets(products: np.ndarray) -> np.ndarray:
    """The squared distance from a row to the line through each two neighbours; infinite unless it lies between them."""
    first = np.einsum("qii->qi", products)[:, :, None]
    second = first.transpose(0, 2, 1)
    is_between = (products < first) & (products < second)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(is_between, (first * second - products**2) / (first + second - 2 * products), np.inf)


def _straightest(points: np.ndarray, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each query, the least bend in a path from one neighbour to another, and its distance from that line."""
    spokes = _spokes(points, queries, _NEIGHBOURS)[1]
    # Rows that differ in only a column or two lie on one line by chance.
    spokes *= (spokes != 0).sum(axis=2, keepdims=True) >= min(3, points.shape[1])
    products = spokes @ spokes.transpose(0, 2, 1)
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
        # Oversampling finds its neighbours in the columns' own units, unless the table was scaled first.
        for scales in (1.0, space.spreads / space.spreads.max()):
            chunks = [rows[_not_between(points[rows], neighbours, rounding, scales)] for rows in chunks]
        kept = np.concatenate(chunks)
        is_stalled, left = len(kept) > 0.98 * len(left), kept[some(len(kept), len(kept))]
        if is_stalled and len(chunks) > 1:
            chunk *= 4
        elif is_stalled and neighbours < _MOST_NEIGHBOURS and len(left) * neighbours**2 < 30_000_000:
            neighbours *= 2
        elif is_stalled:
            break
    # Real rows that lie along one curve would all go, down to its ends.
    return np.delete(numbers, left) if len(left) >= _LEAST_ORIGINALS else numbers[:0]


def _class_points(rows: Rows, space: _Space, label: int) -> tuple[np.ndarray, np.ndarray]:
    chosen = np.flatnonzero((rows.labels == label) & (rows.weights > 0))
    columns = [column for name in space.columns if isinstance(column := rows.table.columns[name], Numbers)]
    return rows.numbers[chosen], space.points([column.values[chosen] for column in columns])


def _not_between(points: np.ndarray, count: int, rounding: float, scales: np.ndarray | float) -> np.ndarray:
    kept = np.ones(len(points), bool)
    for queries in np.array_split(np.arange(len(points)), len(points) * count**2 // 2_000_000 + 1):
        neighbours, spokes = _spokes(points, points[queries], count, scales)
        products = spokes @ spokes.transpose(0, 2, 1)
        is_on_line = _offsets(products) < rounding**2
        is_far = np.einsum("qii->qi", products) > (4 * rounding) ** 2
        is_inside = (is_on_line & is_far[:, :, None] & is_far[:, None, :] & (products < 0)).any(axis=(1, 2))
        kept[queries[is_inside]] = False
        # Of two rows that all but coincide at the end of a line, each seems to lie on it, and one must stay.
        for at in np.flatnonzero(is_on_line.any(axis=(1, 2)) & ~is_inside):
            is_end = kept[neighbours[at]] | is_far[at]
            kept[queries[at]] = not is_on_line[at][np.ix_(is_end, is_end)].any()
    return kept
