"""A date along which the rate of a class rises or falls, so that only later rows can stand in for the future."""

import numpy as np
from scipy.special import stdtrit

from foldwise.checks.sample import RowSample, SampledColumn

_LEAST_AUC, _FALSE_ALARM = 0.55, 0.0005
_LONGEST_DAYS = 25 * 365  # dates spread wider than this tell a person's or a building's age, not when a row arose
_LEAST_DATES, _LEAST_FILLED = 4, 0.95


def event_dates(sample: RowSample) -> list[SampledColumn]:
    """The dates that could put the rows in order of time. One that the file is sorted by comes first."""

    def span(date: SampledColumn) -> float:
        return float(np.ptp(np.nanquantile(date.values, [0.02, 0.98])))

    dates = [date for date in sample.dates if len(date.distinct) >= _LEAST_DATES]
    dates = [date for date in dates if (date.codes >= 0).mean() >= _LEAST_FILLED and span(date) < _LONGEST_DAYS]
    return sorted(dates, key=lambda date: abs(np.corrcoef(date.ranks, np.arange(len(sample)))[0, 1]) < 0.9)


def is_calendar_year(column: SampledColumn, sample: RowSample) -> bool:
    """A few recent years in a row, each well filled, along which the rate moves a lot.

    A car's year of make is a year too, and a fair input. But it has a long tail of rare years.
    """
    years, sizes = column.distinct, column.sizes
    if not (column.is_numeric and 2 <= len(years) <= 8 and years[0] >= 1990 and years[-1] <= 2040):
        return False
    is_run = column.is_whole and (np.diff(years) == 1).all() and sizes.sum() >= _LEAST_FILLED * len(sample)
    is_filled = sizes[1:-1].min(initial=sizes.max()) > 0.2 * sizes.max()
    return bool(is_run and is_filled and shows_trend(column, sample.labels, np.arange(len(sample)), least_auc=0.6))


def is_amount(column: SampledColumn, sample: RowSample) -> bool:
    """For numbers that look like ids. An id predicts the label only by telling the time, and then runs in its order."""
    orders = [np.arange(len(sample)), *(date.ranks for date in sample.dates if len(date.distinct) > 1)]
    if len(column.distinct) < 2 or any(abs(np.corrcoef(column.ranks, order)[0, 1]) > 0.5 for order in orders):
        return False
    # Dense numbers that never tie are no amounts, whatever they predict.
    is_sparse = np.ptp(column.distinct) > len(column.distinct) ** 2 / 24
    return bool(is_sparse) and shows_trend(column, sample.labels, np.arange(len(sample)))


def shows_trend(date: SampledColumn, labels: np.ndarray, units: np.ndarray, least_auc: float = _LEAST_AUC) -> bool:
    """`units` has equal codes for rows that rise and fall together, which a few bad lots would do by chance."""
    times, count = date.ranks - date.ranks.mean(), units.max() + 1
    for label in np.unique(labels):
        in_class = (labels == label) - (rate := np.mean(labels == label))
        slope = times @ in_class / (times @ times)
        sums = np.bincount(units, times * (in_class - slope * times))
        error = max(np.sqrt(sums @ sums * count / max(count - 2, 1)), np.sqrt(times @ times * rate * (1 - rate)))
        auc = 0.5 + abs(times @ in_class) / (len(labels) * rate * (1 - rate))
        if auc >= least_auc and abs(times @ in_class) >= -stdtrit(max(count - 2, 1), _FALSE_ALARM) * error:
            return True
    return False


def can_test_forward(date: SampledColumn, labels: np.ndarray) -> bool:
    """Whether every class can be learned from the earliest rows, and is still common enough later to be measured."""
    classes = labels.max() + 1
    quarters = np.bincount((date.ranks * 4).astype(int).clip(0, 3) * classes + labels, minlength=4 * classes)
    quarters = quarters.reshape(4, classes)
    return bool((quarters[:2] >= 4).all() and (quarters[2:].sum(axis=0) >= 15).all())
