"""The log loss of several training sets at once. Each evaluation is one pass over the blocks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldwise.blocks.threads import in_parallel
from foldwise.linear import passes
from foldwise.linear.design import Design
from foldwise.linear.sweep import FoldModels, GramRequest
from foldwise.prepare.cells import SharedCells
from foldwise.prepare.features import Features
from foldwise.prepare.packed import PackedTable

_LEAST_SAMPLE = 5000


@dataclass(frozen=True, eq=False)
class Hessian:
    """Dense over the leading coefficients, diagonal over the rest."""

    blocks: list[np.ndarray]  # one across all outputs, one for each output, or none
    diagonal: np.ndarray  # (outputs, width)
    dense: int


@dataclass(frozen=True, eq=False)
class Point:
    """Coefficients, with the unpenalised loss and its gradient there."""

    coefficients: np.ndarray
    loss: float
    gradient: np.ndarray
    curvature: float  # the sum of weight * p * (1 - p)
    hessian: Hessian | None


class Objective:
    def __init__(
        self, data: PackedTable, members: np.ndarray, features: Sequence[Features], cells: Sequence[SharedCells] = ()
    ) -> None:
        """`members` (folds, parts) marks each fold's training rows; `cells` follows each fold's `slots`."""
        self.members, self.outputs, self.rows = members, data.outputs, data.rows
        self.total_weight = data.part_weights.sum()
        self.folds = list(range(len(members)))
        self.class_weights = members @ data.part_weights
        self._shares = self.class_weights / self.class_weights.sum(axis=1, keepdims=True)
        self.base_losses = -(self.class_weights * np.log(self._shares)).sum(axis=1)
        self.first_class = (data.positive or 0) if self.outputs == 1 else 0
        self.designs = [
            Design(inputs, [column.slots[fold] for column in cells], self.outputs)
            for fold, inputs in enumerate(features)
        ]
        line_rows = np.array([data.layout.numeric[name] for name in features[0].lines.columns], np.int64)
        sizes = [self.designs[0].lines, *(column.slots.shape[1] for column in cells)]
        self._shaping = np.array([inputs.lines.shaping for inputs in features])
        is_clipped = bool(np.isfinite(self._shaping[:, :2]).any())
        self._shared = line_rows, np.cumsum(sizes)[:-1].astype(np.uint32), self.first_class, is_clipped
        self._blocks = data.blocks.attach(passes.encode, list(cells), [inputs.sparse for inputs in features])

    def starting_points(self, guess: np.ndarray | None = None, exact: bool = False) -> list[Point]:
        """The best coefficients that ignore every column, or the guess, with their Hessians."""
        curvatures = (self.class_weights * (1 - self._shares)).sum(axis=1) / (2 if self.outputs == 1 else 1)
        floors = [0.0 if exact else self.floor(fold, curvature) for fold, curvature in enumerate(curvatures)]
        starts = [self._base_rates(fold) if guess is None else guess for fold in self.folds]
        return self.evaluate(self.folds, starts, floors)

    def _base_rates(self, fold: int) -> np.ndarray:
        logs = np.log(self.class_weights[fold])
        coefficients = np.zeros((self.outputs, self.designs[fold].width))
        coefficients[:, 0] = 2 * logs[self.first_class] - logs.sum() if self.outputs == 1 else logs - logs.mean()
        return coefficients

    def floor(self, fold: int, curvature: float) -> float:
        """A Hessian only steers the step, so rows with less curvature than this need only be sampled."""
        sample = max(_LEAST_SAMPLE, 40 * self.designs[fold].dense * self.outputs, self.rows // 50)
        return curvature / sample if self.rows > _LEAST_SAMPLE else 0.0

    def evaluate(self, folds: list[int], coefficients: list[np.ndarray], floors: Sequence[float | None]) -> list[Point]:
        """Each fold's loss and gradient, and also its Hessian where its floor is not None."""
        designs = [self.designs[fold] for fold in folds]
        requests = [
            None if floor is None else _request(design, floor) for design, floor in zip(designs, floors, strict=True)
        ]
        sums, by_cell, by_entry, grams = self._blocks.sum(
            passes.derivatives, self._models(folds, coefficients), requests
        )

        def point(at: int) -> Point:
            gradient, (loss, curvature), gram = designs[at].gradient(by_cell[at]), sums[at].tolist(), grams[at]
            if (entries := by_entry[at]) is not None:
                gradient = np.hstack([gradient, entries])
            return Point(
                coefficients[at], loss, gradient, curvature, gram and _assemble(designs[at], floors[at] or 0.0, *gram)
            )

        return list((in_parallel if any(requests) and designs[0].dense > 100 else map)(point, range(len(folds))))

    def held_out_losses(self, coefficients: list[np.ndarray], tests: np.ndarray) -> np.ndarray:
        """(folds, buckets) sums of each fold's loss over the parts that `tests` marks for it."""
        return self._blocks.sum(passes.bucket_losses, self._models(self.folds, coefficients, tests))

    def covariances(self) -> list[np.ndarray]:
        """The covariance of each fold's inputs, for two classes. At the base rates, X' D X is proportional to X' X."""
        grams = [point.hessian.blocks[0] for point in self.starting_points(exact=True) if point.hessian]
        moments = [gram / gram[0, 0] for gram in grams]
        return [moment[1:, 1:] - np.outer(moment[0, 1:], moment[0, 1:]) for moment in moments]

    def _models(
        self, folds: list[int], coefficients: list[np.ndarray], tests: np.ndarray | None = None
    ) -> passes.Models:
        pairs = [(self.designs[fold], at) for fold, at in zip(folds, coefficients, strict=True)]
        tables = np.ascontiguousarray([design.table(at, held_out=tests is not None) for design, at in pairs])
        members = self.members[folds] if tests is None else tests
        dense = FoldModels(np.array(folds), *self._shared, self._shaping[folds], members, tables)
        return dense, [at[:, design.coded :] for design, at in pairs]


def _request(design: Design, floor: float) -> GramRequest:
    return GramRequest(
        slot_of_cell=design.slot_of_cell,
        columns=design.dense_columns,
        slots=int(design.slot_ends[design.dense_columns]) if design.dense else 0,
        joint=bool(design.joint),
        floor=floor,
        diagonal=design.dense < design.width,
    )


def _assemble(
    design: Design, floor: float, grams: list[np.ndarray], by_cell: np.ndarray | None, by_entry: np.ndarray | None
) -> Hessian:
    outputs, dense = design.outputs, design.dense
    blocks = [design.hessian(gram) for gram in grams]
    if design.joint and outputs > 1:
        joint = np.zeros((outputs, dense, outputs, dense))
        for (k, other), block in zip(passes.class_pairs(outputs, True), blocks, strict=True):
            joint[k, :, other] = joint[other, :, k] = -block
            joint[k, :, k] += block
            joint[other, :, other] += block
        blocks = [joint.reshape(outputs * dense, -1)]
    diagonal = np.zeros((outputs, design.width))
    if by_cell is not None:
        diagonal[:, : design.coded] = design.diagonal(by_cell)
    if by_entry is not None:
        diagonal[:, design.coded :] = by_entry
    if blocks:
        for block in blocks:
            # An input that the sample missed has at most about one sampled row's curvature.
            entries = np.einsum("ii->i", block)
            entries[entries <= 0] = floor
        diagonal[:, :dense] = np.concatenate([block.diagonal() for block in blocks]).reshape(outputs, dense)
    return Hessian(blocks, diagonal, dense)
