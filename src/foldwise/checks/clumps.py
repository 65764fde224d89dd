"""Lots and batches that no column names and that lie anywhere in the file: rows in tight clumps, with space between.

Among independent rows, the distance to the k-th nearest row grows smoothly with k, whatever the columns' distribution.
Within a clump it leaps, when the clump's rows run out.
"""

from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy.special import ndtri

from foldwise.checks.likeness import label_likeness
from foldwise.checks.neighbours import nearest, some, spread_evenly, squared_distances
from foldwise.checks.sample import RowSample, SampledColumn
from foldwise.core.table import Numbers, Rows

_MOST_COLUMNS, _MOST_SCREENED = 64, 32
_QUERIES, _SCREENED_ROWS, _CLUSTERED_ROWS = 32, 3000, 3000
_LEAST_CLUMPS, _MOST_CLUMPS = 12, 300
_SHARES = np.linspace(0.005, 0.995, 34)


@dataclass(frozen=True, eq=False)
class Clumps:
    """Gives each row the nearest centre. A centre may stand for several clumps, which keeps them together as well."""

    columns: list[str]
    quantiles: np.ndarray  # (columns, shares)
    centres: np.ndarray

    def __call__(self, rows: Rows) -> np.ndarray:
        columns = [column.values for name in self.columns if isinstance(column := rows.table.columns[name], Numbers)]
        return nearest(_normal_scores(columns, self.quantiles), self.centres, 1)[:, 0].astype(np.uint64)


def _normal_scores(columns: list[np.ndarray], quantiles: np.ndarray) -> np.ndarray:
    """(rows, columns) on one scale, where neither a unit nor an outlier counts. A missing value lies in the middle."""
    scores = [np.interp(values, knots, ndtri(_SHARES)) for values, knots in zip(columns, quantiles, strict=True)]
    return np.nan_to_num(np.array(scores).T)


def find_clumps(sample: RowSample) -> Clumps | None:
    measurements = [column for column in sample.columns if column.is_measurement]
    if len(measurements) < 2 or len(sample) < 10 * _LEAST_CLUMPS:
        return None
    columns = spread_evenly(measurements, _MOST_COLUMNS)
    quantiles = np.array([_quantiles(column) for column in columns])
    points = _normal_scores([column.values for column in columns], quantiles)
    for chosen in _subsets(columns, points):
        if count := _clump_count(points[:, chosen], sample.labels):
            centres = _centres(points[:, chosen], count)
            if label_likeness(nearest(points[:, chosen], centres, 1)[:, 0], sample.labels).is_clear(3.0):
                return Clumps([columns[at].name for at in chosen], quantiles[chosen], centres)
    return None


def _subsets(columns: list[SampledColumn], points: np.ndarray) -> list[list[int]]:
    """Columns that vary from part to part would hide the clumps that a lot's own settings form."""
    rows, few = some(len(points), _SCREENED_ROWS), spread_evenly(list(range(len(columns))), _MOST_SCREENED)
    ranks = np.array([columns[at].ranks[rows] for at in few], np.float32).T.copy()
    marks = (_close_together(ranks), _foretold(points[rows][:, few].astype(np.float32)))
    subsets = dict.fromkeys([*(tuple(compress(few, mark)) for mark in marks), tuple(range(len(columns)))])
    return [list(subset) for subset in subsets if len(subset) >= 2]


def _foretold(points: np.ndarray) -> np.ndarray:
    """The columns in which a row is close to the row that is nearest in the other columns."""
    queries = np.arange(min(2 * _QUERIES, len(points)))
    distances = squared_distances(points[queries], points)
    distances[queries, queries] = np.inf
    gaps = []
    for column in points.T.copy():
        squares = np.square(column[queries, None] - column)
        gaps.append(squares[queries, (distances - squares).argmin(axis=1)])
    return np.median(gaps, axis=1) < 0.35  # two rows drawn at random give 0.9


def _quantiles(column: SampledColumn) -> np.ndarray:
    return column.distinct[column.sizes.cumsum().searchsorted(_SHARES * column.sizes.sum())]


def _close_together(ranks: np.ndarray) -> np.ndarray:
    """The columns in which rows are close when they are very close in another, but not when only fairly close."""
    rows, columns = ranks.shape
    near, fairly_near, lag = np.empty((columns, columns)), np.empty((columns, columns)), rows // 20
    for at in range(columns):
        ordered = ranks[np.argsort(ranks[:, at])]
        near[at] = (abs(ordered[1:] - ordered[:-1]) < 0.025).mean(axis=0)
        fairly_near[at] = (abs(ordered[lag:] - ordered[:-lag]) < 0.1).mean(axis=0)
    # The second window is four times as wide. Where it holds most rows, the two columns are simply correlated.
    excess = np.where(fairly_near < 0.5, near - 1.15 * fairly_near / 4, 0.0)
    return ((excess + excess.T) / 2 > 4 * np.sqrt(0.05 / 2 / rows)).any(axis=1)


def _clump_count(points: np.ndarray, labels: np.ndarray) -> int:
    """About how many clumps there are; 0 if the rows of no class lie mostly in clumps."""
    # Rows that coincide, as whole numbers do, are no clump. The first of each stands for them all.
    firsts = np.unique(points @ np.sqrt(np.arange(2, points.shape[1] + 2)), return_index=True)[1]
    points, labels = points[firsts], labels[firsts]
    if len(points) < 10 * _LEAST_CLUMPS:
        return 0
    most, reach = 0, min(len(points) // _LEAST_CLUMPS, 2000)
    ranks = np.arange(1, reach)
    for label in np.argsort(-np.bincount(labels), kind="stable")[:4]:
        in_class = np.flatnonzero(labels == label)
        if len(in_class) < _QUERIES:
            continue
        queries = points[in_class[some(len(in_class), _QUERIES)]]
        distances = np.sort(squared_distances(queries, points).astype(np.float32), axis=1)[:, 1 : reach + 1]
        leaps = np.diff(np.log(distances + 1e-12), axis=1) / 2
        # Among independent rows, k times the k-th leap has about one distribution for all k.
        scaled = leaps * ranks
        at = np.where(leaps > np.log(1.15), scaled, 0.0).argmax(axis=1)
        usual = np.array(
            [row[max(k - 20, 0) : k + 20].clip(max=row[k] / 4).mean() for row, k in zip(scaled, at, strict=True)]
        )
        row = np.arange(len(at))
        is_clumped = (leaps[row, at] > np.log(1.15)) & (scaled[row, at] > 10 * usual)
        if is_clumped.mean() >= 0.4:
            most = max(most, round(len(points) * np.mean(1 / (at[is_clumped] + 2))))
    return most if most >= _LEAST_CLUMPS else 0


def _centres(points: np.ndarray, clumps: int) -> np.ndarray:
    """Somewhat fewer than the clumps, since joining two does no harm and splitting one does."""
    from scipy.cluster.hierarchy import fcluster, linkage

    points = points[some(len(points), _CLUSTERED_ROWS)]
    count = min(max(round(0.75 * clumps), _LEAST_CLUMPS), _MOST_CLUMPS)
    members = fcluster(linkage(points, "ward"), count, "maxclust") - 1
    return np.array([np.bincount(members, column) for column in points.T]).T / np.bincount(members)[:, None]
