"""Which columns a scorecard may use, decided from the fold's own rows."""

from dataclasses import dataclass, replace

import numpy as np

from foldwise.linear.objective import Objective
from foldwise.prepare.features import Features
from foldwise.prepare.folds import Prepared
from foldwise.prepare.packed import PackedTable

_MOST_COLUMNS = 80  # the strongest, which a dense Hessian can always hold


@dataclass(frozen=True)
class Screen:
    min_iv: float
    max_correlation: float
    max_columns: int | None


def screened(data: PackedTable, members: np.ndarray, prepared: Prepared, screen: Screen) -> list[Features]:
    """In order of information value, keep each column that is strong enough and unlike those already kept."""
    strong = []
    for values in prepared.information.reshape(len(members), -1):
        order = np.argsort(-values, kind="stable")[: max(_MOST_COLUMNS, screen.max_columns or 0)]
        strong.append(order[(values[order] >= screen.min_iv) & (values[order] > 0)])
    features = [_only(one, kept) for one, kept in zip(prepared.features, strong, strict=True)]
    covariances = Objective(data, members, features, prepared.cells).covariances()
    return [
        _only(one, _unlike(kept, covariance, screen))
        for one, kept, covariance in zip(features, strong, covariances, strict=True)
    ]


def _unlike(order: np.ndarray, covariance: np.ndarray, screen: Screen) -> np.ndarray:
    spreads = np.sqrt(covariance.diagonal())
    inputs = np.argsort(np.argsort(order))  # each kept column has one input, in the order of the table
    alike = (np.abs(covariance) > (screen.max_correlation + 1e-9) * np.outer(spreads, spreads))[np.ix_(inputs, inputs)]
    kept: list[int] = []
    for rank in range(len(order)):
        if not alike[rank, kept].any():
            kept.append(rank)
    return order[kept[: screen.max_columns]]


def _only(features: Features, kept: np.ndarray) -> Features:
    slots = (
        one if at in kept else replace(one, basis=np.zeros((len(one.totals), 0)), scales=np.ones(0), families=())
        for at, one in enumerate(features.slots)
    )
    return replace(features, slots=tuple(slots))
