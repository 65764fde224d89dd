"""Rows that depend on each other are found from the data, and independent ones are left alone."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import foldwise as fw
from benchmarks import trap_tables, traps
from benchmarks.trap_tables import CLEAN, TRAPS
from tests.tables import QUICK, loans

pytestmark = pytest.mark.filterwarnings("ignore::foldwise.FoldwiseWarning")
MEMORISING = {"numeric": "quantile", "C": 1}  # one candidate, with enough bins to recognise a customer or a lot


def table_of(name, seed=0):
    return TRAPS[name](np.random.default_rng(seed))[0]


def reasons(study):
    return {column["name"]: column["reason"] for column in study.result["columns"] if not column["used"]}


@pytest.mark.parametrize("name", TRAPS)
def test_the_claim_holds_on_new_rows(name):
    runs = pd.DataFrame(traps.trial(name, seed, **MEMORISING) for seed in (1, 2))
    # One run's claim is off by 0.05 by chance. benchmarks/traps.py has the seeds to measure it closely.
    assert runs["low"].mean() <= runs["real"].mean()
    assert abs(runs["claimed"].mean() - runs["real"].mean()) < 0.09
    assert (runs["recall"][runs["met"]] >= 0.85).all()
    assert "leak" in name or runs["shuffled"].notna().all()


@pytest.mark.parametrize("name", CLEAN)
def test_independent_rows_are_left_alone(name):
    assert not any(traps.is_changed(name, seed) for seed in range(3))


@pytest.mark.parametrize("spell", ["C{}".format, lambda person: 1000 + 3 * person, lambda person: f"客户{person}"])
def test_a_repeated_id_is_a_group_and_no_input_under_any_name(spell):
    frame = trap_tables.customers(np.random.default_rng(0), 150, False, "anything", spell, months=4)
    study = fw.fit(frame, "bad", **QUICK)
    assert reasons(study) == {"anything": "repeated id"}
    assert "'anything'" in study.result["estimate"]["split"]
    assert study.estimate == fw.fit(frame, "bad", group="anything", **QUICK).estimate


def test_a_name_alone_makes_no_group():
    frame = loans(2000).assign(customer_id=[f"C{number}" for number in np.random.default_rng(0).integers(0, 80, 2000)])
    estimate = fw.fit(frame, "bad", **QUICK).result["estimate"]
    assert (estimate["split"], estimate["if_independent"]) == ("The rows were shuffled.", None)


def test_the_coarsest_id_groups_the_rows_even_with_gaps():
    frame = table_of("accounts within customers")
    frame.loc[:30, "customer_id"] = None
    assert "share 'customer_id'" in fw.fit(frame, "bad", **QUICK).result["estimate"]["split"]
    findings = fw.fit(frame[500:], "bad", test=frame[:500], **QUICK).findings
    assert any("test rows share their 'customer_id'" in finding["message"] for finding in findings)


def test_independent_shuffles_and_gives_the_figure_that_stood_beside():
    frame = table_of("lots, unnamed")
    careful, shuffled = (fw.fit(frame, "bad", independent=flag, **MEMORISING) for flag in (False, True))
    assert careful.estimate["roc_auc"].value < shuffled.estimate["roc_auc"].value - 0.1
    assert careful.result["estimate"]["if_independent"] == pytest.approx(shuffled.estimate["roc_auc"].value, abs=0.03)
    assert shuffled.result["estimate"]["if_independent"] is None
    assert "Shuffled splits would claim" in " ".join(repr(careful).split())


def test_merchants_get_the_cautious_figure_but_the_model_still_knows_them():
    rng = np.random.default_rng(0)
    merchant, traits = rng.integers(0, 200, 12_000), rng.normal(size=(200, 3))
    frame = pd.DataFrame({"merchant": [f"M{number}" for number in merchant], "amount": rng.random(12_000)})
    frame = trap_tables.labelled(
        frame.assign(size=traits[merchant, 0], age=traits[merchant, 1]), 1.5 * traits[merchant, 2] - 1, rng
    )
    study = fw.fit(frame[:6000], "bad", folds=3)
    assert study.estimate["roc_auc"].value < 0.6 < 0.75 < study.result["estimate"]["if_independent"]
    assert roc_auc_score(frame["bad"][6000:], study.model.predict_proba(frame[6000:])[:, 1]) > 0.75


def test_a_class_in_too_few_groups_is_an_error_that_names_the_way_out():
    frame = table_of("lots")
    frame["bad"] = (frame["lot"] == "L0007").astype(int)
    with pytest.raises(fw.FoldwiseError, match=r"are alike.*too few such groups.*--independent"):
        fw.fit(frame, "bad", **QUICK)


def test_made_up_rows_are_neither_learned_from_nor_counted():
    rng = np.random.default_rng(1)
    real = trap_tables.rare(rng, 1500, False, columns=8, intercept=-3)
    study = fw.fit(trap_tables.interpolated(real, rng), "bad", **QUICK)
    assert study.result["class_rows"] == pytest.approx(real["bad"].value_counts().tolist(), abs=3)
    expected = fw.fit(real, "bad", **QUICK).model.predict_proba(real)
    np.testing.assert_allclose(study.model.predict_proba(real), expected, atol=0.03)


@pytest.mark.parametrize("name", ["id under another name", "lots, unnamed", "a process that wanders", "oversampled"])
def test_the_classifier_uses_the_same_splits_unless_it_is_given_others(name):
    frame = table_of(name)
    X, y, grid = frame.drop(columns="bad"), frame["bad"].to_numpy(), {"numeric": "quantile", "C": 1}
    with pytest.warns(fw.FoldwiseWarning, match="Give cv"):
        careful = fw.Classifier(grid, scoring="roc_auc").fit(X, y)
    order = np.random.default_rng(0).permutation(len(y))
    shuffled = fw.Classifier(grid, scoring="roc_auc", cv=5).fit(X.iloc[order], y[order])
    assert careful.best_score_ < shuffled.best_score_ - 0.04
    assert len(careful.oof_scores_) == len(y)


def test_few_groups_of_independent_rows_widen_nothing_much():
    def width(seed, **how):
        study = fw.fit(loans(3000, seed).assign(g=np.arange(3000) % 20), "bad", goal="recall>=0.9", **QUICK, **how)
        assert study.threshold["met"]
        return study.estimate["roc_auc"].high - study.estimate["roc_auc"].low

    assert np.mean([width(seed, group="g") / width(seed, drop="g") for seed in range(8)]) < 1.4


def test_a_code_written_as_a_number_is_a_category_and_a_quantity_is_not():
    rng = np.random.default_rng(0)
    code, age = rng.integers(0, 100, 8000), rng.integers(18, 90, 8000)
    log_odds = rng.normal(0, 1.2, 100)[code] + np.sin(age / 6) + (age > 60) - 2
    frame = trap_tables.labelled(pd.DataFrame({"code": code + 4000, "age": age}), log_odds, rng)
    with warnings.catch_warnings(record=True, action="always") as said:
        study = fw.fit(frame, "bad", holdout=0.2, numeric="smooth")
    assert [column["kind"] for column in study.result["columns"]] == ["categorical", "numeric"]
    assert "'code' is read as categories" in str(said[0].message)
    as_text = fw.fit(frame.assign(code="M" + frame["code"].astype(str)), "bad", holdout=0.2, numeric="smooth")
    assert study.estimate["roc_auc"].value == pytest.approx(as_text.estimate["roc_auc"].value, abs=0.002)
    assert (
        fw.fit(frame, "bad", columns={"code": {"kind": "numeric"}}, **QUICK).result["columns"][0]["kind"] == "numeric"
    )


def subjects(rng, count, rows, traits=0, noise=0.0):
    who = np.repeat(np.arange(count), rows)
    fixed = rng.normal(size=(count, traits))[who] + noise * rng.normal(size=(len(who), traits))
    frame = trap_tables.measurements(np.column_stack([fixed, rng.normal(size=len(who))]))
    frame["who"] = [f"S{number}" for number in who]
    return trap_tables.shuffled(trap_tables.labelled(frame, 3 * rng.normal(size=count)[who] - 1, rng), rng)


def copied_positives(rng):
    real = trap_tables.rare(rng, 1500, False, columns=6, intercept=-3)
    frame = pd.concat([real, real[real["bad"] == 1].sample(1000, replace=True, random_state=0)])
    return frame.assign(draw=rng.random(len(frame)))


def by_year(rng):
    frame = trap_tables.measurements(rng.normal(size=(4000, 2))).assign(year=rng.integers(2018, 2023, 4000))
    return trap_tables.labelled(frame, frame["x0"] - 0.8 * (frame["year"] - 2019), rng)


DEPENDENT = {
    "long histories, with only the id in common": lambda rng: subjects(rng, 60, 60),
    "two traits and no id": lambda rng: subjects(rng, 200, 10, traits=2).drop(columns="who"),
    "ten subjects": lambda rng: subjects(rng, 10, 200, traits=4, noise=0.2),
    "copies with one column that differs": copied_positives,
    "a calendar year": by_year,
}


@pytest.mark.parametrize("name", DEPENDENT)
def test_other_kinds_of_dependence_change_the_splits(name):
    assert fw.fit(DEPENDENT[name](np.random.default_rng(0)), "bad", **QUICK).result["estimate"]["if_independent"]


def emptied_accounts(rng):
    """The frauds lie in a plane, since they take the whole balance."""
    bad, before = rng.random(4000) < 0.1, rng.lognormal(9, 1, 4000).round(2)
    amount = np.where(bad & (rng.random(4000) < 0.8), before, (before * rng.random(4000)).round(2))
    return pd.DataFrame({"x": rng.normal(size=4000), "before": before, "amount": amount, "bad": bad})


def sorted_by_branch(rng):
    branch = np.sort(rng.integers(0, 50, 4000))
    frame = trap_tables.measurements(rng.normal(size=(4000, 3))).assign(branch=[f"B{number}" for number in branch])
    return trap_tables.labelled(frame, frame["x0"] + rng.normal(0, 0.7, 50)[branch] - 1.5, rng)


def on_a_grid(rng):
    """The common class fills the grid, so nearly each of its rows lies exactly between two others."""
    frame = pd.DataFrame(rng.integers(0, 22, (8000, 3))).add_prefix("x")
    return trap_tables.labelled(frame, frame["x0"] / 10 - 5, rng)


def graded_loans(rng):
    grade = rng.integers(0, 35, 5000)
    frame = pd.DataFrame({"grade": [f"G{number}" for number in grade], "band": grade // 5, "x": rng.normal(size=5000)})
    return trap_tables.labelled(
        frame.assign(rate=(5 + grade / 2 + rng.normal(0, 0.2, 5000)).round(2)), grade / 10 - 3, rng
    )


@pytest.mark.parametrize("draw", [emptied_accounts, on_a_grid, sorted_by_branch, graded_loans])
@pytest.mark.parametrize("seed", range(3))
def test_lookalikes_are_left_alone(draw, seed):
    result = fw.fit(draw(np.random.default_rng(seed)), "bad", holdout=0.2, **QUICK).result
    assert (result["estimate"]["if_independent"], result["made_up_rows"]) == (None, 0)
    assert not [column for column in result["columns"] if column["reason"] == "repeated id"]


@pytest.mark.parametrize(
    "change", [lambda frame: np.exp(frame) * [1, 10, 100, 1000, 1, 10], lambda frame: frame[["x0", "x1"]]]
)
def test_made_up_rows_are_found_on_unequal_scales_and_in_two_columns(change):
    rng = np.random.default_rng(0)
    real = trap_tables.rare(rng, 2000, False, columns=6, intercept=-3)
    table = trap_tables.interpolated(change(real.drop(columns="bad")).assign(bad=real["bad"]), rng)
    assert fw.fit(table, "bad", **QUICK).result["class_rows"][1] == pytest.approx(real["bad"].sum(), rel=0.1)


def test_long_numbers_are_ids_unless_they_predict_the_label_as_an_amount_does():
    rng = np.random.default_rng(0)
    price, serial = rng.integers(12_000_000, 95_000_000, (2, 600))
    frame = pd.DataFrame({"price": price, "serial": serial, "by_time": np.sort(serial), "x": rng.normal(size=600)})
    frame = trap_tables.labelled(frame, price / 2e7 - np.arange(600) / 300 - 2, rng)
    study = fw.fit(frame, "bad", **QUICK)
    assert reasons(study) == {"serial": "id", "by_time": "id"}
    assert roc_auc_score(frame["bad"], study.model.predict_proba(frame)[:, 1]) > 0.7
