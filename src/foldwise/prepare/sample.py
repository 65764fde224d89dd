"""The rows that candidate cuts come from: all of them, or in a large table those that their row numbers pick."""

import threading

import numpy as np

from foldwise.blocks.store import Blocks
from foldwise.prepare.binning.distribution import Distribution
from foldwise.prepare.block import Packed

_MOST_ROWS, _LEAST_ROWS, _MOST_VALUES = 200_000, 20_000, 10_000_000


class Sample:
    """Drawn on first use, as a model of straight lines needs none. Each column is sorted once for all the folds."""

    def __init__(self, blocks: Blocks[Packed], rows: int, columns: int) -> None:
        self._blocks = blocks
        self._share = min(_MOST_ROWS, max(_LEAST_ROWS, _MOST_VALUES // max(columns, 1))) / rows
        self._lock = threading.Lock()
        self._pieces: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        self._sorted: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def weights(self, members: np.ndarray) -> np.ndarray:
        """(folds, sampled rows), 0 for rows outside a fold."""
        with self._lock:
            self._pieces = self._pieces or list(self._blocks.each(_draw, self._share))
        return np.hstack([weights * members[:, parts] for _, weights, parts in self._pieces])

    def distributions(self, row: int, weights: np.ndarray) -> list[Distribution]:
        """The distribution of one numeric column in each fold."""
        if row not in self._sorted:
            values = np.concatenate([numbers[row] for numbers, _, _ in self._pieces])
            distinct, positions = np.unique(values, return_inverse=True)
            self._sorted[row] = distinct[~np.isnan(distinct)], positions.astype(np.int32)
        distinct, positions = self._sorted[row]
        positions = positions.astype(np.intp)
        totals = [np.bincount(positions, fold)[: len(distinct)] for fold in weights]
        kept = [np.flatnonzero(total > 0) for total in totals]
        return [Distribution(distinct[at], total[at]) for total, at in zip(totals, kept, strict=True)]


def _draw(block: Packed, share: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows = np.flatnonzero(block.draws < share)
    return block.numbers.take(rows, axis=1), block.weights[rows], block.parts[rows]
