"""Columns that stayed in the model, dates and row order that predict the target suspiciously well.

Each is binned finely. Rates are taken from one half of the rows and tested on the other, so that a column with many
levels gets no credit for memorising.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from foldwise.core.counts import tally
from foldwise.core.table import Label
from foldwise.messages.message import Message
from foldwise.metrics.ranking import Ranking
from foldwise.prepare.binning.learn import learn_intervals
from foldwise.prepare.binning.rule import BinRule
from foldwise.prepare.block import Packed
from foldwise.prepare.cells import count, count_levels
from foldwise.prepare.packed import PackedTable
from foldwise.study.procedure import Procedure
from foldwise.study.result import Finding

_LEAK_AUC, _ORDER_AUC = 0.98, 0.6
_PURE, _PURE_SHARE, _LEAST_ROWS = 0.99, 0.4, 20
_RUNS = 50


def about_suspects(procedure: Procedure) -> Iterator[Finding]:
    """Not about what the user has vouched for or dropped, nor about an order that the splits already respect."""
    training, dependence = procedure.table.training, procedure.schedule.dependence
    settled = {*training.roles.keep, *training.roles.drop, *(training.dates if dependence.time else ())}
    data = procedure.task.data.without(settled)
    for name, counts in _by_half(data):
        if data.layout.kinds[name] != "date":
            if message := _leak(name, counts, training.classes):
                yield Finding("leak", name, message)
        elif auc := _beyond_chance(counts):
            yield Finding("date", name, Message("date_predicts", name=name, auc=auc))
    if dependence.time is not None or dependence.units.kind == "stretches" or procedure.table.weighting.is_counts:
        return
    if auc := _beyond_chance(data.blocks.sum(_by_position, data.rows, data.classes)):
        yield Finding("order", None, Message("order_predicts", auc=auc))


def _by_half(data: PackedTable) -> Iterator[tuple[str, np.ndarray]]:
    """(halves, slots, classes), with missing values last."""
    halves = np.arange(len(data.part_weights)) % 2 == np.arange(2)[:, None]
    if data.layout.numeric:
        weights = data.sample.weights(data.everything[None])
        rule = BinRule("quantile", min(max(data.rows // 40, 4), 256))
        wanted = [
            (name, [learn_intervals(rule, data.sample.distributions(row, weights)[0], None, None)] * 2)
            for name, row in data.layout.numeric.items()
        ]
        for (name, _), (_, counts) in zip(wanted, count(data, halves, wanted), strict=True):
            yield name, np.array([half.by_class for half in counts])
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
        for label in range(1 if counts.shape[2] == 2 else counts.shape[2]):
            order = np.argsort(-rates[:, label])
            hits, flagged = tested[order, label].cumsum(), tested[order].sum(axis=1).cumsum()
            aucs.append(Ranking(rates[order, label], hits, flagged - hits).roc_auc)
    return float(np.nan_to_num(aucs, nan=0.5).mean())


def _beyond_chance(counts: np.ndarray) -> float | None:
    totals = counts.sum(axis=(0, 1))
    noise = np.sqrt(np.mean(totals.sum() / (12 * totals * (totals.sum() - totals))))  # of an AUC with no signal
    auc = _auc(counts)
    return auc if auc > max(_ORDER_AUC, min(0.5 + 4.5 * noise, 0.95)) else None


def _leak(name: str, counts: np.ndarray, classes: Sequence[Label]) -> Message | None:
    subjects = {"subject_column": counts}
    if counts[:, -1].any():
        subjects = {"subject_gaps": np.stack([counts[:, :-1].sum(axis=1), counts[:, -1]], axis=1), **subjects}
    for kind, slots in subjects.items():
        subject = Message(kind, name=name)
        if (auc := _auc(slots)) >= _LEAK_AUC:
            return Message("suspect_auc", subject=subject, auc=auc)
        if len(classes) == 2 and (sure := _sure_share(slots)):
            return Message("suspect_share", subject=subject, label=classes[sure[0]], share=sure[1])
    return None


def _sure_share(counts: np.ndarray) -> tuple[int, float] | None:
    """A class, not the large majority, much of which lies in slots that hold nothing else."""
    learned, tested = counts
    for label in np.flatnonzero(counts.sum(axis=(0, 1)) <= 0.6 * counts.sum()):
        found = tested[(learned[:, label] > 0) & (learned[:, label] >= _PURE * learned.sum(axis=1))].sum(axis=0)
        if found[label] >= max(_LEAST_ROWS, _PURE * found.sum(), _PURE_SHARE * tested[:, label].sum()):
            return int(label), float(found[label] / tested[:, label].sum())
    return None
