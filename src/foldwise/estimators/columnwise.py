"""The table around one column's logic: names, threads, errors and output containers."""

import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from foldwise.core.partition import Groups
from foldwise.core.table import Categories, Column, Kind
from foldwise.errors import FoldwiseError, FoldwiseWarning, check_choice, listing
from foldwise.estimators.inputs import Features, input_names, read_features, read_sample_weight
from foldwise.estimators.outputs import Layout


@contextmanager
def naming(column: Hashable) -> Iterator[None]:
    try:
        yield
    except FoldwiseError as error:
        raise FoldwiseError(f"Column {column!r}: {error}") from None


def each_column(work: Callable[[int], Any], positions: Iterable[int], features: Features) -> dict[int, Any]:
    """`work(position)` for each column, with the column named in any error."""

    def named(position: int) -> tuple[int, Any]:
        with naming(features.keys[position]):
            return position, work(position)

    return dict(features.across(named, positions))


class SlotTransformer(TransformerMixin, BaseEstimator):
    """Puts each value in a slot and writes out the slot's coding. Columns with no coding pass through."""

    sparse_output: bool
    unseen: str

    def _learn(self, features: Features, y: Any, weights: np.ndarray | None) -> tuple[Layout, dict[int, Column]]:
        """What to write out, and the columns that were read to learn it."""
        raise NotImplementedError

    def _stem(self, position: int, name: str) -> str:
        """What the names of a column's outputs start with."""
        return name

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        self._fit(X, y, sample_weight)
        return self

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        return self._output(*self._fit(X, y, sample_weight))

    def transform(self, X: Any) -> Any:
        check_is_fitted(self, "_layout")
        features = read_features(self, X, reset=False)
        kinds: dict[int, Kind] = {
            at: "categorical" if isinstance(coding.partition, Groups) else "numeric"
            for at, coding in self._layout.codings.items()
        }
        columns = features.columns(kinds)
        if self.unseen != "ignore":
            self._report_unseen(columns)
        return self._output(features, columns)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self, "_layout")
        given, names = input_names(self, input_features), []
        for at in self._layout.spans:
            coding = self._layout.codings.get(at)
            names += [self._stem(at, given[at]) + suffix for suffix in coding.suffixes] if coding else [given[at]]
        if repeated := [name for name, uses in Counter(names).items() if uses > 1]:
            raise FoldwiseError(f"Two outputs would both be named {listing(repeated)}; rename one of their columns.")
        return np.array(names, object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> tuple[Features, dict[int, Column]]:
        check_choice("choice for unseen", self.unseen, ("warn", "ignore", "error"))
        self.__dict__.pop("_layout", None)  # a refit that fails must not leave the last fit under new names
        features = read_features(self, X, reset=True)
        self._keys, self._library = features.keys, features.library
        self._layout, columns = self._learn(features, y, read_sample_weight(sample_weight, features.rows))
        return features, columns

    def _output(self, features: Features, columns: dict[int, Column]) -> Any:
        kept = {at: features.native(at) for at in self._layout.spans if at not in self._layout.codings}
        if self.sparse_output:
            return self._layout.sparse(features, columns, kept)
        container = getattr(self, "_sklearn_output_config", {}).get("transform", get_config()["transform_output"])
        if kept and container != "default":
            return self._layout.frame(features, columns, kept, container)
        return self._layout.dense(features, columns, kept)

    def _report_unseen(self, columns: dict[int, Column]) -> None:
        for at, column in columns.items():
            groups = self._layout.codings[at].partition
            if not (isinstance(groups, Groups) and isinstance(column, Categories)):
                continue
            if new := column.rows_outside(groups.slot_of_level):
                rows, names = sum(new.values()), listing(new)
                message = f"Column {self._keys[at]!r} has {rows:,} row(s) with a level unseen at fit: {names}"
                if self.unseen == "error":
                    raise FoldwiseError(f"{message}; refit with those levels, or set unseen='warn'.")
                warnings.warn(f"{message}.", FoldwiseWarning, stacklevel=4)
