"""A quadratic model of the loss, and the step that minimises it under a penalty.

The model is a Hessian taken at some earlier point, corrected by BFGS with the gradients seen since. That makes a
Hessian last for many steps, and makes a partial one (wide tables, text, many classes) good enough.
"""

from functools import partial

import numpy as np
from scipy.linalg import lapack

from foldwise.linear.lasso import lasso_minimum
from foldwise.linear.objective import Hessian, Point
from foldwise.linear.penalty import Penalty
from foldwise.linear.secants import Secants

# Collinear inputs leave the Hessian singular. Damping shortens the step but does not move the optimum.
_DAMPING = 1e-10


class Curvature:
    def __init__(self, hessian: Hessian, earlier: "Curvature | None" = None) -> None:
        """Keeps the BFGS corrections of `earlier`."""
        self.hessian = hessian
        self.is_full = len(hessian.blocks) == 1 and hessian.dense == hessian.diagonal.shape[1]
        self._damping = _DAMPING * hessian.diagonal + 1e-18 * hessian.diagonal[:, 0].sum() + 1e-200
        self._secants: Secants | None = earlier._secants if earlier else None
        self._summed: tuple[Penalty, np.ndarray] | None = None
        self._factored: tuple[Penalty, list[np.ndarray]] | None = None
        self._updated: np.ndarray | None = None

    def learn(self, move: np.ndarray, change: np.ndarray, penalty: Penalty) -> None:
        """The BFGS update, from a move in the coefficients and the change that it made to the gradient."""
        move, change = move.ravel(), change.ravel()
        bend = move @ change
        if not bend > 1e-12 * (move * move) @ self.hessian.diagonal.ravel():
            return
        if penalty.is_smooth or not self.is_full:
            self._secants = self._secants or Secants(len(move))
            self._secants.add(move, change, penalty)
        if self._updated is not None:
            expected = self._updated @ move
            if (stretch := move @ expected) > 1e-6 * bend:
                pair = np.array([change, expected])
                self._updated += (pair.T / [bend, -stretch]) @ pair

    def step(self, point: Point, penalty: Penalty, violation: np.ndarray) -> np.ndarray:
        if penalty.is_smooth:
            return -self._quasi_newton(violation, penalty, None)
        at = point.coefficients
        if not self.is_full:
            # Orthant-wise: move the coefficients that are nonzero or violate optimality, keeping their signs.
            step = -self._quasi_newton(violation, penalty, ((at != 0) | (violation != 0)).ravel())
            return np.where((at == 0) & (step * violation >= 0), 0.0, step)
        if self._updated is None:
            self._updated = self.hessian.blocks[0].copy()
        matrix = _plus_diagonal(self._updated, self._damping + penalty.l2)
        l1, signed = np.tile(penalty.l1, len(at)), np.tile(penalty.signed, len(at))
        slope = (point.gradient + penalty.l2 * at).ravel()
        return lasso_minimum(matrix, slope, at.ravel(), l1, signed).reshape(at.shape) - at

    def diagonal_decrement(self, violation: np.ndarray, penalty: Penalty) -> float:
        return float(np.vdot(violation, violation / self._diagonal(penalty)))

    def resembles(self, point: Point, penalty: Penalty) -> bool:
        """Whether the Hessian there is close to a multiple of this one, so that the BFGS corrections still hold."""
        assert point.hessian is not None
        if self.is_full or not (penalty.is_smooth and penalty.l2.any()):
            return False
        growth = (point.hessian.diagonal + self._damping + penalty.l2) / self._diagonal(penalty)
        return bool(np.log(growth).std() < 0.5)

    def variances(self, penalty: Penalty) -> np.ndarray:
        """The diagonal of the inverse penalised Hessian: each coefficient's posterior variance."""
        variances = 1.0 / self._diagonal(penalty)
        inverses = [lapack.dtrtri(factor, lower=False)[0] for factor in self._factors(penalty)]
        if inverses:
            squares = [np.einsum("ij,ij->i", inverse, inverse) for inverse in inverses]
            variances[:, : self.hessian.dense] = np.concatenate(squares).reshape(len(variances), -1)
        return variances

    def _diagonal(self, penalty: Penalty) -> np.ndarray:
        if self._summed is None or self._summed[0] is not penalty:
            self._summed = penalty, self.hessian.diagonal + self._damping + penalty.l2
        return self._summed[1]

    def _factors(self, penalty: Penalty) -> list[np.ndarray]:
        if self._factored is None or self._factored[0] is not penalty:
            blocks = self.hessian.blocks
            extras = (self._damping + penalty.l2)[:, : self.hessian.dense].reshape(len(blocks) or 1, -1)
            lowers = [np.linalg.cholesky(_plus_diagonal(*pair).T) for pair in zip(blocks, extras, strict=False)]
            self._factored = penalty, [lower.T for lower in lowers]
        return self._factored[1]

    def _solve(self, vector: np.ndarray, penalty: Penalty, free: np.ndarray | None) -> np.ndarray:
        diagonal, dense = self.hessian.diagonal, self.hessian.dense
        vector = vector.reshape(diagonal.shape)
        if self.is_full and free is None and len(diagonal) == 1:
            return lapack.dpotrs(self._factors(penalty)[0], vector[0])[0]
        solution = vector / self._diagonal(penalty)
        if free is None:
            if factors := self._factors(penalty):
                sides = zip(factors, vector[:, :dense].reshape(len(factors), -1), strict=True)
                solution[:, :dense] = np.concatenate([lapack.dpotrs(*pair)[0] for pair in sides]).reshape(-1, dense)
            if len(solution) > 1:
                solution -= solution.mean(axis=0)  # adding the same to every class changes no probability
        return solution.ravel()

    def _quasi_newton(self, violation: np.ndarray, penalty: Penalty, free: np.ndarray | None) -> np.ndarray:
        guess = partial(self._solve, penalty=penalty, free=free)
        if not self._secants:
            return guess(violation).reshape(violation.shape)
        return self._secants.solve(violation.ravel(), penalty, guess, not self.is_full, free).reshape(violation.shape)


def _plus_diagonal(matrix: np.ndarray, extra: np.ndarray) -> np.ndarray:
    total = matrix.copy()
    total.reshape(-1)[:: len(total) + 1] += extra.ravel()
    return total
