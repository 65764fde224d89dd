"""What one block adds to the loss, the gradient and the Hessian of several folds."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import scipy.sparse as sp

from foldwise.blocks.threads import in_parallel
from foldwise.core.hashing import BUCKETS
from foldwise.linear.sweep import gram_parts, sweep
from foldwise.prepare.block import Packed
from foldwise.prepare.cells import Cells
from foldwise.prepare.features import Entries, Words

_WORTH_A_THREAD = 100_000  # entries
_NO_TABLES, _NO_BUCKETS, _NO_FLOORS = np.zeros((0, 0, 0)), np.zeros((0, 0)), np.zeros(0)


@dataclass(frozen=True, eq=False)
class Coded:
    codes: np.ndarray  # (rows, coded columns) cells, shared by the folds
    sparse: list[sp.csr_array]  # one for each fold, or none
    has_gaps: bool


@dataclass(frozen=True, eq=False)
class Models:
    """Some folds' models, as the kernels take them."""

    folds: list[int]
    line_rows: np.ndarray
    starts: np.ndarray
    first_class: int
    is_clipped: bool
    shaping: np.ndarray
    members: np.ndarray
    tables: np.ndarray
    sparse_weights: list[np.ndarray]


@dataclass(frozen=True, eq=False)
class GramRequest:
    slot_of_cell: np.ndarray
    columns: int  # the coded columns that the dense Hessian covers
    slots: int  # its size; 0 for none
    joint: bool
    floor: float  # rows with less curvature are sampled in proportion to it, and then count as this much
    diagonal: bool


Block = tuple[Packed, Coded]
# An X' D X for each class pair, the curvature in each cell, and the sparse columns' diagonal.
Grams = tuple[list[np.ndarray], np.ndarray | None, np.ndarray | None]


def encode(block: Packed, columns: list[Cells], sparse_columns: list[tuple[Words | Entries, ...]]) -> Coded:
    codes = np.empty((len(block.labels), len(columns)), np.uint16)
    for position, column in enumerate(columns):
        codes[:, position] = column.of(block)
    parts = [[one.values(block.others[one.column]) for one in fold] for fold in sparse_columns if fold]
    matrices = [part[0] if len(part) == 1 else sp.hstack(part, format="csr") for part in parts]
    return Coded(codes, matrices, bool(np.isnan(block.numbers.min(initial=0.0))))


def _each_sparse(coded: Coded, models: Models, product: Callable[[int, sp.csr_array], np.ndarray]) -> list[Any]:
    """A table of text is often one block, which leaves the threads free to share out its folds."""
    is_large = coded.sparse[0].nnz > _WORTH_A_THREAD
    places = range(len(models.folds))
    return list((in_parallel if is_large else map)(lambda at: product(at, coded.sparse[models.folds[at]]), places))


def _sweep(
    block: Block,
    models: Models,
    gradients: np.ndarray = _NO_TABLES,
    bucket_losses: np.ndarray = _NO_BUCKETS,
    floors: np.ndarray = _NO_FLOORS,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows, coded = block
    (folds, outputs, _), by_row = models.tables.shape, _NO_TABLES
    if coded.sparse:
        by_row = np.ascontiguousarray(
            _each_sparse(coded, models, lambda at, matrix: (matrix @ models.sparse_weights[at].T).T)
        )
    sums, picked = np.zeros((folds, 3)), np.empty((len(floors), len(rows.labels), 1 + outputs))
    by_block = (rows.numbers, coded.codes, rows.labels, rows.weights, rows.parts, rows.buckets, rows.draws)
    shared = (models.line_rows, models.starts, models.first_class, models.is_clipped or coded.has_gaps)
    by_fold = (models.shaping, models.members, models.tables)
    sweep(*by_block, *shared, *by_fold, sums, gradients, bucket_losses, by_row, floors, picked)
    return sums, by_row, picked


def derivatives(
    block: Block, models: Models, requests: list[GramRequest | None]
) -> tuple[np.ndarray, np.ndarray, list[np.ndarray | None], list[Grams | None]]:
    """For each fold: (loss, total curvature), the gradient by cell, the sparse columns' gradient, and any Hessian."""
    rows, coded = block
    gradients, floors = np.zeros_like(models.tables), _NO_FLOORS
    if any(requests):  # a diagonal is cheap, so it takes every row
        floors = np.array([np.inf if one is None else 0.0 if one.diagonal else one.floor for one in requests])
    sums, by_row, picked = _sweep(block, models, gradients, floors=floors)
    by_entry: list[np.ndarray | None] = [None] * len(requests)
    if coded.sparse:
        truth = rows.labels == np.arange(by_row.shape[1])[:, None] + models.first_class
        residuals = (by_row - truth) * np.array([rows.weights_in(member) for member in models.members])[:, None]
        by_entry = _each_sparse(coded, models, lambda at, matrix: residuals[at] @ matrix)
    grams = [
        _grams(block, models, at, request, picked[at, : int(sums[at, 2])].T) if request else None
        for at, request in enumerate(requests)
    ]
    return sums[:, :2], gradients, by_entry, grams


def bucket_losses(block: Block, models: Models) -> np.ndarray:
    losses = np.zeros((len(models.folds), BUCKETS))
    _sweep(block, models, bucket_losses=losses)
    return losses


def class_pairs(outputs: int, joint: bool) -> list[tuple[int, int | None]]:
    """A row's Hessian is the sum over pairs k < l of p_k p_l (e_k - e_l)(e_k - e_l)' times x x'.

    So a joint Hessian needs one X' D X for each pair. Without the cross terms it needs one for each class.
    """
    return list(combinations(range(outputs), 2)) if joint and outputs > 1 else [(k, None) for k in range(outputs)]


def _grams(block: Block, models: Models, at: int, request: GramRequest, picked: np.ndarray) -> Grams:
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
    for one, other in class_pairs(len(p), request.joint) if request.slots else ():
        curvature = weights * p[one] * (1.0 - p[one] if other is None else p[other])
        chosen = curvature > bars if len(p) > 1 or request.diagonal else slice(None)  # else the sweep has chosen
        matrices.append(_gram(block, models, at, request, rows[chosen], np.maximum(curvature[chosen], request.floor)))
    return matrices, by_cell, by_entry


def _squared(matrix: sp.csr_array) -> sp.csr_array:
    """SciPy's `power` would first sort each row, in place."""
    return sp.csr_array((matrix.data**2, matrix.indices, matrix.indptr), matrix.shape)


def _gram(
    block: Block, models: Models, at: int, request: GramRequest, rows: np.ndarray, curvatures: np.ndarray
) -> np.ndarray:
    gram = np.zeros((request.slots, request.slots))
    design = (models.line_rows, models.shaping[at], models.starts[: request.columns], request.slot_of_cell)
    lines = gram_parts(block[0].numbers, block[1].codes, *design, rows, curvatures, gram)
    gram[: lines.shape[1], : lines.shape[1]] = lines.T @ lines
    return gram


def _cell_curvatures(codes: np.ndarray, models: Models, curvatures: np.ndarray) -> np.ndarray:
    by_cell = np.zeros(models.tables.shape[1:])
    for sums, curvature in zip(by_cell, curvatures, strict=True):
        sums[: 1 + len(models.line_rows)] = curvature.sum()  # near enough, as lines have unit variance
        for column, start in enumerate(models.starts):
            found = np.bincount(codes[:, column], curvature)
            sums[start : start + len(found)] = found
    return by_cell
