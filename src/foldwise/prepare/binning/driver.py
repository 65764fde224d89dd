"""Bins for every column of a table, from one pass over its rows. `fw.Binner` and `foldwise bins` both run this.

Each column is first cut into fine cells, without the labels. One pass counts the classes in every cell. The method
then joins cells into bins, so the bins' counts are sums of the cells' counts.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence

import numpy as np

from foldwise.core.counts import Counts
from foldwise.core.partition import Groups, Partition
from foldwise.core.table import Categories
from foldwise.prepare.binning.distribution import NO_VALUES, Distribution
from foldwise.prepare.binning.learn import candidate_partition, learn_groups, learn_intervals
from foldwise.prepare.binning.rule import BinRule
from foldwise.prepare.columnwise import each_column
from foldwise.prepare.locate import locate

Summary = Distribution | tuple[str, ...]  # a numeric column's values, or a categorical column's levels


def learn_bins(
    names: Sequence[Hashable],
    rules: Mapping[int, BinRule],
    summarise: Callable[[int], Summary],
    count: Callable[[dict[int, Partition]], dict[int, Counts]],
    positive: int | None,
    rows: int,
) -> dict[int, Counts]:
    """Columns go by their position in `names`. Only `summarise` and `count` read rows, wherever those are kept."""
    counted = count(each_column(lambda at: _cells(summarise(at), rules[at]), rules, names, rows))
    return each_column(lambda at: _joined(counted[at], rules[at], positive), rules, names, rows)


def _cells(summary: Summary, rule: BinRule) -> Partition:
    """What to count the rows in. For a rule that ignores the labels, these are already the bins."""
    if not isinstance(summary, Distribution):
        return Groups(tuple((level,) for level in summary))
    return candidate_partition(summary, rule) if rule.supervised else learn_intervals(rule, summary, None, None)


def _joined(cells: Counts, rule: BinRule, positive: int | None) -> Counts:
    """The final bins, whose counts are sums of those of the cells."""
    fine = cells.partition
    partition: Partition
    if isinstance(fine, Groups):
        levels = tuple(fine.slot_of_level)
        partition = learn_groups(rule, levels, cells.by_class[: fine.bins], positive, cells.by_class[-1])
        slots = partition.assign(Categories(np.append(np.arange(fine.bins), [-1, -1]), levels))
    elif rule.supervised:
        partition = learn_intervals(rule, NO_VALUES, cells, positive)
        extras = [*range(partition.bins, partition.bins + len(rule.special)), partition.missing_slot]
        slots = np.append(locate(partition.edges, np.append(fine.edges, np.inf)), extras)
    else:
        return cells
    by_class = np.zeros((partition.size, cells.by_class.shape[1]))
    np.add.at(by_class, slots, cells.by_class)
    return Counts(partition, by_class)
