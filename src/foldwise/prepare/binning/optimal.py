"""The bins of greatest information value (IV), exactly, by dynamic programming.

A binning is a chain of bins from boundary 0 to boundary n of the cells, and its IV is the sum of their gains. A trend
ties each bin only to the one before it. So of the chains that reach a boundary with the same number of bins, only
those on the front of (more gain, lower last rate) can be part of the answer.

Keeping every front would take O(bins n³). Ignoring the trend takes O(bins n²), in vector instructions, and gives a
ceiling on what any chain can still gain. The search drops each chain that cannot reach a floor set just under that
ceiling, and lowers the floor until some chain does reach it. That chain is the best of all.
"""

import math

import numpy as np

from foldwise.blocks.compiled import kernel
from foldwise.errors import FoldwiseError
from foldwise.settings.columns import Trend

# The sign that makes the rate rise at first, and whether it may then turn and fall.
_SHAPES = {"ascending": (1.0, False), "descending": (-1.0, False), "peak": (1.0, True), "valley": (-1.0, True)}
_TRIED = {"none": ("ascending",), "monotone": ("ascending", "descending"), "auto": tuple(_SHAPES)}
_FLOORS = (0.9995, 0.997, 0.99, 0.97, 0.95, 0.92, 0.89, 0.85, 0.8, 0.75, 0.7, 0.6, 0.5, 0.0)  # as shares of the ceiling
_TIE = 1e-12  # a gain below this is rounding error, and does not earn another bin

# A turn always fits at least as well, so "auto" takes one only for this much more IV, and this much on a χ² scale.
_TURN_SHARE = 0.05
_TURN_CHI_SQUARE = 12.0


def optimal_starts(
    cells: np.ndarray, totals: np.ndarray, positive: int | None, bins: int, least: float, trend: Trend
) -> np.ndarray:
    """The cell at which each bin but the first starts, from `cells[cell, class]`. Each bin weighs `least` or more.

    `totals` is each class's weight, with the missing and special rows. With more than two classes, the gain is the
    sum of each class's IV against the rest, a trend is that of the class `positive`, and "auto" sets none.
    """
    classes = len(totals)
    if classes > 2 and trend == "auto":
        trend = "none"
    if classes > 2 and positive is None and trend != "none":
        raise FoldwiseError("trend_needs_positive", classes=classes, trend=trend)
    positive = classes - 1 if positive is None else positive
    running = np.zeros((classes, len(cells) + 1))
    np.cumsum(cells.T, axis=1, out=running[:, 1:])
    others, sizes = 1.0 - np.eye(classes), running.sum(axis=0)
    running_others, other_totals = others @ running, others @ totals

    gain = np.zeros((len(sizes), len(sizes)))  # gain[stop, start]
    for label in range(classes) if classes > 2 else [positive]:
        if totals[label] > 0 and other_totals[label] > 0:
            _add_gain(running[label], running_others[label], totals[label], other_totals[label], sizes, least, gain)
    # With no trend, the position of a bin stands in for its rate: that rises along every chain.
    rising = sizes * sizes if trend == "none" else running[positive]
    bins = int(min(bins, len(cells), sizes[-1] / least if least else bins))

    best, starts = gain[-1, 0], np.empty(0, np.intp)
    margin = _TIE
    for shape in _TRIED.get(trend, (trend,)) if bins > 1 else ():
        if trend == "auto" and shape == "peak":
            rows = totals[positive] * other_totals[positive] / totals.sum()  # IV times this is close to χ²
            margin = max(_TURN_SHARE * best, _TURN_CHI_SQUARE / rows) if rows else np.inf
        sign, turns = _SHAPES[shape]
        if found := _best_above(best + margin, gain, sign * rising, sizes, least, bins, turns):
            (best, starts), margin = found, _TIE
    return starts


def _best_above(
    to_beat: float, gain: np.ndarray, rising: np.ndarray, sizes: np.ndarray, least: float, bins: int, turns: bool
) -> tuple[float, np.ndarray] | None:
    usable = np.empty_like(gain)
    ceiling = np.full((bins + 1, len(gain)), -np.inf)
    _fill_ceiling(gain, rising, sizes, least, turns, usable, ceiling)
    starts = np.empty(bins, np.intp)
    for share in _FLOORS if ceiling[bins, 0] >= to_beat else ():
        floor = max(share * ceiling[bins, 0], to_beat)
        best, count = _search(usable, rising, sizes, ceiling, turns, floor, starts)
        if count:
            return best, starts[1:count]
        if floor == to_beat:
            break
    return None


@kernel
def _add_gain(
    positives: np.ndarray,
    negatives: np.ndarray,
    all_positives: float,
    all_negatives: float,
    sizes: np.ndarray,
    least: float,
    gain: np.ndarray,
) -> None:
    """Adds the IV of each bin that is large enough, as `Counts.iv` has it, from running sums."""
    per_positive, per_negative, per_row = 1 / all_positives, 1 / all_negatives, 1 / (all_positives + all_negatives)
    for stop in range(1, len(sizes)):
        for start in range(stop):
            if sizes[stop] - sizes[start] < least:
                break
            positive = (positives[stop] - positives[start]) * per_positive
            negative = (negatives[stop] - negatives[start]) * per_negative
            extra = per_row if min(positive, negative) <= 0 else 0.0
            gain[stop, start] += (positive - negative) * math.log((positive + extra) / (negative + extra))


@kernel
def _fill_ceiling(
    gain: np.ndarray,
    rising: np.ndarray,
    sizes: np.ndarray,
    least: float,
    turns: bool,
    usable: np.ndarray,
    ceiling: np.ndarray,
) -> None:
    """`ceiling[b, start]` is the most that b bins or fewer gain from `start` on. `usable` is -inf for barred bins."""
    last = len(sizes) - 1
    for left in range(len(ceiling)):
        ceiling[left, last] = 0.0
    for stop in range(last, 0, -1):
        for start in range(stop):
            # In a rising chain, a bin's rate lies between that of all before it and that of all after it.
            size, rise = sizes[stop] - sizes[start], rising[stop] - rising[start]
            over_before = rise * sizes[start] - rising[start] * size
            over_after = rise * (sizes[last] - sizes[stop]) - (rising[last] - rising[stop]) * size
            fits = (over_before >= 0) | (over_after >= 0) if turns else (over_before >= 0) & (over_after <= 0)
            usable[stop, start] = gain[stop, start] if fits & (size >= least) & (size > 0) else -np.inf
        for left in range(1, len(ceiling)):
            onward = ceiling[left - 1, stop]
            if onward > -np.inf:
                for start in range(stop):
                    ceiling[left, start] = max(ceiling[left, start], usable[stop, start] + onward)


@kernel
def _search(
    gain: np.ndarray,
    rising: np.ndarray,
    sizes: np.ndarray,
    ceiling: np.ndarray,
    turns: bool,
    floor: float,
    starts: np.ndarray,
) -> tuple[float, int]:
    """The gain and length of the best chain that reaches the floor, whose starts are filled in; length 0 for none."""
    bins, last = len(ceiling) - 1, len(sizes) - 1
    # A chain is (gain, last rate, start of its last bin, the chain before). After the turn, rates are negated.
    chains = [(0.0, -np.inf, 0, 0)]
    fronts = [(0, 0, 0, 1)]  # (boundary, turned, first chain, end of chains); within a front, gain and rate both fall
    offers = [chains[0]] * (2 * len(sizes))
    best, winner, length, layer = -np.inf, 0, 0, 0
    for count in range(1, bins + 1):
        previous, layer = layer, len(fronts)
        if previous == layer:
            break
        for stop in range(fronts[previous][0] + 1, last + 1):
            needed = floor - ceiling[bins - count, stop]
            for turned in range(1 + turns if needed < np.inf else 0):
                offered = 0
                for front in range(previous, layer):
                    start, had_turned, first, end = fronts[front]
                    if start >= stop:
                        break
                    if had_turned > turned or chains[first][0] + gain[stop, start] < needed:
                        continue
                    rate = (1 - 2 * turned) * (rising[stop] - rising[start]) / (sizes[stop] - sizes[start])
                    while first < end and had_turned == turned and chains[first][1] >= rate:
                        first += 1
                    if first < end and chains[first][0] + gain[stop, start] >= needed:
                        offers[offered] = (chains[first][0] + gain[stop, start], rate, start, first)
                        offered += 1
                if offered:
                    first = len(chains)
                    _keep_front(offers, offered, chains)
                    fronts.append((stop, turned, first, len(chains)))
                    if stop == last and chains[first][0] > best + _TIE:
                        best, winner, length = chains[first][0], first, count
    for position in range(length - 1, -1, -1):
        _, _, starts[position], winner = chains[winner]
    return best, length


@kernel
def _keep_front(offers: list, count: int, chains: list) -> None:
    """Appends the offers that no other beats on both gain and rate, the greatest gain first."""
    while count:
        top = offers[0]
        for position in range(1, count):
            if offers[position][0] > top[0]:
                top = offers[position]
        chains.append(top)
        left, count = count, 0
        for position in range(left):
            if offers[position][1] < top[1]:
                offers[count] = offers[position]
                count += 1
