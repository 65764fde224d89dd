"""fw.Binner: numbers cut into intervals, and categories joined into groups."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from foldwise.core.counts import Counts
from foldwise.core.hashing import uniform
from foldwise.core.partition import Groups, Intervals, Partition
from foldwise.core.table import Categories, Column, Kind, Numbers
from foldwise.errors import FoldwiseError, FoldwiseWarning, check_choice
from foldwise.estimators.bin_plot import plot_bins
from foldwise.estimators.codings import Coding, Indicators, Values, woe_coding
from foldwise.estimators.columnwise import SlotTransformer, each_column, naming
from foldwise.estimators.counting import Target, class_target, no_target
from foldwise.estimators.inputs import Features, NotClasses, position_of
from foldwise.estimators.outputs import Layout
from foldwise.prepare.binning.distribution import distribution
from foldwise.prepare.binning.learn import candidate_partition, learn_groups, learn_intervals
from foldwise.prepare.binning.rule import BinRule
from foldwise.prepare.binning.table import bin_table, slot_iv
from foldwise.prepare.locate import locate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SETTINGS = (
    "method",
    "bins",
    "cuts",
    "groups",
    "min_share",
    "trend",
    "significance",
    "special",
    "missing_to",
    "round_cuts",
)
_KIND_OF_SETTING: dict[str, Kind] = {"cuts": "numeric", "groups": "categorical"}
# A sample places fine cells, every row is counted in them, and the candidate cuts are chosen from those counts.
_SAMPLED_ROWS = 32_000
_MOST_CLASSES = 100  # an optional y with more is taken for a regression target
_NO_VALUES = distribution(np.empty(0))


class Binner(SlotTransformer):
    """Bins every column. Each parameter from `method` to `round_cuts` may also be a {column: value} dict.

    Parameters
    ----------
    method : "width", "quantile", "chimerge" or "optimal". By default "optimal" given y, else "quantile".
    bins : the most bins, not counting those for special codes and missing values.
    cuts : the cuts to use for numeric columns, in place of learning them. Bins are right-closed, (a, b].
    groups : the lists of levels to use for categorical columns, in place of learning them.
    min_share : the least share of all rows in a bin.
    trend : of the rate, for "optimal": "ascending", "descending", "monotone", "peak", "valley", "none", "auto".
    significance : for "chimerge": neighbours stay apart only if they differ at this level, such as 0.95.
    special : numeric codes that each get a bin of their own.
    missing_to : the bin that takes missing values, which otherwise have their own.
    round_cuts : whether to cut only at round numbers.
    output : "index", "label", "onehot" or "woe".
    sparse_output : whether to return a CSR array.
    positive : the class that rates are for. By default 1 or true, else the rarer of two.
    unseen : "warn", "ignore" or "error", for a level that `fit` did not see.

    Attributes
    ----------
    cuts_, groups_ : {column: list}, for the numeric and the categorical columns.
    iv_ : {column: information value}, empty if fitted without classes.
    """

    def __init__(
        self,
        method: Any = None,
        *,
        bins: Any = None,
        cuts: Any = None,
        groups: Any = None,
        min_share: Any = None,
        trend: Any = None,
        significance: Any = None,
        special: Any = None,
        missing_to: Any = None,
        round_cuts: Any = False,
        output: str = "index",
        sparse_output: bool = False,
        positive: Any = None,
        unseen: str = "warn",
    ) -> None:
        self.method = method
        self.bins = bins
        self.cuts = cuts
        self.groups = groups
        self.min_share = min_share
        self.trend = trend
        self.significance = significance
        self.special = special
        self.missing_to = missing_to
        self.round_cuts = round_cuts
        self.output = output
        self.sparse_output = sparse_output
        self.positive = positive
        self.unseen = unseen

    def table(self, column: Any) -> Any:
        """The training rows in each bin, in the order of the indexes: pandas if fitted on pandas, else polars."""
        rows = bin_table(self._counts_of(column), self._classes, self._positive)
        columns = {heading: [row[heading] for row in rows] for heading in rows[0]}
        return import_module(self._library or "polars").DataFrame(columns)

    def plot(self, column: Any) -> Figure:
        """Bars for the rows in each bin, and a line for the rate. Needs the extra foldwise[plot]."""
        return plot_bins(str(column), self._counts_of(column), self._classes, self._positive)

    def _counts_of(self, column: Any) -> Counts:
        check_is_fitted(self, "_layout")
        return self._counts[position_of(column, self._keys)]

    def _learn(self, features: Features, y: Any, weights: np.ndarray | None) -> tuple[Layout, dict[int, Column]]:
        check_choice("output", self.output, ("index", "label", "onehot", "woe"))
        if self.sparse_output and self.output == "label":
            raise FoldwiseError("Sparse output holds only numbers; choose another output than 'label'.")
        columns, rules = self._rules(features, "quantile" if y is None else "optimal")
        target = self._target(y, features.rows, weights, rules)
        # Weights can put most of a table in a few rows, which a sample would miss.
        sample = _sample(features.rows) if weights is None else slice(None)
        cells = each_column(lambda at: _cells(columns[at], rules[at], sample, weights), columns, features)
        counted = target.count(features, columns, cells)
        self._counts = each_column(lambda at: _joined(counted[at], rules[at], target.positive), columns, features)
        self._classes, self._positive = target.classes, target.positive

        partitions = {features.keys[at]: counts.partition for at, counts in self._counts.items()}
        self.cuts_ = {key: list(one.cuts) for key, one in partitions.items() if isinstance(one, Intervals)}
        self.groups_ = {key: list(map(list, one.groups)) for key, one in partitions.items() if isinstance(one, Groups)}
        scored = self._counts if target.classes else {}
        self.iv_ = {features.keys[at]: float(slot_iv(counts, target.positive).sum()) for at, counts in scored.items()}
        dtype = {"index": np.int32, "label": object}.get(self.output, np.float64)
        return Layout({at: self._coding(counts) for at, counts in self._counts.items()}, len(columns), dtype), columns

    def _rules(self, features: Features, usual_method: str) -> tuple[dict[int, Column], dict[int, BinRule]]:
        shared: dict[str, Any] = {"method": usual_method}
        own: dict[int, dict[str, Any]] = {}
        for name in _SETTINGS:
            if isinstance(given := getattr(self, name), Mapping):
                for key, value in given.items():
                    if value is not None:
                        own.setdefault(position_of(key, features.keys), {})[name] = value
            elif given is not None:
                shared[name] = given
        # Shared cuts are for the numeric columns, and shared groups for the others.
        usual: dict[type, dict[str, Any]] = {Numbers: shared | {"groups": None}, Categories: shared | {"cuts": None}}
        usual_rules = {kind: BinRule(**settings) for kind, settings in usual.items()}
        columns = features.typed()
        # Cuts or groups for one column say what it is, whatever its type.
        for name, kind in _KIND_OF_SETTING.items():
            columns |= features.columns({at: kind for at, settings in own.items() if name in settings})
        rules = {at: usual_rules[type(column)] for at, column in columns.items()}
        for at, settings in own.items():
            with naming(features.keys[at]):
                rules[at] = BinRule(**usual[type(columns[at])] | settings)
        for name, method in (("trend", "optimal"), ("significance", "chimerge")):
            asking = {rule.method for rule in rules.values() if getattr(rule, name) is not None}
            if asking and method not in asking:
                warnings.warn(f"{name} is ignored, as only method={method!r} uses it.", FoldwiseWarning, stacklevel=5)
        return columns, rules

    def _target(self, y: Any, rows: int, weights: np.ndarray | None, rules: dict[int, BinRule]) -> Target:
        if self.output == "woe" or self.positive is not None or any(rule.supervised for rule in rules.values()):
            return class_target(self, y, rows, weights)
        # Here y only adds rates to the tables, and a pipeline passes it whatever it holds.
        with suppress(NotClasses):
            if y is not None and len((target := class_target(self, y, rows, weights)).classes) <= _MOST_CLASSES:
                return target
        return no_target(rows, weights)

    def _coding(self, counts: Counts) -> Coding:
        partition = counts.partition
        if self.output == "woe":
            return woe_coding(counts, self._classes, self._positive)
        if self.output == "index":
            return Values(partition, [""], np.arange(partition.size)[None])
        labels = partition.labels()
        if self.output == "label":
            return Values(partition, [""], np.array([labels], object))
        planned = partition.bins + (len(partition.special) if isinstance(partition, Intervals) else 0)
        shown = np.flatnonzero((np.arange(partition.size) < planned) | (counts.totals > 0))
        return Indicators(partition, [f"_{labels[slot]}" for slot in shown], shown.astype(np.int32))


def _sample(rows: int) -> np.ndarray | slice:
    if rows <= 2 * _SAMPLED_ROWS:
        return slice(None)
    # One row from each stretch of the table, so that neither sorted nor periodic rows can mislead.
    return ((np.arange(_SAMPLED_ROWS) + uniform(np.arange(_SAMPLED_ROWS))) * (rows / _SAMPLED_ROWS)).astype(np.intp)


def _cells(column: Column, rule: BinRule, sample: np.ndarray | slice, weights: np.ndarray | None) -> Partition:
    """What to count the rows in: the bins themselves, where those need no counts."""
    if isinstance(column, Categories):
        return Groups(tuple((level,) for level in column.levels))
    assert isinstance(column, Numbers)
    if rule.supervised:
        return candidate_partition(distribution(column.values[sample], weights), rule)
    if rule.cuts is not None:
        return learn_intervals(rule, _NO_VALUES, None, None)
    values = np.ascontiguousarray(column.values)
    if rule.method == "width" and weights is None and not (rule.special or rule.min_share):
        values = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])  # only the ends matter, so skip the sort
    return learn_intervals(rule, distribution(values, weights), None, None)


def _joined(cells: Counts, rule: BinRule, positive: int | None) -> Counts:
    """The final bins, whose counts are sums of those of the cells."""
    fine = cells.partition
    partition: Partition
    if isinstance(fine, Groups):
        levels = tuple(fine.slot_of_level)
        partition = learn_groups(rule, levels, cells.by_class[: fine.bins], positive, cells.by_class[-1])
        slots = partition.assign(Categories(np.append(np.arange(fine.bins), [-1, -1]), levels))
    elif rule.supervised:
        partition = learn_intervals(rule, _NO_VALUES, cells, positive)
        extras = [*range(partition.bins, partition.bins + len(rule.special)), partition.missing_slot]
        slots = np.append(locate(partition.edges, np.append(fine.edges, np.inf)), extras)
    else:
        return cells
    by_class = np.zeros((partition.size, cells.by_class.shape[1]))
    np.add.at(by_class, slots, cells.by_class)
    return Counts(partition, by_class)
