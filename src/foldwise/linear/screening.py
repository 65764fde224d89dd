"""Which columns a scorecard may use, decided from the fold's own rows."""

from dataclasses import dataclass, replace

import numpy as np

from foldwise.linear.objective import Objective
from foldwise.prepare.features import Features
from foldwise.prepare.folds import Prepared
from foldwise.prepare.packed import PackedTable

_MOST_COLUMNS = 80  # only the strongest are compared, so that their covariance fits a dense Hessian


@dataclass(frozen=True)
class Screen:
    min_iv: float
    max_correlation: float
    max_columns: int | None
    keep: tuple[str, ...] = ()  # always kept, and counted first towards `max_columns`


def screened(data: PackedTable, members: np.ndarray, prepared: Prepared, screen: Screen) -> list[Features]:
    """In order of information value, keep each column that is strong enough and unlike those already kept."""
    is_kept = np.array([slots.column in screen.keep for slots in prepared.features[0].slots], bool)
    strong = []
    for fold, values in zip(prepared.features, prepared.information.reshape(len(members), -1), strict=True):
        has_input = np.array([len(slots.scales) > 0 for slots in fold.slots], bool)
        passes = has_input & (is_kept | ((values >= screen.min_iv) & (values > 0)))
        order = np.lexsort((-values, ~is_kept))
        strong.append(order[passes[order]][: max(_MOST_COLUMNS, screen.max_columns or 0, is_kept.sum())])
    features = [_only(inputs, kept) for inputs, kept in zip(prepared.features, strong, strict=True)]
    covariances = Objective(data, members, features, prepared.cells).covariances()
    return [
        _only(inputs, _unlike(kept, covariance, screen, is_kept))
        for inputs, kept, covariance in zip(features, strong, covariances, strict=True)
    ]


def _unlike(order: np.ndarray, covariance: np.ndarray, screen: Screen, is_kept: np.ndarray) -> np.ndarray:
    spreads = np.sqrt(covariance.diagonal())
    inputs = np.argsort(np.argsort(order))  # each kept column has one input, in the order of the table
    alike = (np.abs(covariance) > (screen.max_correlation + 1e-9) * np.outer(spreads, spreads))[np.ix_(inputs, inputs)]
    kept: list[int] = []
    for rank in range(len(order)):
        has_room = screen.max_columns is None or len(kept) < screen.max_columns
        if is_kept[order[rank]] or (has_room and not alike[rank, kept].any()):
            kept.append(rank)
    return order[kept]


def _only(features: Features, kept: np.ndarray) -> Features:
    slots = (
        part
        if at in kept
        else replace(part, basis=np.zeros((len(part.totals), 0)), scales=np.ones(0), families=(), signed=0)
        for at, part in enumerate(features.slots)
    )
    return replace(features, slots=tuple(slots))
