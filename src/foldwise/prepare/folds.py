"""Each fold's inputs under several preparations, which share their passes over the rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldwise.core.partition import Intervals, Partition
from foldwise.core.table import Bags
from foldwise.errors import FoldwiseError
from foldwise.prepare.block import Packed
from foldwise.prepare.cells import SharedCells, count
from foldwise.prepare.encoding import NARROW_SLOTS, encode
from foldwise.prepare.features import Features, Lines, MatrixInputs, Slots, TextInputs
from foldwise.prepare.packed import PackedTable
from foldwise.prepare.partitions import Learned, learn
from foldwise.prepare.recipe import Preparation, Treatment
from foldwise.prepare.scaling import Moments, centre_and_spread, moments

MOST_TOKENS = 200_000
_MOST_CELLS = 2**16


@dataclass(frozen=True, eq=False)
class Prepared:
    features: list[Features]  # for each fold
    cells: list[SharedCells]  # for each of the features' slots
    information: np.ndarray  # (folds, slots' columns): the IV, with two classes and weight of evidence


def prepare(data: PackedTable, members: np.ndarray, plans: Sequence[Preparation]) -> list[Prepared]:
    """`members` (folds, parts) marks each fold's training rows. Nothing that a fold learns comes from other rows."""
    treatments = list(dict.fromkeys(pair for plan in plans for pair in plan.treatments))
    summaries = data.blocks.sum(fold_moments, members)
    learned = learn(data, members, treatments, summaries)
    has_gaps = np.any([summary.missing > 0 for summary in summaries], axis=0)
    slotted = [
        (name, treatment)
        for name, treatment in treatments
        if _has_bins(name, treatment, learned) or treatment.special or has_gaps[data.layout.numeric[name]]
    ]
    counted = count(data, members, [(pair[0], _partitions(*pair, learned, len(members))) for pair in slotted])
    encoded: dict[tuple[str, Treatment], tuple[SharedCells, list[Slots], list[float]]] = {}
    for (name, treatment), (cells, folds) in zip(slotted, counted, strict=True):
        if cells.slots.shape[1] > _MOST_CELLS:
            raise FoldwiseError("too_many_folds", name=name)
        is_wide = treatment.encoding == "onehot" and max(fold.partition.size for fold in folds) > NARROW_SLOTS
        jumps = learned.intervals[name, treatment.rules[1]] if len(treatment.rules) > 1 else [None] * len(folds)
        slots = [encode(name, treatment, *pair, data.positive, is_wide) for pair in zip(folds, jumps, strict=True)]
        is_ranked = treatment.encoding == "woe" and data.classes == 2
        if any(len(fold.scales) for fold in slots):  # a column that gives no fold an input need not be coded
            encoded[name, treatment] = cells, slots, [float(fold.iv(0).sum()) if is_ranked else 0.0 for fold in folds]

    sparse = _sparse_columns(data, members)
    results = []
    for plan in plans:
        # Narrow columns first: the solver's dense Hessian covers as many leading columns as it can afford.
        chosen = [encoded[pair] for pair in plan.treatments if pair in encoded]
        chosen.sort(key=lambda column: column[1][0].basis is None)
        lined = {name: treatment.line for name, treatment in plan.treatments if treatment.line}
        names, kinds = tuple(lined), np.array(list(lined.values()), str)
        rows = np.array([data.layout.numeric[name] for name in names], int)
        trimmed = {pair[0]: learned.trimmed[pair] for pair in plan.treatments if pair in learned.trimmed}
        features = [
            Features(
                lines(names, kinds, summaries[fold], rows, {name: ends[fold] for name, ends in trimmed.items()}),
                tuple(slots[fold] for _, slots, _ in chosen),
                sparse[fold],
            )
            for fold in range(len(members))
        ]
        results.append(Prepared(features, [cells for cells, _, _ in chosen], np.array([iv for _, _, iv in chosen]).T))
    return results


def fold_moments(block: Packed, members: np.ndarray) -> list[Moments]:
    return [moments(block.numbers, block.weights_in(member)) for member in members]


def lines(
    names: tuple[str, ...], kinds: np.ndarray, summary: Moments, rows: np.ndarray, trimmed: dict[str, np.ndarray]
) -> Lines:
    """From each column's name, treatment and row in the summary. Columns in `trimmed` take their figures from it."""
    mean, spread = (values[rows] for values in centre_and_spread(summary, "zscore"))
    least, span = (values[rows] for values in centre_and_spread(summary, "minmax"))
    shaping = np.array([np.full(len(rows), -np.inf), np.full(len(rows), np.inf), mean, spread])
    for at, name in enumerate(names if trimmed else ()):
        if name in trimmed:
            low, high, _, spread[at] = shaping[:, at] = trimmed[name]
            least[at], span[at] = low, high - low
    varies = shaping[3] > 0
    np.divide(1.0, shaping[3], out=shaping[3], where=varies)
    scales = np.where(varies & (kinds == "none"), spread, 1.0)
    np.divide(spread, span, out=scales, where=varies & (kinds == "minmax"))
    origins = np.where(kinds == "none", 0.0, np.where(kinds == "minmax", least, shaping[2]))
    return Lines(names, shaping, scales, origins)


def _has_bins(name: str, treatment: Treatment, learned: Learned) -> bool:
    return (name, treatment) in learned.curves if treatment.needs_curve else treatment.encoding != "flags"


def _partitions(name: str, treatment: Treatment, learned: Learned, folds: int) -> Sequence[Partition]:
    if not _has_bins(name, treatment, learned):
        return [Intervals((), treatment.special)] * folds
    if treatment.needs_curve:
        return learned.curves[name, treatment]
    if (name, treatment) in learned.groups:
        return learned.groups[name, treatment]
    by_rule = [learned.intervals[name, rule] for rule in treatment.rules]
    if len(by_rule) == 2:
        unions = (sorted({*steps.cuts, *jumps.cuts}) for steps, jumps in zip(*by_rule, strict=True))
        return [Intervals(tuple(cuts), treatment.special) for cuts in unions]
    return by_rule[0]


def _sparse_columns(data: PackedTable, members: np.ndarray) -> list[tuple[TextInputs | MatrixInputs, ...]]:
    columns: list[list[TextInputs | MatrixInputs]] = []
    for name, kind in data.layout.kinds.items():
        if kind == "matrix":
            columns.append([MatrixInputs(name, data.layout.widths[name])] * len(members))
        elif kind == "text":
            found = data.blocks.sum(_document_frequencies, name, members)
            sizes = members @ data.part_weights.sum(axis=1)
            columns.append([_words(name, data.layout.levels[name], *pair) for pair in zip(found, sizes, strict=True)])
    return [tuple(column[fold] for column in columns) for fold in range(len(members))]


def _document_frequencies(block: Packed, name: str, members: np.ndarray) -> np.ndarray:
    text = block.others[name]
    assert isinstance(text, Bags)
    rows = text.row_of_entry
    return np.array([np.bincount(text.found, block.weights_in(member)[rows], len(text.tokens)) for member in members])


def _words(name: str, tokens: tuple[str, ...], frequencies: np.ndarray, documents: float) -> TextInputs:
    """A token found in one row alone teaches little, and may well be someone's name or account number."""
    bar = min(1.0, documents / 20)
    if len(tokens) > MOST_TOKENS:
        bar = max(bar, np.partition(frequencies, -MOST_TOKENS - 1)[-MOST_TOKENS - 1])
    kept = np.flatnonzero(frequencies > bar)
    return TextInputs(name, tokens, kept, 1.0 + np.log((1.0 + documents) / (1.0 + frequencies[kept])))
