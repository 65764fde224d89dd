import numpy as np
import pandas as pd
import pytest

import foldwise as fw
from benchmarks.simulation import trial
from tests.tables import QUICK, loans, matrix


def test_a_small_simulation_covers_and_keeps_its_promise():
    trials = pd.DataFrame(trial("linear", 600, 0.35, "recall>=0.9", seed, numeric="zscore", C=1) for seed in range(60))
    assert trials["met"].all()
    assert trials[["auc_covered", "recall_covered"]].mean().min() >= 0.9
    assert trials["held"].mean() >= 0.85
    assert abs(trials["auc_error"].mean()) < 0.01
    assert trials["recall"].mean() < 0.95


@pytest.mark.parametrize(("goal", "needed"), [("recall>=0.99", 230), ("recall>=1", None)])
def test_a_goal_beyond_the_data_takes_the_most_cautious_threshold(goal, needed):
    frame = loans(300)
    study = fw.fit(frame, "bad", goal=goal, **QUICK)
    assert (study.threshold["met"], study.threshold["positives_needed"]) == (False, needed)
    assert study.findings[0]["kind"] == "goal"
    assert study.model.predict(frame)[frame["bad"] == 1].all()


def test_a_cost_puts_the_threshold_near_the_break_even_probability():
    assert fw.fit(loans(6000), "bad", goal="cost=4", holdout=0.1).threshold["value"] == pytest.approx(0.2, abs=0.05)


def test_a_precision_goal_holds_on_new_rows():
    study, fresh = fw.fit(loans(3000), "bad", goal="precision>=0.55", **QUICK), loans(20_000, seed=1)
    assert study.threshold["met"]
    assert fresh["bad"][study.model.predict(fresh) == 1].mean() >= 0.55


def test_with_more_classes_a_goal_is_for_the_named_one():
    X, y = matrix(12_000, classes=3)
    frame = pd.DataFrame(X).assign(y=np.array(["ok", "scratch", "dent"])[y])
    with pytest.raises(fw.FoldwiseError, match="name it with --positive"):
        fw.fit(frame[:900], "y", goal="recall>=0.9")
    study = fw.fit(frame[:900], "y", goal="recall>=0.9", positive="dent", **QUICK)
    predicted = study.model.predict(frame[900:])
    assert (predicted[y[900:] == 2] == "dent").mean() >= 0.9
    assert set(predicted) == {"ok", "scratch", "dent"}
    assert "'dent' rows" in study.result["price"]


def test_a_promise_that_unseen_rows_refute_is_withdrawn():
    test = loans(1000, seed=1).assign(income=lambda own: own["income"] * 3)
    study = fw.fit(loans(1000), "bad", goal="recall>=0.9", test=test, **QUICK)
    assert not study.threshold["met"]
    assert "met in tuning" in study.findings[0]["message"]


@pytest.mark.parametrize("seed", range(12))
def test_a_recall_promise_holds_where_many_rows_share_a_score(seed):
    rng = np.random.default_rng(seed)
    risks = np.array([0.07, 0.15, 0.3])  # the safest level holds 13% of the positives
    level = rng.integers(0, 3, 3000)
    frame = pd.DataFrame({"grade": np.array(list("abc"))[level], "y": rng.random(3000) < risks[level]})
    model = fw.fit(frame, "y", goal="recall>=0.9", holdout=0.1, **QUICK).model
    assert model.predict(pd.DataFrame({"grade": list("abc")})).all()
