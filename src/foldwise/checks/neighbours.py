"""Distances between rows, for the checks that look at a row's nearest neighbours."""

import numpy as np

from foldwise.core.hashing import mix

_MOST_DISTANCES = 4_000_000


def squared_distances(queries: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(queries, points)."""
    distances = queries @ (-2 * points.T)
    distances += np.einsum("ij,ij->i", points, points)
    distances += np.einsum("ij,ij->i", queries, queries)[:, None]
    return np.maximum(distances, 0.0, out=distances)


def nearest(queries: np.ndarray, points: np.ndarray, count: int) -> np.ndarray:
    """(queries, count) positions among the points, in no particular order."""
    step, found = max(1, _MOST_DISTANCES // len(points)), [np.empty((0, count), np.intp)]
    for start in range(0, len(queries), step):
        distances = squared_distances(queries[start : start + step], points)
        found.append(
            distances.argmin(1)[:, None] if count == 1 else distances.argpartition(count - 1)[:, :count].copy()
        )
    return np.concatenate(found)


def some(rows: int, most: int) -> np.ndarray:
    """At most this many positions, chosen at random but the same each time."""
    return np.argsort(mix(np.arange(rows)))[:most]


def spread_evenly(items: list, most: int) -> list:
    return items[:: -(-len(items) // most) or 1]
