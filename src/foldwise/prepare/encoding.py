"""From a column's counts to the inputs that each of its slots gives the model."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from foldwise.core.counts import Counts
from foldwise.core.partition import Intervals
from foldwise.prepare.features import Family, Slots
from foldwise.prepare.recipe import Treatment
from foldwise.prepare.woe import capping_thin_slots, following_trend

_LEVEL: Family = "level"
NARROW_SLOTS = 320  # a column with more gets no dense Hessian
_BEND = 0.2  # the prior deviation of the U-shaped input; the steps across the middle half of the rows total 0.75


def encode(
    name: str, treatment: Treatment, counts: Counts, jumps: Intervals | None, positive: int | None, is_wide: bool
) -> Slots:
    partition, totals = counts.partition, counts.totals
    filled = np.flatnonzero(totals > 0)
    if (treatment.trend or treatment.caps_thin_slots) and not treatment.mapping:
        by_woe = _in_order_of_risk(name, treatment, counts, positive or 0)
        return in_steps(by_woe) if treatment.encoding == "onehot" else by_woe
    if is_wide:
        return Slots(name, partition, totals, None, np.ones(len(totals)), (_LEVEL,) * len(totals))
    scales, families, signed = np.ones(0), list[Family](), 0
    if len(filled) < 2:
        basis = np.zeros((len(totals), 0))
    elif treatment.encoding == "onehot":
        basis = np.eye(len(totals))[:, filled]
    elif treatment.encoding == "woe":
        classes = counts.by_class.shape[1]
        basis = np.column_stack([counts.woe(label) for label in ([positive or 0] if classes == 2 else range(classes))])
    elif treatment.encoding == "mapping":
        numbers = np.array([number for _, number in treatment.mapping])
        basis = _with_flags(_standardised(-numbers if treatment.trend == "descending" else numbers, totals), totals)
        if treatment.trend:  # only a direction needs a sign limit, as a line satisfies the other trends
            totals, signed = _with_every_bin(counts), int(treatment.trend in ("ascending", "descending"))
    elif treatment.encoding == "flags":
        basis = _with_flags(np.zeros((1, 0)), totals)
    else:
        assert isinstance(partition, Intervals)
        steps, scales, families = _steps(partition, totals[: partition.bins], jumps)
        basis = _with_flags(steps, totals)
    others = basis.shape[1] - len(scales)
    families += ["level"] * others
    return Slots(name, partition, totals, basis, np.append(scales, np.ones(others)), tuple(families), signed)


def _in_order_of_risk(name: str, treatment: Treatment, counts: Counts, positive: int) -> Slots:
    """One input, the weight of evidence. Its weight is held at 0 or above, so the effect has the same shape."""
    partition, totals, woe = counts.partition, counts.totals, counts.woe(positive)
    is_thin = np.zeros(len(woe), bool)
    if treatment.trend:
        totals, woe = _with_every_bin(counts), following_trend(counts, positive, treatment.trend)
    if treatment.caps_thin_slots:
        is_ordered = treatment.trend or isinstance(partition, Intervals)
        woe, is_thin = capping_thin_slots(woe, counts, positive, partition.bins if is_ordered else 0)
    inputs = int(np.ptp(woe[totals > 0]) > 1e-9)
    return Slots(
        name, partition, totals, woe[:, None][:, :inputs], np.ones(inputs), (_LEVEL,) * inputs, inputs, is_thin
    )


def _with_every_bin(counts: Counts) -> np.ndarray:
    """Totals with a trace of weight in each ordinary bin. An empty one would get the average effect, off the trend."""
    totals, bins = counts.totals, counts.partition.bins
    totals[:bins] = totals[:bins].clip(1e-100)
    return totals


def in_steps(by_woe: Slots) -> Slots:
    """One input for each step up in weight of evidence. Held at 0 or above, they keep the bins in order of risk.

    A thin slot gets no step of its own: it lies part of the way up the step between its neighbours in risk.
    """
    if by_woe.basis is None or not by_woe.basis.size:
        return by_woe
    woe = by_woe.basis.round(9)
    heights = np.unique(woe[(by_woe.totals > 0) & ~by_woe.is_thin])
    rises = np.diff(heights)
    steps = ((woe - heights[:-1]) / rises).clip(0.0, 1.0)
    return replace(by_woe, basis=steps, scales=np.sqrt(rises), families=(_LEVEL,) * len(rises), signed=len(rises))


def _with_flags(basis: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """The ordinary bins' inputs, and a flag for each further slot that has rows: special codes and missing."""
    bins, width = basis.shape
    flagged = bins + np.flatnonzero(totals[bins:] > 0)
    whole = np.zeros((len(totals), width + len(flagged)))
    whole[:bins, :width] = basis
    whole[flagged, width + np.arange(len(flagged))] = 1.0
    return whole


def _standardised(numbers: np.ndarray, totals: np.ndarray) -> np.ndarray:
    shares = totals[: len(numbers)] / totals[: len(numbers)].sum()
    centred = numbers - shares @ numbers
    spread = np.sqrt(shares @ centred**2)
    return (centred / spread if spread > 1e-9 * np.abs(numbers).max() else 0.0 * centred)[:, None]


def _steps(
    partition: Intervals, totals: np.ndarray, jumps: Intervals | None
) -> tuple[np.ndarray, np.ndarray, list[Family]]:
    """One input for each cut, so that the penalty falls on the step between neighbouring bins.

    A step's variance is the distance that it spans in the log-odds of the rank, so the curve is a random walk that is
    freer in the tails. One more input lets it bend into a U cheaply, and each jump has an input of its own.
    """
    if partition.bins < 3:  # the line already tells two bins apart
        return np.zeros((partition.bins, 0)), np.ones(0), []
    shares = (totals / totals.sum()).clip(1e-9)
    below = np.cumsum(shares) / shares.sum()
    steps = np.tri(partition.bins, partition.bins - 1, -1) - (1.0 - below[:-1])
    spans = np.sqrt((shares[1:] + shares[:-1]) / (8 * below[:-1] * (1 - below[:-1])))
    bend = _standardised(ndtri(below - shares / shares.sum() / 2) ** 2, totals)
    sudden = np.searchsorted(partition.edges, jumps.edges if jumps else [])
    families = list[Family](["step"]) * partition.bins + list[Family](["jump"]) * len(sudden)
    return np.hstack([steps, bend, steps[:, sudden]]), np.concatenate([spans, [_BEND], np.ones(len(sudden))]), families
