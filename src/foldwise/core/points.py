"""The scale of a scorecard."""

import math

import msgspec
import numpy as np


class PointScale(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`base_score` stands for odds of `base_odds` negatives to one positive; `pdo` more points double those odds."""

    base_score: float = 600.0
    base_odds: float = 50.0
    pdo: float = 20.0

    def __post_init__(self) -> None:
        if not (self.base_odds > 0 and self.pdo > 0 and math.isfinite(self.offset)):
            raise ValueError("the base odds and the points to double the odds must be above 0")

    @property
    def factor(self) -> float:
        return self.pdo / math.log(2.0)

    @property
    def offset(self) -> float:
        return self.base_score - self.factor * math.log(self.base_odds)

    def points(self, effect: np.ndarray) -> np.ndarray:
        """Whole points for an effect in log-odds of the positive class: more risk earns fewer."""
        return np.rint(-self.factor * effect).astype(np.int64)

    def score(self, log_odds: np.ndarray) -> np.ndarray:
        return np.rint(self.offset - self.factor * log_odds).astype(np.int64)

    def log_odds(self, score: np.ndarray) -> np.ndarray:
        return (self.offset - score) / self.factor
