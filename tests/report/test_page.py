import copy
import json
import re
from html import unescape
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldwise.export.lowering import lower
from foldwise.report import overview
from foldwise.report.formats import amount, percent
from foldwise.report.page import render
from foldwise.report.plot import Axis, Series, plot
from foldwise.study.result import Decision
from tests.report.samples import COLUMN, LABEL, LEVEL, TARGET


def text_of(html):
    html = re.sub(r"<(script|style)\b.*?</\1>", "", html, flags=re.DOTALL)
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).split())


def section(page, name):
    return text_of(re.search(f'<section id="{name}">(.*?)</section>', page.html, re.DOTALL)[1])


def test_users_markup_stays_text(any_report):
    assert not re.search("<(img|u)\\b", any_report.html)
    assert any_report.result.target in section(any_report, "overview")


def test_nothing_undefined_is_printed_or_fetched(any_report):
    assert not re.search(r"\b(None|nan|NaN|null)\b", text_of(any_report.html))
    assert "default-src 'none'" in any_report.html
    assert not re.search(r"https?:|url\(|@import", any_report.html)


def test_the_first_screen_gives_skill_price_and_goal(report):
    page = report("binary")
    first, auc = section(page, "overview"), page.result.estimate.roc_auc
    assert f"{auc.value:.3f} {auc.low:.3f} to {auc.high:.3f}" in first
    assert str(page.result.price) in first
    assert "nested cross-validation" in first
    assert f"Goal Met Catch at least 80% of “{LABEL}” rows, with 90% confidence." in first


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("binary", "and meets the goal"),
        ("unmet goal", "but falls short of the goal"),
        ("leak", "the data may give the answer away"),
        ("no terms", "not clearly better than guessing"),
        ("multiclass", "telling the classes apart"),
        ("weights", "sums of the rows' weights"),
        ("later", "but falls short of the goal"),
        ("no labels", "cannot be graded. The data has shifted"),
        ("only negatives", "too few of the classes"),
    ],
)
def test_the_verdict_and_every_finding_come_first(report, kind, words):
    first = section(report(kind), "overview")
    assert words in first
    assert all(str(finding.message) in first for finding in report(kind).result.findings)


def test_outcomes_set_one_class_against_the_rest():
    result = SimpleNamespace(classes=["a", "b", "c"], positive="b", confusion=[[1, 2, 3], [4, 5, 6], [7, 8, 9]])
    assert overview.outcomes(result) == {"caught": 5, "missed": 10, "false alarms": 10, "rightly passed": 20}


def test_the_slider_starts_at_the_models_threshold(report):
    page = report("only positives")
    stops = json.loads(re.search('id="stops">(.*?)</script>', page.html)[1])
    start = stops[int(re.search(r'id="threshold".*? value="(\d+)"', page.html)[1])]
    assert int(start["caught"]) == pytest.approx(overview.outcomes(page.result)["caught"], abs=1)


def test_the_card_has_the_points_of_the_exports(report):
    page = report("scorecard")
    card = section(page, "scorecard")
    (_, _, base), *lowered = lower(page.model, "card").card
    assert f"Start from {base} points" in card
    printed = re.findall(r"<tr><th>(.*?)<td>.*<td><b>(-?\d+)</b>$", page.html, re.MULTILINE)
    exported = [(label, points) for _, label, points in lowered]
    assert sorted((unescape(label), int(points)) for label, points in printed) == sorted(exported)
    assert str(page.result.coefficients.caveat) in card


def test_columns_candidates_and_the_record_are_listed(report):
    page = report("challenger")
    columns = section(page, "columns")
    assert all(words in columns for words in (COLUMN, LEVEL, "北京", "Left out (1)"))
    assert "knn challenger" in section(page, "search")
    assert all(words in section(page, "record") for words in (TARGET, page.result.data.sha256, "numpy"))


def test_text_shows_tokens_on_the_side_that_they_favour(report):
    towards, away = section(report("text"), "columns").split("Towards")[1].split("Away from")
    assert "难" in towards and "好" not in towards
    assert "好" in away


def test_drift_is_given_for_each_column_and_period(report):
    page = report("later")
    drift, shifted = section(page, "drift"), page.result.drift.columns[0]
    assert f"收入 PSI {shifted.psi:.3f} Shifted" in drift
    assert "收入 " + " ".join(f"{psi:.2f}" for psi in shifted.psi_by_period) in drift


def test_a_model_with_no_threshold_or_baseline_has_no_slider_or_drift(report):
    result, model, _ = copy.deepcopy(report("later"))
    result.threshold, result.drift, result.findings = Decision(None, None), None, []
    html = render(result, model)
    assert "What the model catches and costs" in html
    assert 'id="threshold"' not in html and 'id="drift"' not in html


def test_many_classes_are_charted_in_part(report):
    result, model, _ = copy.deepcopy(report("later multiclass"))
    result.curves *= 4
    assert "The charts show the 8 commonest classes." in render(result, model)


@given(st.lists(st.tuples(st.floats(0, 1e6), st.floats(-1e6, 1e6)), min_size=1), st.booleans())
def test_any_points_are_drawn_inside_the_chart(points, logarithmic):
    line = Series("line", *zip(*points, strict=True), dots=True)
    svg = plot("", "", Axis("x", logarithmic=logarithmic), Axis("y"), [line]).svg
    dots = re.findall(r'cx="(.*?)" cy="(.*?)"', svg)
    assert len(dots) == len(points)
    assert all(0 <= float(x) <= 460 and 0 <= float(y) <= 320 for x, y in dots)


@given(st.floats(1e-7, 1 - 1e-7), st.integers(0, 1))
def test_only_none_and_all_read_as_0_and_100_percent(share, digits):
    assert 0 < float(percent(share, digits).rstrip("%")) < 100


def test_amounts_suit_counts_and_small_weights():
    assert [amount(one) for one in (0, 7, 99.99, 12345.6, 0.00123, 1e-17)] == [
        "0",
        "7",
        "100",
        "12,346",
        "0.00123",
        "0",
    ]
