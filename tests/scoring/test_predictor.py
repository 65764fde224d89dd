import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import foldwise as fw
from foldwise.scoring import model_file
from tests.cli.running import run_apart
from tests.tables import QUICK, loans

SAVED = Path(__file__).parent / "saved"
KINDS = ["binary", "multiclass", "scorecard", "text"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.filterwarnings("ignore::foldwise.FoldwiseWarning")
def test_saved_models_keep_their_predictions(kind):
    """These files stand for models that users hold. Never regenerate them; add new ones for a new format."""
    model, expected = fw.load(SAVED / f"{kind}.json"), json.loads((SAVED / "expected.json").read_text(encoding="utf-8"))
    rows, answers = expected["rows"], expected[kind]
    np.testing.assert_allclose(model.predict_proba(pl.DataFrame(rows)), answers["probabilities"], rtol=1e-12)
    assert model.predict(pd.DataFrame(rows)).tolist() == answers["predictions"]
    for row, probabilities, prediction, score in zip(rows, *answers.values(), strict=True):
        alone = model.predict_one(dict(reversed(row.items())))
        assert list(alone.probabilities.values()) == pytest.approx(probabilities, rel=1e-12)
        assert (alone.prediction, alone.score) == (prediction, score)
    content = model_file.encode(model.value)
    assert json.loads(content)["format_version"] == 2
    assert model_file.encode(model_file.decode(content)) == content


def test_the_migration_keeps_how_cells_were_read():
    file = json.loads((SAVED / "binary.json").read_bytes())
    file["model"]["spelling"] = {"na": ["-9"], "forgiving": ["age"], "decimal": ","}
    model = fw.Predictor(model_file.decode(json.dumps(file).encode()))
    plain = {"income": 9.876, "age": None, "job": None, "note": ""}
    with pytest.warns(fw.FoldwiseWarning, match="refused"):
        assert model.predict_one(plain | {"income": "9,876", "age": "refused", "job": -9}) == model.predict_one(plain)
    assert model.value.baseline.effective_rows == pytest.approx(model.value.baseline.score.totals.sum())


@settings(max_examples=150)
@given(kind=st.sampled_from(KINDS), is_migrated=st.booleans(), data=st.data())
@pytest.mark.filterwarnings("ignore")
def test_a_damaged_model_is_refused_or_still_scores(kind, is_migrated, data):
    path = SAVED / f"{kind}.json"
    content = json.loads(model_file.encode(model_file.read(path)) if is_migrated else path.read_bytes())
    holder, key = content, "model"
    while isinstance(holder[key], dict | list) and holder[key] and data.draw(st.integers(0, 5)):
        holder = holder[key]
        key = data.draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
    holder[key] = data.draw(st.sampled_from([None, -1, 7, 1e308, "x", [], [[]], [[1], [1, 2]], {}, True]))
    rows = pl.DataFrame(json.loads((SAVED / "expected.json").read_bytes())["rows"])
    try:
        probabilities = fw.Predictor(model_file.decode(json.dumps(content).encode())).predict_proba(rows)
    except fw.FoldwiseError:
        return
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


def test_a_reloaded_card_is_identical_in_a_new_process(tmp_path):
    frame = loans(600)
    frame.loc[::9, "age"] = -1
    columns = {"age": {"special": [-1]}, "job": {"groups": [["driver"], ["clerk", "教师"]]}}
    model = fw.fit(frame, "bad", scorecard=True, base_score=700, pdo=30, columns=columns, out=tmp_path).model
    frame.to_parquet(tmp_path / "rows.parquet")
    run_apart("predict", tmp_path, tmp_path / "rows.parquet", "--out", tmp_path / "scored.parquet")
    scored = pl.read_parquet(tmp_path / "scored.parquet")
    with pytest.warns(fw.FoldwiseWarning, match="o'neil"):
        assert scored["probability"].to_list() == model.predict_proba(frame)[:, 1].tolist()
        assert scored["score"].to_list() == model.points(frame).tolist()


@pytest.mark.parametrize("categorical", ["onehot", "woe"])
def test_an_unseen_level_has_average_risk_and_is_reported(categorical):
    frame = pd.DataFrame(
        {"city": ["北京"] * 300 + ["上海"] * 100, "y": np.arange(400) % np.repeat([10, 2], [300, 100]) == 0}
    )
    model = fw.fit(frame, "y", categorical=categorical).model
    with pytest.warns(fw.FoldwiseWarning, match="1 row has a level of 'city'.*深圳"):
        risk = model.predict_proba(pd.DataFrame({"city": ["北京", "上海", "深圳"]}))[:, 1]
    log_odds = np.log(risk / (1 - risk))
    assert log_odds[2] == pytest.approx(0.75 * log_odds[0] + 0.25 * log_odds[1])


def test_the_type_of_a_value_does_not_change_its_score():
    frame = loans(300).assign(
        grade=lambda rows: np.where(rows["age"] > 50, "1", "2"),
        owner=lambda rows: (rows["bad"] > rows["noise"]).astype(str),
    )
    model = fw.fit(frame, "bad", columns={"grade": {"kind": "categorical"}}, **QUICK).model
    row = {"income": 20_000, "age": 30, "job": "clerk", "noise": 0.1, "grade": "1", "owner": "True"}
    retyped = row | {"grade": 1.0, "owner": True, "income": "20000"}
    expected = model.predict_one(row).probability
    assert model.predict_one(retyped).probability == expected
    assert model.predict_proba(pd.DataFrame([retyped]))[0, 1] == pytest.approx(expected)
    assert model.predict_one({name.upper(): value for name, value in row.items()}).probability == expected
    with pytest.raises(fw.FoldwiseError, match="'age'"):
        model.predict_one({name: value for name, value in row.items() if name != "age"})


def test_any_training_row_alone_gets_its_score_in_the_batch():
    frame = loans(300)
    model = fw.fit(frame, "bad", numeric="smooth", holdout=0.2).model
    alone = [model.predict_one(row).probability for row in frame.to_dict("records")]
    np.testing.assert_allclose(alone, model.predict_proba(frame)[:, 1], rtol=1e-12)
    np.testing.assert_allclose(
        [model.predict_proba(frame.iloc[[at], ::-1])[0, 1] for at in range(40)], alone[:40], rtol=1e-12
    )


def test_missing_has_the_same_weight_of_evidence_everywhere():
    frame = pd.DataFrame({"x": [np.nan] * 40 + [1.0] * 40, "y": [1, 1, 1, 0] * 10 + [1, 0, 0, 0] * 10})
    study = fw.fit(frame, "y", numeric="optimal", penalty="none")
    assert study.result["columns"][0]["bins"][-1]["woe"] == pytest.approx(1.0986, abs=1e-4)
    assert study.model.predict_one({"x": None}).probability == pytest.approx(0.75)


def test_reasons_name_what_raised_the_risk_most():
    model = fw.fit(loans(3000), "bad", numeric="smooth", holdout=0.2, drop="noise").model
    rows = pd.DataFrame({"income": [6000, 60_000, 60_000], "age": [48, 48, 48], "job": ["driver", "driver", "clerk"]})
    assert model.reasons(rows, 4).tolist() == [["income", "job", None, None], ["job", None, None, None], [None] * 4]
