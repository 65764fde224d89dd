"""Kinds of table on which a fit can go wrong without saying so, each with its right answer."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

import foldwise as fw
from foldwise.linear.screening import Screen, screened
from foldwise.prepare.folds import prepare
from foldwise.prepare.packed import pack_matrix
from foldwise.prepare.recipe import Recipe, plan
from tests.cli.running import run
from tests.tables import QUICK

pytestmark = pytest.mark.filterwarnings("ignore::foldwise.FoldwiseWarning")

CARDS = [{"scorecard": True, "categorical": form} for form in ("woe", "onehot")]


def labels(rng, log_odds):
    return (rng.random(len(log_odds)) < expit(log_odds)).astype(int)


def risk(model, **columns):
    return model.predict_proba(pd.DataFrame(columns))[:, 1]


def turns(values):
    """The directions that the values take, without repeats: [1, -1] is a peak."""
    signs = np.sign(np.diff(values))
    signs = signs[signs != 0]
    return signs[np.diff(signs, prepend=0) != 0].tolist()


@pytest.mark.parametrize("seed", range(8, 14))
def test_noise_gives_a_model_with_no_skill(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"x": rng.normal(size=600), "bad": (rng.random(600) < 0.3).astype(int)})
    assert fw.fit(table, "bad").estimate["roc_auc"].value == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize(
    "options", [{"numeric": "zscore", "penalty": "l1", "C": 1e-6}, {"scorecard": True, "min_iv": 5}]
)
def test_a_model_with_no_terms_is_saved_scored_and_exported(options, tmp_path):
    table = pd.DataFrame({"x": np.random.default_rng(0).normal(size=400), "bad": np.arange(400) % 4 == 0})
    study = fw.fit(table, "bad", **options)
    assert study.model.value.terms == ()
    study.save(tmp_path / "run")
    model = fw.load(tmp_path / "run")
    np.testing.assert_allclose(model.predict_proba(table)[:, 1], np.full(400, 0.25), atol=0.005)
    assert "probability" in model.to_sql("sqlite")


@pytest.mark.parametrize("penalty", ["l1", "elasticnet", "l2"])
@pytest.mark.parametrize(("large", "small"), [(1e5, 1e-2), (1e9, 1.0), (1.0, 1e-12), (1e-6, 1e-6)])
def test_a_column_in_small_units_enters(penalty, large, small):
    rng = np.random.default_rng(0)
    z = rng.normal(size=(4000, 2))
    X, y = z * [large, small], labels(rng, z @ [0.2, 1.3])
    model = fw.Classifier({"numeric": "none", "penalty": penalty}).fit(X[:2000], y[:2000])
    best = roc_auc_score(y[2000:], z[2000:] @ [0.2, 1.3])
    assert roc_auc_score(y[2000:], model.predict_proba(X[2000:])[:, 1]) == pytest.approx(best, abs=0.005)


@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_a_category_enters_beside_a_column_in_large_units(penalty):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"amount": rng.normal(0, 1e6, 2000), "plan": rng.choice(["a", "b"], 2000)})
    model = fw.Classifier({"numeric": "none", "penalty": penalty}).fit(X, labels(rng, 2.0 * (X.plan == "b") - 1))
    np.testing.assert_allclose(risk(model, amount=0.0, plan=["a", "b"]), expit([-1, 1]), atol=0.04)


def correlated(rows=2000):
    """Alone, `balance` raises the risk. Given `limit`, it lowers it."""
    rng = np.random.default_rng(0)
    limit = rng.normal(size=rows)
    balance = limit + 0.5 * rng.normal(size=rows)
    return pd.DataFrame({"limit": limit, "balance": balance, "bad": labels(rng, 3 * limit - 1.5 * balance)})


@pytest.mark.parametrize("settings", [{}, {"treatment": "onehot"}, {"treatment": "width"}, {"cuts": [-9, -1, 0, 1, 9]}])
@pytest.mark.parametrize(
    "options",
    [{"numeric": "smooth"}, {"numeric": "zscore", "penalty": "none"}, {"numeric": "quantile", "penalty": "l1"}, *CARDS],
)
def test_a_trend_holds_against_a_correlated_column(options, settings):
    columns = {"balance": {"trend": "ascending", **settings}}
    model = fw.fit(correlated(), "bad", columns=columns, holdout=0.2, **options).model
    assert turns(risk(model, limit=0.0, balance=np.linspace(-10, 10, 201))) in ([], [1])


@pytest.mark.parametrize("options", [{"numeric": "zscore", "penalty": "none"}, *CARDS])
@pytest.mark.parametrize(
    ("trend", "positives", "rates"),
    [
        ("descending", [200, 50, 150, 25], [0.4, 0.2, 0.2, 0.05]),
        ("monotone", [200, 50, 150, 25], [0.4, 0.2, 0.2, 0.05]),
        ("ascending", [200, 50, 150, 25], [0.2125] * 4),
        ("valley", [200, 25, 150, 100], [0.4, 0.05, 0.25, 0.25]),
        ("peak", [100, 50, 200, 25], [0.15, 0.15, 0.4, 0.05]),
    ],
)
def test_given_bins_that_go_against_the_trend_share_a_weight(trend, positives, rates, options):
    ages = np.repeat([25, 35, 45, 55], 500)
    table = pd.DataFrame({"age": ages, "bad": np.tile(np.arange(500), 4) < np.repeat(positives, 500)})
    columns = {"age": {"cuts": [29, 39, 49], "trend": trend}}
    model = fw.fit(table.sample(frac=1, random_state=0), "bad", columns=columns, holdout=0.2, **options).model
    found = risk(model, age=[25, 35, 45, 55])
    np.testing.assert_allclose(found, rates, atol=0.02)
    assert np.sign(np.diff(found)).tolist() == np.sign(np.diff(rates)).tolist()


@pytest.mark.parametrize(
    "order", [{"groups": [["low"], ["mid"], ["high"]]}, {"mapping": {"low": 1, "mid": 2, "high": 3}}]
)
@pytest.mark.parametrize(("trend", "expected"), [("ascending", []), ("descending", [-1])])
def test_a_trend_follows_the_given_order_of_levels(order, trend, expected):
    rng = np.random.default_rng(0)
    grade = rng.integers(0, 3, 1500)
    X = pd.DataFrame({"grade": np.array(["low", "mid", "high"])[grade]})
    model = fw.Classifier({}, columns={"grade": {"trend": trend, **order}}).fit(X, labels(rng, 1.0 - grade))
    assert turns(risk(model, grade=["low", "mid", "high"])) == expected


def test_a_trend_that_cannot_hold_is_refused():
    table, columns = correlated(300), {"balance": {"trend": "ascending"}}
    X, y = table[["limit", "balance"]], table["bad"]
    with pytest.raises(fw.FoldwiseError, match="built-in solver can hold the trend of 'balance'"):
        fw.fit(table, "bad", columns=columns, solver="lbfgs")
    with pytest.raises(fw.FoldwiseError, match="built-in solver"):
        fw.Classifier(estimator=DecisionTreeClassifier(), columns=columns).fit(X, y)
    with pytest.raises(fw.FoldwiseError, match="'balance': a trend needs two classes"):
        fw.Classifier(columns=columns, positive=1).fit(X, np.arange(300) % 3)
    with pytest.raises(fw.FoldwiseError, match="'balance': a trend needs levels in an order"):
        fw.Classifier(columns=columns).fit(X.assign(balance=["a", "b"] * 150), y)
    fw.fit(table, "bad", columns=columns, challenger="sgd", holdout=0.2, **QUICK)


@pytest.mark.parametrize("options", CARDS)
@pytest.mark.parametrize("label", [0, 1])
@pytest.mark.parametrize(("column", "thin"), [("usage", -1.0), ("usage", np.nan), ("plan", "rare"), ("plan", None)])
def test_ten_rows_earn_neither_the_best_nor_the_worst_points(column, thin, label, options):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"usage": rng.random(3000).round(2), "plan": rng.choice(["a", "b", "c"], 3000)})
    table["bad"] = labels(rng, 3 * table.usage + 1.5 * (table.plan == "c") - 3)
    solid = table[column].unique().tolist()
    table.loc[table.index[table.bad == label][:10], column] = thin
    model = fw.fit(table, "bad", columns={"usage": {"special": [-1]}}, holdout=0.2, **options).model
    points = model.points(pd.DataFrame({"usage": 0.5, "plan": "a", column: [thin, *solid]}))
    assert points[1:].min() < points[0] < points[1:].max()


@pytest.mark.parametrize("options", CARDS)
def test_a_strong_rare_level_reaches_a_card(options):
    table = pd.DataFrame({"level": ["A"] * 980 + ["B"] * 20, "y": [1] * 49 + [0] * 931 + [1] * 14 + [0] * 6})
    model = fw.fit(table.sample(frac=1, random_state=0), "y", **options).model
    np.testing.assert_allclose(risk(model, level=["A", "B"]), [0.05, 0.7], rtol=0.2)


def heat(log_odds):
    rng = np.random.default_rng(0)
    z = rng.normal(size=3000)
    return pd.DataFrame({"heat": 200 + 5 * z, "bad": labels(rng, log_odds(z))})


@pytest.mark.parametrize(
    ("log_odds", "trend", "expected"),
    [
        (lambda z: 1.2 * z**2 - 3, None, [-1, 1]),
        (lambda z: -(z**2), None, [1, -1]),
        (lambda z: 0.5 * z - 1, None, [1]),
        (lambda z: 1.2 * z**2 - 3, "ascending", [1]),
    ],
)
def test_a_card_turns_only_on_clear_evidence(log_odds, trend, expected):
    model = fw.fit(heat(log_odds), "bad", scorecard=True, columns={"heat": {"trend": trend}}, holdout=0.2).model
    assert turns(risk(model, heat=np.linspace(180, 220, 81))) == expected


def test_noise_gets_monotone_bins_on_a_card():
    rng = np.random.default_rng(0)
    data = pack_matrix(rng.normal(size=(3000, 30)), labels(rng, np.full(3000, -3.5)).astype(np.int32), np.ones(3000))
    (prepared,) = prepare(data, data.everything[None], [plan(Recipe("optimal", "woe", scorecard=True), data, {})])
    assert all(len(turns(slots.basis[: slots.partition.bins, 0])) == 1 for slots in prepared.features[0].slots)


def test_the_bins_for_a_card_turn_too(tmp_path):
    heat(lambda z: 1.2 * z**2 - 3).to_csv(tmp_path / "heat.csv", index=False)
    run("bins", tmp_path / "heat.csv", "--target", "bad", "--scorecard", "--out", tmp_path / "bins.csv")
    assert turns(pd.read_csv(tmp_path / "bins.csv")["rate"].dropna()) == [-1, 1]


@pytest.mark.parametrize("classes", [(-1, 1), (-1.0, 1.0), ("-1", "1"), ("-1", "+1")])
def test_one_is_positive_beside_minus_one(classes):
    X, y = np.arange(100.0)[:, None] % 7, np.array(classes)[(np.arange(100) % 5 > 0).astype(int)]
    assert fw.Classifier(QUICK).fit(X, y).positive_ == classes[1]


@pytest.mark.parametrize(("columns", "classes"), [(250, 2), (2100, 2), (120, 3)])
def test_a_u_keeps_its_shape_in_a_wide_table(columns, classes):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, columns))
    y = np.where(labels(rng, 2 * X[:, 7] ** 2 - 2), 1, 2 * rng.integers(0, classes - 1, 600))
    model = fw.Classifier({"numeric": "smooth", "C": 1}, cv=2).fit(X, y)
    probe = np.zeros((3, columns))
    probe[:, 7] = [-2, 0, 2]
    cold, right, hot = model.predict_proba(probe)[:, 1]
    assert min(cold, hot) > 0.7
    assert right < 0.3
    assert [name for name, terms in model.model_.value.terms_by_column().items() if len(terms) > 1] == ["column_7"]


@pytest.mark.parametrize(
    ("keep", "most", "expected"),
    [((), None, "01"), (("3",), None, "013"), (("0", "2"), None, "012"), (("3",), 2, "03"), (("1", "3"), 1, "13")],
)
def test_kept_columns_pass_the_screening(keep, most, expected):
    """Column 2 is a noisy copy of column 0, and column 3 is weak."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 4))
    X[:, 2] = X[:, 0] + 0.3 * X[:, 2]
    data = pack_matrix(X, labels(rng, X @ [1.5, 1.0, 0.0, 0.2]).astype(np.int32), np.ones(3000))
    (prepared,) = prepare(data, data.everything[None], [plan(Recipe("optimal", "woe", scorecard=True), data, {})])
    (features,) = screened(data, data.everything[None], prepared, Screen(0.1, 0.7, most, keep))
    assert "".join(slots.column for slots in features.slots if len(slots.scales)) == expected
