"""Tables that would flatter a model, or quietly change its answers."""

import json

import numpy as np
import pytest

import foldwise as fw
from tests.cli.running import run
from tests.tables import loans

QUICK = {"numeric": "zscore", "penalty": "l2"}


def test_test_rows_that_were_trained_on_are_a_leak():
    frame = loans(900)
    findings = fw.fit(frame[:600], "bad", test=frame[500:], **QUICK).findings
    assert findings[0]["kind"] == "leak"
    assert findings[0]["message"].startswith("25% of the test rows")
    coarse = frame[["job", "bad"]].assign(age=frame["age"] // 5)
    idle = frame.copy()
    idle.loc[500:750, ["income", "age", "job"]] = 0, 0, "clerk"
    for honest in (frame, coarse, idle[["income", "age", "job", "bad"]]):
        assert "leak" not in [one["kind"] for one in fw.fit(honest[:600], "bad", test=honest[600:], **QUICK).findings]


def test_python_users_hear_of_rows_without_labels_and_numbers_with_units():
    frame = loans(300).astype({"bad": object})
    frame.loc[:9, "bad"], frame["width"] = None, [f"{row % 40}.5mm" for row in range(300)]
    with pytest.warns(fw.FoldwiseWarning) as caught:
        fw.fit(frame, "bad", **QUICK)
    unlabelled, units = (str(one.message) for one in caught)
    assert unlabelled.startswith("Left out 10 of 300 rows")
    assert "'width' is not read as numbers, as it has units" in units


def test_scoring_names_what_it_cannot_use():
    frame = loans(300)
    with pytest.warns(fw.FoldwiseWarning, match="refused"):
        model = fw.fit(frame.assign(age=["refused", *map(str, frame["age"][1:])]), "bad", **QUICK).model
    with pytest.warns(fw.FoldwiseWarning, match="3 rows have a word among the numbers of 'age'"):
        model.predict(frame[:3].assign(age="61 years"))
    with pytest.warns(fw.FoldwiseWarning, match="No row has a value in 'income'"):
        model.predict(frame.assign(income=np.nan))
    with pytest.warns(fw.FoldwiseWarning, match="never saw"):
        one = model.predict_one(frame.assign(job="pilot").iloc[0])
    assert 0 < one.probability < 1


def test_evaluate_weights_rows_as_the_fit_did(tmp_path):
    frame, data = loans(600), tmp_path / "loans.csv"
    frame.assign(w=np.where(frame["bad"] == frame["bad"][0], 9, 1)).to_csv(data, index=False)
    fw.fit(data, "bad", weight="w", out=tmp_path / "run", **QUICK)
    results = []
    for given in ([], ["--weight", "w"]):
        assert run("evaluate", tmp_path / "run", data, "--out", tmp_path / "later", *given).status == 0
        results.append(json.loads((tmp_path / "later" / "result.json").read_text())["estimate"])
    assert results[0] == results[1]


def test_a_mistyped_group_and_months_written_as_decimals_are_pointed_out():
    frame = loans(600).assign(month=2023 + np.arange(600) // 70 / 10)
    with pytest.warns(fw.FoldwiseWarning) as caught:
        fw.fit(frame, "bad", time="month", columns={"job": {"groups": [["clerck"], ["driver"]]}}, **QUICK)
    groups, months = (str(one.message) for one in caught)
    assert "'clerck', which no row has" in groups
    assert "if it holds months" in months
