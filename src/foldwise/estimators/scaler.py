"""fw.Scaler: z-scores or a fixed range."""

from contextlib import suppress
from functools import reduce
from numbers import Real
from operator import add
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from foldwise.blocks.threads import in_parallel
from foldwise.core.table import Numbers
from foldwise.errors import FoldwiseError
from foldwise.estimators.inputs import CheckedInput, read_features, read_sample_weight
from foldwise.prepare.scaling import Moments, Scaling, centre_and_spread, moments

# A band of rows stays in the cache while it is worked on, yet is long enough for vector loops down a column.
_BAND_VALUES, _BAND_ROWS = 250_000, 500


class Scaler(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Scale every column to z-scores or to a fixed range. Missing values pass through.

    Parameters
    ----------
    method : {"zscore", "minmax"}, default="zscore"
        "zscore" uses the population standard deviation.
    feature_range : (float, float), default=(0, 1)
        For "minmax", where the lowest and highest training values go.
    clip : bool, default=False
        Whether to hold new values within the range seen at fit.
    with_mean : bool, default=True
        For "zscore", whether to subtract the mean. If not, values are only divided, so 0 stays 0.

    Attributes
    ----------
    centre_ : ndarray of shape (n_features,)
        Each column's mean, or its minimum for "minmax"; 0 without `with_mean`.
    spread_ : ndarray of shape (n_features,)
        Each column's standard deviation, or its range. A constant column has spread 0, and is only shifted.
    n_features_in_ : int
        The number of columns seen at fit.
    feature_names_in_ : ndarray of str
        Their names, if X was a frame with text for names.
    """

    def __init__(
        self,
        method: Scaling = "zscore",
        *,
        feature_range: tuple[float, float] = (0, 1),
        clip: bool = False,
        with_mean: bool = True,
    ) -> None:
        self.method = method
        self.feature_range = feature_range
        self.clip = clip
        self.with_mean = with_mean

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn each column's centre and spread.

        Parameters
        ----------
        X : array-like or pandas or polars DataFrame of shape (n_samples, n_features)
            Numbers, which may be missing but not infinite.
        y : ignored
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of 3 means three identical rows.

        Returns
        -------
        self
        """
        self._fit(X, sample_weight)
        return self

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> np.ndarray:
        """Fit, and scale the same rows.

        Parameters
        ----------
        X : array-like or pandas or polars DataFrame of shape (n_samples, n_features)
            Numbers, which may be missing but not infinite.
        y : ignored
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of 3 means three identical rows.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            As float64, or a frame after `set_output`.
        """
        return self._scaled(*self._fit(X, sample_weight), is_checked=sample_weight is None)

    def transform(self, X: Any) -> np.ndarray:
        """Scale new rows.

        Parameters
        ----------
        X : array-like or pandas or polars DataFrame of shape (n_samples, n_features)
            The columns seen at fit.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            As float64, or a frame after `set_output`.
        """
        check_is_fitted(self, "centre_")
        features = read_features(self, X, reset=False)
        return self._scaled(features, _as_matrix(features))

    def inverse_transform(self, X: Any) -> np.ndarray:
        """Undo the scaling. Clipped values stay clipped.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The output of `transform`.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
        """
        check_is_fitted(self, "centre_")
        scaled = np.asarray(X, np.float64)
        if scaled.shape[1:] != self.centre_.shape:
            raise FoldwiseError("bad_inverse_shape", shape=scaled.shape, columns=len(self.centre_))
        start, end = self._range()
        return (scaled - start) / (end - start) * self._unit + self.centre_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _range(self) -> tuple[float, float]:
        """Where the centre goes, and where one spread above it goes."""
        ends = tuple(self.feature_range) if np.iterable(self.feature_range) else ()
        if not (len(ends) == 2 and all(isinstance(end, Real) for end in ends) and -np.inf < ends[0] < ends[1] < np.inf):
            raise FoldwiseError("bad_feature_range", given=self.feature_range)
        if self.method == "zscore" and ends != (0, 1):
            raise FoldwiseError("range_needs_minmax")
        if self.method == "minmax" and not self.with_mean:
            raise FoldwiseError("with_mean_needs_zscore")
        return ends

    def _fit(self, X: Any, sample_weight: Any) -> tuple[CheckedInput, np.ndarray]:
        self.__dict__.pop("centre_", None)  # a refit that fails must not leave the last fit under new names
        features = read_features(self, X, reset=True)
        self._range()
        matrix, weights = _as_matrix(features), read_sample_weight(sample_weight, features.rows)

        def summarise(rows: slice) -> Moments:
            return moments(matrix[rows].T, None if weights is None else weights[rows])

        with np.errstate(invalid="ignore", over="ignore"):
            summary = reduce(add, in_parallel(summarise, _bands(matrix)))
            centre, spread = centre_and_spread(summary, self.method)
        _refuse_infinite((summary.low == -np.inf) | (summary.high == np.inf), features)
        if not np.isfinite(spread).all():
            raise FoldwiseError("too_wide_to_scale", name=features.keys[np.isfinite(spread).argmin()])
        self.centre_ = centre if self.with_mean else np.zeros_like(centre)
        self.spread_, self._unit = spread, np.where(spread > 0, spread, 1.0)
        self._ends = np.where(summary.weight > 0, [summary.low, summary.high], 0.0)
        return features, matrix

    def _scaled(self, features: CheckedInput, matrix: np.ndarray, is_checked: bool = False) -> np.ndarray:
        (start, end), out = self._range(), np.empty_like(matrix, np.float64, subok=False)

        def fill(rows: slice) -> None:
            values, part = matrix[rows], out[rows]
            if not is_checked and (infinite := np.isinf(values)).any():
                _refuse_infinite(infinite.any(axis=0), features)
            np.subtract(np.clip(values, *self._ends) if self.clip else values, self.centre_, out=part)
            part /= self._unit  # unlike multiplying by the reciprocal, this takes the maximum to exactly 1
            if (start, end) != (0, 1):
                part *= end - start
                part += start
                if self.clip:
                    np.minimum(part, end, out=part)

        list(in_parallel(fill, _bands(matrix)))
        return out


def _bands(matrix: np.ndarray) -> list[slice]:
    size = max(_BAND_VALUES // matrix.shape[1], _BAND_ROWS)
    return [slice(start, start + size) for start in range(0, len(matrix), size)]


def _refuse_infinite(infinite: np.ndarray, features: CheckedInput) -> None:
    if infinite.any():
        raise FoldwiseError("infinite_in_column", name=str(features.keys[infinite.argmax()]))


def _as_matrix(features: CheckedInput) -> np.ndarray:
    """Plain numbers are taken whole, which seldom needs a copy. Anything else is read column by column."""
    data = features.data
    if features.library == "polars":
        if all(dtype.is_float() or dtype.is_integer() or dtype.to_python() is bool for dtype in data.dtypes):
            return data.to_numpy().astype(np.float64, copy=False)
    elif features.library == "pandas":
        if all(dtype.kind in "biuf" for dtype in set(data.dtypes)):
            return data.to_numpy(np.float64)
    elif data.dtype.kind in "biuf":
        return data
    else:
        with suppress(ValueError):  # text that is no plain number may still spell a missing value
            return data.astype(np.float64)
    columns = features.columns(dict.fromkeys(range(len(features.keys)), "numeric"))
    return np.array([column.values for column in columns.values() if isinstance(column, Numbers)]).T
