"""The unit of the weights changes nothing, and a table of counts is the rows that it stands for."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, make_scorer

import foldwise as fw
from foldwise.search import frequencies
from tests.cli.running import run
from tests.study.evaluating import evaluated, kinds
from tests.tables import QUICK, loans, matrix

WEIGHTS = {
    "equal": lambda rng, rows: np.ones(rows),
    "repeats": lambda rng, rows: rng.integers(2, 6, rows),
    "amounts": lambda rng, rows: rng.lognormal(0, 1, rows),
}


def weighted(kind, unit=1, rows=800, seed=0):
    return loans(rows, seed).assign(w=unit * WEIGHTS[kind](np.random.default_rng(seed), rows))


def cells(rows=6000, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"band": rng.integers(0, 5, rows), "plan": rng.choice(["a", "b", "c"], rows)})
    frame["shift"] = rng.choice(["day", "night"], rows)
    return frame.assign(bad=(rng.random(rows) < expit(0.6 * frame["band"] + (frame["plan"] == "c") - 3)).astype(int))


def counted(frame):
    return frame.groupby(list(frame)).size().rename("n").reset_index()


def width(metric):
    return metric["high"] - metric["low"]


@pytest.mark.parametrize("kind", WEIGHTS)
@pytest.mark.parametrize("scorecard", [False, True])
def test_the_unit_changes_only_the_counts(kind, scorecard):
    options = {"weight": "w", "scorecard": scorecard, "folds": 3, "holdout": 0.3}
    base = fw.fit(weighted(kind), "bad", **options)
    for unit in (50, 1 / 1500):
        study = fw.fit(weighted(kind, unit), "bad", **options)
        assert study.model.predict_proba(loans()) == approx(base.model.predict_proba(loans()), abs=1e-6)
        assert study.result["estimate"]["roc_auc"] == approx(base.result["estimate"]["roc_auc"], abs=1e-6)
        assert (study.findings, len(study.leaderboard)) == (base.findings, len(base.leaderboard))
        assert study.result["confusion"] == approx(unit * np.array(base.result["confusion"]))
        assert study.result["curves"][0]["positives"] == approx(unit * base.result["curves"][0]["positives"])
        column, base_column = (fit.result["columns"][1] for fit in (study, base))
        assert sum(row["count"] for row in column["bins"]) == approx(weighted(kind, unit)["w"].sum())
        assert column["iv"] == approx(base_column["iv"])
        if scorecard:
            ours, expected = ([row["p_value"] for row in fit.result["coefficients"]["rows"]] for fit in (study, base))
            assert ours == approx(expected, rel=1e-4, abs=0)


def test_unequal_weights_widen_standard_errors_as_kish_says():
    frame, settings = weighted("amounts", rows=4000), {"income": {"cuts": [15000, 30000]}}
    frame = frame[["income", "bad", "w"]]
    options = {"scorecard": True, "columns": settings, "C": 100, "holdout": 0.2, "folds": 2}
    errors = [
        fw.fit(table, "bad", weight="w", **options).result["coefficients"]["rows"][0]["standard_error"]
        for table in (frame, frame.assign(w=1))
    ]
    assert errors[0] / errors[1] == approx(np.sqrt((frame["w"] ** 2).mean()) / frame["w"].mean(), rel=0.15)


@pytest.mark.parametrize("kind", WEIGHTS)
def test_a_given_or_reported_c_is_scikit_learns(kind):
    X, y = matrix()
    weights = WEIGHTS[kind](np.random.default_rng(0), len(y)) / 70
    for grid in ({"numeric": "none", "C": 0.3}, {"numeric": "none"}):
        model = fw.Classifier(grid).fit(X, y, weights)
        peer = LogisticRegression(C=model.best_params_["C"], tol=1e-10).fit(X, y, weights)
        assert model.predict_proba(X) == approx(peer.predict_proba(X), abs=1e-5)
    assert fw.fit(weighted(kind, 1 / 70), "bad", weight="w", **QUICK).chosen["C"] == 1


@pytest.mark.parametrize("kind", WEIGHTS)
def test_drift_ignores_the_unit_on_either_side(kind, tmp_path):
    seen = []
    for trained, later in ((1, 1), (1 / 800, 1 / 800), (50, 1 / 800)):
        study = fw.fit(weighted(kind, trained), "bad", weight="w", **QUICK)
        frame = weighted(kind, later, seed=1).assign(age=lambda rows: rows["age"] + 25, day=np.arange(800) % 3)
        result = evaluated(study, frame, tmp_path, "--time", "day").result
        assert "age" in [finding["column"] for finding in result["findings"]]
        shift = next(column for column in result["drift"]["columns"] if column["name"] == "age")
        seen.append([shift["psi"], shift["psi_by_chance"], *shift["psi_by_period"]])
    assert seen[1:] == [approx(seen[0])] * 2


def test_unlabelled_rows_with_no_weight_are_refused(tmp_path):
    fw.fit(weighted("equal"), "bad", weight="w", out=tmp_path / "run", **QUICK)
    weighted("equal", 0).drop(columns="bad").to_csv(tmp_path / "later.csv", index=False)
    done = run("evaluate", tmp_path / "run", tmp_path / "later.csv", "--out", tmp_path / "later")
    assert done.status == 2 and "weight of 0" in done.err


def test_the_workbook_gives_weights_in_the_users_unit():
    model = fw.fit(weighted("equal", 50), "bad", weight="w", **QUICK).model
    headings, *rows = openpyxl.load_workbook(io.BytesIO(model.to_xlsx()))["Bins"].values
    assert headings[2] == "Total weight"
    assert sum(row[2] for row in rows if row[0] == "age") == 800 * 50


@pytest.mark.parametrize("options", [{}, {"drop": "shift"}, {"scorecard": True}])
def test_a_table_of_counts_is_its_rows(options):
    rows, options = cells(), {"goal": "recall>=0.8", "folds": 3, **options}
    full, short = fw.fit(rows, "bad", **options), fw.fit(counted(rows), "bad", weight="n", **options)
    assert short.model.predict_proba(rows) == approx(full.model.predict_proba(rows), abs=0.02)
    ours, expected = (study.result["estimate"]["roc_auc"] for study in (short, full))
    assert (ours["value"], width(ours)) == approx((expected["value"], width(expected)), abs=0.015)
    assert short.threshold["met"] and short.findings == []
    assert (short.result["rows"], short.result["estimate"]["rows"]) == (len(counted(rows)), len(rows))
    assert f"({rows['bad'].mean():.1%})" in repr(short) and "weight" not in short.result["price"]


def test_counts_are_rows_in_a_test_table_and_in_evaluate(tmp_path):
    later = cells(seed=1)
    study = fw.fit(cells(), "bad", scorecard=True, folds=3, test=later)
    assert "shift" not in study.model.columns
    expected = evaluated(study, later, tmp_path).result
    result = evaluated(study, counted(later), tmp_path, "--weight", "n").result
    tested = fw.fit(cells().assign(n=1), "bad", weight="n", scorecard=True, folds=3, test=counted(later)).result
    for ours in (result, tested):
        assert ours["confusion"] == expected["confusion"] and kinds(ours) == []
        assert width(ours["estimate"]["roc_auc"]) == approx(width(expected["estimate"]["roc_auc"]), rel=0.4)
    assert result["drift"]["score"]["psi_by_chance"] == approx(expected["drift"]["score"]["psi_by_chance"])


def test_huge_counts_make_a_bounded_number_of_rows(monkeypatch):
    monkeypatch.setattr(frequencies, "_MOST_ROWS", 10_000)
    table = counted(cells())
    table["n"] *= np.where(table["bad"], 1, 10**7)
    study = fw.fit(table, "bad", weight="n", **QUICK)
    assert study.result["estimate"]["rows"] == approx(table["n"].sum(), rel=1e-9)
    assert study.estimate["roc_auc"].value == approx(
        fw.fit(cells(), "bad", **QUICK).estimate["roc_auc"].value, abs=0.01
    )
    assert "wider than they need be" in study.result["notes"][-1]


def test_whole_weights_on_ordinary_rows_are_no_counts():
    discrete = cells(1000).assign(w=np.random.default_rng(0).integers(1, 900, 1000))
    one_clash = pd.concat([weighted("repeats"), weighted("repeats")[:1].assign(bad=lambda rows: 1 - rows["bad"])])
    for frame in (discrete, one_clash.drop(columns="id")):
        assert not fw.fit(frame, "bad", weight="w", **QUICK).result["weights"]["are_counts"]


@pytest.mark.parametrize("placement", [{"memory": "1KB"}, {"cluster": "local", "jobs": 1}])
def test_counts_and_units_are_read_alike_in_pieces(placement, tmp_path):
    for name, table in {
        "counts": counted(cells()),
        "amounts": weighted("amounts", 50).rename(columns={"w": "n"}),
    }.items():
        (tmp_path / name).mkdir()
        for number, piece in enumerate((table[:7], table[7:])):
            piece.to_parquet(tmp_path / name / f"{number}.parquet")
        options = {"weight": "n", "drop": table.columns[2], "folds": 2, **QUICK}
        whole, split = fw.fit(table, "bad", **options), fw.fit(tmp_path / name, "bad", **options, **placement)
        assert split.result["estimate"]["roc_auc"] == approx(whole.result["estimate"]["roc_auc"])
        assert split.model.value.baseline.sketch == whole.model.value.baseline.sketch


@pytest.mark.parametrize(
    "scoring", [None, make_scorer(log_loss, greater_is_better=False, response_method="predict_proba")]
)
def test_the_classifier_takes_counts_and_scores_each_line(scoring):
    rows = cells()
    table = counted(rows).sample(frac=1, random_state=0)
    X, grid = table.drop(columns=["bad", "n"]), {"C": [0.1, 1]}
    short = fw.Classifier(grid, scoring=scoring).fit(X, table["bad"], table["n"])
    full = fw.Classifier(grid).fit(rows[list(X)], rows["bad"])
    assert short.best_score_ == approx(full.best_score_, abs=0.002)
    assert short.oof_scores_ == approx(full.predict_proba(X)[:, 1], abs=0.03)
