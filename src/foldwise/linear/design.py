"""The map between one fold's coefficients and the flat table that the pass over rows reads.

Coefficients are (outputs, width): the intercept, the lines, the slots' inputs, then any sparse columns.
"""

from itertools import pairwise, starmap

import numpy as np
import scipy.sparse as sp

from foldwise.prepare.features import Features

_DENSE_WIDTH = 1300  # beyond this, factoring a Hessian costs more than the passes that it saves
_JOINT_WIDTH = 600  # the limit for a Hessian across classes; beyond it, each class gets a separate one


class Design:
    def __init__(self, features: Features, slot_of_cell: list[np.ndarray], outputs: int) -> None:
        self.features, self.outputs = features, outputs
        self.scales = np.append(1.0, features.scales)
        self.signed = np.append(False, features.signed)
        self.width = len(self.scales)
        self.lines = 1 + len(features.lines.columns)
        self.slot_ends = np.cumsum([self.lines, *(len(part.totals) for part in features.slots)])
        self.input_ends = np.cumsum([self.lines, *(len(part.scales) for part in features.slots)])
        self.coded = int(self.input_ends[-1])  # coefficients before the sparse columns
        shifted = (slots + start for slots, start in zip(slot_of_cell, self.slot_ends, strict=False))
        self.slot_of_cell = np.concatenate([np.arange(self.lines), *shifted])
        self.basis = self._joined_basis() if features.slots else None
        self._transposed = None if self.basis is None else self.basis.T

        # The leading coefficients get a dense Hessian: across classes if that fits, else one for each class.
        narrow = sum(part.basis is not None for part in features.slots)
        self.joint = outputs * self.input_ends[narrow] <= (_DENSE_WIDTH if outputs == 1 else _JOINT_WIDTH)
        fits = self.input_ends[: narrow + 1] <= _DENSE_WIDTH / (1 if self.joint else outputs ** (1 / 3))
        self.dense_columns = max(int(fits.sum()) - 1, 0)
        self.dense = int(self.input_ends[self.dense_columns]) if fits[0] else 0
        spans = (starmap(slice, pairwise(ends.tolist())) for ends in (self.slot_ends, self.input_ends))
        bases = [part.basis.T for part in features.slots[: self.dense_columns] if part.basis is not None]
        self._dense_bases = list(zip(bases, *spans, strict=False))

    def _joined_basis(self) -> sp.csr_array:
        """(slots, coded coefficients), block diagonal."""
        rows, columns, values = [np.arange(self.lines)], [np.arange(self.lines)], [np.ones(self.lines)]
        for part, first_slot, first_input in zip(self.features.slots, self.slot_ends, self.input_ends, strict=False):
            slot, position = (np.arange(len(part.totals)),) * 2 if part.basis is None else np.nonzero(part.basis)
            rows.append(slot + first_slot)
            columns.append(position + first_input)
            values.append(np.ones(len(slot)) if part.basis is None else part.basis[slot, position])
        starts = np.searchsorted(np.concatenate(rows), np.arange(self.slot_ends[-1] + 1))
        shape = (self.slot_ends[-1], self.coded)
        return sp.csr_array((np.concatenate(values), np.concatenate(columns), starts), shape=shape)

    def table(self, coefficients: np.ndarray, held_out: bool = False) -> np.ndarray:
        """(outputs, cells). Held-out rows can land in a slot that training left empty; it gets the average effect."""
        if self.basis is None:
            return coefficients[:, : self.coded]
        by_slot = self.basis @ coefficients[:, : self.coded].T
        if held_out:
            totals = np.concatenate([part.totals for part in self.features.slots])
            effects, starts = by_slot[self.lines :], self.slot_ends[:-1] - self.lines
            averages = np.add.reduceat(effects * totals[:, None], starts) / np.add.reduceat(totals, starts)[:, None]
            np.copyto(effects, averages.repeat(np.diff(self.slot_ends), axis=0), where=totals[:, None] <= 0)
        return by_slot[self.slot_of_cell].T

    def by_slot(self, by_cell: np.ndarray) -> np.ndarray:
        """(slots, outputs) sums."""
        return np.array([np.bincount(self.slot_of_cell, row, self.slot_ends[-1]) for row in by_cell]).T

    def gradient(self, by_cell: np.ndarray) -> np.ndarray:
        return by_cell if self._transposed is None else (self._transposed @ self.by_slot(by_cell)).T

    def diagonal(self, by_cell: np.ndarray) -> np.ndarray:
        """The Hessian's diagonal, from the curvature in each cell."""
        return by_cell if self._transposed is None else (self._transposed.power(2) @ self.by_slot(by_cell)).T

    def hessian(self, lower: np.ndarray) -> np.ndarray:
        """The dense coefficients' X' D X, from the lower triangle of the slots'."""
        if not self.dense_columns:
            return lower
        np.einsum("ii->i", lower)[self.lines :] /= 2
        lower[: self.lines, : self.lines] /= 2
        half = self._project(self._project(lower).T)
        return half + half.T

    def _project(self, by_slot: np.ndarray) -> np.ndarray:
        projected = np.empty((self.dense, by_slot.shape[1]))
        projected[: self.lines] = by_slot[: self.lines]
        for basis, slots, inputs in self._dense_bases:
            np.matmul(basis, by_slot[slots], out=projected[inputs])
        return projected
