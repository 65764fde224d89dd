import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldwise import FoldwiseError
from foldwise.prepare.binning.learn import learn_groups
from foldwise.prepare.binning.rule import METHODS, BinRule

SUPERVISED = ["chimerge", "optimal"]


def groups(rule, by_level, positive=1):
    return learn_groups(rule, list(by_level), np.array(list(by_level.values()), float), positive).groups


@pytest.mark.parametrize("method", SUPERVISED)
def test_levels_of_like_rate_join_and_empty_ones_stay_unseen(method):
    by_level = {"d": (50, 50), "c": (90, 10), "gone": (0, 0), "b": (49, 51), "a": (91, 9)}
    assert groups(BinRule(method, bins=2), by_level) == (("a", "c"), ("b", "d"))


@pytest.mark.parametrize("method", SUPERVISED)
def test_many_tiny_levels_are_pooled_but_a_strong_one_survives(method):
    rng = np.random.default_rng(0)
    by_level = dict(zip(map(str, range(100_000)), rng.poisson([9, 1], (100_000, 2)), strict=True))
    pool, strong = groups(BinRule(method), by_level | {"strong": (2, 28)})
    assert strong == ("strong",) and len(pool) > 99_900


@pytest.mark.parametrize("method", SUPERVISED)
def test_many_classes_are_told_apart_with_no_positive_class(method):
    by_level = {"a": (80, 10, 10), "b": (10, 10, 80), "c": (81, 10, 9), "d": (9, 10, 81)}
    assert set(groups(BinRule(method, bins=2), by_level, None)) == {("a", "c"), ("b", "d")}


@given(st.integers(0, 10**6), st.sampled_from(METHODS), st.integers(1, 6), st.sampled_from([0, 0.02, 0.2]))
def test_limits_hold_whatever_the_order_of_the_levels(seed, method, bins, min_share):
    rng = np.random.default_rng(seed)
    count = rng.choice([1, 3, 12, 400])
    by_level = {str(level): rng.integers(1, 90, 2) for level in range(count)}
    rule = BinRule(method, bins, min_share)
    found = groups(rule, by_level)
    weights = [sum(by_level[level].sum() for level in group) for group in found]
    assert len(found) <= bins and min(weights) >= min_share * sum(weights) and sum(map(len, found)) == count
    assert groups(rule, dict(reversed(by_level.items()))) == found


def test_unsupervised_methods_pool_only_the_smallest_levels():
    by_level = {"z": (50, 0), "a": (0, 30), "m": (2, 0), "n": (0, 1)}
    assert groups(BinRule("quantile"), by_level) == (("a",), ("m",), ("n",), ("z",))
    assert groups(BinRule("quantile", bins=3), by_level) == (("a",), ("z",), ("m", "n"))


def test_given_groups_are_obeyed_and_cuts_are_refused():
    by_level = {"a": (9, 1), "b": (1, 9), "c": (5, 5)}
    assert groups(BinRule(groups=[["b", "a"], ["x"]]), by_level) == (("b", "a"), ("x",))
    with pytest.raises(FoldwiseError, match="give groups"):
        groups(BinRule(cuts=[1]), by_level)
