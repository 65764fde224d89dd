"""The bin table, as plain rows that any front end can print."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from foldwise.core.counts import Counts
from foldwise.core.table import Label

BinRow = dict[str, Any]  # by heading, as the headings depend on the classes


def bin_table(counts: Counts, classes: Sequence[Label], positive: int | None, unit: float = 1.0) -> list[BinRow]:
    """One row for each slot, empty ones too: `bin`, `count`, `share` and a `count_<class>` for each class.

    With a positive class, `rate` (None in an empty slot), `woe` and `iv` follow. Without one, each class has its own
    `rate_<class>` and `woe_<class>`, against the rest, and `iv` is the mean over the classes. With no classes at all,
    only the first three are given. Counts are multiplied by `unit`, which changes no other figure.
    """
    totals = counts.totals
    columns = {"bin": counts.partition.labels(), "count": _amounts(totals, unit)}
    columns["share"] = (totals / (totals.sum() or 1.0)).tolist()
    for position, label in enumerate(classes):
        columns[f"count_{label}"] = _amounts(counts.by_class[:, position], unit)
    if len(classes):
        for suffix, position in class_suffixes(classes, positive).items():
            columns[f"rate{suffix}"] = [None if rate != rate else rate for rate in counts.rate(position).tolist()]
            columns[f"woe{suffix}"] = counts.woe(position).tolist()
        columns["iv"] = slot_iv(counts, positive).tolist()
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def class_suffixes(classes: Sequence[Label], positive: int | None) -> dict[str, int]:
    """The classes that are set against the rest, each under the ending that it gives to a name."""
    return {f"_{label}": position for position, label in enumerate(classes)} if positive is None else {"": positive}


def slot_iv(counts: Counts, positive: int | None) -> np.ndarray:
    """Each slot's part of the information value: that of the positive class, or else the mean over the classes."""
    if positive is not None:
        return counts.iv(positive)
    return np.mean([counts.iv(position) for position in range(counts.by_class.shape[1])], axis=0)


def _amounts(weights: np.ndarray, unit: float) -> list[Any]:
    if unit != 1:  # without the rounding error of dividing by the unit and multiplying again
        weights = np.array([float(f"{weight * unit:.12g}") for weight in weights])
    return (weights.astype(np.int64) if (weights % 1 == 0).all() else weights).tolist()
