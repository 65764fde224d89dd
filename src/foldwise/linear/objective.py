"""The log loss of several training sets at once. Every question asked of it is one pass over the blocks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldwise.blocks.threads import in_parallel
from foldwise.linear import passes
from foldwise.linear.design import Design
from foldwise.prepare.cells import Cells
from foldwise.prepare.features import Features
from foldwise.prepare.packed import PackedTable


@dataclass(frozen=True, eq=False)
class Point:
    """Coefficients, with the unpenalised loss and its gradient there."""

    coefficients: np.ndarray
    loss: float
    gradient: np.ndarray
    curvature: float  # the sum of weight * p * (1 - p)


@dataclass(frozen=True, eq=False)
class Hessian:
    """Dense over the leading coefficients, diagonal over the rest."""

    blocks: list[np.ndarray]  # one across all outputs, one for each output, or none
    diagonal: np.ndarray  # (outputs, width)
    dense: int


class Objective:
    def __init__(
        self, data: PackedTable, members: np.ndarray, features: Sequence[Features], cells: Sequence[Cells] = ()
    ) -> None:
        """`members` (folds, parts) marks each fold's training rows; `cells` follows each fold's `slots`."""
        self.members, self.outputs, self.rows = members, data.outputs, data.rows
        self.folds = list(range(len(members)))
        self.class_weights = members @ data.part_weights
        self.first_class = (data.positive or 0) if self.outputs == 1 else 0
        self.designs = [
            Design(one, [column.slots[fold] for column in cells], self.outputs) for fold, one in enumerate(features)
        ]
        self._line_rows = np.array([data.layout.numeric[name] for name in features[0].lines.columns], np.int64)
        sizes = [self.designs[0].lines, *(column.slots.shape[1] for column in cells)]
        self._starts = np.cumsum(sizes)[:-1].astype(np.uint32)
        self._shaping = np.array([one.lines.shaping for one in features])
        self._blocks = data.blocks.attach(passes.encode, list(cells), [one.sparse for one in features])

    def starting_points(self) -> list[Point]:
        """The best coefficients that ignore every column."""
        return self.evaluate(self.folds, [self._base_rates(fold) for fold in self.folds])

    def _base_rates(self, fold: int) -> np.ndarray:
        logs = np.log(self.class_weights[fold])
        coefficients = np.zeros((self.outputs, self.designs[fold].width))
        coefficients[:, 0] = 2 * logs[self.first_class] - logs.sum() if self.outputs == 1 else logs - logs.mean()
        return coefficients

    def evaluate(self, folds: list[int], coefficients: list[np.ndarray]) -> list[Point]:
        sums, by_cell, by_entry = self._blocks.sum(passes.loss_and_gradient, self._models(folds, coefficients))
        gradients = [self.designs[fold].gradient(cells) for fold, cells in zip(folds, by_cell, strict=True)]
        if by_entry:
            gradients = [np.hstack(pair) for pair in zip(gradients, by_entry, strict=True)]
        return [
            Point(at, loss, gradient, curvature)
            for at, gradient, (loss, curvature) in zip(coefficients, gradients, sums.tolist(), strict=True)
        ]

    def held_out_losses(self, coefficients: list[np.ndarray], tests: np.ndarray) -> np.ndarray:
        """(folds, buckets) sums of each fold's loss over the parts that `tests` marks for it."""
        return self._blocks.sum(passes.bucket_losses, self._models(self.folds, coefficients, tests))

    def hessians(self, folds: list[int], points: list[Point], exact: bool = False) -> list[Hessian]:
        """A Hessian only steers the step, so a sample of the rows that carry the curvature is enough."""
        designs = [self.designs[fold] for fold in folds]
        requests = [self._request(design, point, exact) for design, point in zip(designs, points, strict=True)]
        models = self._models(folds, [point.coefficients for point in points])
        sums = self._blocks.sum(passes.grams, models, requests)
        work = [(design, request.floor, *one) for design, request, one in zip(designs, requests, sums, strict=True)]
        return list((in_parallel if designs[0].dense > 100 else map)(lambda job: _assemble(*job), work))

    def covariances(self) -> list[np.ndarray]:
        """Of each fold's inputs, for two classes. At the base rates every row has one curvature, so X' D X gives them."""
        points = self.starting_points()
        moments = [one.blocks[0] / one.blocks[0][0, 0] for one in self.hessians(self.folds, points, exact=True)]
        return [one[1:, 1:] - np.outer(one[0, 1:], one[0, 1:]) for one in moments]

    def _request(self, design: Design, point: Point, exact: bool) -> passes.GramRequest:
        sample = max(5000, 40 * design.dense * self.outputs, self.rows // 50)
        return passes.GramRequest(
            slot_of_cell=design.slot_of_cell,
            columns=design.dense_columns,
            slots=int(design.slot_ends[design.dense_columns]) if design.dense else 0,
            joint=design.joint,
            floor=0.0 if exact or self.rows <= 5000 else point.curvature / sample,
            diagonal=design.dense < design.width,
        )

    def _models(
        self, folds: list[int], coefficients: list[np.ndarray], tests: np.ndarray | None = None
    ) -> passes.Models:
        pairs = [(self.designs[fold], at) for fold, at in zip(folds, coefficients, strict=True)]
        return passes.Models(
            folds,
            self._line_rows,
            self._starts,
            self.first_class,
            self._shaping[folds],
            self.members[folds] if tests is None else tests,
            np.ascontiguousarray([design.table(at, held_out=tests is not None) for design, at in pairs]),
            [at[:, design.coded :] for design, at in pairs],
        )


def _assemble(
    design: Design, floor: float, grams: list[np.ndarray], by_cell: np.ndarray | None, by_entry: np.ndarray | None
) -> Hessian:
    outputs, dense = design.outputs, design.dense
    blocks = [design.hessian(gram) for gram in grams]
    if design.joint and outputs > 1:
        joint = np.zeros((outputs, dense, outputs, dense))
        for (one, other), block in zip(passes.class_pairs(outputs, True), blocks, strict=True):
            joint[one, :, other] = joint[other, :, one] = -block
            joint[one, :, one] += block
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
            own = np.einsum("ii->i", block)
            own[own <= 0] = floor
        diagonal[:, :dense] = np.concatenate([block.diagonal() for block in blocks]).reshape(outputs, dense)
    return Hessian(blocks, diagonal, dense)
