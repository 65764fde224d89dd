from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chi2, chi2_contingency

from foldwise import FoldwiseError
from foldwise.prepare.binning.cuts import equal_weight_starts, roundest_between
from foldwise.prepare.binning.distribution import distribution
from foldwise.prepare.binning.learn import candidate_partition, learn_intervals
from foldwise.prepare.binning.rule import METHODS, BinRule
from foldwise.settings.columns import ColumnSettings
from tests.binning.learning import counted, learned, risky, sizes

seeds, methods = st.integers(0, 10**6), st.sampled_from(METHODS)
finite = st.floats(allow_nan=False, allow_infinity=False)


def sample(seed, rows=600):
    rng = np.random.default_rng(seed)
    values = np.where(rng.random(rows) < 0.3, 0.0, rng.normal(size=rows))
    labels = risky(values, rng)
    values[rng.random(rows) < 0.05] = np.nan
    return values, labels, rng


@given(seeds, methods, st.booleans())
def test_weights_equal_repeats_in_any_order(seed, method, round_cuts):
    values, labels, rng = sample(seed)
    weights, rule = rng.integers(0, 4, len(values)), BinRule(method, round_cuts=round_cuts)
    repeated = rng.permutation(np.repeat(np.arange(len(values)), weights))
    weighted = learned(rule, values, labels, weights.astype(float))
    assert weighted.partition == learned(rule, values[repeated], labels[repeated]).partition


@given(seeds, methods, st.sampled_from([1e-200, 1e-10, 3.7, 1e15, 1e200]))
def test_the_scale_of_the_values_is_irrelevant(seed, method, scale):
    values, labels, _ = sample(seed)
    assert sizes(learned(BinRule(method), values * scale, labels)) == sizes(learned(BinRule(method), values, labels))


@given(seeds, methods, st.integers(1, 12), st.floats(0.001, 0.6), st.booleans())
def test_bins_and_share_both_hold(seed, method, bins, min_share, round_cuts):
    values, labels, _ = sample(seed)
    found = sizes(learned(BinRule(method, bins, min_share, round_cuts=round_cuts), values, labels))
    assert len(found) <= bins and min(found) >= min_share * len(values) - 1e-9


@given(seeds, st.sampled_from([0.5, 0.9, 0.99]))
def test_chimerge_leaves_only_significant_neighbours(seed, significance):
    values, labels, _ = sample(seed)
    found = learned(BinRule("chimerge", 6, 0.05, significance), values, labels)
    assert found.partition.bins > 1
    for left in range(found.partition.bins - 1):
        assert chi2_contingency(found.by_class[left : left + 2], correction=False).statistic >= chi2.ppf(
            significance, 1
        )


@settings(max_examples=400)
@given(st.lists(st.sampled_from([0.1, 1, 1, 1, 2, 3, 10, 50, 1e20]), min_size=1, max_size=60), st.integers(1, 20))
def test_equal_weight_cells_are_in_order_and_within_the_limit(weights, cells):
    starts = equal_weight_starts(np.array(weights, float), cells)
    assert len(starts) < cells and (np.diff([0, *starts, len(weights)]) > 0).all()


def test_heavy_ties_stand_alone_and_waste_no_candidates():
    values = np.concatenate([np.linspace(-1, 9, 3000), np.zeros(5000), np.full(2000, 5.0), np.full(400, -99.0)])
    partition = candidate_partition(distribution(values), BinRule("chimerge", special=[-99]))
    counts = counted(partition, values, np.zeros(len(values), int))
    assert len(partition.cuts) == 255 and counts.totals[partition.bins] == 400
    *light, second, first = sorted(sizes(counts))
    assert (first, second) == (5000, 2000) and max(light) - min(light) <= 2


@settings(max_examples=300)
@given(st.lists(finite, min_size=2, max_size=2, unique=True))
def test_a_short_cut_separates_the_same_values(pair):
    low, high = sorted(pair)
    assert low <= roundest_between(np.array([low]), np.array([high]))[0] < high


def test_cuts_print_short():
    lows, highs = np.array([(22, 23), (5.4, 5.5), (0.29871, 0.30112), (-3, 4), (48211, 51007), (1e-10, 2e-10)]).T
    assert roundest_between(lows, highs).tolist() == [22, 5.4, 0.3, 0, 50000, 1e-10]


@pytest.mark.parametrize("method", METHODS)
def test_round_cuts_are_round_and_cost_little(method):
    rng = np.random.default_rng(0)
    income = rng.lognormal(10.5, 0.5, 20_000)
    labels = risky(9 - np.log(income), rng)
    plain, rounded = (learned(BinRule(method, round_cuts=choice), income, labels) for choice in (False, True))
    assert all(cut % 100 == 0 for cut in rounded.partition.cuts)
    assert rounded.iv(1).sum() > 0.9 * plain.iv(1).sum()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("values", [[np.nan] * 4, [7.0] * 4, [-1.0] * 4])
def test_columns_with_nothing_to_cut(method, values):
    assert learned(BinRule(method, special=[-1], min_share=0.1), values, [0, 1, 0, 1]).partition.cuts == ()


def test_equal_widths_take_the_range_of_all_rows_but_not_a_special_code():
    rule, sampled = BinRule("width", 2, special=[-99]), distribution(np.array([2.0, 4.0]))
    assert learn_intervals(rule, replace(sampled, low=0, high=10), None, None).cuts == (5,)
    assert learn_intervals(rule, replace(sampled, low=-99, high=10), None, None).cuts == (6,)


def test_missing_goes_to_the_bin_named():
    assert sizes(learned(BinRule(cuts=[1], missing_to=0), [1, 2, np.nan])) == [2, 1]
    assert sizes(learned(BinRule("quantile", missing_to=9), [1, 2, np.nan])) == [1, 2]
    with pytest.raises(FoldwiseError, match="numbered 0 to 1"):
        learned(BinRule(cuts=[1], missing_to=2), [1, 2])


def test_column_settings_override_only_what_they_state():
    rule = BinRule("quantile", 5, special=[-1])
    assert rule.overridden_by(ColumnSettings(treatment="zscore")) == rule
    changed = rule.overridden_by(ColumnSettings(treatment="optimal", min_share=0, groups=((1.0, True), ("a",))))
    assert {changed} == {BinRule("optimal", 5, 0, special=(-1.0,), groups=(("1", "True"), ("a",)))}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"method": "optimol"}, "did you mean 'optimal'"),
        ({"trend": "up"}, "Unknown trend"),
        ({"bins": 0}, "bins must be"),
        ({"bins": 2.5}, "bins must be"),
        ({"min_share": 5}, "min_share must be"),
        ({"significance": np.nan}, "significance must be"),
        ({"cuts": [2, 1]}, "do not rise"),
        ({"cuts": [1, np.inf]}, "finite numbers"),
        ({"special": "-1"}, "finite numbers"),
        ({"groups": ["a", "b"]}, "lists of levels"),
        ({"groups": [["1"], [1.0]]}, "more than once"),
        ({"groups": [[None]]}, "missing_to"),
    ],
)
def test_bad_rules_are_refused(fields, message):
    with pytest.raises(FoldwiseError, match=message):
        BinRule(**fields)
