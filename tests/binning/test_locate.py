import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from foldwise.core.partition import cuts_below
from foldwise.prepare.locate import locate


@given(st.integers(0, 10**6), st.integers(0, 40) | st.sampled_from([255, 256, 257, 5000]))
def test_equals_the_plain_rule_on_and_beside_every_cut(seed, count):
    rng = np.random.default_rng(seed)
    cuts = np.sort(rng.normal(size=count))
    beside = [cuts, np.nextafter(cuts, -np.inf), np.nextafter(cuts, np.inf), rng.normal(size=700), [-np.inf, np.inf]]
    values = np.concatenate(beside)[::-1]
    found = locate(cuts, values)
    assert found.dtype == np.int32
    np.testing.assert_array_equal(found, cuts_below(cuts, values))


def test_missing_values_and_no_values():
    assert locate(np.arange(99.0), np.array([np.nan])).tolist() == [0]
    assert locate(np.arange(99.0), np.empty(0)).tolist() == []
