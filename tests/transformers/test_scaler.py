import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import foldwise as fw

ROWS = [(10001, 2), (16020, 4), (12008, 6), (13131, 8)]


def test_textbook_values():
    assert_allclose(fw.Scaler("minmax").fit_transform(ROWS).T, [[0, 1, 0.333444, 0.520020], [0, 1 / 3, 2 / 3, 1]], 1e-5)
    scores = [[-1.2817325, 1.48440157, -0.35938143, 0.15671236], [-1.34164079, -0.4472136, 0.4472136, 1.34164079]]
    assert_allclose(fw.Scaler("zscore").fit_transform(ROWS).T, scores)


@pytest.mark.parametrize("method", ["zscore", "minmax"])
def test_tiny_units_vary_and_a_constant_does_not(method):
    units, scaler = np.arange(1.0, 5)[:, None], fw.Scaler(method)
    assert_allclose(scaler.fit_transform(units * 1e-10), scaler.fit_transform(units))
    assert not scaler.fit_transform(np.full((1000, 1), 14.62)).any()
    assert scaler.spread_.tolist() == [0]


@pytest.mark.parametrize("container", [np.asarray, np.asfortranarray, pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (fw.Scaler(), StandardScaler()),
        (fw.Scaler(with_mean=False), StandardScaler(with_mean=False)),
        (fw.Scaler("minmax", feature_range=(-2, 3), clip=True), MinMaxScaler((-2, 3), clip=True)),
    ],
)
def test_matches_scikit_learn_with_gaps_and_back(container, ours, theirs):
    rng = np.random.default_rng(0)
    X = np.where(rng.random((30_000, 20)) < 0.1, np.nan, rng.normal(5, 3, (30_000, 20)))
    scaled = ours.fit_transform(container(X))
    assert_allclose(scaled, theirs.fit_transform(X), atol=1e-10)
    assert_allclose(ours.transform(container(2 * X[:99])), theirs.transform(2 * X[:99]), atol=1e-10)
    assert_allclose(ours.inverse_transform(scaled), X, atol=1e-10)


@pytest.mark.parametrize("method", ["zscore", "minmax"])
def test_weights_equal_repeats(method):
    X, weights = np.array([[1], [2], [3], [99]]), [3, 1, 2, 0]
    weighted, repeated = fw.Scaler(method).fit(X, sample_weight=weights), fw.Scaler(method).fit(X.repeat(weights, 0))
    assert_allclose(weighted.transform(X), repeated.transform(X))


@pytest.mark.parametrize("library", [pd, pl])
def test_truth_values_and_numbers_held_as_text(library):
    for values in ([False, True], ["0", "1"]):
        X = library.DataFrame({"a": values, "b": [1.5, 2.5]})
        assert_array_equal(fw.Scaler("minmax").fit_transform(X), [[0, 0], [1, 1]])


@pytest.mark.parametrize(
    ("scaler", "values", "message"),
    [
        (fw.Scaler("zcore"), [1, 2], "did you mean 'zscore'"),
        (fw.Scaler("minmax", feature_range=(1, 0)), [1, 2], "lower first"),
        (fw.Scaler(feature_range=(0, 5)), [1, 2], "method='minmax'"),
        (fw.Scaler(), [1, -np.inf], "'age'.*infinit"),
        (fw.Scaler(), [1e300, -1e300], "'age'.*too far apart"),
        (fw.Scaler(), ["young", "old"], "'age'.*young"),
    ],
)
def test_bad_input_is_refused(scaler, values, message):
    with pytest.raises(fw.FoldwiseError, match=message):
        scaler.fit(pd.DataFrame({"age": values}))


def test_infinity_is_refused_after_fitting_too():
    with pytest.raises(fw.FoldwiseError, match="infinit"):
        fw.Scaler().fit(ROWS).transform([[1, np.inf]])
