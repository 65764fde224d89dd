"""A model.json with parts of a date and a pair of inputs scores alike from a file, a frame and one row."""

import json
from copy import deepcopy
from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

import foldwise as fw
from foldwise.core.inputs import date_part
from foldwise.scoring import model_file
from tests.cli.running import run_apart

# The hour's slots are up to 9, after 9 and missing. The job's are clerk, unseen and missing.
CROSS = {
    "type": "cross",
    "first": {"type": "intervals", "cuts": [9]},
    "second": {"type": "groups", "groups": [["clerk"]]},
}
MODEL = {
    "target": "bad",
    "classes": [0, 1],
    "positive": 1,
    "link": "logit",
    "schema": {"columns": {"opened": {"kind": "date", "date_order": "mdy"}}},
    "intercept": [0.0],
    "inputs": {"hour": {"column": "opened", "part": "hour"}, "month": {"column": "opened", "part": "month"}},
    "terms": [
        {"type": "lookup", "inputs": ["hour", "job"], "partition": CROSS, "weights": [[n / 10] for n in range(9)]},
        {"type": "line", "inputs": ["month"], "fill": 2, "weights": [1.0]},
    ],
}
ROWS = {"opened": ["03/04/2024 10:00", "2024-01-31T23:30:00-05:00", None], "job": ["clerk", None, "clerk"]}
PROBABILITIES = 1 / (1 + np.exp(-np.array([0.3 + 1, 0.5 - 1, 0.6])))
REASONS = [["month", "hour × job"], ["hour × job", None], ["hour × job", None]]


def content(model=MODEL):
    return json.dumps({"format_version": 2, "foldwise": "0.1.0", "model": model}).encode()


@pytest.fixture
def model():
    return fw.Predictor(model_file.decode(model_file.encode(model_file.decode(content()))))


def test_a_frame_and_one_row(model):
    frame = pl.DataFrame(ROWS)
    assert model.columns == ["opened", "job"]
    np.testing.assert_allclose(model.predict_proba(frame)[:, 1], PROBABILITIES)
    np.testing.assert_allclose([model.predict_one(row).probability for row in frame.to_dicts()], PROBABILITIES)
    assert model.reasons(frame, 2).tolist() == REASONS
    with pytest.warns(fw.FoldwiseWarning, match="'job' that training never saw"):
        unseen = model.predict_one({"opened": datetime(2024, 2, 1, 9, 59), "job": "pilot"})
    assert unseen.probability == pytest.approx(1 / (1 + np.exp(-0.1)))


def test_a_file(tmp_path):
    (tmp_path / "model.json").write_bytes(content())
    pl.DataFrame(ROWS).write_csv(tmp_path / "rows.csv")
    run_apart("predict", tmp_path, tmp_path / "rows.csv", "--reasons", "2", "--out", tmp_path / "scored.parquet")
    scored = pl.read_parquet(tmp_path / "scored.parquet")
    np.testing.assert_allclose(scored["probability"], PROBABILITIES)
    assert scored.select("reason_1", "reason_2").to_numpy().tolist() == REASONS


def test_a_typed_time_with_a_zone_is_read_on_its_own_clock(model):
    row = {"opened": pd.Timestamp("2024-01-31 23:30", tz="America/New_York").to_pydatetime(), "job": None}
    assert model.predict_one(row).probability == pytest.approx(PROBABILITIES[1])
    for frame in (pd.DataFrame([row]), pl.DataFrame([row])):
        assert model.predict_proba(frame)[0, 1] == pytest.approx(PROBABILITIES[1])


def test_parts_agree_with_the_calendar():
    moments = pd.date_range("1965-01-01", "2040-01-01", freq="101h")
    days = ((moments - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy()
    expected = {"hour": moments.hour, "weekday": moments.day_of_week + 1, "day": moments.day, "month": moments.month}
    for part, values in expected.items():
        np.testing.assert_array_equal(date_part(days, part), values)


@pytest.mark.parametrize("inputs", [["hour"], ["job", "hour"], ["opened", "job"]])
def test_inputs_that_do_not_suit_their_term_are_refused(inputs):
    damaged = deepcopy(MODEL)
    damaged["terms"][0]["inputs"] = inputs
    with pytest.raises(fw.FoldwiseError, match="not a whole foldwise model"):
        model_file.decode(content(damaged))
