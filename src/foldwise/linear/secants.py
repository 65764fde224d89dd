"""The last moves of a solver and how the gradient changed over each, which L-BFGS turns into a step."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from foldwise.linear.penalty import Penalty

_CACHED = 150_000  # the most numbers in the stored moves; more would cost more to read than the passes they save
_FEWEST, _MOST = 8, 60
_ORTHANT_PAIRS = 12  # fewer moves under L1, where each step must recompute their products
_ASYMMETRY = 0.03


class Secants:
    def __init__(self, size: int) -> None:
        room = min(max(_CACHED // size, _FEWEST), _MOST)
        # `_pulls` are the `_changes` in the loss's gradient, plus those in the penalty's.
        self._moves, self._changes, self._pulls = np.empty((3, room, size))
        self._products = np.zeros((room, room))  # of each move with its own pull and the later ones
        self._order: list[int] = []  # rows, oldest first
        self._penalty: Penalty | None = None

    def __len__(self) -> int:
        return len(self._order)

    def _under(self, penalty: Penalty) -> None:
        if penalty is not self._penalty:
            self._penalty, used = penalty, slice(len(self))
            self._l2 = np.tile(penalty.l2, self._moves.shape[1] // len(penalty.l2))
            self._pulls[used] = self._changes[used] + self._moves[used] * self._l2
            self._products[used, used] = self._moves[used] @ self._pulls[used].T

    def add(self, move: np.ndarray, change: np.ndarray, penalty: Penalty) -> None:
        """Where the loss is near enough quadratic, the move is made conjugate to the last, as a line search would."""
        self._under(penalty)
        pull = change + move * self._l2
        if self._order and penalty.is_smooth:
            last = self._order[-1]
            bend, forth, back = self._products[last, last], move @ self._pulls[last], self._moves[last] @ pull
            share = (forth + back) / 2 / bend
            if (forth - back) ** 2 < _ASYMMETRY * bend * (move @ pull - share**2 * bend):
                move, change = move - share * self._moves[last], change - share * self._changes[last]
                pull -= share * self._pulls[last]
        row = len(self) if len(self) < len(self._moves) else self._order.pop(0)
        self._order.append(row)
        self._moves[row], self._changes[row], self._pulls[row] = move, change, pull
        self._products[: len(self), row] = self._moves[: len(self)] @ pull

    def solve(
        self,
        slope: np.ndarray,
        penalty: Penalty,
        guess: Callable[[np.ndarray], np.ndarray],
        rescale: bool,
        free: np.ndarray | None = None,
    ) -> np.ndarray:
        """The inverse Hessian times `slope`, given a `guess` at that product. Each loop is one triangular solve."""
        self._under(penalty)
        order = np.array(self._order, np.intp)
        moves, pulls = self._moves[: len(order)], self._pulls[: len(order)]
        if free is None:
            products = self._products[order[:, None], order]
        else:
            moves, pulls = (rows[order[-_ORTHANT_PAIRS:]] * free for rows in (moves, pulls))
            products = moves @ pulls.T
            order = np.flatnonzero(products.diagonal() > 0)
            products = products[order[:, None], order]
        if not len(order):
            return guess(slope)
        first, second = np.zeros((2, len(moves)))
        first[order] = lapack.dtrtrs(products, (moves @ slope)[order])[0]
        step = guess(slope - first @ pulls)
        if rescale:  # a partial Hessian is wrong by a factor, which the last move reveals
            step *= products[-1, -1] / (pulls[order[-1]] @ guess(pulls[order[-1]]))
        second[order] = lapack.dtrtrs(products, products.diagonal() * first[order] - (pulls @ step)[order], trans=1)[0]
        return step + second @ moves
