"""Several columns that identify a customer together, such as age, town, plan and income band, where no id does.

Columns are taken one at a time, each the one that the rows which agree so far agree on most beyond chance. In a table
of independent rows, every further column parts most of those rows. In a panel, the rows left are one customer's, so
each of the columns is foretold by the others.
"""

import numpy as np

from foldwise.checks.likeness import as_codes, crossed, label_likeness, pair_count
from foldwise.checks.sample import RowSample, SampledColumn

_MOST_CANDIDATES, _MOST_COLUMNS, _LEAST_FORETOLD = 40, 12, 4
_LEAST_GROUPS = 30


def find_fingerprint(sample: RowSample) -> list[str]:
    """The columns, or none."""
    discrete = [column for column in sample.inputs if 1 / len(sample) < column.agreement < 0.6]
    if len(discrete) < _LEAST_FORETOLD:
        return []
    candidates = sorted(discrete, key=lambda column: column.agreement)[:_MOST_CANDIDATES]
    for first in candidates[:3]:
        columns = _grown(first, candidates)
        if len(columns) >= _LEAST_FORETOLD and _identifies(sample, columns):
            return [column.name for column in columns]
    return []


def _agreeing_pairs(groups: np.ndarray, codes: np.ndarray) -> float:
    """The pairs that agree on both, from one sort."""
    cells = np.sort(groups * (codes.max() + 2) + codes)
    sizes = np.diff(np.flatnonzero(np.concatenate([[True], cells[1:] != cells[:-1], [True]])))
    return float(sizes @ (sizes - 1.0) / 2)


def _grown(first: SampledColumn, candidates: list[SampledColumn]) -> list[SampledColumn]:
    chosen, rest = [first], [column for column in candidates if column is not first]
    rows, groups = np.arange(len(first.values)), first.codes + 1
    while rest and len(chosen) < _MOST_COLUMNS:
        repeated = np.bincount(groups)[groups] > 1
        rows, groups = rows[repeated], groups[repeated]
        if len(rows) < 2 * _LEAST_GROUPS:
            break
        pairs = pair_count(groups)
        kept = np.array([_agreeing_pairs(groups, column.codes[rows]) / pairs for column in rest])
        chances = np.array([column.agreement for column in rest])
        beyond_chance = (kept - chances) / (1 - chances)
        at = int(beyond_chance.argmax())
        if beyond_chance[at] < max(4 * np.sqrt(chances[at] / pairs), 0.002):
            break
        # Once the others foretell most columns, one that they do not is a column that changes from month to month.
        if len(chosen) >= _LEAST_FORETOLD and beyond_chance[at] < 0.5:
            break
        column = rest.pop(at)
        if not any(_determines(column, other) or _determines(other, column) for other in chosen):
            chosen.append(column)
            groups = crossed(groups, column.codes[rows])
    return chosen


def _determines(column: SampledColumn, other: SampledColumn) -> bool:
    """As a town does its region. Such a pair says no more than one column does."""
    return _agreeing_pairs(column.codes + 1, other.codes) > 0.95 * pair_count(column.codes + 1)


def _groups(columns: list[SampledColumn]) -> np.ndarray:
    groups = as_codes(columns[0].codes)
    for column in columns[1:]:
        groups = crossed(groups, column.codes)
    return groups


def _identifies(sample: RowSample, columns: list[SampledColumn]) -> bool:
    groups = _groups(columns)
    sizes = np.bincount(groups)
    repeated = sizes[sizes > 1]
    if len(repeated) < _LEAST_GROUPS or repeated.sum() < 0.5 * len(sample) * sample.shares.min():
        return False
    # A few common rows, with a long tail of rare ones, are what independent draws look like.
    if repeated @ repeated / repeated.sum() > 2.5 * repeated.mean():
        return False
    # One column can sum up the others, as a bill does the services taken, so they must foretell each other without it.
    finest = min(columns, key=lambda column: column.agreement)
    others = [column for column in columns if column is not finest]
    is_foretold = _foretold(columns) >= _LEAST_FORETOLD and _foretold(others) >= _LEAST_FORETOLD - 2
    return is_foretold and label_likeness(groups, sample.labels).is_clear(3.0)


def _foretold(columns: list[SampledColumn]) -> int:
    """How many of the columns the rows mostly agree on, once they agree on the others."""
    pairs = pair_count(_groups(columns))
    return sum(
        pairs
        > (0.5 + 0.5 * column.agreement) * pair_count(_groups([other for other in columns if other is not column]))
        for column in columns
        if column.agreement < 0.4
    )
