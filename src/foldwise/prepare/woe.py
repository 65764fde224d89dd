"""Weights of evidence that obey a trend, or that hold back a bin with few rows. Two classes only."""

import numpy as np
from scipy.special import expit, logit

from foldwise.core.counts import Counts
from foldwise.prepare.binning.trend import closest_with_trend, g_statistic
from foldwise.settings.columns import Trend

# A slot is thin below this many rows, held between these shares of all the rows.
_THIN_ROWS, _THIN_SHARES = 50, (0.01, 0.03)
_HALF_CREDIBLE = 3.0  # a slot that is expected to hold this many rows of the rarer class gets half the range
_PRIOR_ROWS = 10.0  # average rows added to a thin slot before it is tested
_CLEAR_CHI_SQUARE = 9.0


def following_trend(counts: Counts, positive: int, trend: Trend) -> np.ndarray:
    """Ordinary bins that go against the trend share their pooled rate. An empty bin takes its neighbour's."""
    woe, bins = counts.woe(positive), counts.partition.bins
    filled = np.flatnonzero(counts.totals[:bins] > 0)
    if len(filled):
        prior = _prior_log_odds(counts, positive)
        rates = closest_with_trend(expit(woe[filled] + prior), counts.totals[filled], trend)
        woe[:bins] = (logit(rates) - prior)[filled.searchsorted(np.arange(bins)).clip(max=len(filled) - 1)]
    return woe


def capping_thin_slots(woe: np.ndarray, counts: Counts, positive: int, first: int) -> tuple[np.ndarray, np.ndarray]:
    """The new weights of evidence, and which slots were thin. Slots before `first` are never thin.

    A thin slot stays well inside the range of the other slots, unless a G-test puts it clearly beyond that range.
    """
    totals = counts.totals
    is_thin = (totals > 0) & (totals < np.clip(_THIN_ROWS, *np.multiply(_THIN_SHARES, totals.sum())))
    is_thin[:first] = False
    is_solid = (totals > 0) & ~is_thin
    if not (is_thin.any() and is_solid.any()):
        return woe, np.zeros(len(woe), bool)
    prior, low, high = _prior_log_odds(counts, positive), woe[is_solid].min(), woe[is_solid].max()
    base_rate, sizes = expit(prior), totals + _PRIOR_ROWS
    rates = (counts.by_class[:, positive] + _PRIOR_ROWS * base_rate) / sizes
    nearest = rates.clip(expit(low + prior), expit(high + prior))
    is_thin &= g_statistic(sizes, rates, nearest) < _CLEAR_CHI_SQUARE

    expected = totals * min(base_rate, 1 - base_rate)
    credibility = expected / (expected + _HALF_CREDIBLE)
    centre = np.average(woe[is_solid], weights=totals[is_solid])
    capped = woe.clip(centre + credibility * (low - centre), centre + credibility * (high - centre))
    return np.where(is_thin, capped, woe), is_thin


def _prior_log_odds(counts: Counts, positive: int) -> float:
    positives, negatives = counts.sides(positive)
    return float(np.log(positives.sum() / negatives.sum()))
