import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import foldwise as fw
from foldwise.metrics.intervals import METRICS
from tests.tables import QUICK, loans, matrix


@pytest.fixture(scope="module")
def study():
    return fw.fit(loans(1500), target="bad")


def test_the_result_has_the_documented_shape(study, tmp_path):
    study.save(tmp_path)
    result = json.loads((tmp_path / "result.json").read_text(encoding="utf-8"))
    assert (result["target"], result["classes"], result["positive"], result["rows"]) == ("bad", [0, 1], 1, 1500)
    assert {"numeric", "categorical", "penalty", "C"} <= set(result["chosen"])
    assert result["estimate"]["method"] == "nested"
    for name in METRICS:
        assert result["estimate"][name]["low"] < result["estimate"][name]["value"] < result["estimate"][name]["high"]
    assert result["threshold"]["goal"] == "f1"
    assert {one["name"]: one["reason"] for one in result["columns"] if not one["used"]} == {
        "id": "id",
        "fee": "constant",
    }
    assert np.sum(result["confusion"]) == 1500
    assert result["findings"] == []


def test_the_default_search_tries_every_treatment_and_finds_the_curve(study):
    board = study.leaderboard
    assert set(board["numeric"]) == {"smooth", "zscore", "minmax", "width", "quantile", "chimerge", "optimal"}
    assert board.filter("chosen").select("numeric", "tied").rows() == [("smooth", True)]
    assert not board.filter(board["numeric"] == "zscore")["tied"].any()


def test_the_estimate_covers_the_truth(study):
    fresh = loans(40_000, seed=9)
    truth = metrics.roc_auc_score(fresh["bad"], study.model.predict_proba(fresh)[:, 1])
    assert study.estimate["roc_auc"].low < truth < study.estimate["roc_auc"].high


def test_a_straight_truth_gets_the_simpler_model():
    X, y = matrix(8000, 5)
    assert fw.fit(pd.DataFrame(X).assign(y=y), "y", holdout=0.1).chosen["numeric"] in ("zscore", "minmax")


def test_a_test_table_is_measured_as_scikit_learn_would():
    train, test = loans(600), loans(500, seed=1).assign(w=np.arange(500) % 3 + 0.5)
    study = fw.fit(train.assign(w=1), "bad", test=test, weight="w", **QUICK)
    risk, flagged, y = study.model.predict_proba(test)[:, 1], study.model.predict(test), test["bad"]
    assert study.result["estimate"]["method"] == "test file"
    for name, oracle, answer in [
        ("roc_auc", metrics.roc_auc_score, risk),
        ("log_loss", metrics.log_loss, risk),
        ("average_precision", metrics.average_precision_score, risk),
        ("accuracy", metrics.accuracy_score, flagged),
        ("precision", metrics.precision_score, flagged),
        ("recall", metrics.recall_score, flagged),
        ("f1", metrics.f1_score, flagged),
    ]:
        assert study.estimate[name].value == pytest.approx(oracle(y, answer, sample_weight=test["w"]))


def test_a_label_that_training_never_saw_is_named_and_not_scored():
    test = loans(300, seed=1)
    test.loc[:19, "bad"] = 2
    study = fw.fit(loans(300), "bad", test=test, **QUICK)
    assert study.result["estimate"]["rows"] == 280
    assert any(one["kind"] == "unseen_label" and "'2'" in one["message"] for one in study.findings)


def test_preparation_does_not_leak():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 500))).assign(id=np.arange(200), y=rng.integers(0, 2, 200))
    study = fw.fit(frame, "y", numeric="optimal", bins=3, C=[0.1, 1], folds=3)
    assert abs(study.estimate["roc_auc"].value - 0.5) < 0.12
    assert "no_skill" in [one["kind"] for one in study.findings]


def test_a_rare_class_keeps_its_true_probability():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 4))).assign(y=np.arange(1000) % 100 == 0)
    study = fw.fit(frame, "y")
    assert study.model.predict_proba(frame)[:, 1].mean() == pytest.approx(0.01, abs=1e-4)
    assert "few_positives" in [one["kind"] for one in study.findings]


def test_probabilities_are_calibrated(study):
    fresh = loans(40_000, seed=9)
    risk = study.model.predict_proba(fresh)[:, 1]
    by_fifth = pd.DataFrame({"risk": risk, "bad": fresh["bad"]}).groupby(pd.qcut(risk, 5)).mean()
    np.testing.assert_allclose(by_fifth["risk"], by_fifth["bad"], atol=0.05)


@pytest.mark.parametrize("categorical", ["onehot", "woe"])
def test_a_strong_rare_level_reaches_the_model(categorical):
    frame = pd.DataFrame({"level": ["A"] * 980 + ["B"] * 20, "y": [1] * 49 + [0] * 931 + [1] * 14 + [0] * 6})
    model = fw.fit(frame, "y", categorical=categorical).model
    assert model.predict_one({"level": "B"}).probability > 0.5


def test_outliers_do_not_bend_the_smooth_model():
    frame, fresh = loans(1500), loans(5000, seed=1)
    spoiled = frame.copy()
    spoiled.loc[:11, ["income", "age"]] = [10**12, 9999]
    clean, hurt = (
        fw.fit(one, "bad", numeric="smooth", C=1, holdout=0.1).model.predict_proba(fresh) for one in (frame, spoiled)
    )
    assert np.abs(clean - hurt).mean() < 0.01


def test_groups_widen_the_intervals_when_their_rows_are_alike():
    frame = loans(200).drop(columns="id").assign(customer=np.arange(200))
    frame = frame.loc[frame.index.repeat(8)].assign(visit=np.random.default_rng(0).normal(size=1600))
    grouped, apart = (
        fw.fit(frame, "bad", group="customer", **QUICK),
        fw.fit(frame, "bad", drop="customer", independent=True, **QUICK),
    )
    widths = [one.estimate["roc_auc"].high - one.estimate["roc_auc"].low for one in (grouped, apart)]
    assert widths[0] > 2 * widths[1]


def test_challengers_are_ranked_but_cannot_win():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 2)), columns=["a", "b"]).assign(y=lambda own: own["a"] * own["b"] > 0)
    study = fw.fit(frame, "y", challenger="knn,sgd,boosting,forest", folds=2, **QUICK)
    assert set(study.leaderboard.drop_nulls("score")["model"]) == {"logistic", "knn", "sgd", "boosting", "forest"}
    assert study.leaderboard["model"][0] != "logistic"
    assert study.chosen["model"] == "logistic"


@pytest.mark.parametrize(("good", "bad"), [("味道很好", "太难吃了"), ("tasty and quick", "cold and late")])
def test_text_works_with_and_without_spaces(good, bad, tmp_path):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 300)
    padding = ["".join(rng.choice(list("的一是在不了有和人这"), 4)) for _ in y]
    frame = pd.DataFrame({"review": [pad + (good, bad)[label] for pad, label in zip(padding, y, strict=True)], "y": y})
    fw.fit(frame.assign(price=rng.normal(size=300)), "y", text="review", folds=3, out=tmp_path)
    model = fw.load(tmp_path)
    assert model.predict_one({"review": f"今天{bad}", "price": 0}).prediction == 1
    assert model.predict_one({"review": f"{good}！", "price": 0}).prediction == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"foldz": 3}, "did you mean 'folds'"),
        ({"folds": 1}, "option folds is not valid"),
        ({"numeric": "zcore"}, "did you mean 'zscore'"),
        ({"scoring": "rocauc"}, "did you mean 'roc_auc'"),
        ({"positive": "yes"}, "not one of the labels"),
        ({"pdo": 30}, "add --scorecard"),
        ({"scorecard": True, "numeric": "zscore"}, "Column 'income': a scorecard holds only bins"),
        ({"columns": {"age": {"cut": [3]}}}, "did you mean 'cuts'"),
        ({"columns": {"age": {"cuts": [3, 1]}}}, "Column 'age': The cuts"),
        ({"columns": {"job": {"mapping": {"clerk": 1}}}}, "has no number for"),
        ({"penalty": "l1", "solver": "lbfgs"}, "use auto or liblinear or saga"),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises(fw.FoldwiseError, match=message):
        fw.fit(loans(100), "bad", **options)
