import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

import foldwise as fw
from tests.tables import loans


def columns_of(study):
    return {one["name"]: one for one in study.result["columns"] if one["in_model"]}


@settings(max_examples=8)
@given(seed=st.integers(0, 1000), penalty=st.sampled_from(["l2", "none"]), form=st.sampled_from(["woe", "onehot"]))
def test_a_riskier_bin_never_earns_more_even_with_near_twins(seed, penalty, form):
    frame = loans(500, seed)
    frame["twin"] = frame["income"] * np.random.default_rng(seed).normal(1, 0.05, 500)
    study = fw.fit(
        frame, "bad", scorecard=True, penalty=penalty, categorical=form, max_correlation=1, min_iv=0, holdout=0.2
    )
    for column in columns_of(study).values():
        bins = pd.DataFrame(column["bins"]).query("count > 0")
        assert bins.sort_values("woe")["points"].is_monotonic_decreasing
        ordinary = bins[bins["bin"].str.contains("inf|]")]["rate"]
        assert column["name"] == "age" or ordinary.is_monotonic_increasing or ordinary.is_monotonic_decreasing


def test_points_add_up_and_follow_the_scale():
    frame = loans(800)
    study = fw.fit(frame, "bad", scorecard=True, base_score=700, base_odds=20, pdo=30)
    model, scores = study.model.value, study.model.points(frame)
    risk = study.model.predict_proba(frame)[:, 1]
    np.testing.assert_allclose(scores, 700 + 30 * np.log2((1 - risk) / risk / 20), atol=1e-9)
    row = {"income": 9000.0, "age": 30.0, "job": "driver", "noise": 0.0}
    parts = [
        columns_of(study)[term.name]["bins"][term.partition.slot(row[term.name])]["points"] for term in model.terms
    ]
    assert study.model.predict_one(row).score == model.scale.score(model.intercept)[0] + sum(parts)
    assert all(
        len(f"{cut:g}".rstrip("0")) <= 4 for term in model.terms if term.name == "income" for cut in term.partition.cuts
    )


def test_columns_are_screened_by_information_correlation_and_number():
    frame = loans(3000).assign(twin=lambda own: own["income"] * 2)
    kept = set(columns_of(fw.fit(frame, "bad", scorecard=True, min_iv=0.05, holdout=0.2)))
    assert kept in ({"income", "age", "job"}, {"twin", "age", "job"})
    assert len(columns_of(fw.fit(frame, "bad", scorecard=True, max_columns=2, holdout=0.2))) == 2


def test_the_coefficient_table_matches_the_textbook_formulas():
    frame = loans(3000)
    study = fw.fit(frame, "bad", scorecard=True, categorical="woe", penalty="none", pdo=2000, holdout=0.2)
    table, columns = pd.DataFrame(study.result["coefficients"]["rows"]), columns_of(study)
    woe = np.column_stack(
        [
            [
                columns[term.name]["bins"][
                    term.partition.slot(value if value == value or term.name != "job" else None)
                ]["woe"]
                for value in frame[term.name]
            ]
            for term in study.model.value.terms
        ]
    )
    peer = fw.LogisticRegression("none", solver="newton-cg", tol=1e-10).fit(woe, frame["bad"])
    risk, X = expit(peer.decision_function(woe)), np.column_stack([np.ones(3000), woe])
    np.testing.assert_allclose(table["coefficient"], peer.coef_[0], atol=5e-3)
    np.testing.assert_allclose(
        table["standard_error"], np.sqrt(np.linalg.inv((X.T * risk * (1 - risk)) @ X).diagonal())[1:], rtol=1e-2
    )
    np.testing.assert_allclose(table["vif"], np.linalg.inv(np.corrcoef(woe.T)).diagonal())


@pytest.mark.parametrize("scorecard", [True, False])
def test_given_cuts_groups_special_codes_and_missing_are_obeyed(scorecard):
    frame = loans(1500)
    frame.loc[::9, "age"] = -1
    columns = {
        "age": {"cuts": [30, 45, 65], "special": [-1]},
        "income": {"cuts": [15_000, 25_000], "missing_to": 1},
        "job": {"groups": [["driver"], ["clerk", "教师", "o'neil & co"]]},
    }
    used = columns_of(fw.fit(frame, "bad", scorecard=scorecard, columns=columns, holdout=0.2))
    labels = {name: [one["bin"] for one in used[name]["bins"]] for name in columns}
    assert labels["age"] == ["(-inf, 30]", "(30, 45]", "(45, 65]", "(65, inf)", "= -1", "(missing)"]
    assert labels["income"] == ["(-inf, 15000]", "(15000, 25000], (missing)", "(25000, inf)"]
    assert labels["job"][:2] == ["driver", "clerk, 教师, o'neil & co"]


def test_a_given_trend_and_mapping_shape_the_effects():
    columns = {"age": {"trend": "valley"}, "job": {"mapping": {"clerk": 1, "教师": 2, "o'neil & co": 3, "driver": 4}}}
    used = columns_of(fw.fit(loans(3000), "bad", columns=columns, holdout=0.2))
    ages = np.sign(np.diff([one["effect"][0] for one in used["age"]["bins"][:-1]]))
    assert list(ages) == sorted(ages)
    assert (ages[0], ages[-1]) == (-1, 1)
    assert np.ptp(np.diff([one["effect"][0] for one in used["job"]["bins"][:4]])) < 1e-9
