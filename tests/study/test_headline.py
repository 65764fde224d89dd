"""The first screen, in the terminal and in the report, says what its figures are."""

import copy
import re
from html import unescape

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import foldwise as fw
from foldwise.data.inference.reasons import Reason
from foldwise.messages.message import Message
from foldwise.report.overview import verdict
from foldwise.report.page import render
from foldwise.report.summary import summary_text
from foldwise.study.result import ColumnSummary, Finding
from tests.study.evaluating import kinds
from tests.tables import QUICK, loans


@pytest.fixture(scope="module")
def study():
    return fw.fit(loans(), "bad", **QUICK)


def as_written(text):
    return Message("as_written", text=text)


def screens(study, result=None):
    """The terminal's text and that of the report's first section, without what is folded away."""
    result = result or study.value
    first = re.search('<section id="overview">(.*?)</section>', render(result, study.model.value), re.DOTALL)[1]
    shown = unescape(re.sub("<details.*?</details>|<.*?>", " ", first, flags=re.DOTALL))
    return [" ".join(text.split()) for text in (summary_text(result), shown)]


def test_weighted_figures_are_not_called_rows():
    frame = loans().assign(w=lambda rows: np.where(rows["bad"], 0.001, 0.009))
    study = fw.fit(frame, "bad", weight="w", **QUICK)
    rate, (terminal, page) = np.average(frame["bad"], weights=frame["w"]), screens(study)
    assert f"({rate:.1%} by weight)" in terminal and f"{rate:.1%} of labelled weight" in page
    assert "rows" not in study.result["price"] and '<th scope="col">Rows' not in study.report()
    assert "sums of weights" in terminal and f"{study.result['confusion'][1][1]:.3g}" in terminal
    flagged = np.average(study.model.predict(frame), weights=frame["w"])
    assert study.threshold["flagged_share"] == approx(flagged)


@pytest.mark.parametrize(
    ("options", "source"),
    [({}, "each outer split's own"), ({"holdout": 0.3}, "without the held-out rows"), ({"test": loans(seed=1)}, None)],
)
def test_counts_say_which_threshold_made_them(options, source):
    study = fw.fit(loans(), "bad", **QUICK, **options)
    claim = f"not from the saved threshold, which flags {study.model.predict(loans()).mean():.1%} of the training rows"
    for text in screens(study):
        assert (source in text and claim in text) if source else "saved threshold" not in text


def test_a_class_that_is_never_found_is_named():
    rng = np.random.default_rng(0)
    x = rng.normal(size=1500)
    grade = np.where(rng.random(1500) < 0.05, "scrap", np.where(x + rng.normal(0, 0.3, 1500) > 0, "high", "low"))
    study = fw.fit(pd.DataFrame({"x": x, "grade": grade}), "grade", **QUICK)
    assert "never finds the class 'scrap'" in screens(study)[0]
    assert str(verdict(study.value).text).endswith("It never finds “scrap”.") and verdict(study.value).tone == "warn"


@pytest.mark.parametrize("interacts", [True, False])
def test_only_a_challenger_that_clearly_wins_is_a_finding(interacts):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(1000, 2)), columns=["a", "b"])
    frame["bad"] = frame["a"] + 3 * interacts * frame["a"] * frame["b"] + rng.logistic(size=1000) > 0
    study = fw.fit(frame, "bad", challenger="knn", **QUICK)
    assert kinds(study.result) == ["challenger"] * interacts


def test_the_split_is_explained(study):
    result, split = copy.deepcopy(study.value), "Rows of one lot were kept together."
    result.estimate.split = as_written(split)
    assert [split in text for text in screens(study, result)] == [False, True]
    result.estimate.if_independent = 0.912
    assert all(f"{split} Shuffled splits would claim an AUC of 0.91." in text for text in screens(study, result))


@pytest.mark.parametrize("count", [1, 30])
def test_columns_left_out_for_recording_the_outcome_leave_the_grade(study, count):
    result, names = copy.deepcopy(study.value), [f"flag_{number}" for number in range(count)]
    result.columns += [ColumnSummary(name, "numeric", False, Reason.LEAK, False, 0.0) for name in names]
    result.findings = [Finding("leak", name, as_written(f"{name} gives it away.")) for name in names]
    result.findings.append(Finding("order", None, as_written("The order matters.")))
    text, tone = map(str, verdict(result))
    assert (
        text.startswith(str(verdict(study.value).text)) and "“flag_0”" in text and "confirm" in text and tone == "warn"
    )
    assert all("The order matters." in text for text in screens(study, result))
    assert summary_text(result).split("On unseen rows")[0].count("\n") < 10
    result.findings.append(Finding("leak", "age", as_written("age gives it away.")))
    assert verdict(result).tone == "bad"
