from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foldwise import FoldwiseError
from foldwise.core.partition import Intervals
from foldwise.prepare.binning.distribution import distribution
from foldwise.prepare.binning.learn import candidate_partition
from foldwise.prepare.binning.rule import BinRule
from tests.binning.learning import counted, learned, risky, rows_of, sizes

TRENDS = ["ascending", "descending", "peak", "valley", "monotone", "none"]


def follows(counts, trend):
    steps = np.sign(np.diff(counts.rate(1)[: counts.partition.bins]))
    return {
        "ascending": (steps > 0).all(),
        "descending": (steps < 0).all(),
        "monotone": abs(steps.sum()) == len(steps),
        "peak": (np.diff(steps) <= 0).all() and (steps == 0).sum() < 2,
        "valley": (np.diff(steps) >= 0).all() and (steps == 0).sum() < 2,
        "none": True,
    }[trend]


def objective(counts):
    classes = counts.by_class.shape[1]
    return sum(counts.iv(label).sum() for label in (range(classes) if classes > 2 else [1]))


def allowed(counts, rule):
    large = min(sizes(counts)) >= rule.min_share * counts.totals.sum() - 1e-9
    return counts.partition.bins == 1 or (large and counts.partition.bins <= rule.bins and follows(counts, rule.trend))


@settings(max_examples=150)
@given(
    seed=st.integers(0, 10**6),
    classes=st.sampled_from([2, 2, 3]),
    most=st.sampled_from([3, 30]),
    bins=st.integers(1, 8),
    min_share=st.sampled_from([0, 0.05, 0.1, 0.25]),
    trend=st.sampled_from(TRENDS),
)
def test_matches_brute_force(seed, classes, most, bins, min_share, trend):
    values, labels = rows_of(np.random.default_rng(seed).integers(0, most, (9, classes)))
    values = np.where(values == 8, np.nan, values)
    rule = BinRule(bins=bins, min_share=min_share, trend=trend)
    gaps = distribution(values).values[:-1].tolist()
    every = (counted(Intervals(cuts), values, labels) for size in range(bins) for cuts in combinations(gaps, size))
    best = max(objective(counts) for counts in every if allowed(counts, rule))
    found = learned(rule, values, labels)
    assert allowed(found, rule)
    assert objective(found) == pytest.approx(best, abs=1e-10)


@pytest.mark.parametrize("slope", [0.0, 0.1, 1.0])
def test_pruning_loses_nothing_against_a_plain_dynamic_programme(slope):
    rng = np.random.default_rng(1)
    values = rng.integers(0, 120, 30_000)
    labels = risky(slope * values / 40 - 2, rng)
    positives, negatives = (np.append(0, np.cumsum(np.bincount(values, labels == side))) for side in (1, 0))
    up, down = positives[None] - positives[:, None], negatives[None] - negatives[:, None]
    with np.errstate(all="ignore"):
        rate, up, down, size = up / (up + down), up / positives[-1], down / negatives[-1], up + down
        gain = np.where(size >= 900, (up - down) * np.log(up / down), -np.inf)
    chains = np.where(np.arange(121)[:, None] == 0, gain, -np.inf)  # [start, stop] of the last bin
    best = 0
    for _ in range(6):
        chains = gain + np.where(rate[:, :, None] < rate[None], chains[:, :, None], -np.inf).max(axis=0)
        best = max(best, chains[:, -1].max())
    found = learned(BinRule(bins=7, min_share=0.03, trend="ascending"), values, labels)
    assert objective(found) == pytest.approx(best, rel=1e-10)


@pytest.mark.parametrize("trend", ["ascending", "descending", "peak", "valley", "none"])
def test_matches_optbinning_on_the_same_candidates(trend):
    optbinning = pytest.importorskip("optbinning")
    rng = np.random.default_rng(2)
    values = rng.integers(0, 16, 5000).astype(float)
    labels = risky(np.sin(values / 2) - 1, rng)
    values[:300] = np.nan
    peer = optbinning.OptimalBinning(
        user_splits=np.arange(15) + 0.5,
        max_n_bins=5,
        min_bin_size=0.08,
        monotonic_trend=None if trend == "none" else trend,
    ).fit(values, labels)
    peer.binning_table.build()
    found = learned(BinRule(bins=5, min_share=0.08, trend=trend), values, labels)
    assert objective(found) == pytest.approx(peer.binning_table.iv, rel=1e-12)


@pytest.mark.parametrize(("effect", "shape"), [(np.abs, "valley"), (np.cos, "peak"), (np.negative, "descending")])
def test_auto_finds_the_shape(effect, shape):
    rng = np.random.default_rng(3)
    values = rng.uniform(-2, 2, 20_000)
    labels = risky(effect(values) - 1, rng)
    assert learned(BinRule(), values, labels).partition == learned(BinRule(trend=shape), values, labels).partition


def test_auto_seldom_takes_a_turn_on_noise():
    rng = np.random.default_rng(4)
    found = [learned(BinRule(), rng.random(3000), risky(np.full(3000, -1.0), rng)) for _ in range(30)]
    assert sum(follows(counts, "monotone") for counts in found) >= 26


def test_cuts_come_from_the_candidates_and_separate_pure_classes():
    values = np.arange(200.0)
    found = learned(BinRule(), values, (values > 120).astype(int)).partition
    assert found.cuts == (120.0,)
    assert set(found.cuts) <= set(candidate_partition(distribution(values), BinRule()).cuts)


def test_a_trend_among_many_classes_needs_a_positive_class():
    values, labels = rows_of([[9, 1, 1], [1, 9, 1], [1, 1, 9]])
    assert learned(BinRule(), values, labels, positive=None).partition.cuts == (0, 1)
    with pytest.raises(FoldwiseError, match="needs a positive class"):
        learned(BinRule(trend="ascending"), values, labels, positive=None)
