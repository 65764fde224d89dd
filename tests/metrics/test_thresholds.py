import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.special import expit, logit, ndtr

from foldwise import FoldwiseError
from foldwise.metrics.promises import interpolated_threshold, positives_needed
from foldwise.metrics.ranking import rank
from foldwise.metrics.thresholds import choose_threshold, price
from foldwise.settings.goal import Goal, parse_goal


def separated(positives, negatives=50):
    """Distinct scores, with every positive above every negative."""
    scores = np.linspace(0.99, 0.01, positives + negatives)
    return scores, np.arange(len(scores)) < positives


def choose(goal, scores, truth, confidence=0.9, weights=None, evidence=None):
    return choose_threshold(parse_goal(goal), confidence, rank(scores, truth, weights), evidence)


@given(st.lists(st.tuples(st.integers(0, 8), st.booleans(), st.integers(1, 3)), min_size=1, max_size=30))
def test_no_other_threshold_does_better(rows):
    eighths, truth, weights = map(np.array, zip(*rows, strict=True))

    def merits(threshold):
        flagged = eighths / 8 >= threshold
        hits, alarms, misses = (weights @ cell for cell in (flagged & truth, flagged & ~truth, ~flagged & truth))
        f1 = 2 * hits / max(2 * hits + alarms + misses, 1)
        return {"f1": f1, "accuracy": -alarms - misses, "cost=5": -alarms - 5 * misses}

    for goal in merits(0):
        chosen = choose(goal, eighths / 8, truth, weights=weights).value
        assert merits(chosen)[goal] == approx(max(merits(step / 8)[goal] for step in range(10)))
        assert chosen == 0 or chosen not in eighths / 8


def test_scores_that_differ_by_float_noise_stay_together():
    scores = np.array([0.9, 0.5 + 1e-15, 0.5, 0.1])
    assert choose("f1", scores, [True, True, False, False]).value == approx(0.3)


@pytest.mark.parametrize(
    ("recall", "confidence", "needed"), [(0.9, 0.9, 22), (0.95, 0.9, 45), (0.99, 0.9, 230), (0.99, 0.95, 299)]
)
def test_positives_needed_for_a_recall(recall, confidence, needed):
    assert positives_needed(recall, confidence) == needed
    assert choose(f"recall>={recall}", *separated(needed), confidence).met
    scores, truth = separated(needed - 1)
    short = choose(f"recall>={recall}", scores, truth, confidence)
    assert not short.met and short.positives_needed == needed and f"at least {needed} " in str(short.message)
    assert ((scores >= short.value) == truth).all()
    assert short.promised == approx((1 - confidence) ** (1 / (needed - 1)))


def test_a_thousand_positives_allow_four_misses():
    scores, truth = separated(1000)
    assert (scores[truth] < choose("recall>=0.99", scores, truth, 0.95).value).sum() == 4


@pytest.mark.parametrize("goal", ["recall>=1", "precision>=1"])
def test_perfection_is_never_promised(goal):
    chosen = choose(goal, *separated(500))
    assert not chosen.met and chosen.positives_needed is None and 0.95 < chosen.promised < 1


@pytest.mark.parametrize("positives", range(9, 70))
def test_a_perfect_ranking_meets_a_precision_from_the_fewest_positives_on(positives):
    scores, truth = separated(positives)
    chosen = choose("precision>=0.8", scores, truth)
    assert chosen.positives_needed == 11 and chosen.met == (positives >= 11)
    assert not (scores[~truth] >= chosen.value).any() or not chosen.met
    assert chosen.met or chosen.promised < 0.8


def test_a_precision_out_of_reach_says_whether_more_rows_would_help():
    scores = np.repeat([0.8, 0.1], 100)
    truth = np.arange(200) < 83
    close = choose("precision>=0.8", scores, truth)
    assert not close.met and 0.7 < close.promised < 0.8
    times = math.ceil(close.positives_needed / 83)
    assert choose("precision>=0.8", np.tile(scores, times), np.tile(truth, times)).met
    far = choose("precision>=0.9", scores, truth)
    assert far.positives_needed is None and "unlikely to help" in str(far.message)


@pytest.mark.parametrize("goal", ["recall>=0.9", "precision>=0.8"])
def test_evidence_counts_and_weights_alone_do_not(goal):
    scores, truth = separated(10)
    heavy = np.full(len(scores), 100.0)
    assert choose(goal, scores, truth, weights=heavy).met
    assert choose(goal, scores, truth, weights=heavy, evidence=(10, 50)).promised == approx(
        choose(goal, scores, truth).promised
    )


@pytest.mark.parametrize(
    ("goal", "rows", "base_rate", "gap", "negative_weight", "most_slack"),
    [
        ("recall>=0.9", 300, 0.15, 2, 1, 0.07),
        ("recall>=0.9", 2000, 0.1, 0, 1, 0.04),
        ("precision>=0.5", 300, 0.1, 3, 1, 0.25),
        ("precision>=0.8", 3000, 0.2, 2, 1, 0.05),
        ("precision>=0.6", 2000, 0.5, 2, 8, 0.1),
        ("precision>=0.3", 1000, 0.295, 0, 1, None),
    ],
)
def test_promises_hold_on_new_data(goal, rows, base_rate, gap, negative_weight, most_slack):
    """Each class's log-odds are normal, so the true recall and precision of a threshold are known."""
    random, wanted, runs = np.random.default_rng(0), parse_goal(goal), 600
    slack = []
    for _ in range(runs):
        truth = random.random(rows) < base_rate
        scores, weights = expit(random.normal(size=rows) + gap * truth), np.where(truth, 1, negative_weight)
        chosen = choose(goal, scores, truth, weights=weights, evidence=(truth.sum(), (~truth).sum()))
        recall, alarms = ndtr(gap - logit(chosen.value)), ndtr(-logit(chosen.value))
        precision = 1 / (1 + negative_weight * (1 - base_rate) * alarms / (base_rate * recall))
        if chosen.met:
            slack.append((recall if wanted.kind == "recall" else precision) - wanted.value)
    assert np.sum(np.less(slack, 0)) / runs <= 0.1 + 2 * math.sqrt(0.09 / runs)
    if most_slack:
        assert len(slack) > 0.9 * runs and np.mean(slack) < most_slack


@pytest.mark.parametrize(
    ("figures", "words"),
    [
        ((0.95, 0.11, 0.18), "To catch 95% of 'bad' rows, flag 18% of all rows; 1 in 9 of those is 'bad'."),
        ((0.9996, 0.62, 0.0004), "To catch 99.96% of 'bad' rows, flag 0.04% of all rows; 62% of those are 'bad'."),
        ((1, 1, 1), "To catch 100% of 'bad' rows, flag 100% of all rows; all of those are 'bad'."),
        ((0, math.nan, 0), "No rows are flagged, so no 'bad' rows are caught."),
        ((math.nan, 0, 0.1), "The threshold flags 10% of rows, and none of those is 'bad'."),
    ],
)
def test_price(figures, words):
    assert str(price(*figures, "bad")) == words


@pytest.mark.parametrize(
    ("text", "canonical"),
    [
        (" F1 ", "f1"),
        ("cost = 5.0", "cost=5"),
        ("Recall ≥ 99.9 %", "recall>=0.999"),
        ("precision>=.80", "precision>=0.8"),
        ("precision>=0.00001", "precision>=1e-05"),
    ],
)
def test_goals_are_read_and_written(text, canonical):
    assert str(parse_goal(text)) == canonical and parse_goal(canonical) == parse_goal(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("recall", "in a shell"),
        ("recall>=95", "at most 1"),
        ("precision>=0", "above 0"),
        ("cost=-1", "above 0"),
        *((text, "Unknown goal") for text in ("", "auc", "cost", "recall<=0.9", "recall>=nan", "f1>=0.5")),
    ],
)
def test_bad_goals_are_explained(text, message):
    with pytest.raises(FoldwiseError, match=message):
        parse_goal(text)


def test_confidence_is_a_probability():
    with pytest.raises(FoldwiseError, match="between 0 and 1"):
        choose_threshold(Goal("recall", 0.9), 90, rank(*separated(5)))


def test_an_interpolated_recall_threshold_holds_about_as_often_as_stated():
    rng, held = np.random.default_rng(0), []
    for _ in range(1500):
        scores = rng.random(50)  # for uniform scores, the recall at a threshold is 1 less that threshold
        held.append(1 - interpolated_threshold(0.9, 0.9, rank(scores, np.ones(50, bool)), (50, 0)) >= 0.9)
    assert 0.885 < np.mean(held) < 0.935  # one miss allowed, with no interpolation, gives 0.966
