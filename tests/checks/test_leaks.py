"""Columns that record the outcome are left out by their form, and strong measurements stay."""

import json

import numpy as np
import pytest

import foldwise as fw
from benchmarks.trap_tables import TRAPS
from tests.cli import running
from tests.tables import QUICK, loans

pytestmark = pytest.mark.filterwarnings("ignore::foldwise.FoldwiseWarning")
FRAME = loans(3000)
BAD = FRAME["bad"].to_numpy() == 1
RNG = np.random.default_rng(0)
CHANCE, AMOUNT = RNG.random(3000), RNG.lognormal(5, 1, 3000).round(2)

LEAKS = {
    "a fee for a third": {"fee": np.where(BAD & (CHANCE < 0.33), AMOUNT, np.nan)},
    "zero or blank otherwise": {"fee": np.where(BAD & (CHANCE < 0.5), AMOUNT, np.where(CHANCE > 0.8, np.nan, 0.0))},
    "a few strays": {"fee": np.where(np.where(BAD, CHANCE < 0.8, CHANCE < 0.003), AMOUNT, 0.0)},
    "filled for the good": {"fee": np.where(~BAD & (CHANCE < 0.5), AMOUNT, np.nan)},
    "flags that cover a class": {f"flag_{at}": BAD & ((CHANCE * 12).astype(int) == at) for at in range(12)},
    "another model's score": {"score": np.where(BAD, 1 - CHANCE / 50, CHANCE / 1000)},
    "one level of a status": {"status": np.where(BAD & (CHANCE < 0.5), "written off", RNG.choice(list("abc"), 3000))},
    "a stand-in value": {"score": np.where(BAD & (CHANCE < 0.6), -999, AMOUNT)},
    "wiped, among a few other gaps": {"balance": np.where(np.where(BAD, CHANCE < 0.9, CHANCE < 0.025), np.nan, AMOUNT)},
    "a status": {"status": np.where(BAD, "written off", np.where(CHANCE < 0.5, "open", "repaid"))},
}
HONEST = {
    "separates well": {"gauge": 5 * BAD + RNG.normal(size=3000)},
    "a flag that protects": {"long_contract": ~BAD & (CHANCE < 0.4)},
    "a strong rare flag": {"alert": np.where(BAD, CHANCE < 0.2, CHANCE < 0.01)},
    "gaps that carry signal": {"debt": np.where(np.where(BAD, CHANCE < 0.7, CHANCE < 0.1), np.nan, AMOUNT)},
    "two columns that are mostly equal": {"asked": AMOUNT, "lent": np.where(CHANCE < 0.1 + 0.1 * BAD, 1.0, AMOUNT)},
}


@pytest.mark.parametrize("name", LEAKS)
def test_a_leak_is_left_out_of_the_model_and_the_estimate(name):
    study = fw.fit(FRAME.assign(**LEAKS[name]), "bad", **QUICK)
    assert set(study.leaks) == set(LEAKS[name]) == {one["column"] for one in study.findings if one["kind"] == "leak"}
    assert study.estimate["roc_auc"].value == pytest.approx(fw.fit(FRAME, "bad", **QUICK).estimate["roc_auc"].value)
    assert not set(study.model.columns) & set(LEAKS[name])


@pytest.mark.parametrize("name", HONEST)
def test_a_strong_measurement_stays(name):
    assert not fw.fit(FRAME.assign(**HONEST[name]), "bad", **QUICK).leaks


def test_of_two_equal_columns_the_one_that_was_overwritten_goes():
    frame = TRAPS["leak in two equal columns"](np.random.default_rng(0))[0]
    study = fw.fit(frame.assign(paid_in_all=frame["repaid"] * 1.1), "bad", **QUICK)
    assert set(study.leaks) == {"repaid", "paid_in_all"}
    assert "differs from 'lent'" in study.findings[0]["message"]


def test_leaks_that_share_a_default_do_not_implicate_an_honest_column():
    answers = {f"answer_{at}": np.where(BAD & (RNG.random(3000) < 0.6), at + 2, -1) for at in range(2)}
    assert set(fw.fit(FRAME.assign(**answers, calls=RNG.poisson(0.5, 3000)), "bad", **QUICK).leaks) == set(answers)


def test_a_flag_on_one_bad_lot_is_a_coincidence():
    frame = TRAPS["lots"](np.random.default_rng(0))[0]
    worst = frame.groupby("lot")["bad"].mean().nlargest(2).index
    frame.loc[frame["lot"].isin(worst), "bad"] = 1
    assert not fw.fit(frame.assign(new_tool=frame["lot"].isin(worst)), "bad", **QUICK).leaks


def test_the_exit_status_asks_for_drop_or_keep(tmp_path):
    FRAME.assign(**LEAKS["a fee for a third"]).to_csv(data := tmp_path / "loans.csv", index=False)

    def fit(*options):
        done = running.run("fit", data, "--target", "bad", "--out", tmp_path / "run", *running.QUICK, *options)
        return done, json.loads((tmp_path / "run" / "result.json").read_text())

    done, _ = fit()
    assert done.status == 3
    assert "'fee'" in done.out and "--keep" in done.out
    assert fit("--drop", "fee")[0].status == 0
    done, result = fit("--keep", "fee")
    assert done.status == 0
    assert next(column for column in result["columns"] if column["name"] == "fee")["in_model"]
    assert "both --keep and --drop" in fit("--keep", "fee", "--drop", "fee")[0].err


@pytest.mark.parametrize(
    ("file", "target", "leaks"),
    [
        ("ai4i2020.csv.gz", "Machine failure", {"TWF", "HDF", "PWF", "OSF"}),
        ("injection_moulding.csv.gz", "PassOrFail", {"Reason"}),
        ("penguins_raw.csv", "Species", set()),
        ("dry_bean.xlsx", "Class", set()),
        ("hmeq.csv", "BAD", set()),
    ],
)
def test_public_tables(public_tables, file, target, leaks):
    assert set(fw.fit(public_tables / file, target, holdout=0.3, **QUICK).leaks) == leaks
