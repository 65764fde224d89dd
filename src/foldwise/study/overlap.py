"""Rows and groups of a test file that the model was also trained on."""

from collections.abc import Iterator

import numpy as np

from foldwise.core.hashing import uniform
from foldwise.core.table import Categories, Rows, Table
from foldwise.data.scoring import Labelled
from foldwise.data.training import Training
from foldwise.search.copies import content_keys
from foldwise.study.leaks import Finding

_MOST_COMPARED = 500_000
_LEAST_SHARE = 0.02


def overlap(training: Training, test: Labelled) -> Iterator[Finding]:
    sample, like = min(1.0, _MOST_COMPARED / max(training.rows, test.rows)), test.blocks.first(_no_rows)
    trained, tested = (np.concatenate(list(one.blocks.each(_row_keys, like, sample))) for one in (training, test))
    if share := _copied_share(trained, tested):
        message = f"{share:.0%} of the test rows are also training rows, so the estimate is too high; remove them."
        yield Finding("leak", None, message)
    elif name := training.roles.group:
        trained, tested = (np.concatenate(list(one.blocks.each(_group_keys, sample))) for one in (training, test))
        shared = np.isin(tested, trained[trained > training.rows])  # a lower key stands for a row with no id
        if len(shared) and shared.mean() > _LEAST_SHARE:
            message = (
                f"{shared.mean():.0%} of the test rows share their {name!r} with training rows, so the estimate is "
                "too high for new ones; keep each in one of the two tables."
            )
            yield Finding("leak", name, message)


def _copied_share(trained: np.ndarray, tested: np.ndarray) -> float:
    """0 where chance would explain it."""
    distinct, repeats = np.unique(trained, return_counts=True)
    is_default = repeats > max(5, 0.01 * len(trained))  # such as a row of zeros
    own, repeats = tested[~np.isin(tested, distinct[is_default])], repeats[~is_default]
    if not (len(own) and len(repeats)):
        return 0.0
    # A new row coincides with a training row about as often as one training row does with another.
    found, expected = np.isin(own, distinct), 1.0 - (repeats == 1).sum() / repeats.sum()
    noise = np.sqrt(expected * (1 - expected) * (1 / len(own) + 2 / repeats.sum()))
    return float(found.sum() / len(tested)) if found.mean() > expected + 4 * noise + _LEAST_SHARE else 0.0


def _no_rows(rows: Rows) -> Table:
    return rows.table.take(np.arange(0))


def _row_keys(rows: Rows, like: Table, sample: float) -> np.ndarray:
    """With the columns of `like`, and its numbering of the levels."""
    columns = {name: rows.table.columns[name] for name in like.columns}
    for name, other in like.columns.items():
        if isinstance(other, Categories) and isinstance(own := columns[name], Categories):
            codes = {level: code for code, level in enumerate(other.levels)}
            renumbered = np.array([*(codes.get(level, -2) for level in own.levels), -1])
            columns[name] = Categories(renumbered[own.codes], other.levels)
    keys = content_keys(Table(columns, rows.table.rows))
    return keys[uniform(keys) < sample]


def _group_keys(rows: Rows, sample: float) -> np.ndarray:
    return np.empty(0, np.uint64) if rows.groups is None else rows.groups[uniform(rows.groups) < sample]
