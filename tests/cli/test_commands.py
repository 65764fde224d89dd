import io
import json
import re
import tomllib
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

import foldwise as fw
from foldwise.settings.options import Options
from tests.cli.running import QUICK, run
from tests.tables import loans


def result_in(folder):
    return json.loads(Path(folder, "result.json").read_text(encoding="utf-8"))


def test_fit_prints_a_summary_and_writes_three_files(folder):
    done = run("fit", "loans.csv", "--target", "bad")
    assert done.status == 0
    assert sorted(path.name for path in Path("foldwise-run").iterdir()) == ["model.json", "report.html", "result.json"]
    for words in (
        "the positive class is 1",
        "Chosen:",
        "AUC",
        "To catch",
        "actual \\ predicted",
        "id (id); fee (constant)",
    ):
        assert words in done.out
    assert len(done.out.splitlines()) <= 24
    assert "comma-separated" in done.err


def test_the_command_line_and_python_give_the_same_model(fitted):
    study = fw.fit("loans.csv", "bad", goal="recall>=0.8", numeric="zscore", penalty="l2", C=1, out="python")
    assert Path("python/model.json").read_bytes() == Path("run/model.json").read_bytes()
    assert study.result == result_in("run")


def test_every_option_is_on_the_command_line():
    flags = set(re.findall(r"--([\w-]+)", run("fit", "--help").out))
    assert {name.replace("_", "-") for name in Options.__struct_fields__} - flags == {"columns"}


def test_an_unsupported_goal_writes_the_files_and_exits_with_3(folder):
    done = run("fit", "loans.csv", "--target", "bad", "--goal", "recall>=0.999", *QUICK)
    assert done.status == 3
    assert "needs at least 2,302" in done.out
    assert result_in("foldwise-run")["threshold"]["met"] is False


def test_predict_keeps_every_row_and_column_and_overwrites_none(fitted):
    frame = loans(50, seed=3).assign(id=[f"{at:05}" for at in range(50)], probability="mine")
    frame.loc[0, "job"] = "pilot"
    frame.to_csv("new.csv", index=False)
    done = run("predict", "run/model.json", "new.csv", "--reasons", "2")
    scored = pd.read_csv(io.StringIO(done.out), dtype={"id": str})
    pd.testing.assert_frame_equal(scored[frame.columns], pd.read_csv("new.csv", dtype={"id": str}))
    assert list(scored.columns[-4:]) == ["probability_2", "prediction", "reason_1", "reason_2"]
    with pytest.warns(fw.FoldwiseWarning):
        np.testing.assert_allclose(scored["probability_2"], fw.load("run").predict_proba(frame)[:, 1])
    assert "1 row has a level of 'job' that training never saw ('pilot')" in done.err


def test_predict_with_more_classes_adds_a_probability_for_each(folder):
    loans(300).assign(bad=lambda own: np.where(own["age"] > 60, "老", own["bad"])).to_csv("three.csv", index=False)
    run("fit", "three.csv", "--target", "bad", *QUICK)
    scored = pd.read_csv(io.StringIO(run("predict", "foldwise-run", "three.csv").out))
    assert list(scored.columns[-4:]) == ["prediction", "probability_0", "probability_1", "probability_老"]


def test_the_edit_loop_from_bins_to_a_card_to_sql(folder):
    shown = run("bins", "loans.csv", "--target", "bad", "--scorecard", "--out", "bins.toml")
    values = [float(line.split()[-1]) for line in shown.out.splitlines() if " IV " in line]
    assert len(values) == 4
    assert values == sorted(values, reverse=True)
    written = Path("bins.toml").read_text(encoding="utf-8")
    Path("bins.toml").write_text('target = "bad"\nscorecard = true\n' + written, encoding="utf-8")
    assert run("fit", "loans.csv", "--config", "bins.toml", "--pdo", "40").status == 0
    given, model = tomllib.loads(written)["columns"], fw.load("foldwise-run").value
    assert model.scale.pdo == 40
    for term in model.terms:
        key = "groups" if term.name == "job" else "cuts"
        assert json.dumps(getattr(term.partition, key)) == json.dumps(given[term.name][key])
    scored = pd.read_csv(io.StringIO(run("predict", "foldwise-run", "loans.csv").out))
    query = run("export", "foldwise-run", "--to", "sql", "--table", "loans").out
    with duckdb.connect() as database:
        database.execute("CREATE TABLE loans AS FROM 'loans.csv'")
        assert database.sql(query).df()["score"].tolist() == scored["score"].tolist()


@pytest.mark.parametrize("method", ["width", "quantile", "chimerge", "optimal"])
def test_bins_agree_with_the_binner(folder, method):
    run("bins", "loans.csv", "--target", "bad", "--method", method, "--bins", "4", "--out", "bins.csv")
    written, frame = pd.read_csv("bins.csv").query("column == 'income'"), loans(500)
    assert written["iv"].sum() == pytest.approx(
        fw.Binner(method, bins=4).fit(frame[["income"]], frame["bad"]).iv_["income"]
    )


@pytest.mark.parametrize(("form", "start"), [("pmml", b"<?xml"), ("xlsx", b"PK"), ("sql", b"")])
def test_export_writes_a_file(fitted, form, start):
    assert run("export", "run", "--to", form, "--out", "exported").status == 0
    assert Path("exported").read_bytes().startswith(start)
    assert Path("exported").stat().st_size > 500


def test_evaluate_reports_metrics_and_whether_the_goal_holds(fitted):
    later = loans(3000, seed=1)
    later.to_csv("later.csv", index=False)
    assert run("evaluate", "run", "later.csv", "--out", "check").status == 0
    result = result_in("check")
    assert result["threshold"]["verdict"] == "holds"
    assert result["estimate"]["recall"]["value"] == pytest.approx(
        fw.load("run").predict(later)[later["bad"] == 1].mean()
    )
    assert result["findings"] == []
    later.assign(bad=1 - later["bad"]).to_csv("later.csv", index=False)
    assert run("evaluate", "run", "later.csv", "--out", "check").status == 3


def test_evaluate_without_labels_counts_gaps_and_new_levels_by_period(fitted):
    later = loans(2000, seed=1).drop(columns="bad").assign(day=np.repeat(pd.date_range("2025-01-01", periods=50), 40))
    later.loc[1240:, ["income", "job"]] = [np.nan, "pilot"]
    later.to_csv("later.csv", index=False)
    assert run("evaluate", "run", "later.csv", "--time", "day").status == 0
    result = result_in("foldwise-evaluation")
    assert result["estimate"] is None
    assert [one["period"] for one in result["drift"]["periods"]] == ["2025-01", "2025-02"]
    columns = {one["name"]: one for one in result["drift"]["columns"]}
    assert columns["job"]["unseen_rows"] == 760
    for name in ("income", "job"):
        assert columns[name]["psi_by_period"][0] < 0.1 < 1 < columns[name]["psi_by_period"][1]
    assert {one["column"] for one in result["findings"]} - {None} == {"income", "job"}


def test_drift_counts_the_missing_share(folder):
    def table(gaps):
        return pd.DataFrame({"x": np.where(np.arange(1000) % 10 < gaps, np.nan, 1.0), "bad": np.arange(1000) % 30 < 3})

    fw.fit(table(1), "bad", numeric="zscore", penalty="l2", C=1, out="run")
    table(5).to_csv("later.csv", index=False)
    run("evaluate", "run", "later.csv")
    assert result_in("foldwise-evaluation")["drift"]["columns"][0]["psi"] == pytest.approx(0.879, abs=5e-4)


@pytest.mark.parametrize("numeric", ["zscore", "optimal"])
def test_scoring_reads_cells_as_training_did(folder, numeric):
    clean = loans(500)
    clean.loc[::7, "age"] = np.nan
    coded = clean.fillna({"income": -999, "job": "未填"})
    coded.assign(age=coded["age"].fillna(0).astype(int).astype(str).where(clean["age"].notna(), "refused")).to_csv(
        "coded.csv", index=False
    )
    assert run("fit", "coded.csv", "--target", "bad", "--na", "-999,未填", "--numeric", numeric, "--C", "1").status == 0
    model = fw.load("foldwise-run")
    expected = model.predict_proba(clean)[:, 1]
    np.testing.assert_allclose(
        pd.read_csv(io.StringIO(run("predict", "foldwise-run", "coded.csv").out))["probability"], expected
    )
    with pytest.warns(fw.FoldwiseWarning, match="'refused'"):
        np.testing.assert_allclose(model.predict_proba(pd.read_csv("coded.csv"))[:, 1], expected)
    np.testing.assert_allclose(
        [model.predict_one(row).probability for row in pd.read_csv("coded.csv").to_dict("records")], expected
    )
    np.testing.assert_allclose(duckdb.sql(model.to_sql(table="coded")).df()["probability"], expected)
