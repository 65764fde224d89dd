"""One regression on a ready matrix, with no folds."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp

from foldwise.blocks.shared_state import single_threaded_blas
from foldwise.blocks.store import MemoryBlocks
from foldwise.core.table import Matrix, Rows, Table
from foldwise.linear.newton import EXACT, Solver
from foldwise.linear.objective import Objective
from foldwise.linear.penalty import penalty
from foldwise.prepare.features import Features, MatrixInputs
from foldwise.prepare.folds import fold_moments, lines
from foldwise.prepare.packed import pack, pack_matrix, single_part

Coefficients = tuple[np.ndarray, np.ndarray, int, bool]  # intercepts, slopes, iterations, and whether it converged


def regress(matrix: Any, labels: np.ndarray, weights: np.ndarray, C: float, l1_ratio: float) -> Coefficients:
    """Labels are positions; with two, 1 is positive."""
    if is_sparse := sp.issparse(matrix):
        rows = Rows(Table({"matrix": Matrix(sp.csr_array(matrix))}, len(labels)), labels, weights)
        data = pack(MemoryBlocks([rows]), single_part, 1, int(labels.max()) + 1, 1)
    else:
        data = pack_matrix(matrix, labels, weights.copy())  # a copy is contiguous and writable, as the kernel expects
    everything, names = data.everything[None], tuple(data.layout.numeric)
    (summary,) = data.blocks.sum(fold_moments, everything)
    unscaled = lines(names, np.full(len(names), "none"), summary, np.arange(len(names)), {})
    features = Features(unscaled, (), (MatrixInputs("matrix", matrix.shape[1]),) if is_sparse else ())
    with single_threaded_blas():
        solver = Solver(Objective(data, everything, [features]))
        (design,) = solver.objective.designs
        (solution,) = solver.solve([penalty(design.scales, C, l1_ratio, design.signed)], EXACT)
    intercepts, slopes = solution[:, 0], solution[:, 1:]
    if not is_sparse:
        slopes = slopes * unscaled.shaping[3]
        intercepts = intercepts - slopes @ unscaled.shaping[2]
    return intercepts - (intercepts.mean() if len(intercepts) > 1 else 0.0), slopes, solver.passes, solver.converged


def one_against_rest(fit: Callable[[np.ndarray], Coefficients], labels: np.ndarray) -> Coefficients:
    fits = [fit((labels == label).astype(np.int32)) for label in range(labels.max() + 1)]
    intercepts, slopes, iterations, converged = zip(*fits, strict=True)
    return np.concatenate(intercepts), np.vstack(slopes), max(iterations), all(converged)
