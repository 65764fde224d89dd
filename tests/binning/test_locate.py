import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from foldwise.core.partition import cuts_below
from foldwise.prepare.locate import locate


@given(st.integers(0, 10**6), st.integers(0, 40) | st.sampled_from([255, 256, 257, 5000]), st.sampled_from([1, 9]))
def test_equals_the_plain_rule_on_and_beside_every_cut(seed, count, skew):
    rng = np.random.default_rng(seed)
    cuts = np.sort(rng.normal(size=count)) ** skew
    beside = [cuts, np.nextafter(cuts, -np.inf), np.nextafter(cuts, np.inf), rng.normal(size=700), [-np.inf, np.inf]]
    values = np.concatenate(beside)[::-1]
    found = locate(cuts, values)
    assert found.dtype == np.int32
    np.testing.assert_array_equal(found, cuts_below(cuts, values))


def test_missing_values_and_no_values():
    assert locate(np.arange(99.0), np.array([np.nan])).tolist() == [0]
    assert locate(np.arange(99.0), np.empty(0)).tolist() == []


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=14, max_size=40, unique=True))
def test_cuts_of_any_magnitude(numbers):
    cuts, values = np.sort(numbers[1:]), np.array(numbers)
    np.testing.assert_array_equal(locate(cuts, values), cuts_below(cuts, values))
