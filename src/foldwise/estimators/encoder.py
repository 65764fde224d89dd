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
from foldwise.errors import FoldwiseError, FoldwiseWarning, check_choice, listing
from foldwise.estimators.codings import Coding, Indicators, Values, woe_coding
from foldwise.estimators.columnwise import SlotTransformer, each_column, naming
from foldwise.estimators.counting import class_target
from foldwise.estimators.inputs import Features, position_of
from foldwise.estimators.outputs import Layout


class Encoder(SlotTransformer):
    """One-hot columns, label codes or weights of evidence for the chosen columns. The others pass through.

    Parameters
    ----------
    method : "onehot", "label" or "woe"
    columns : names or positions. By default, those of text or categories, or all of a numeric array.
    mapping : {level: number} for every encoded column, or {column: {level: number}}. It overrides `method`.
    drop : None, "first" or "if_binary": which one-hot columns to leave out.
    missing_column : whether one-hot output has a column for missing values.
    sparse_output : whether to return a CSR array.
    prefix, prefix_sep, dtype : of one-hot columns, as in `pandas.get_dummies`.
    positive : the class that a weight of evidence is for. By default 1 or true, else the rarer of two.
    unseen : "warn", "ignore" or "error", for a level that `fit` did not see.

    Attributes
    ----------
    categories_ : {column: levels}, in the order of their codes or one-hot columns.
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
        """The original columns as an object array, with None for missing values and unseen levels."""
        check_is_fitted(self, "_layout")
        if self.method == "woe":
            raise FoldwiseError("Levels can share a weight of evidence, so method='woe' has no inverse.")
        coded: Any = X.tocsc() if issparse(X) else np.asarray(X)
        if coded.shape[1:] != (self._layout.width,):
            raise FoldwiseError(f"X has the shape {coded.shape}; give the {self._layout.width} columns of `transform`.")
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

    def _learn(self, features: Features, y: Any, weights: np.ndarray | None) -> tuple[Layout, dict[int, Column]]:
        check_choice("encoding method", self.method, ("onehot", "label", "woe"))
        check_choice("choice for drop", self.drop, (None, "first", "if_binary"))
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

        learned = each_column(learn, chosen, features)
        self.categories_ = {features.keys[at]: levels for at, (levels, _) in learned.items()}
        codings = {at: coding for at, (_, coding) in learned.items()}
        if self.method == "woe":
            target = class_target(self, y, features.rows, weights)
            counted = target.count(
                features, columns, {at: codings[at].partition for at in chosen if at not in mappings}
            )
            codings |= {at: woe_coding(counts, target.classes, target.positive) for at, counts in counted.items()}
        dtype = self.dtype if self.method == "onehot" and not mappings else np.float64
        return Layout(codings, len(features.keys), dtype), columns

    def _chosen(self, features: Features) -> tuple[list[int], dict[int, Mapping]]:
        """The columns to encode, and the mapping of each that has one."""
        given = {} if self.mapping is None else self.mapping
        if not isinstance(given, Mapping):
            raise FoldwiseError(f"mapping must be {{level: number}} or {{column: {{level: number}}}}, not {given!r}.")
        nested = all(isinstance(value, Mapping) for value in given.values())
        mappings = {position_of(key, features.keys): value for key, value in given.items()} if nested else {}
        if self.columns is None:
            chosen = _usual_columns(features)
        else:
            several = isinstance(self.columns, Iterable) and not isinstance(self.columns, str)
            chosen = [position_of(key, features.keys) for key in (self.columns if several else [self.columns])]
        chosen = list(dict.fromkeys([*chosen, *mappings]))
        if not chosen and self.columns is None:
            warnings.warn("No column holds text, so none is encoded; name some in columns=.", FoldwiseWarning, 4)
        return chosen, mappings if nested else dict.fromkeys(chosen, given)

    def _prefixes_of(self, chosen: list[int]) -> dict[int, str]:
        if self.prefix is None or self.method != "onehot":
            return {}
        if isinstance(self.prefix, Mapping):
            return {position_of(key, self._keys): str(prefix) for key, prefix in self.prefix.items()}
        prefixes = [self.prefix] * len(chosen) if isinstance(self.prefix, str) else list(self.prefix)
        if len(prefixes) != len(chosen):
            raise FoldwiseError(f"There are {len(prefixes)} prefixes for {len(chosen)} columns; give one for each.")
        return dict(zip(chosen, map(str, prefixes), strict=True))

    def _stem(self, position: int, name: str) -> str:
        return self._prefixes.get(position, name)

    def _one_hot(self, groups: Groups) -> Indicators:
        dropped = self.drop == "first" or (self.drop == "if_binary" and groups.bins == 2)
        shown = {slot: level for slot, (level,) in enumerate(groups.groups) if slot or not dropped}
        if self.missing_column:
            shown[groups.missing_slot] = "nan"
        return Indicators(
            groups, [self.prefix_sep + level for level in shown.values()], np.array(list(shown), np.int32)
        )


def _usual_columns(features: Features) -> list[int]:
    if features.library:
        types = nw.from_native(features.data).schema.dtypes()
        return [at for at, dtype in enumerate(types) if dtype in (nw.String, nw.Categorical, nw.Enum, nw.Object)]
    texts = (
        []
        if features.data.dtype != object
        else [at for at, one in features.typed().items() if isinstance(one, Categories)]
    )
    return texts or list(range(len(features.keys)))


def _labelled(groups: Groups) -> Values:
    return Values(groups, [""], np.array([[*range(groups.bins), -1, np.nan]]))


def _mapped(mapping: Mapping, seen: Groups) -> Values:
    if not all(isinstance(number, Real) and math.isfinite(number) for number in mapping.values()):
        raise FoldwiseError(f"The mapping must give each level a finite number, but gives {listing(mapping.values())}.")
    levels = [level_text(level) or "" for level in mapping]
    if "" in levels or len(set(levels)) < len(levels):
        raise FoldwiseError("The mapping lists a missing value, or one level twice; list each level once.")
    groups = Groups(tuple((level,) for level in levels))
    if unmapped := [level for level in seen.slot_of_level if level not in groups.slot_of_level]:
        raise FoldwiseError(f"The mapping has no number for {listing(unmapped)}; add one for each.")
    # Any number could be one of the user's own, so an unseen level gets none.
    return Values(groups, [""], np.array([[*mapping.values(), np.nan, np.nan]], np.float64))
