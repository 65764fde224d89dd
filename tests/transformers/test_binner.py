import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris

import foldwise as fw
from tests.binning.learning import risky, rows_of

AGES = [21, 22, 23, 21, 24, 25, 22, 23, 25, 24, 21, 26, 28, 30]
METHODS = ["width", "quantile", "chimerge", "optimal"]


def column(values):
    return pd.DataFrame({"x": values})


def fitted(values, y=None, weights=None, **options):
    return fw.Binner(**options).fit(column(values), y, sample_weight=weights)


def coded(binner, values):
    return binner.transform(column(values))[:, 0].tolist()


def counts(binner):
    return binner.table("x")["count"].tolist()[: len(binner.cuts_["x"]) + 1]


def test_textbook_ages():
    assert coded(fitted(AGES, cuts=[22, 24]), AGES) == [0, 0, 1, 0, 1, 2, 0, 1, 2, 1, 0, 2, 2, 2]
    width = fitted(AGES, method="width", bins=3)
    assert width.cuts_ == {"x": [24, 27]} and counts(width) == [9, 3, 2]
    assert counts(fitted(AGES, method="quantile", bins=3)) == [5, 4, 5]


def test_kerbers_iris():
    X, y = load_iris(return_X_y=True)
    table = fitted(X[:, 0], y, method="chimerge", significance=0.9).table("x")
    expected = [[45, 6, 1], [4, 15, 2], [1, 15, 10], [0, 14, 25], [0, 0, 12]]
    assert table[["count_0", "count_1", "count_2"]][:-1].to_numpy().tolist() == expected
    assert len(counts(fitted(X[:, 0], y, method="chimerge", significance=0.5))) == 13


def test_a_printed_cut_is_the_real_cut():
    values = [0.010, 0.012, 0.015]
    assert coded(fitted(values, cuts=[0.011, 0.014]), values) == [0, 1, 2]
    labels = coded(fitted(values, cuts=[0.011, 0.014], output="label"), values)
    assert labels == ["(-inf, 0.011]", "(0.011, 0.014]", "(0.014, inf)"]


def test_a_value_on_a_cut_goes_left():
    values = [0.70, 0.72, 0.72, 0.75]
    binner = fitted(values, cuts=[0.72])
    assert counts(binner) == [3, 1] and coded(binner, values) == [0, 0, 0, 1]


def test_equal_widths_have_no_float_noise():
    assert fitted([0, 0.6, 1], method="width", bins=5).cuts_["x"] == [0.2, 0.4, 0.6, 0.8]


def test_ties_do_not_collapse_quantile_bins():
    assert counts(fitted([0] * 8 + [5, 9], method="quantile", bins=3)) == [8, 1, 1]


@pytest.mark.parametrize("method", METHODS)
def test_tiny_units(method):
    tiny, plain, y = [1e-10, 2e-10, 3e-10, 4e-10], [1, 2, 3, 4], [0, 0, 1, 1]
    for values in (tiny, plain):
        assert coded(fitted(values, y, method=method, bins=2), values) == y


def test_one_class_bins_and_smoothing():
    levels, y = rows_of([[10, 0], [80, 10]])
    binner = fitted(np.array(["A", "B"])[levels], y, output="woe")
    assert binner.groups_["x"] == [["A"], ["B"]] and coded(binner, ["A"]) == pytest.approx([-2.494], abs=1e-3)
    values, y = rows_of([[1, 0], [899, 100]])
    assert coded(fitted(values, y, cuts=[0], output="woe"), [0]) == pytest.approx([-0.747], abs=1e-3)


def test_an_empty_bin_is_neutral():
    binner = fitted([1, 2, 9, 10], [0, 0, 1, 0], method="width", bins=3, output="woe")
    assert counts(binner) == [2, 0, 2] and coded(binner, [5]) == [0]


@pytest.mark.parametrize("method", METHODS)
def test_given_cuts_are_kept_whatever_the_limits(method):
    values, y = rows_of([[9, 1], [6, 4], [8, 2], [5, 5]])
    assert fitted(values + 1, y, method=method, bins=2, cuts=[1.5, 2.5, 3.5]).cuts_["x"] == [1.5, 2.5, 3.5]


@pytest.mark.parametrize("method", METHODS)
def test_both_limits_are_honoured(method):
    values, y = rows_of([[5, 0], [0, 5]] * 10)
    found = counts(fitted(values, y, method=method, bins=5, min_share=0.05))
    assert 1 < len(found) <= 5 and min(found) >= 5


@pytest.mark.parametrize("method", METHODS)
def test_a_strong_rare_level_survives(method):
    levels, y = rows_of([[931, 49], [6, 14]])
    assert fitted(np.array(["A", "B"])[levels], y, method=method).groups_["x"] == [["A"], ["B"]]


def test_missing_values_have_their_own_evidence():
    binner = fitted([np.nan] * 4 + [1, 2, 3, 4], [1, 1, 1, 0, 1, 0, 0, 0], output="woe")
    assert [*coded(binner, [None]), binner.table("x")["woe"].iloc[-1]] == pytest.approx([1.0986] * 2, abs=1e-4)


def test_a_special_code_leaves_its_range():
    values = [0, 0, np.nan, 0.05, 3]
    labels = coded(fitted(values, cuts=[0.1], special=[0], output="label"), values)
    assert labels == ["= 0", "= 0", "(missing)", "(-inf, 0.1]", "(0.1, inf)"]


@pytest.mark.parametrize("method", METHODS)
def test_weights_equal_repeats_and_rows_match_by_position(method):
    values = pd.Series([1, 2, 3], index=[10, 11, 12])
    weighted = fitted(values, pd.Series([0, 1, 1]), [3, 1, 2], method=method, bins=2)
    assert weighted.table("x").equals(fitted([1, 1, 1, 2, 3, 3], [0, 0, 0, 1, 1, 1], method=method, bins=2).table("x"))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("library", [pd, pl])
def test_table_and_every_output_agree_on_many_rows(method, library):
    rng = np.random.default_rng(0)
    x = rng.normal(size=70_000).round(2)
    y = risky(x - 1, rng)
    x[:900], x[900:2000] = np.nan, 0
    X = library.DataFrame({"x": x, "job": rng.choice(list("abcd"), len(x))})
    options = {"method": method, "special": [0], "missing_to": {"job": 0}}
    binner = fw.Binner(**options).fit(X, y)
    index, woe = binner.transform(X), fw.Binner(**options, output="woe").fit_transform(X, y)
    for at, name in enumerate(X.columns):
        table = binner.table(name)
        assert isinstance(table, library.DataFrame)
        assert_array_equal(table["count_1"], np.bincount(index[:, at], y, len(table)))
        assert_array_equal(woe[:, at], table["woe"].to_numpy()[index[:, at]])
        assert binner.iv_[name] == pytest.approx(table["iv"].sum())
    sparse = fw.Binner(**options, output="onehot", sparse_output=True).fit_transform(X, y)
    assert_array_equal(sparse.toarray(), fw.Binner(**options, output="onehot").fit_transform(X, y))
    assert (sparse.sum(axis=1) == 2).all()


@pytest.mark.filterwarnings("ignore:Setting an item")
def test_optimal_bins_match_the_information_of_optbinnings_tree_cuts():
    optbinning = pytest.importorskip("optbinning")
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5000, 4))
    y = risky(X @ [1, 0.6, 0.3, 0.1] - 2, rng)
    peers = [optbinning.OptimalBinning(monotonic_trend="ascending").fit(x, y).binning_table.build() for x in X.T]
    binner = fw.Binner(bins=20, trend="ascending").fit(X, y)
    # The two choose among different candidates, so neither is bound to be ahead.
    assert sum(binner.iv_.values()) >= 0.999 * sum(table["IV"]["Totals"] for table in peers)
    for at in range(4):
        table = binner.table(at)[:-1]
        assert table["count"].min() >= 250 and (np.diff(table["rate"]) > 0).all()


def test_a_real_table(public_tables):
    X = pl.read_csv(public_tables / "hmeq.csv", infer_schema_length=None)
    binner = fw.Binner().fit(X.drop("BAD"), X["BAD"])
    assert max(binner.iv_, key=binner.iv_.get) == "DEBTINC" and set(binner.groups_) == {"REASON", "JOB"}


def test_quantiles_match_pandas():
    x = np.random.default_rng(0).lognormal(size=1000)
    assert coded(fitted(x, bins=8), x) == pd.qcut(x, 8, labels=False).tolist()


def test_settings_for_each_column():
    X = pd.DataFrame({"age": AGES, "years": AGES, "grade": [1, 2] * 7})
    binner = fw.Binner({"age": "width"}, bins=3, cuts={1: [25]}, groups={"grade": [[2], [1]]}, output="onehot").fit(X)
    assert binner.cuts_ == {"age": [24, 27], "years": [25]} and binner.groups_ == {"grade": [["2"], ["1"]]}
    assert binner.get_feature_names_out()[-4:].tolist() == ["years_(-inf, 25]", "years_(25, inf)", "grade_2", "grade_1"]


def test_many_classes_get_evidence_for_each():
    X, y = load_iris(return_X_y=True)
    binner = fw.Binner(output="woe").fit(X[:, 2:3], y)
    assert binner.get_feature_names_out().tolist() == ["x0_0", "x0_1", "x0_2"]
    assert (binner.transform(X[:, 2:3]).argmax(axis=1) == y).mean() > 0.9
    chosen = fw.Binner(cuts=binner.cuts_, output="woe", positive=2).fit_transform(X[:, 2:3], y)
    assert_allclose(chosen[:, 0], binner.transform(X[:, 2:3])[:, 2])


def test_an_unsupervised_method_ignores_a_regression_target():
    assert fitted(AGES, np.array(AGES) / 7, method="quantile").iv_ == {}


def test_a_setting_that_the_method_lacks_is_reported():
    with pytest.warns(fw.FoldwiseWarning, match="trend is ignored"):
        fitted(AGES, method="width", trend="ascending")


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({"method": "optimal"}, None, "requires y"),
        ({"method": "chimerge"}, [1] * 14, "one class"),
        ({}, [0.5] * 14, "continuous"),
        ({}, [0, 1, None, 1, 0, 1, 0] * 2, "blank labels"),
        ({}, ["a", np.nan] * 7, "contains NaN"),
        ({}, [0, 1], "14 rows but y has 2"),
        ({"bins": {"X": 3}}, None, "no column 'X'"),
        ({"cuts": {"x": [3, 1]}}, None, "Column 'x'.*do not rise"),
        ({"output": "codes"}, None, "Unknown output"),
    ],
)
def test_bad_input_is_refused(options, y, message):
    with pytest.raises(fw.FoldwiseError, match=message):
        fitted(AGES, y, **options)


def test_the_plot_shows_the_table():
    pytest.importorskip("matplotlib").use("agg")
    binner = fitted([*AGES, None], [0, 1, 0] * 5, cuts=[22, 24])
    bars, lines = binner.plot("x").axes
    assert [bar.get_height() for bar in bars.patches] == [5, 4, 5, 1]
    assert_allclose(lines.lines[0].get_ydata(), binner.table("x")["rate"][:3])
