"""`foldwise bins` finds the Binner's bins, whatever the unit of the weights."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import foldwise as fw
from foldwise.prepare.binning.rule import METHODS
from tests.binning.learning import risky
from tests.cli.running import run


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=2000).round(2), "job": rng.choice(list("abcdef"), 2000)})
    table["bad"] = risky(table.x + (table.job == "a") - 1, rng)
    table.loc[:39, ["x", "bad"]] = np.nan, 1  # a slot with one class, whose weight of evidence counts rows
    return table


def bins(table, folder, *options):
    table.to_csv(folder / "in.csv", index=False)
    run("bins", str(folder / "in.csv"), "--target", "bad", "--out", str(folder / "out.csv"), *options)
    return pd.read_csv(folder / "out.csv")


@pytest.mark.parametrize("method", METHODS)
def test_the_command_and_the_binner_agree(table, method, tmp_path):
    found, binner = bins(table, tmp_path, "--method", method), fw.Binner(method).fit(table[["x", "job"]], table.bad)
    for name in ("x", "job"):
        rows = found[found.column == name].drop(columns="column").reset_index(drop=True)
        pd.testing.assert_frame_equal(rows, binner.table(name))


@pytest.mark.parametrize("options", [("--method", "chimerge"), ("--scorecard",)])
@pytest.mark.parametrize("unit", [0.001, 1000])
def test_the_unit_of_the_weights_changes_only_the_counts(table, options, unit, tmp_path):
    weights = np.random.default_rng(1).integers(1, 4, len(table))
    plain, scaled = (bins(table.assign(w=weights * k), tmp_path, "--weight", "w", *options) for k in (1, unit))
    counts = ["count", "count_0", "count_1"]
    pd.testing.assert_frame_equal(scaled.drop(columns=counts), plain.drop(columns=counts))
    assert scaled[counts].to_numpy() == approx(plain[counts].to_numpy() * unit)
