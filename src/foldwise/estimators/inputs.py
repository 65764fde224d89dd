"""scikit-learn's input protocol: the shapes, names and errors that its checks and its users expect."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from foldwise.blocks.store import block_rows
from foldwise.blocks.threads import in_parallel
from foldwise.core.schema import Schema
from foldwise.core.table import Categories, Column, Kind
from foldwise.data import limits
from foldwise.data.formats.frames import column_names, is_a
from foldwise.data.inference.labels import check_class_weights, check_two_classes
from foldwise.data.parsing.apply import as_table
from foldwise.errors import FoldwiseError
from foldwise.messages.message import suggestion
from foldwise.metrics.inputs import read_weights
from foldwise.prepare.columnwise import THREADED_ROWS


class NotClasses(FoldwiseError):
    """A y that a classifier cannot learn from, though a regressor might."""


@dataclass(frozen=True, eq=False)
class CheckedInput:
    """A checked X, with its columns by position."""

    data: Any  # a 2-D array, a CSR matrix, or the user's own frame
    library: str | None = None  # "pandas" or "polars" for a frame

    @property
    def rows(self) -> int:
        return self.data.shape[0]

    @cached_property
    def keys(self) -> list[Hashable]:
        """What the user calls each column: its label in a frame, its position in an array."""
        return list(self.data.columns if self.library else range(self.data.shape[1]))

    @property
    def blocks(self) -> list[slice]:
        """Runs of rows to share among threads."""
        size = block_rows(self.rows, 1)
        return [slice(start, start + size) for start in range(0, self.rows, size)]

    def native(self, position: int) -> Any:
        """One column, as the user gave it."""
        return getattr(self.data, "iloc", self.data)[:, position]

    def typed(self) -> dict[int, Column]:
        """Every column, as numbers or categories according to its type."""
        return dict(enumerate(as_table(self.data).columns.values()))

    def columns(self, kinds: Mapping[int, Kind]) -> dict[int, Column]:
        if not kinds:
            return {}
        names = column_names(self.data)
        quick = {names[at]: kind for at, kind in kinds.items() if kind == "numeric" or self.rows < THREADED_ROWS}
        together = as_table(self.data, Schema.of(quick)).columns if quick else {}

        def read(at: int) -> Column:
            if names[at] in together:
                return together[names[at]]
            # Finding the levels of a long column is slow enough to be worth a thread.
            alone = getattr(self.data, "iloc", self.data)[:, [at]]
            [column] = as_table(alone, Schema.of(dict.fromkeys(column_names(alone), kinds[at]))).columns.values()
            return column

        return dict(zip(kinds, (in_parallel if self.rows >= THREADED_ROWS else map)(read, list(kinds)), strict=True))

    def levels(self, position: int, column: Categories, weights: np.ndarray | None = None) -> dict[int, Any]:
        """The user's own value for each code that occurs, in the order that the column declares, or else sorted."""
        row_of_code = np.full(len(column.levels) + 1, -1)
        for reach in (min(1000, self.rows), self.rows):  # the first rows usually show every level
            rows = np.arange(reach) if weights is None else weights[:reach].nonzero()[0]
            row_of_code[column.codes[rows]] = rows
            if (row_of_code[:-1] >= 0).all():
                break
        codes = (row_of_code[:-1] >= 0).nonzero()[0]
        native = self.native(position)
        values = listed(getattr(native, "iloc", native)[row_of_code[codes]])
        declared: Any = getattr(native.dtype, "categories", None)  # of pandas' category and polars' Enum
        ranks = {value: rank for rank, value in enumerate(declared)} if hasattr(declared, "to_list") else {}

        def place(pair: tuple[int, Any]) -> tuple:
            value = pair[1]
            return (ranks[value],) if ranks else (0, value) if isinstance(value, Real) else (1, str(value))

        return dict(sorted(zip(codes.tolist(), values, strict=True), key=place))


def read_features(estimator: Any, X: Any, *, reset: bool, sparse: bool = False) -> CheckedInput:
    """With `reset`, records `n_features_in_` and `feature_names_in_`; without, checks X against them."""
    library = next((name for name in ("pandas", "polars") if is_a(X, name, "DataFrame")), None)
    if library is None:
        X = _as_array(X) if isinstance(X, list | tuple) else X
        X = check_array(X, "csr" if sparse else False, dtype=None, ensure_all_finite=False, estimator=estimator)
    elif 0 in X.shape:
        raise FoldwiseError("x_empty", rows=X.shape[0], columns=X.shape[1])
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    return CheckedInput(X, library)


def read_target(estimator: Any, y: Any, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each row's int32 position among them. Rows are matched by position, not by index."""
    if y is None:
        raise FoldwiseError("y_required", name=type(estimator).__name__)
    values = _as_array(y)
    if values.shape[1:] > (1,):
        raise NotClasses("y_not_flat", shape=values.shape)
    values = values if values.ndim == 1 else column_or_1d(values, warn=True)
    if len(values) != rows:
        raise FoldwiseError("y_wrong_length", rows=rows, labels=len(values))
    classes, labels = _factorised(values)
    fractions = [label for label in classes.tolist() if isinstance(label, float) and not label.is_integer()]
    if labels.min() < 0 or not np.isfinite(fractions).all():
        raise NotClasses("y_has_gaps")
    if fractions:
        raise NotClasses("y_continuous")
    if len(classes) > limits.CLASSES:
        raise NotClasses("y_too_many_classes", labels=len(classes), limit=limits.CLASSES)
    return classes, labels


def _factorised(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if values.dtype.kind in "biuf":
        classes = np.unique_counts(values).values  # sorts, which beats the hashing in np.unique on few values
        return classes, classes.searchsorted(values).astype(np.int32)
    target = CheckedInput(values[:, None])
    [column] = target.columns({0: "categorical"}).values()
    assert isinstance(column, Categories)
    found = target.levels(0, column)
    position = np.full(len(column.levels) + 1, -1, np.int32)
    position[list(found)] = np.arange(len(found))
    return np.array(list(found.values()), values.dtype), position.take(column.codes)


def read_classes(estimator: Any, y: Any, sample_weight: Any, rows: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For a classifier: the classes, of which there are at least two, and each row's position and weight."""
    classes, labels = read_target(estimator, y, rows)
    weights = read_sample_weight(sample_weight, rows)
    check_two_classes("y", tuple(classes.tolist()))
    if weights is not None:
        check_class_weights(np.bincount(labels, weights), tuple(classes.tolist()))
    return classes, labels, np.ones(rows) if weights is None else weights


def read_sample_weight(sample_weight: Any, rows: int) -> np.ndarray | None:
    if sample_weight is not None and not np.asarray(sample_weight).any():
        raise FoldwiseError("sample_weight_zero")
    return read_weights(sample_weight, rows)


def _as_array(given: Any) -> np.ndarray:
    """Numbers and NaN in a list that also holds text stay what they are."""
    array = np.asarray(given)
    return np.array(given, object) if array.dtype.kind == "U" and isinstance(given, list | tuple) else array


def listed(column: Any) -> list[Any]:
    return column.tolist() if isinstance(column, np.ndarray) else column.to_list()


def position_of(column: Any, keys: list[Hashable]) -> int:
    """A column by its name or by its position."""
    if column in keys:
        return keys.index(column)
    if isinstance(column, Integral) and 0 <= int(column) < len(keys):
        return int(column)
    raise FoldwiseError("x_lacks_column", name=column, suggestion=suggestion(column, keys))
