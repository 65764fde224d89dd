import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldwise.prepare.scaling import centre_and_spread, moments


@given(st.integers(0, 10**6), st.integers(0, 200), st.sampled_from([0, -5, 1e9]))
def test_blocks_add_up_to_numpy_on_repeated_rows(seed, split, offset):
    rng = np.random.default_rng(seed)
    values, weights = rng.normal(offset, size=(3, 200)), rng.integers(0, 4, 200)
    values[rng.random(values.shape) < 0.2] = np.nan
    values[:, weights == 0] = 1e300
    found = moments(values[:, :split], weights[:split]) + moments(values[:, split:], weights[split:])
    found, repeated = pickle.loads(pickle.dumps(found)), np.repeat(values, weights, axis=1)
    np.testing.assert_array_equal(found.missing, np.isnan(repeated).sum(axis=1))
    np.testing.assert_array_equal([found.low, found.high], [np.nanmin(repeated, 1), np.nanmax(repeated, 1)])
    expected = np.nanmean(repeated, 1), np.nanstd(repeated, 1)
    np.testing.assert_allclose(centre_and_spread(found, "zscore"), expected, rtol=1e-6)


@pytest.mark.parametrize("method", ["zscore", "minmax"])
def test_only_constant_and_empty_columns_have_no_spread(method):
    columns = np.tile([[14.62] * 4, [np.nan] * 4, [0.3, 0.1 + 0.2] * 2, [1e-10, 2e-10, 3e-10, 4e-10]], 250)
    centre, spread = centre_and_spread(moments(columns[:, :333]) + moments(columns[:, 333:]), method)
    assert centre[:2].tolist() == [14.62, 0] and (spread > 0).tolist() == [False, False, False, True]
