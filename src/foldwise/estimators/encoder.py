"""fw.Encoder: categories as numbers."""

import math
import warnings
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import narwhals as nw
import numpy as np
from scipy.sparse import issparse
from sklearn.utils.validation import check_is_fitted

from foldwise.core.partition import Groups
from foldwise.core.table import Categories, Column, level_text
from foldwise.errors import FoldwiseError, FoldwiseWarning, check_choice
from foldwise.estimators.codings import Coding, Indicators, Values, woe_coding
from foldwise.estimators.columnwise import SlotTransformer
from foldwise.estimators.counting import class_target
from foldwise.estimators.inputs import CheckedInput, position_of
from foldwise.estimators.outputs import OutputLayout
from foldwise.messages.message import Message
from foldwise.prepare.columnwise import each_column, naming


class Encoder(SlotTransformer):
    """Encode the chosen columns as one-hot columns, label codes or weights of evidence. The others pass through.

    Parameters
    ----------
    method : {"onehot", "label", "woe"}, default="onehot"
        "label" gives the codes 0 to n - 1. "woe" needs y.
    columns : list of names or positions, default=None
        By default, the columns of text or categories, or all of a numeric array.
    mapping : dict, default=None
        {level: number} for every encoded column, or {column: {level: number}}. It overrides `method`.
    drop : {None, "first", "if_binary"}, default=None
        Leave out the one-hot column of the first level: always, or where there are two levels.
    missing_column : bool, default=False
        Whether one-hot output has a column for missing values.
    sparse_output : bool, default=False
        Whether to return a CSR array.
    prefix : str, list or dict, default=None
        What the names of one-hot columns start with, as in `pandas.get_dummies`. By default the column's name.
    prefix_sep : str, default="_"
        What separates the prefix from the level.
    dtype : dtype, default=np.float64
        The type of one-hot columns.
    positive : label, default=None
        The class that a weight of evidence is for. By default 1 or true, else the rarer of two.
    unseen : {"warn", "ignore", "error"}, default="warn"
        What `transform` does on meeting a level that `fit` did not see.

    Attributes
    ----------
    categories_ : dict of {column: list}
        Each encoded column's levels, in the order of their codes or one-hot columns.
    n_features_in_ : int
        The number of columns seen at fit.
    feature_names_in_ : ndarray of str
        Their names, if X was a frame with text for names.
    """

    def __init__(
        self,
        method: str = "onehot",
        *,
        columns: Any = None,
        mapping: Mapping | None = None,
        drop: str | None = None,
        missing_column: bool = False,
        sparse_output: bool = False,
        prefix: Any = None,
        prefix_sep: str = "_",
        dtype: Any = np.float64,
        positive: Any = None,
        unseen: str = "warn",
    ) -> None:
        self.method = method
        self.columns = columns
        self.mapping = mapping
        self.drop = drop
        self.missing_column = missing_column
        self.sparse_output = sparse_output
        self.prefix = prefix
        self.prefix_sep = prefix_sep
        self.dtype = dtype
        self.positive = positive
        self.unseen = unseen

    def inverse_transform(self, X: Any) -> np.ndarray:
        """Recover the original columns. Weights of evidence have no inverse.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_outputs)
            The output of `transform`.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            Of objects, with None for missing values and unseen levels.
        """
        check_is_fitted(self, "_layout")
        if self.method == "woe":
            raise FoldwiseError("woe_has_no_inverse")
        coded: Any = X.tocsc() if issparse(X) else np.asarray(X)
        if coded.shape[1:] != (self._layout.width,):
            raise FoldwiseError("bad_inverse_shape", shape=coded.shape, columns=self._layout.width)
        restored = np.empty((coded.shape[0], self.n_features_in_), object)
        for at, span in self._layout.spans.items():
            part = coded[:, span.start : span.stop]
            if coding := self._layout.codings.get(at):
                levels = np.fromiter([*self.categories_[self._keys[at]], None, None], object)
                with naming(self._keys[at]):
                    restored[:, at] = levels[coding.read(part if issparse(part) else part.astype(np.float64))]
            else:
                restored[:, at] = (part.toarray() if issparse(part) else part)[:, 0]
        return restored

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = True
        tags.target_tags.required = self.method == "woe"
        return tags

    def _learn(
        self, features: CheckedInput, y: Any, weights: np.ndarray | None
    ) -> tuple[OutputLayout, dict[int, Column]]:
        check_choice(Message("encoding_method"), self.method, ("onehot", "label", "woe"))
        check_choice(Message("choice_for", option="drop"), self.drop, (None, "first", "if_binary"))
        chosen, mappings = self._chosen(features)
        columns = features.columns(dict.fromkeys(chosen, "categorical"))
        self._prefixes = self._prefixes_of(chosen)

        def learn(at: int) -> tuple[list[Any], Coding]:
            column = columns[at]
            assert isinstance(column, Categories)
            found = features.levels(at, column, weights)
            groups = Groups(tuple((column.levels[code],) for code in found))
            if at in mappings:
                return list(mappings[at]), _mapped(mappings[at], groups)
            return list(found.values()), self._one_hot(groups) if self.method == "onehot" else _labelled(groups)

        learned = each_column(learn, chosen, features.keys, features.rows)
        self.categories_ = {features.keys[at]: levels for at, (levels, _) in learned.items()}
        codings = {at: coding for at, (_, coding) in learned.items()}
        if self.method == "woe":
            target = class_target(self, y, features.rows, weights)
            counted = target.count(
                features, columns, {at: codings[at].partition for at in chosen if at not in mappings}
            )
            codings |= {at: woe_coding(counts, target.classes, target.positive) for at, counts in counted.items()}
        dtype = self.dtype if self.method == "onehot" and not mappings else np.float64
        return OutputLayout(codings, len(features.keys), dtype), columns

    def _chosen(self, features: CheckedInput) -> tuple[list[int], dict[int, Mapping]]:
        """The columns to encode, and the mapping of each that has one."""
        given = {} if self.mapping is None else self.mapping
        if not isinstance(given, Mapping):
            raise FoldwiseError("bad_mapping", given=given)
        nested = all(isinstance(value, Mapping) for value in given.values())
        mappings = {position_of(key, features.keys): value for key, value in given.items()} if nested else {}
        if self.columns is None:
            chosen = _usual_columns(features)
        else:
            several = isinstance(self.columns, Iterable) and not isinstance(self.columns, str)
            chosen = [position_of(key, features.keys) for key in (self.columns if several else [self.columns])]
        chosen = list(dict.fromkeys([*chosen, *mappings]))
        if not chosen and self.columns is None:
            warnings.warn(str(Message("nothing_to_encode")), FoldwiseWarning, 4)
        return chosen, mappings if nested else dict.fromkeys(chosen, given)

    def _prefixes_of(self, chosen: list[int]) -> dict[int, str]:
        if self.prefix is None or self.method != "onehot":
            return {}
        if isinstance(self.prefix, Mapping):
            return {position_of(key, self._keys): str(prefix) for key, prefix in self.prefix.items()}
        prefixes = [self.prefix] * len(chosen) if isinstance(self.prefix, str) else list(self.prefix)
        if len(prefixes) != len(chosen):
            raise FoldwiseError("bad_prefixes", prefixes=len(prefixes), columns=len(chosen))
        return dict(zip(chosen, map(str, prefixes), strict=True))

    def _one_hot(self, groups: Groups) -> Indicators:
        dropped = self.drop == "first" or (self.drop == "if_binary" and groups.bins == 2)
        shown = {slot: level for slot, (level,) in enumerate(groups.groups) if slot or not dropped}
        if self.missing_column:
            shown[groups.missing_slot] = "nan"
        return Indicators(
            groups, [self.prefix_sep + level for level in shown.values()], np.array(list(shown), np.int32)
        )


def _usual_columns(features: CheckedInput) -> list[int]:
    if features.library:
        types = nw.from_native(features.data).schema.dtypes()
        return [at for at, dtype in enumerate(types) if dtype in (nw.String, nw.Categorical, nw.Enum, nw.Object)]
    typed = features.typed() if features.data.dtype == object else {}
    texts = [at for at, column in typed.items() if isinstance(column, Categories)]
    return texts or list(range(len(features.keys)))


def _labelled(groups: Groups) -> Values:
    return Values(groups, [""], np.array([[*range(groups.bins), -1, np.nan]]))


def _mapped(mapping: Mapping, seen: Groups) -> Values:
    if not all(isinstance(number, Real) and math.isfinite(number) for number in mapping.values()):
        raise FoldwiseError("mapping_not_finite", numbers=list(mapping.values()))
    levels = [level_text(level) or "" for level in mapping]
    if "" in levels or len(set(levels)) < len(levels):
        raise FoldwiseError("mapping_repeats_level")
    groups = Groups(tuple((level,) for level in levels))
    if unmapped := [level for level in seen.slot_of_level if level not in groups.slot_of_level]:
        raise FoldwiseError("levels_unmapped", levels=unmapped)
    # Any number could be one of the user's own, so an unseen level gets none.
    return Values(groups, [""], np.array([[*mapping.values(), np.nan, np.nan]], np.float64))
