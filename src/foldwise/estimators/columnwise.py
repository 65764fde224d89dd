"""What the Binner and the Encoder share: fitting, output names, output containers and unseen levels."""

import warnings
from collections import Counter
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from foldwise.core.partition import Groups
from foldwise.core.table import Categories, Column, Kind
from foldwise.errors import FoldwiseError, FoldwiseWarning, check_choice
from foldwise.estimators.inputs import CheckedInput, read_features, read_sample_weight
from foldwise.estimators.outputs import OutputLayout
from foldwise.messages.message import Message


class SlotTransformer(TransformerMixin, BaseEstimator):
    """Puts each value in a slot and writes out the slot's coding. Columns with no coding pass through."""

    sparse_output: bool
    unseen: str
    _prefixes: Mapping[int, str] = {}  # for the names of a column's outputs, in place of its name

    def _learn(
        self, features: CheckedInput, y: Any, weights: np.ndarray | None
    ) -> tuple[OutputLayout, dict[int, Column]]:
        """What to write out, and the columns that were read to learn it."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn each column's bins or levels.

        Parameters
        ----------
        X : array-like or pandas or polars DataFrame of shape (n_samples, n_features)
        y : array-like of shape (n_samples,), default=None
            Class labels, which supervised bins and weights of evidence need.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of 3 means three identical rows.

        Returns
        -------
        self
        """
        self._fit(X, y, sample_weight)
        return self

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """Fit, and transform the same rows.

        Parameters
        ----------
        X : array-like or pandas or polars DataFrame of shape (n_samples, n_features)
        y : array-like of shape (n_samples,), default=None
            Class labels, which supervised bins and weights of evidence need.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of 3 means three identical rows.

        Returns
        -------
        ndarray of shape (n_samples, n_outputs)
            A CSR array with `sparse_output`, or a frame after `set_output`.
        """
        return self._output(*self._fit(X, y, sample_weight))

    def transform(self, X: Any) -> Any:
        """Write each value as the output for its bin or level.

        Parameters
        ----------
        X : array-like or pandas or polars DataFrame of shape (n_samples, n_features)
            The columns seen at fit.

        Returns
        -------
        ndarray of shape (n_samples, n_outputs)
            A CSR array with `sparse_output`, or a frame after `set_output`.
        """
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
        """Name the columns that `transform` returns.

        Parameters
        ----------
        input_features : array-like of str, default=None
            The names of the inputs. By default those seen at fit, or x0, x1...

        Returns
        -------
        ndarray of str
        """
        check_is_fitted(self, "_layout")
        given, names = OneToOneFeatureMixin.get_feature_names_out(self, input_features).tolist(), []
        for at in self._layout.spans:
            coding = self._layout.codings.get(at)
            names += [self._prefixes.get(at, given[at]) + end for end in coding.suffixes] if coding else [given[at]]
        if repeated := [name for name, uses in Counter(names).items() if uses > 1]:
            raise FoldwiseError("output_names_clash", names=repeated)
        return np.array(names, object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> tuple[CheckedInput, dict[int, Column]]:
        check_choice(Message("choice_for", option="unseen"), self.unseen, ("warn", "ignore", "error"))
        self.__dict__.pop("_layout", None)  # a refit that fails must not leave the last fit under new names
        features = read_features(self, X, reset=True)
        self._keys, self._library = features.keys, features.library
        self._layout, columns = self._learn(features, y, read_sample_weight(sample_weight, features.rows))
        return features, columns

    def _output(self, features: CheckedInput, columns: dict[int, Column]) -> Any:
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
                found = {"name": self._keys[at], "rows": sum(new.values()), "levels": list(new)}
                if self.unseen == "error":
                    raise FoldwiseError("unseen_at_fit_refused", **found)
                warnings.warn(str(Message("unseen_at_fit", **found)), FoldwiseWarning, stacklevel=4)
