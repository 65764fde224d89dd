"""fw.Binner: numbers cut into intervals, and categories joined into groups."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from foldwise.core.counts import Counts
from foldwise.core.hashing import uniform
from foldwise.core.partition import Groups, Intervals
from foldwise.core.table import Categories, Column, Kind, Numbers
from foldwise.errors import FoldwiseError, FoldwiseWarning, check_choice
from foldwise.estimators.bin_plot import plot_bins
from foldwise.estimators.codings import Coding, Indicators, Values, woe_coding
from foldwise.estimators.columnwise import SlotTransformer
from foldwise.estimators.counting import EncodedTarget, class_target, no_target
from foldwise.estimators.inputs import CheckedInput, NotClasses, position_of
from foldwise.estimators.outputs import OutputLayout
from foldwise.messages.message import Message
from foldwise.prepare.binning.distribution import NO_VALUES, distribution
from foldwise.prepare.binning.driver import Summary, learn_bins
from foldwise.prepare.binning.rule import BinRule
from foldwise.prepare.binning.table import bin_table, slot_iv
from foldwise.prepare.columnwise import naming

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SETTINGS = [field.name for field in fields(BinRule) if field.name != "turn_evidence"]
_KIND_OF_SETTING: dict[str, Kind] = {"cuts": "numeric", "groups": "categorical"}
# A sample places fine cells, every row is counted in them, and the candidate cuts are chosen from those counts.
_SAMPLED_ROWS = 32_000
_MOST_CLASSES = 100  # an optional y with more is taken for a regression target


class Binner(SlotTransformer):
    """Cut numbers into intervals, and join categories into groups.

    Each parameter from `method` to `round_cuts` may also be a {column: value} dict.

    Parameters
    ----------
    method : {"width", "quantile", "chimerge", "optimal"}, default=None
        By default "optimal" given y, else "quantile".
    bins : int, default=None
        The most bins, not counting those for special codes and missing values. Usually 10, and at most 256.
    cuts : list of float, default=None
        The cuts to use for numeric columns, in place of learning them. Bins are right-closed, (a, b].
    groups : list of lists, default=None
        The levels of each bin for categorical columns, in place of learning them.
    min_share : float, default=None
        The least share of all rows in a bin. Usually 0.05 for supervised bins of numbers, and otherwise 0.
    trend : {"ascending", "descending", "monotone", "peak", "valley", "none", "auto"}, default=None
        For "optimal", the shape of the positive rate. None is "auto".
    significance : float, default=None
        For "chimerge", neighbours stay apart only if they differ at this level, such as 0.95.
    special : list of float, default=None
        Numeric codes that each get a separate bin.
    missing_to : int, default=None
        The bin that takes missing values, which otherwise get a separate one.
    round_cuts : bool, default=False
        Whether to cut only at round numbers.
    output : {"index", "label", "onehot", "woe"}, default="index"
        What `transform` writes for a bin; "woe" is its weight of evidence.
    sparse_output : bool, default=False
        Whether to return a CSR array.
    positive : label, default=None
        The class that rates and weights of evidence are for. By default 1 or true, else the rarer of two.
    unseen : {"warn", "ignore", "error"}, default="warn"
        What `transform` does on meeting a level that `fit` did not see.

    Attributes
    ----------
    cuts_ : dict of {column: list of float}
        The cuts of each numeric column.
    groups_ : dict of {column: list of lists}
        The groups of each categorical column.
    iv_ : dict of {column: float}
        Each column's information value; empty if fitted without classes.
    n_features_in_ : int
        The number of columns seen at fit.
    feature_names_in_ : ndarray of str
        Their names, if X was a frame with text for names.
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
        """Tabulate the training rows in each bin, in the order of the indexes.

        Parameters
        ----------
        column : label or int
            A column's name or position.

        Returns
        -------
        DataFrame
            pandas if fitted on pandas, else polars. It has `bin`, `count` and `share`; and, if fitted with classes,
            each class's count, `rate`, `woe` and `iv`.
        """
        rows = bin_table(self._counts_of(column), self._classes, self._positive)
        columns = {heading: [row[heading] for row in rows] for heading in rows[0]}
        return import_module(self._library or "polars").DataFrame(columns)

    def plot(self, column: Any) -> Figure:
        """Draw a bar for the rows in each bin, and a line for the rate. Needs the extra foldwise[plot].

        Parameters
        ----------
        column : label or int
            A column's name or position.

        Returns
        -------
        matplotlib.figure.Figure
        """
        return plot_bins(str(column), self._counts_of(column), self._classes, self._positive)

    def _counts_of(self, column: Any) -> Counts:
        check_is_fitted(self, "_layout")
        return self._counts[position_of(column, self._keys)]

    def _learn(
        self, features: CheckedInput, y: Any, weights: np.ndarray | None
    ) -> tuple[OutputLayout, dict[int, Column]]:
        check_choice("output", self.output, ("index", "label", "onehot", "woe"))
        if self.sparse_output and self.output == "label":
            raise FoldwiseError("sparse_labels")
        columns, rules = self._rules(features, "quantile" if y is None else "optimal")
        target = self._target(y, features.rows, weights, rules)
        # Weights can put most of a table in a few rows, which a sample would miss.
        sample = _sample(features.rows) if weights is None else slice(None)

        def summarise(at: int) -> Summary:
            return _summary(columns[at], rules[at], sample, weights)

        count = partial(target.count, features, columns)
        self._counts = learn_bins(features.keys, rules, summarise, count, target.positive, features.rows)
        self._classes, self._positive = target.classes, target.positive

        partitions = {features.keys[at]: counts.partition for at, counts in self._counts.items()}
        self.cuts_ = {key: list(bins.cuts) for key, bins in partitions.items() if isinstance(bins, Intervals)}
        self.groups_ = {
            key: list(map(list, bins.groups)) for key, bins in partitions.items() if isinstance(bins, Groups)
        }
        scored = self._counts if target.classes else {}
        self.iv_ = {features.keys[at]: float(slot_iv(counts, target.positive).sum()) for at, counts in scored.items()}
        dtype = {"index": np.int32, "label": object}.get(self.output, np.float64)
        return OutputLayout(
            {at: self._coding(counts) for at, counts in self._counts.items()}, len(columns), dtype
        ), columns

    def _rules(self, features: CheckedInput, usual_method: str) -> tuple[dict[int, Column], dict[int, BinRule]]:
        shared: dict[str, Any] = {"method": usual_method}
        by_column: dict[int, dict[str, Any]] = {}
        for name in _SETTINGS:
            if isinstance(given := getattr(self, name), Mapping):
                for key, value in given.items():
                    if value is not None:
                        by_column.setdefault(position_of(key, features.keys), {})[name] = value
            elif given is not None:
                shared[name] = given
        # Shared cuts are for the numeric columns, and shared groups for the others.
        usual: dict[type, dict[str, Any]] = {Numbers: shared | {"groups": None}, Categories: shared | {"cuts": None}}
        usual_rules = {kind: BinRule(**settings) for kind, settings in usual.items()}
        columns = features.typed()
        # Cuts or groups for one column say what it is, whatever its type.
        for name, kind in _KIND_OF_SETTING.items():
            columns |= features.columns({at: kind for at, settings in by_column.items() if name in settings})
        rules = {at: usual_rules[type(column)] for at, column in columns.items()}
        for at, settings in by_column.items():
            with naming(features.keys[at]):
                rules[at] = BinRule(**usual[type(columns[at])] | settings)
        for name, method in (("trend", "optimal"), ("significance", "chimerge")):
            asking = {rule.method for rule in rules.values() if getattr(rule, name) is not None}
            if asking and method not in asking:
                warnings.warn(str(Message("unused_by_method", name=name, method=method)), FoldwiseWarning, stacklevel=5)
        return columns, rules

    def _target(self, y: Any, rows: int, weights: np.ndarray | None, rules: dict[int, BinRule]) -> EncodedTarget:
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


def _summary(column: Column, rule: BinRule, sample: np.ndarray | slice, weights: np.ndarray | None) -> Summary:
    """Sorts as few of the values as the rule allows."""
    if isinstance(column, Categories):
        return column.levels
    assert isinstance(column, Numbers)
    if rule.supervised:
        return distribution(column.values[sample], weights)
    if rule.cuts is not None:
        return NO_VALUES
    values = np.ascontiguousarray(column.values)
    if rule.method == "width" and weights is None and not (rule.special or rule.min_share):
        values = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])  # only the ends matter
    return distribution(values, weights)
