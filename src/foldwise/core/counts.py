"""Weighted class counts per slot, and what follows from them."""

import msgspec
import numpy as np

from foldwise.core.partition import Partition


def tally(slots: np.ndarray, size: int, labels: np.ndarray, classes: int, weights: np.ndarray | None) -> np.ndarray:
    """The weight in each (slot, class), as float64."""
    cells = np.bincount(slots.astype(np.intp) * classes + labels, weights, minlength=size * classes)
    return cells.reshape(size, classes).astype(np.float64, copy=False)


class Counts(msgspec.Struct, frozen=True, eq=False, forbid_unknown_fields=True):
    """`by_class[slot, class]` is a sum of weights. Each method sets the class `positive` against all the others."""

    partition: Partition
    by_class: np.ndarray

    def __post_init__(self) -> None:
        if self.by_class.ndim != 2 or len(self.by_class) != self.partition.size:
            raise ValueError("counts need one row for each slot")

    @property
    def totals(self) -> np.ndarray:
        return self.by_class.sum(axis=1)

    def sides(self, positive: int) -> tuple[np.ndarray, np.ndarray]:
        others = np.arange(self.by_class.shape[1]) != positive
        return self.by_class[:, positive], self.by_class @ others

    def rate(self, positive: int) -> np.ndarray:
        """NaN in an empty slot."""
        with np.errstate(invalid="ignore"):
            return self.by_class[:, positive] / self.totals

    def woe(self, positive: int) -> np.ndarray:
        """Weight of evidence: ln(share of positives / share of negatives).

        A slot that holds one class gets one extra row, split at the base rate. An empty slot gets 0.
        """
        positives, negatives = self.sides(positive)
        all_positives, all_negatives = positives.sum(), negatives.sum()
        if all_positives <= 0 or all_negatives <= 0:
            return np.zeros(len(positives))
        extra = ((positives <= 0) | (negatives <= 0)) / (all_positives + all_negatives)
        return np.log((positives / all_positives + extra) / (negatives / all_negatives + extra))

    def iv(self, positive: int) -> np.ndarray:
        """Each slot's part of the information value."""
        positives, negatives = self.sides(positive)
        if not (positives.any() and negatives.any()):
            return np.zeros(len(positives))
        return (positives / positives.sum() - negatives / negatives.sum()) * self.woe(positive)
