"""Columns that stayed in the model, dates and row order that predict the target suspiciously well.

Each is binned finely. Rates are taken from one half of the rows and tested on the other, so that a column with many
levels gets no credit for memorising.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from foldwise.core.counts import tally
from foldwise.core.table import Label
from foldwise.metrics.ranking import Ranking
from foldwise.prepare.binning.learn import learn_intervals
from foldwise.prepare.binning.rule import BinRule
from foldwise.prepare.block import Packed
from foldwise.prepare.cells import count, count_levels
from foldwise.prepare.packed import PackedTable
from foldwise.study.findings import Finding

_LEAK_AUC, _ORDER_AUC = 0.98, 0.6
_PURE, _PURE_SHARE, _LEAST_ROWS = 0.99, 0.4, 20
_RUNS = 50


def suspect_columns(data: PackedTable, classes: Sequence[Label]) -> Iterator[Finding]:
    halves = np.arange(len(data.part_weights)) % 2 == np.arange(2)[:, None]
    for name, counts in _by_half(data, halves):
        if data.layout.kinds[name] == "date":
            if auc := _beyond_chance(counts):
                yield Finding(
                    "date",
                    name,
                    f"The date {name!r} predicts the target (AUC {auc:.2f}), so the past may mislead; "
                    "test with --time.",
                )
        elif message := _leak(name, counts, classes):
            yield Finding(
                "leak", name, f"{message} Check that it is known before the outcome; if not, leave it out with --drop."
            )


def row_order(data: PackedTable) -> Iterator[Finding]:
    if auc := _beyond_chance(data.blocks.sum(_by_position, data.rows, data.classes)):
        yield Finding(
            "order",
            None,
            f"The order of the rows predicts the target (AUC {auc:.2f}). That is harmless if the file was sorted or "
            "stacked by class; if it is in time order, test with --time.",
        )


def _by_half(data: PackedTable, halves: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """(halves, slots, classes), with missing values last."""
    if data.layout.numeric:
        weights, rule = (
            data.sample.weights(data.everything[None]),
            BinRule("quantile", min(max(data.rows // 40, 4), 256)),
        )
        wanted = [
            (name, [learn_intervals(rule, data.sample.distributions(row, weights)[0], None, None)] * 2)
            for name, row in data.layout.numeric.items()
        ]
        for (name, _), (_, counts) in zip(wanted, count(data, halves, wanted), strict=True):
            yield name, np.array([one.by_class for one in counts])
    names = list(data.layout.categorical)
    yield from zip(names, count_levels(data, halves, names), strict=True)


def _by_position(block: Packed, rows: int, classes: int) -> np.ndarray:
    runs = min(_RUNS, rows // 10 + 1)
    slots = block.order % 2 * runs + block.order * runs // rows
    return tally(slots, 2 * runs, block.labels, classes, None).reshape(2, runs, classes)


def _auc(counts: np.ndarray) -> float:
    """The mean over the classes, each against the rest; 0.5 where a half lacks the class."""
    aucs = []
    for learned, tested in (counts, counts[::-1]):
        base = learned.sum(axis=0) / (learned.sum() or 1.0)
        rates = (learned + 0.1 * base) / (learned.sum(axis=1, keepdims=True) + 0.1)
        for one in range(1 if counts.shape[2] == 2 else counts.shape[2]):
            order = np.argsort(-rates[:, one])
            hits, flagged = tested[order, one].cumsum(), tested[order].sum(axis=1).cumsum()
            aucs.append(Ranking(rates[order, one], hits, flagged - hits).roc_auc)
    return float(np.nan_to_num(aucs, nan=0.5).mean())


def _beyond_chance(counts: np.ndarray) -> float | None:
    totals = counts.sum(axis=(0, 1))
    noise = np.sqrt(np.mean(totals.sum() / (12 * totals * (totals.sum() - totals))))  # of an AUC with no signal
    auc = _auc(counts)
    return auc if auc > max(_ORDER_AUC, min(0.5 + 4.5 * noise, 0.95)) else None


def _leak(name: str, counts: np.ndarray, classes: Sequence[Label]) -> str | None:
    gaps = np.stack([counts[:, :-1].sum(axis=1), counts[:, -1]], axis=1)
    for subject, own in ((f"Whether {name!r} is missing", gaps), (f"The column {name!r}", counts)):
        if not own[:, -1].any() and own is gaps:
            continue
        if (auc := _auc(own)) >= _LEAK_AUC:
            return f"{subject} all but gives the target away: alone it reaches an AUC of {auc:.3f}."
        if len(classes) == 2 and (sure := _sure_share(own)):
            return f"{subject} gives the target away for {sure[1]:.0%} of the rows labelled {classes[sure[0]]!r}."
    return None


def _sure_share(counts: np.ndarray) -> tuple[int, float] | None:
    """A class, not the large majority, much of which lies in slots that hold nothing else."""
    learned, tested = counts
    for one in np.flatnonzero(counts.sum(axis=(0, 1)) <= 0.6 * counts.sum()):
        found = tested[(learned[:, one] > 0) & (learned[:, one] >= _PURE * learned.sum(axis=1))].sum(axis=0)
        if found[one] >= max(_LEAST_ROWS, _PURE * found.sum(), _PURE_SHARE * tested[:, one].sum()):
            return int(one), float(found[one] / tested[:, one].sum())
    return None
