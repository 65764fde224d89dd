"""`evaluate` knows the training rows, and compares with the fit's estimate."""

import itertools
import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit

import foldwise as fw
from foldwise.blocks.store import MemoryBlocks
from foldwise.core.table import Categories, Numbers, Rows, Table, Texts
from foldwise.study.row_keys import LABEL_BITS, row_keys
from foldwise.study.sketch import sketch_rows
from tests.study.evaluating import evaluated, kinds
from tests.tables import QUICK, loans

SAVED = Path(__file__).parents[1] / "scoring" / "saved"


@pytest.fixture(scope="module")
def study():
    return fw.fit(loans(1500), "bad", **QUICK)


def labelled(frame, seed):
    log_odds = (frame["x0"] - frame["x0"].mean()) / frame["x0"].std()
    return frame.assign(bad=(np.random.default_rng(seed).random(len(frame)) < expit(log_odds)).astype(int))


def discrete(columns, seed, rows=2000, skew=0.4):
    values = np.random.default_rng([seed, 1]).binomial(4, skew, (rows, columns))
    return labelled(pd.DataFrame(values).add_prefix("x"), seed)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_training_rows_are_known_in_any_order_and_format(study, suffix, tmp_path):
    frame = loans(1500).sample(frac=1, random_state=0).iloc[:, :0:-1].astype({"noise": "float32", "age": float})
    result, text, html = evaluated(study, frame, tmp_path, suffix=suffix)
    assert (result["training_share"], kinds(result)) == (1, ["training_rows"])
    assert "On training rows" in text and "unseen" not in text
    assert "it was trained on 100% of these rows" in html


@pytest.mark.parametrize(("old", "new"), [(0, 1000), (100, 900), (1500, 1500), (200, 0)])
def test_the_share_of_training_rows_is_given(study, old, new, tmp_path):
    result, text, _ = evaluated(study, pd.concat([loans(1500)[:old], loans(1500, seed=1)[:new]]), tmp_path)
    assert result["training_share"] == approx(old / (old + new), abs=0.06 if new else 0.15)
    assert ("training_rows" in kinds(result)) == ("On unseen rows" not in text) == (old > 0)


def test_a_few_percent_are_clear_among_thousands_of_rows(study, tmp_path):
    result = evaluated(study, pd.concat([loans(1500)[:400], loans(7600, seed=1)]), tmp_path).result
    assert result["training_share"] == approx(0.05, abs=0.025)


def test_training_rows_with_a_few_labels_corrected_are_still_known(study, tmp_path):
    frame = loans(1500)
    frame.loc[:9, "bad"] = 1 - frame["bad"][:10]
    assert evaluated(study, frame, tmp_path).result["training_share"] == 1


def test_no_claim_is_made_about_a_handful_of_rows(study, tmp_path):
    assert evaluated(study, loans(1500)[:5], tmp_path).result["training_share"] is None


def test_the_sketch_gives_away_neither_a_rows_label_nor_its_membership():
    def rows_of(start, labels):
        return Rows(Table({"x": Numbers(np.arange(start, start + 5000.0))}, 5000), labels, np.ones(5000))

    def bits_of(rows):
        sketch = sketch_rows(MemoryBlocks([rows]), ["x"], False)
        return np.unpackbits(np.frombuffer(sketch.content[24:], np.uint8))

    def match_rate(rows):
        return bits[(row_keys(rows, ["x"], False)[0] >> LABEL_BITS) % np.uint64(len(bits))].mean()

    labels = np.arange(5000) % 2
    bits = bits_of(rows_of(0, labels))
    assert np.array_equal(bits, bits_of(rows_of(0, 1 - labels)))
    assert match_rate(rows_of(0, labels)) == approx(0.8, abs=0.02)
    assert match_rate(rows_of(5000, labels)) == approx(0.22, abs=0.02)


def test_a_large_table_leaves_a_small_sketch(tmp_path):
    frame = loans(60_000)
    result = evaluated(fw.fit(frame[:40_000], "bad", folds=2, **QUICK), frame[30_000:], tmp_path).result
    assert result["training_share"] == approx(1 / 3, abs=0.04)
    assert (tmp_path / "model.json").stat().st_size < 60_000


@pytest.mark.parametrize("columns", [1, 3, 5, 7])
def test_rows_that_coincide_by_chance_are_new(columns, tmp_path):
    study = fw.fit(discrete(columns, 0), "bad", folds=2, **QUICK)
    for later in (discrete(columns, 1), discrete(columns, 2, rows=20_000), discrete(columns, 3, rows=30, skew=0.3)):
        assert evaluated(study, later, tmp_path).result["training_share"] == 0
    assert evaluated(study, discrete(columns, 0)[::-1], tmp_path).result["training_share"] == 1
    if columns > 3:
        mixed = pd.concat([discrete(columns, 0), discrete(columns, 1)])
        assert evaluated(study, mixed, tmp_path).result["training_share"] == approx(0.5, abs=0.1)


def test_an_experiment_run_again_is_new(tmp_path):
    design = pd.DataFrame(itertools.product(range(5), repeat=4)).add_prefix("x")
    study = fw.fit(labelled(design, 0).sample(frac=1, random_state=0), "bad", **QUICK)
    assert evaluated(study, labelled(design, 1), tmp_path).result["training_share"] == 0


def test_the_hash_of_a_row_never_changes():
    """The sketches in saved models depend on these hashes."""
    columns = {
        "b": Numbers(np.array([0.1, np.nan])),
        "a": Categories(np.array([1, -1]), ("x", "教师")),
        "c": Texts(np.array(["so slow", ""], object)),
    }
    keys, _ = row_keys(Rows(Table(columns, 2), np.array([1, 0]), np.ones(2)), list(columns), False)
    assert keys.tolist() == [9065680335090102273, 7110609513177001984]


def test_the_fits_estimate_is_shown_and_a_clear_fall_is_a_finding(study, tmp_path):
    later, auc = loans(3000, seed=1), study.result["estimate"]["roc_auc"]
    result, text, html = evaluated(study, later, tmp_path)
    assert (result["fit_estimate"]["roc_auc"], kinds(result)) == (auc, [])
    assert f"In the fit: AUC {auc['value']:.3f}" in text and f"The fit estimated {auc['value']:.3f}" in html
    later.loc[:1499, "bad"] = later["bad"][:1500].sample(frac=1, random_state=0).to_numpy()
    result, _, html = evaluated(study, later, tmp_path)
    assert kinds(result) == ["skill_fell"] and "clearly worse than when it was fitted" in html
    assert "skill_fell" not in kinds(evaluated(study, later[1480:1520], tmp_path).result)


@pytest.mark.parametrize("kind", ["binary", "multiclass", "scorecard", "text"])
def test_a_model_of_format_1_is_evaluated_with_no_claim_about_its_rows(kind, tmp_path):
    model = fw.load(SAVED / f"{kind}.json")
    frame = pd.DataFrame(json.loads((SAVED / "expected.json").read_text(encoding="utf-8"))["rows"])
    frame[model.value.target] = np.resize(model.classes, len(frame))
    old = SimpleNamespace(
        model=SimpleNamespace(save=lambda path: path.write_bytes((SAVED / f"{kind}.json").read_bytes()))
    )
    result, text, _ = evaluated(old, frame, tmp_path)
    assert result["training_share"] is None and result["fit_estimate"] is None
    assert "On these rows" in text
