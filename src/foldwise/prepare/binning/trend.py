"""Rates made to follow a trend, and the evidence against a trend."""

import numpy as np
from scipy.special import rel_entr

from foldwise.settings.columns import Trend


def closest_with_trend(rates: np.ndarray, weights: np.ndarray, trend: Trend) -> np.ndarray:
    """The least-squares fit. Each trend is a monotone run followed by an opposite run, and either may be empty."""
    bins, sign = len(rates), -1.0 if trend == "valley" else 1.0
    turns = {"ascending": [bins], "descending": [0], "monotone": [bins, 0]}.get(trend, range(bins))
    fits = (
        sign * np.append(_rising(sign * rates[:turn], weights[:turn]), -_rising(-sign * rates[turn:], weights[turn:]))
        for turn in turns
    )
    return min(fits, key=lambda fit: weights @ (fit - rates) ** 2)


def g_statistic(sizes: np.ndarray, rates: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """For each bin, twice the log of the likelihood ratio of its rate to the expected one."""
    return 2 * sizes * (rel_entr(rates, expected) + rel_entr(1 - rates, 1 - expected))


def evidence_for_turn(by_class: np.ndarray, positive: int) -> float:
    """The G statistic of the bins' rates against the closest monotone ones; 0 where they are monotone."""
    sizes = by_class.sum(axis=1)
    rates = by_class[:, positive] / sizes
    return float(g_statistic(sizes, rates, closest_with_trend(rates, sizes, "monotone")).sum())


def _rising(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Isotonic regression, by pooling adjacent violators. Importing SciPy's would take longer than a small fit."""
    pools: list[tuple[float, float, int]] = []  # mean, weight and length
    for mean, weight in zip(values.tolist(), weights.tolist(), strict=True):
        length = 1
        while pools and pools[-1][0] > mean:
            last_mean, last_weight, last_length = pools.pop()
            mean = (last_mean * last_weight + mean * weight) / (last_weight + weight)
            weight, length = weight + last_weight, length + last_length
        pools.append((mean, weight, length))
    return np.array([mean for mean, _, length in pools for _ in range(length)])
