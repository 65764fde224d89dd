"""Bin tables without a model, from the same methods and the same sample of rows as the bins inside a fit."""

from dataclasses import dataclass, replace

from foldwise.core.counts import Counts
from foldwise.core.partition import Partition
from foldwise.core.table import Label
from foldwise.data.inference.inputs import ColumnInfo
from foldwise.data.inference.training import Training
from foldwise.prepare.binning.driver import Summary, learn_bins
from foldwise.prepare.binning.rule import BinRule
from foldwise.prepare.binning.table import BinRow, bin_table, slot_iv
from foldwise.prepare.cells import count
from foldwise.prepare.folds import fold_moments
from foldwise.prepare.packed import pack, single_part
from foldwise.prepare.recipe import for_card
from foldwise.search.weights import normalised
from foldwise.settings.columns import ColumnSettings


@dataclass(frozen=True, eq=False)
class BinnedColumn:
    name: str
    partition: Partition
    iv: float
    bins: list[BinRow]  # with counts in the unit of the user's weights


@dataclass(frozen=True, eq=False)
class BinTables:
    target: str
    positive: Label | None
    columns: list[BinnedColumn]  # the greatest information value first
    left_out: list[ColumnInfo]


def bin_columns(training: Training, rule: BinRule, scorecard: bool, positive: int | None) -> BinTables:
    """Bins every number and category. A column's settings override the rule."""
    training, weighting = normalised(training, may_expand=False)  # with no folds, counts can stay as they are listed
    data = pack(training.blocks, single_part, 1, len(training.classes), positive, training.dates)
    layout, members, settings = data.layout, data.everything[None], training.roles.columns
    usual = {"numeric": for_card(rule, data) if scorecard else rule, "categorical": rule}
    names = list(layout.kinds)
    rules = {
        at: usual[kind].overridden_by(settings.get(name, ColumnSettings()))
        for at, (name, kind) in enumerate(layout.kinds.items())
        if kind in usual
    }
    (whole,), weights = data.blocks.sum(fold_moments, members), data.sample.weights(members)

    def summarise(at: int) -> Summary:
        if (row := layout.numeric.get(names[at])) is None:
            return layout.levels[names[at]]
        return replace(data.sample.distributions(row, weights)[0], low=whole.low[row], high=whole.high[row])

    def count_cells(cells: dict[int, Partition]) -> dict[int, Counts]:
        counted = count(data, members, [(names[at], [partition]) for at, partition in cells.items()])
        return {at: counts for at, (_, (counts,)) in zip(cells, counted, strict=True)}

    columns = []
    for at, counts in learn_bins(names, rules, summarise, count_cells, positive, data.rows).items():
        table = bin_table(counts, training.classes, positive, weighting.unit)
        columns.append(BinnedColumn(names[at], counts.partition, float(slot_iv(counts, positive).sum()), table))
    columns.sort(key=lambda column: -column.iv)
    label = None if positive is None else training.classes[positive]
    return BinTables(training.target, label, columns, [column for column in training.columns if not column.used])
