"""How far new rows have moved from the training rows, in all and by period."""

import numpy as np

from foldwise.core.counts import Counts, tally
from foldwise.core.model import Baseline, Model, decide
from foldwise.core.partition import Groups, number_text
from foldwise.core.table import Rows
from foldwise.data.inference.labelled import Labelled
from foldwise.errors import FoldwiseError
from foldwise.metrics.confusion import Confusion
from foldwise.metrics.drift import psi
from foldwise.search.parts import sampled_times
from foldwise.search.weights import Weighting
from foldwise.study.columns import shortened
from foldwise.study.profile import watched_score
from foldwise.study.result import BinShares, Drift, Period, Shift

_MOST_PERIODS = 36


def measure_drift(model: Model, baseline: Baseline, table: Labelled, time: str | None, weighting: Weighting) -> Drift:
    starts, names = _periods(table) if time else (np.empty(0), [])
    watched: dict[str | None, Counts] = {None: baseline.score, **baseline.columns}  # type: ignore[dict-item]
    totals, confusions, squares = table.blocks.sum(_by_period, model, watched, starts)
    rows = totals[None].sum(axis=1)
    if not rows.any():
        raise FoldwiseError("nothing_to_compare")
    filled = np.flatnonzero(rows > 0).tolist() if time else []
    squares = rows if weighting.is_counts else squares
    # A density is Kish's effective number of rows for each unit of weight.
    density, training_weight = rows.sum() / squares.sum(), baseline.score.totals.sum()
    if baseline.effective_rows:
        training_density = baseline.effective_rows / training_weight
    elif model.weight is None:
        training_density = 1.0
    else:  # the model kept only sums of weights, so take these rows to have the same weights, or else to be as many
        training_density = density if weighting.is_weighted else rows.sum() * density / training_weight

    def shift(name: str | None) -> Shift:
        partition, observed = watched[name].partition, totals[name].sum(axis=0)
        before, after = watched[name].totals * training_density, observed * density
        labels = map(shortened, partition.labels())
        return Shift(
            name=name,
            psi=psi(before, after),
            psi_by_chance=(np.count_nonzero(before) - 1) * (1 / before.sum() + 1 / after.sum()),
            psi_by_period=[psi(before, totals[name][at] * (rows[at] / squares[at])) for at in filled],
            unseen_rows=observed[partition.unseen_slot] if isinstance(partition, Groups) else None,
            bins=list(map(BinShares, labels, before / before.sum(), after / after.sum())),
        )

    periods = [_period(names[at], rows[at], Confusion(confusions[at]), model.positive) for at in filled]
    return Drift(shift(None), sorted(map(shift, baseline.columns), key=lambda column: -column.psi), time, periods)


def _period(name: str, rows: float, confusion: Confusion, positive: int | None) -> Period:
    if positive is None or not confusion.support.any():
        return Period(name, rows, confusion.accuracy)
    rate = confusion.support[positive] / confusion.support.sum()
    return Period(name, rows, confusion.accuracy, rate, confusion.precision[positive], confusion.recall[positive])


def _periods(table: Labelled) -> tuple[np.ndarray, list[str]]:
    """Where each period but the first starts, and all their names: days, months or years; else values or tenths."""
    times = sampled_times(table.blocks, table.rows)
    if table.dated:
        days = np.floor(times).astype(np.int64).astype("datetime64[D]")
        choices = [np.unique(days.astype(f"datetime64[{unit}]")) for unit in "DMY"]
        periods = next((choice for choice in choices if len(choice) <= _MOST_PERIODS), choices[-1])
        return periods[1:].astype("datetime64[D]").astype(np.float64), periods.astype(str).tolist()
    starts = np.unique(times)
    if len(starts) <= _MOST_PERIODS:
        return starts[1:], [number_text(start) for start in starts]
    starts = np.unique(times[len(times) * np.arange(10) // 10])
    return starts[1:], [f"from {number_text(start)}" for start in starts]


def _by_period(
    rows: Rows, model: Model, watched: dict[str | None, Counts], starts: np.ndarray
) -> tuple[dict[str | None, np.ndarray], np.ndarray, np.ndarray]:
    count, classes = len(starts) + 1, len(model.classes)
    period = np.zeros(rows.table.rows, np.intp) if rows.times is None else starts.searchsorted(rows.times, "right")
    probabilities, totals = model.probabilities(rows.table), {}
    for name, counts in watched.items():
        column = watched_score(model, probabilities) if name is None else rows.table.columns[name]
        totals[name] = tally(period, count, counts.partition.assign(column), counts.partition.size, rows.weights)
    known, predicted = rows.labels >= 0, decide(probabilities, model.positive, model.threshold)
    cells = (period * classes + rows.labels)[known]
    confusions = tally(cells, count * classes, predicted[known], classes, rows.weights[known])
    return totals, confusions.reshape(count, classes, classes), np.bincount(period, rows.weights**2, count)
