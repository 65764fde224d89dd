"""The minimum of a quadratic with an L1 penalty and sign limits. It works on the Hessian, never on rows.

Coordinate descent finds which coefficients are not zero, but crawls when inputs are correlated. So it alternates with
an exact solve over those coefficients.
"""

import numpy as np
from scipy.linalg import lapack

from foldwise.blocks.compiled import kernel

_ROUNDS = 60


@kernel
def _descend(matrix: np.ndarray, slope: np.ndarray, at: np.ndarray, l1: np.ndarray, signed: np.ndarray) -> bool:
    """A few sweeps, keeping `slope` the gradient at `at`. Returns whether any coefficient changed its sign."""
    changed = False
    for _ in range(30):
        settled = True
        for j in range(len(at)):
            pull = matrix[j, j] * at[j] - slope[j]
            new = 0.0
            if pull > l1[j]:
                new = (pull - l1[j]) / matrix[j, j]
            elif pull < -l1[j] and not signed[j]:
                new = (pull + l1[j]) / matrix[j, j]
            if new != at[j]:
                if new * at[j] <= 0.0 and (l1[j] > 0.0 or signed[j]):
                    changed, settled = True, False
                move, at[j] = new - at[j], new
                for other in range(len(at)):
                    slope[other] += move * matrix[j, other]
        if settled:
            break
    return changed


def lasso_minimum(
    matrix: np.ndarray, slope: np.ndarray, start: np.ndarray, l1: np.ndarray, signed: np.ndarray
) -> np.ndarray:
    """Minimise slope' d + d' matrix d / 2 + l1' |start + d|, and return start + d."""
    at, slope = start.copy(), slope.copy()
    kinked = (l1 > 0) | signed
    _descend(matrix, slope, at, l1, signed)
    for _ in range(_ROUNDS):
        active = np.flatnonzero((at != 0) | ~kinked)
        rows, values, weights = matrix[active], at[active], l1[active]
        inner = rows[:, active]
        _, move, failed = lapack.dposv(inner.T, -(slope[active] + weights * np.sign(values)))
        if failed:
            break
        crossing = kinked[active] & ((values + move) * values < 0)
        solved = not crossing.any()
        if not solved:
            # Stop at the first zero, unless zeroing all that cross does better.
            shares = np.divide(-values, move, out=np.full(len(move), np.inf), where=crossing)
            moves = [np.where(shares <= share, -values, move * min(share, 1.0)) for share in (shares.min(), 1.0)]
            costs = [d @ (slope[active] + inner @ d / 2) + weights @ np.abs(values + d) for d in moves]
            move = moves[int(np.argmin(costs))]
        at[active] += move
        slope += move @ rows
        if solved and not _descend(matrix, slope, at, l1, signed):
            break
    return at
