"""Cuts that need no target: equal widths, equal weights, and short numbers to cut at."""

import math
from decimal import Decimal

import numpy as np

from foldwise.blocks.compiled import frozen, kernel
from foldwise.prepare.binning.distribution import Distribution


def equal_width_cuts(low: float, high: float, bins: int, rounded: bool) -> np.ndarray:
    """Worked out in exact fractions of the ends as they print, so that three fifths of 0 to 1 is exactly 0.6."""
    (start, per_start), (end, per_end) = (Decimal(repr(float(value))).as_integer_ratio() for value in (low, high))
    start, end, per = start * per_end, end * per_start, per_start * per_end * bins
    cuts = [(start * (bins - step) + end * step) / per for step in range(1, bins)]
    if rounded:
        play = (end - start) / (10 * per)
        cuts = roundest_between(np.subtract(cuts, play), np.add(cuts, play)).tolist()
    return np.array(sorted({*cuts} - {high}))


def equal_weight_cuts(distribution: Distribution, cells: int, rounded: bool = False) -> np.ndarray:
    """A cut lies in the gap between two cells or, to be `rounded`, anywhere between their middles."""
    values = distribution.values
    starts = equal_weight_starts(distribution.weights, cells)
    if not (rounded and len(starts)):
        return roundest_between(values[starts - 1], values[starts])
    bounds = np.concatenate(([0], starts, [len(values)]))
    middles = values[(bounds[:-1] + bounds[1:]) // 2]
    return roundest_between(middles[:-1], middles[1:])


def equal_weight_starts(weights: np.ndarray, cells: int) -> np.ndarray:
    """Where each cell but the first starts. A value heavy enough to fill a cell has one to itself."""
    if len(weights) <= cells:
        return np.arange(1, len(weights))
    starts = np.empty(cells, np.intp)
    return starts[1 : _share_out(frozen(weights), starts)]


def roundest_between(lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
    """For each pair, the roundest number with low <= number < high."""
    numbers = lows.astype(np.float64)
    _round_up(numbers, frozen(highs))
    return numbers


@kernel
def _heavy_limit(weights: np.ndarray, cells: int) -> tuple[float, float, int]:
    """The weight that fills a cell, once each heavier value has its own; and the weight and cells left for the rest."""
    limit, spare = np.inf, -1
    while True:
        light, heavy = 0.0, 0
        for position in range(len(weights)):
            light += weights[position] if weights[position] < limit else 0.0
            heavy += weights[position] >= limit
        if cells - heavy == spare or heavy >= cells:
            return limit, light, cells - heavy
        spare = cells - heavy
        limit = min(limit, light / spare)


@kernel
def _share_out(weights: np.ndarray, starts: np.ndarray) -> int:
    """Fills `starts` and returns the number of cells. The runs between heavy values share the spare cells by weight."""
    limit, light, spare = _heavy_limit(weights, len(starts))
    runs = int(weights[0] < limit)
    for position in range(1, len(weights)):
        runs += (weights[position] < limit) & (weights[position - 1] >= limit)
    start, used = 0, 0
    while start < len(weights) and used < len(starts):
        stop, total = start, 0.0
        while stop < len(weights) and weights[stop] < limit:
            total += weights[stop]
            stop += 1
        if stop == start:
            starts[used] = start if used else 0
            start, used = start + 1, used + 1
            continue
        fair = int(spare * total / max(light, total) + 0.5)
        cells = min(max(fair, 1), spare - runs + 1) if spare >= runs else min(fair, 1, spare)
        # Each value joins the cell that holds its middle. A run that gets no cell joins its neighbour.
        before, opened = 0.0, 0
        for position in range(start, stop):
            if (before + weights[position] / 2) * cells >= opened * total and opened < cells:
                starts[used + opened] = position
                opened += 1
            before += weights[position]
        start, used, light, spare, runs = stop, used + opened, light - total, spare - opened, runs - 1
    return used


@kernel
def _round_up(numbers: np.ndarray, highs: np.ndarray) -> None:
    for position in range(len(numbers)):
        low = numbers[position]
        # Stay clear of the high value, which may be a round number plus float noise.
        gap = (highs[position] - low) * 0.99
        if not 1e-300 < gap < 1e300:
            continue
        exponent = math.floor(math.log10(gap))
        power = 10.0 ** abs(exponent)
        # Dividing a whole number by a power of ten gives the very float that the short decimal reads as.
        times, over = (power, 1.0) if exponent >= 0 else (1.0, power)
        middle = (low + gap / 2) * over / times
        for step in (10.0, 5.0, 1.0):
            number = np.rint(middle / step) * step * times / over
            if low <= number < min(low + gap, highs[position]):
                numbers[position] = number + 0.0
                break
