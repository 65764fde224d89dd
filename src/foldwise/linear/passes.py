"""What one block adds to the loss, the gradient and the Hessian of several folds."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import scipy.sparse as sp

from foldwise.blocks.threads import in_parallel
from foldwise.core.hashing import BUCKETS
from foldwise.linear.sweep import BlockArrays, FoldModels, GramRequest, SweepOutput, gram_parts, sweep
from foldwise.prepare.block import Packed
from foldwise.prepare.cells import SharedCells
from foldwise.prepare.features import MatrixInputs, TextInputs

_WORTH_A_THREAD = 100_000  # entries
_NO_TABLES, _NO_BUCKETS, _NO_FLOORS = np.zeros((0, 0, 0)), np.zeros((0, 0)), np.zeros(0)


@dataclass(frozen=True, eq=False)
class Coded:
    codes: np.ndarray  # (rows, coded columns) cells, shared by the folds
    sparse: list[sp.csr_array]  # one for each fold, or none
    has_gaps: bool


Block = tuple[Packed, Coded]
Models = tuple[FoldModels, list[np.ndarray]]  # with each fold's coefficients for the sparse columns
# An X' D X for each class pair, the curvature in each cell, and the sparse columns' diagonal.
Grams = tuple[list[np.ndarray], np.ndarray | None, np.ndarray | None]


def encode(
    block: Packed, columns: list[SharedCells], sparse_columns: list[tuple[TextInputs | MatrixInputs, ...]]
) -> Coded:
    codes = np.empty((len(block.labels), len(columns)), np.uint16)
    for position, column in enumerate(columns):
        codes[:, position] = column.of(block)
    parts = [[inputs.values(block.others[inputs.column]) for inputs in fold] for fold in sparse_columns if fold]
    matrices = [part[0] if len(part) == 1 else sp.hstack(part, format="csr") for part in parts]
    return Coded(codes, matrices, bool(np.isnan(block.numbers.min(initial=0.0))))


def _each_sparse(coded: Coded, folds: np.ndarray, product: Callable[[int, sp.csr_array], np.ndarray]) -> list[Any]:
    """A table of text is often one block, which leaves the threads free to share out its folds."""
    across = in_parallel if coded.sparse[0].nnz > _WORTH_A_THREAD else map
    return list(across(lambda at: product(at, coded.sparse[folds[at]]), range(len(folds))))


def _arrays(block: Block) -> BlockArrays:
    rows, coded = block
    return BlockArrays(rows.numbers, coded.codes, rows.labels, rows.weights, rows.parts, rows.buckets, rows.draws)


def _sweep(block: Block, models: Models, gradients: np.ndarray, losses: np.ndarray, floors: np.ndarray) -> SweepOutput:
    (rows, coded), (dense, sparse) = block, models
    (folds, outputs, _), by_row = dense.tables.shape, _NO_TABLES
    if coded.sparse:
        by_row = np.ascontiguousarray(_each_sparse(coded, dense.folds, lambda at, matrix: (matrix @ sparse[at].T).T))
    picked = np.empty((len(floors), len(rows.labels), 1 + outputs))
    out = SweepOutput(np.zeros((folds, 3)), gradients, losses, by_row, picked)
    sweep(_arrays(block), dense, coded.has_gaps, floors, out)
    return out


def derivatives(
    block: Block, models: Models, requests: list[GramRequest | None]
) -> tuple[np.ndarray, np.ndarray, list[np.ndarray | None], list[Grams | None]]:
    """For each fold: (loss, total curvature), the gradient by cell, the sparse columns' gradient, and any Hessian."""
    (rows, coded), dense, floors = block, models[0], _NO_FLOORS
    if any(requests):  # a diagonal is cheap, so it takes every row
        floors = np.array([np.inf if ask is None else 0.0 if ask.diagonal else ask.floor for ask in requests])
    sums, gradients, _, by_row, picked = _sweep(block, models, np.zeros_like(dense.tables), _NO_BUCKETS, floors)
    by_entry: list[np.ndarray | None] = [None] * len(requests)
    if coded.sparse:
        truth = rows.labels == np.arange(by_row.shape[1])[:, None] + dense.first_class
        residuals = (by_row - truth) * np.array([rows.weights_in(member) for member in dense.members])[:, None]
        by_entry = _each_sparse(coded, dense.folds, lambda at, matrix: residuals[at] @ matrix)
    grams = [
        _grams(block, dense, at, request, picked[at, : int(sums[at, 2])].T) if request else None
        for at, request in enumerate(requests)
    ]
    return sums[:, :2], gradients, by_entry, grams


def bucket_losses(block: Block, models: Models) -> np.ndarray:
    return _sweep(block, models, _NO_TABLES, np.zeros((len(models[0].folds), BUCKETS)), _NO_FLOORS).bucket_losses


def class_pairs(outputs: int, joint: bool) -> list[tuple[int, int | None]]:
    """A row's Hessian is the sum over pairs k < l of p_k p_l (e_k - e_l)(e_k - e_l)' times x x'.

    So a joint Hessian needs one X' D X for each pair. Without the cross terms it needs one for each class.
    """
    return list(combinations(range(outputs), 2)) if joint and outputs > 1 else [(k, None) for k in range(outputs)]


def _grams(block: Block, models: FoldModels, at: int, request: GramRequest, picked: np.ndarray) -> Grams:
    packed, coded = block
    rows, p = picked[0].astype(np.intp), picked[1:]
    weights, bars = packed.weights[rows], packed.draws[rows] * np.float64(request.floor)
    by_cell = by_entry = None
    if request.diagonal:
        curvatures = np.zeros((len(p), len(packed.labels)))
        curvatures[:, rows] = p * (1.0 - p) * weights
        by_cell = _cell_curvatures(coded.codes, models, curvatures)
        by_entry = curvatures @ _squared(coded.sparse[models.folds[at]]) if coded.sparse else None
    matrices = []
    for k, other in class_pairs(len(p), request.joint) if request.slots else ():
        curvature = weights * p[k] * (1.0 - p[k] if other is None else p[other])
        chosen = curvature > bars if len(p) > 1 or request.diagonal else slice(None)  # else all are picked
        counted = np.maximum(curvature[chosen], request.floor)
        gram, lines = gram_parts(_arrays(block), models, at, request, rows[chosen], counted)
        gram[: lines.shape[1], : lines.shape[1]] = lines.T @ lines
        matrices.append(gram)
    return matrices, by_cell, by_entry


def _squared(matrix: sp.csr_array) -> sp.csr_array:
    """SciPy's `power` would first sort each row, in place."""
    return sp.csr_array((matrix.data**2, matrix.indices, matrix.indptr), matrix.shape)


def _cell_curvatures(codes: np.ndarray, models: FoldModels, curvatures: np.ndarray) -> np.ndarray:
    by_cell = np.zeros(models.tables.shape[1:])
    for sums, curvature in zip(by_cell, curvatures, strict=True):
        sums[: 1 + len(models.line_rows)] = curvature.sum()  # near enough, as lines have unit variance
        for column, start in enumerate(models.starts):
            found = np.bincount(codes[:, column], curvature)
            sums[start : start + len(found)] = found
    return by_cell
