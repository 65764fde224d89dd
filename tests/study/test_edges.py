"""Unusual but legitimate tables and options."""

import numpy as np
import pytest

import foldwise as fw
from tests.tables import QUICK, loans


def test_a_challenger_beside_a_scorecard_is_not_screened():
    frame = loans(400)[["age", "noise", "bad"]]
    boards = [fw.fit(frame, "bad", challenger="knn", **options).leaderboard for options in ({"scorecard": True}, QUICK)]
    scores = [board.filter(board["model"] == "knn")["score"][0] for board in boards]
    assert scores[0] == scores[1]


def test_a_text_column_with_no_shared_token_is_not_saved(tmp_path):
    fw.fit(loans(200).assign(note=["only here"] + [""] * 199), "bad", text="note", out=tmp_path, **QUICK)
    assert "note" not in fw.load(tmp_path).columns


@pytest.mark.parametrize("first", [0.3, 0.47, 0.57, 0.66])
def test_with_time_a_class_may_appear_late(first):
    frame = loans(1000).assign(day=np.arange(1000))
    frame.loc[: 1000 * first, "bad"] = 0
    assert fw.fit(frame, "bad", time="day", **QUICK).estimate["roc_auc"].value > 0.6


def test_with_time_labels_that_stop_early_are_refused():
    frame = loans(1000).assign(day=np.arange(1000))
    frame.loc[400:, "bad"] = 0
    with pytest.raises(fw.FoldwiseError, match="no threshold can be set"):
        fw.fit(frame, "bad", time="day", **QUICK)


@pytest.mark.parametrize("numeric", ["zscore", "minmax"])
def test_a_special_code_does_not_squeeze_the_line(numeric):
    gaps = loans(800)
    coded = gaps.fillna({"income": 9_999_999_999})
    special = fw.fit(coded, "bad", numeric=numeric, C=100, columns={"income": {"special": [9_999_999_999]}}).model
    missing = fw.fit(gaps, "bad", numeric=numeric, C=100).model
    np.testing.assert_allclose(special.predict_proba(coded), missing.predict_proba(gaps), atol=0.01)


def test_a_test_table_with_no_weight_is_refused():
    with pytest.raises(fw.FoldwiseError, match="weight of 0"):
        fw.fit(loans(200).assign(w=1), "bad", weight="w", test=loans(50).assign(w=0), **QUICK)


def test_a_share_may_be_written_without_its_zero():
    assert fw.fit(loans(200), "bad", holdout=".25", confidence=".8", **QUICK).result["settings"]["holdout"] == 0.25


def test_a_named_solver_gets_only_the_default_candidates_that_it_can_fit():
    study = fw.fit(loans(300), "bad", solver="lbfgs", C=1, holdout=0.2)
    assert set(study.leaderboard["status"]) <= {"scored", "dropped"}
