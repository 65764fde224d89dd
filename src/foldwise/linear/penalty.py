"""The penalty on each coefficient, in the units of a summed loss: scikit-learn's objective divided by C."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Penalty:
    l1: np.ndarray
    l2: np.ndarray
    signed: np.ndarray  # coefficients that may not go below 0
    is_smooth: bool

    def value(self, coefficients: np.ndarray) -> float:
        squares = 0.5 * np.vdot(coefficients * self.l2, coefficients)
        return float(squares if self.is_smooth else squares + (np.abs(coefficients) @ self.l1).sum())

    def best_shift(self, coefficients: np.ndarray) -> np.ndarray:
        """Only the penalty sees a shift common to all classes. The best is a median, drawn to the mean by any L2."""
        classes = len(coefficients)
        if not self.l2.any():
            ordered = np.sort(coefficients, axis=0)
            return np.clip(0.0, ordered[(classes - 1) // 2], ordered[classes // 2]) * (self.l1 > 0)
        reach = np.divide(self.l1, self.l2, out=np.zeros(len(self.l1)), where=self.l2 > 0)
        turns = coefficients.mean(axis=0) + np.linspace(-1, 1, classes + 1)[:, None] * reach
        return np.sort(np.vstack([coefficients, turns]), axis=0)[classes] * (self.l1 > 0)

    def violation(self, coefficients: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        """The smallest subgradient of loss plus penalty, which is zero exactly at the optimum."""
        slope = gradient + self.l2 * coefficients
        if self.is_smooth:
            return slope
        at_zero = np.minimum(slope + self.l1, 0.0) + np.maximum(slope - self.l1, 0.0) * ~self.signed
        return np.where(coefficients == 0, at_zero, slope + self.l1 * np.sign(coefficients))


def penalty(scales: np.ndarray, C: float, l1_ratio: float, signed: np.ndarray) -> Penalty:
    """An input made `scale` times larger needs a coefficient that much smaller. The intercept, first, is free."""
    shrink = 1.0 / scales
    shrink[0] = 0.0
    l1, l2 = l1_ratio / C * shrink, (1.0 - l1_ratio) / C * shrink**2
    return Penalty(l1, l2, signed, is_smooth=not (signed.any() or l1.any()))
