"""Neighbours in the file, or in time, that are more alike than chance: lots made in turn, or a process that wanders.

Both the inputs and the labels must be alike. A file that was merely sorted, by the label or by some inputs, looks like
that too, so rows are compared only within the strata that the sorting made.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from foldwise.checks.likeness import as_codes, centred, crossed, label_likeness
from foldwise.checks.neighbours import spread_evenly
from foldwise.checks.sample import RowSample, SampledColumn
from foldwise.core.counts import tally
from foldwise.core.hashing import mix
from foldwise.core.table import Numbers, Rows

_MOST_COLUMNS = 200
_LEAST_ROWS = 40
_FEWEST_STRETCHES, _USUAL_STRETCHES, _MOST_STRETCHES = 10, 25, 40
_FEW_LEVELS, _SLICES = 30, 10
_LEAST_CORRELATION = 0.06


@dataclass(frozen=True, eq=False)
class Stretches:
    """Gives each row its stretch of the file, or of time."""

    date: str | None
    starts: np.ndarray  # (classes, stretches - 1); they differ between classes only in a file sorted by the label
    columns: list[str]  # the inputs in which neighbours are alike, the most alike first
    # Rows that must stay together anyway all go where the first of them went.
    unit_keys: Callable[[Rows], np.ndarray] | None = None
    units: np.ndarray | None = None  # rising
    unit_stretches: np.ndarray | None = None

    def __call__(self, rows: Rows) -> np.ndarray:
        column = None if self.date is None else rows.table.columns[self.date]
        stretches = self.at(column.values if isinstance(column, Numbers) else rows.numbers, rows.labels)
        if self.unit_keys is None or self.units is None or self.unit_stretches is None:
            return stretches
        keys = self.unit_keys(rows)
        places = self.units.searchsorted(keys).clip(max=len(self.units) - 1)
        return np.where(self.units[places] == keys, self.unit_stretches[places], stretches)

    def at(self, positions: np.ndarray, labels: np.ndarray) -> np.ndarray:
        stretches = np.zeros(len(labels), np.uint64)
        for label, starts in enumerate(self.starts):
            in_class = labels == label
            stretches[in_class] = starts.searchsorted(positions[in_class], "right")
        return stretches


def positions(sample: RowSample, date: str | None) -> np.ndarray:
    return next((column.values for column in sample.dates if column.name == date), sample.numbers)


def find_stretches(sample: RowSample, date: str | None) -> Stretches | None:
    """In the order of this date, or else of the file."""
    if len(sample) < _LEAST_ROWS:
        return None
    # Rows of one day go in a random order, or whatever the file was sorted by would show through.
    order = np.lexsort((mix(sample.numbers), positions(sample, date)))
    labels, columns = sample.labels[order], spread_evenly(sample.inputs, _MOST_COLUMNS)
    if not (columns and _labels_run(labels, None)):
        return None
    few_valued, fine, rest = _sorting(columns, order, labels)
    runs = np.bincount(labels[np.append(True, labels[1:] != labels[:-1])], minlength=len(sample.shares))
    is_sorted_by_label = bool(((runs > 0) & (runs <= 2) & (np.bincount(labels, minlength=len(runs)) >= 10)).any())
    if not (rest and (is_sorted_by_label or _labels_run(labels, few_valued))):
        return None
    by_class, strata = np.argsort(labels, kind="stable"), crossed(labels, fine)
    # Against the spread within a class, so that the slope left within a stratum counts for little.
    spreads = np.array([centred(column.ranks[order], labels).std() for column in rest])
    residuals = np.array([centred(column.ranks[order], strata) for column in rest]) / spreads.clip(1e-9)[:, None]
    correlations = np.max([_within_windows(residuals[:, by_class], width) for width in (2, 6, 20)], axis=0)
    alike = [at for at in np.argsort(-correlations, kind="stable") if correlations[at] >= _LEAST_CORRELATION]
    if not alike:
        return None
    residuals, places = residuals[alike], positions(sample, date)[order]
    names = [rest[at].name for at in alike]
    if is_sorted_by_label:
        starts = [
            _starts(places[labels == label], residuals[:, labels == label], _MOST_STRETCHES)
            for label in range(len(runs))
        ]
        return Stretches(date, np.array(starts), names)
    # Where the inputs only rise or fall through the file, long stretches would make a test of extrapolation.
    count = _MOST_STRETCHES
    if _wanders(residuals):
        # Few stretches make wide intervals, which is worth it only where neighbours' labels are much alike.
        is_strong = label_likeness(np.arange(len(labels)) // 16, labels).correlation > 0.1
        fewest = _FEWEST_STRETCHES if is_strong else _USUAL_STRETCHES
        count = int(np.clip(len(sample) / (5 * _memory(residuals[:, by_class])), fewest, count))
    # A class that comes in a few bursts must still reach several folds.
    while count < _USUAL_STRETCHES and _stretches_per_class(_starts(places, residuals, count), places, labels) < 5:
        count += 5
    return Stretches(date, np.tile(_starts(places, residuals, count), (len(runs), 1)), names)


def _wanders(residuals: np.ndarray) -> bool:
    """Whether the columns' running levels travel up and down several times their own range."""
    levels = np.array([piece.mean(axis=1) for piece in np.array_split(residuals, 20, axis=1)])
    return bool(abs(np.diff(levels, axis=0)).sum() > 3 * np.ptp(levels, axis=0).sum())


def _stretches_per_class(starts: np.ndarray, places: np.ndarray, labels: np.ndarray) -> float:
    """Over how many stretches the most bunched class is spread, in effect."""
    counts = tally(starts.searchsorted(places, "right"), len(starts) + 1, labels, labels.max() + 1, None)
    counts = counts[:, counts.any(axis=0)]
    return float((counts.sum(axis=0) ** 2 / (counts**2).sum(axis=0)).min())


def _labels_run(labels: np.ndarray, strata: np.ndarray | None) -> bool:
    widths = [width for width in (4, 16, 64, 256, 1024) if 10 * width <= len(labels)]
    return any(label_likeness(np.arange(len(labels)) // width, labels, strata=strata).is_clear(3.5) for width in widths)


def _sorting(
    columns: list[SampledColumn], order: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray, list[SampledColumn]]:
    """The strata of the sorted columns with few values, those of all sorted columns, and the other columns."""
    few_valued = fine = np.zeros(len(order), np.intp)
    rest = list(columns)
    while found := [column for column in rest if _is_sorted(column, order, crossed(few_valued, labels))]:
        column = min(found, key=lambda column: len(column.distinct))
        rest.remove(column)
        if len(column.distinct) <= _FEW_LEVELS or not column.is_numeric:
            few_valued = crossed(few_valued, column.codes[order])
            fine = crossed(fine, column.codes[order])
        else:
            fine = crossed(fine, _slices(column.ranks[order], crossed(few_valued, labels)))
            break
    # A number that rises for long runs was sorted piece by piece, or was computed from one that was sorted.
    return few_valued, fine, [column for column in rest if not (column.is_numeric and _is_smooth(column.ranks[order]))]


def _is_sorted(column: SampledColumn, order: np.ndarray, strata: np.ndarray) -> bool:
    """Within each stratum. Levels may come in any order, as long as none comes back."""
    by_stratum = np.argsort(strata.astype(np.uint16), kind="stable")
    codes, strata = column.codes[order[by_stratum]], strata[by_stratum]
    steps = np.diff(codes)[strata[1:] == strata[:-1]]
    if not steps.any() or strata[-1] > len(order) // 50:
        return False
    if column.is_numeric and len(column.distinct) > _FEW_LEVELS:
        return bool(min((steps > 0).sum(), (steps < 0).sum()) <= 0.02 * np.count_nonzero(steps))
    changes = np.count_nonzero(steps)
    return bool(changes < len(order) / 10 and changes <= 1.2 * (crossed(strata, codes).max() - strata[-1]))


def _is_smooth(ranks: np.ndarray) -> bool:
    directions = np.sign(np.diff(ranks))
    directions = directions[directions != 0]
    return len(directions) < 2 or (directions[1:] != directions[:-1]).mean() < 0.05


def _slices(values: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Which tenth of its stratum each value lies in."""
    places, sizes = as_codes(strata + values / 2 + np.linspace(0, 1e-9, len(values))), np.bincount(strata)
    return (places - (sizes.cumsum() - sizes)[strata]) * _SLICES // sizes[strata]


def _within_windows(residuals: np.ndarray, width: int) -> np.ndarray:
    """For each column, the mean product of two rows in one window; 0 where chance could explain it."""
    windows = residuals[:, : residuals.shape[1] // width * width].reshape(len(residuals), -1, width)
    products = (windows.sum(axis=2) ** 2 - (windows**2).sum(axis=2)) / (width * (width - 1))
    means, errors = products.mean(axis=1), products.std(axis=1) / np.sqrt(products.shape[1])
    # The products' own spread guards against a few lucky windows, but grows with a real likeness too.
    by_chance = (residuals**2).mean(axis=1) * np.sqrt(2 / (products.shape[1] * width * (width - 1)))
    return np.where((means > 4.5 * by_chance) & (means > 2.5 * errors), means, 0.0)


def _memory(residuals: np.ndarray) -> float:
    """How many rows apart neighbours cease to be alike."""
    lags = np.unique(np.geomspace(1, residuals.shape[1] // 10, 24).astype(int))
    likeness = np.array([np.einsum("ij,ij->", residuals[:, lag:], residuals[:, :-lag]) for lag in lags])
    return float(lags[np.append(likeness[:-1] < 0.3 * likeness[0], True).argmax()])


def _starts(places: np.ndarray, residuals: np.ndarray, count: int) -> np.ndarray:
    """Near equal steps, each moved to the sharpest jump close by, since a border through a lot would flatter."""
    rows = len(places)
    if rows < 2:
        return np.full(count - 1, np.inf)
    totals = np.pad(residuals.cumsum(axis=1), ((0, 0), (1, 0)))
    at = np.arange(rows)
    before, after = (at - 3).clip(0), (at + 3).clip(max=rows)
    jumps = ((totals[:, after] - 2 * totals[:, at] + totals[:, before]) ** 2).sum(axis=0)
    jumps[1:][places[1:] == places[:-1]] = -1.0
    edges = (np.arange(1, count)[:, None] + [-0.4, 0.4]) * rows / count
    return places[[start + jumps[start : stop + 1].argmax() for start, stop in edges.astype(int)]]
