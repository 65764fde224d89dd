import math
import subprocess
import sys

import matplotlib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from rich.cells import cell_len
from scipy.stats import ks_2samp
from sklearn import metrics

import foldwise as fw


@st.composite
def samples(draw, classes):
    """Truth with every class present, predictions, tied probabilities, and perhaps weights with zeros among them."""
    count = draw(classes)
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    truth = np.append(np.arange(count), random.integers(count, size=draw(st.integers(0, 60))))
    odds = random.integers(1, draw(st.sampled_from([2, 4, 1000])), size=(len(truth), count))
    weights = random.choice([0, 0.3, 1, 7.5], len(truth))
    weights[:count] += 0.1
    predicted = random.integers(count, size=len(truth))
    return truth, predicted, odds / odds.sum(axis=1, keepdims=True), draw(st.sampled_from([None, weights]))


@given(samples(st.integers(2, 5)))
def test_class_report_equals_scikit_learn(sample):
    truth, predicted, _, weights = sample
    result = fw.evaluate(truth, predicted, sample_weight=weights)
    options = {"sample_weight": weights, "zero_division": np.nan}
    assert result.confusion_matrix == approx(metrics.confusion_matrix(truth, predicted, sample_weight=weights))
    assert result.accuracy == approx(metrics.accuracy_score(truth, predicted, sample_weight=weights))
    for label, *expected in zip(
        result.classes, *metrics.precision_recall_fscore_support(truth, predicted, **options), strict=True
    ):
        found = result.per_class[label]
        assert [found.precision, found.recall, found.f1, found.support] == approx(expected, nan_ok=True)
        assert found.specificity == approx(metrics.recall_score(truth != label, predicted != label, **options))
    for average in ("macro", "micro", "weighted"):
        found = getattr(result, average)
        expected = metrics.precision_recall_fscore_support(truth, predicted, average=average, **options)[:3]
        assert (found.precision, found.recall, found.f1) == approx(expected)


@given(samples(st.just(2)), st.booleans())
def test_binary_scores_equal_scikit_learn(sample, both_columns):
    truth, predicted, probabilities, weights = sample
    scores = probabilities[:, 1]
    result = fw.evaluate(truth, predicted, probabilities if both_columns else scores, sample_weight=weights, positive=1)
    assert result.roc_auc == approx(metrics.roc_auc_score(truth, scores, sample_weight=weights))
    assert result.average_precision == approx(metrics.average_precision_score(truth, scores, sample_weight=weights))
    assert result.log_loss == approx(metrics.log_loss(truth, scores, sample_weight=weights))
    assert result.brier == approx(metrics.brier_score_loss(truth, scores, sample_weight=weights))
    roc = metrics.roc_curve(truth, scores, sample_weight=weights, drop_intermediate=False)
    assert np.array(result.roc_curve()) == approx(np.array(roc))
    precision, recall, thresholds = metrics.precision_recall_curve(truth, scores, sample_weight=weights)
    assert np.array(result.precision_recall_curve())[:, ::-1] == approx(
        np.array([precision[:-1], recall[:-1], thresholds])
    )
    if weights is None:
        assert result.ks == approx(ks_2samp(scores[truth == 1], scores[truth == 0]).statistic)


@given(samples(st.integers(3, 5)))
def test_multiclass_scores_equal_scikit_learn(sample):
    truth, predicted, scores, weights = sample
    result = fw.evaluate(truth, predicted, scores, sample_weight=weights)
    assert result.roc_auc == approx(metrics.roc_auc_score(truth, scores, sample_weight=weights, multi_class="ovr"))
    assert result.average_precision == approx(metrics.average_precision_score(truth, scores, sample_weight=weights))
    assert result.log_loss == approx(metrics.log_loss(truth, scores, sample_weight=weights))
    assert result.brier == approx(metrics.brier_score_loss(truth, scores, sample_weight=weights))
    assert result.f1 == result.macro.f1
    for_class = fw.evaluate(truth, predicted, scores, sample_weight=weights, positive=2)
    assert for_class.roc_auc == approx(metrics.roc_auc_score(truth == 2, scores[:, 2], sample_weight=weights))


def test_textbook_class_report():
    result = fw.evaluate([1, 1, 1, 0, 0, 0, 2, 2, 2, 2], [1, 0, 0, 0, 2, 1, 0, 0, 2, 2])
    assert [row.precision for row in result.per_class.values()] == approx([0.2, 0.5, 0.6667], abs=1e-4)
    assert [row.recall for row in result.per_class.values()] == approx([0.3333, 0.3333, 0.5], abs=1e-4)
    assert (result.accuracy, result.macro.f1, result.weighted.f1) == approx((0.4, 0.4071, 0.4236), abs=1e-4)


def test_rare_defect_and_strict_inspection():
    truth = ["defect"] + ["fine"] * 99
    lax = fw.evaluate(truth, ["fine"] * 100)
    assert (lax.accuracy, lax.recall) == (0.99, 0)
    assert math.isnan(lax.precision) and "undefined" in str(lax) and "nan" not in str(lax)
    strict = fw.evaluate(truth, ["defect"] * 5 + ["fine"] * 95)
    assert (strict.recall, strict.precision, strict.f1) == approx((1, 0.2, 1 / 3))


def test_weights_equal_repeated_rows():
    columns, weights = ([0, 1, 1], [0, 0, 1], [0.3, 0.2, 0.9]), [3, 1, 2]
    repeated = fw.evaluate(*(np.repeat(column, weights) for column in columns))
    assert str(fw.evaluate(*columns, sample_weight=weights)) == str(repeated)


def test_lift_takes_tied_rows_in_proportion():
    result = fw.evaluate([1, 1, 0, 0, 0, 0, 0, 0], [1, 0, 0, 0, 0, 0, 0, 0], [9, 5, 5, 1, 1, 1, 1, 1])
    assert [result.lift(share) for share in (1 / 8, 2 / 8, 1)] == approx([4, 3, 1])
    assert result.lift_curve().lift == approx([4, 8 / 3, 1])
    assert math.isnan(result.log_loss) and math.isnan(result.brier)


@pytest.mark.parametrize("labels", [(0, 1), (False, True), (0.5, 2.0), ("好", "坏"), ("NA", "None")])
@pytest.mark.parametrize(
    "wrap",
    [
        tuple,
        np.array,
        pl.Series,
        pd.Categorical,
        pd.array,
        lambda values: pd.Series(values, index=[9, 3, 5, 1, 0]),
        lambda values: pl.DataFrame({"y": values}),
    ],
)
def test_any_container_and_label_type(wrap, labels):
    no, yes = labels
    result = fw.evaluate(wrap([no, no, no, yes, yes]), [no, no, yes, yes, yes], pl.Series([0.1, 0.2, 0.7, 0.6, 0.9]))
    assert result.positive == yes and type(result.positive) is type(yes)
    assert (result.precision, result.recall, result.roc_auc) == approx((2 / 3, 1, 5 / 6))


@pytest.mark.parametrize("predicted", [[False, True, True], [0.0, 1.0, 1.0], ["0", "1", " 1"]])
def test_spellings_of_a_label_are_one_class(predicted):
    result = fw.evaluate([0, 1, 0], predicted)
    assert result.classes == (0, 1) and result.confusion_matrix.tolist() == [[1, 1], [0, 1]]


def test_a_batch_without_positives_has_undefined_recall():
    for result in fw.evaluate([0, 0], [0, 0], [0.1, 0.2]), fw.evaluate(["a"], ["a"], [0.1], positive="b"):
        assert result.accuracy == 1 and math.isnan(result.recall) and math.isnan(result.roc_auc)


def test_score_columns_follow_labels_or_their_own_names():
    truth, scores = ["a", "b", "c"], np.eye(3)[::-1]
    assert fw.evaluate(truth, truth, scores, labels=["c", "b", "a"]).roc_auc == 1
    assert fw.evaluate(truth, truth, pd.DataFrame(scores, columns=["c", "b", "a"])).roc_auc == 1


def test_likely_mistakes_are_pointed_out():
    with pytest.warns(fw.FoldwiseWarning, match="other class"):
        fw.evaluate(["no", "yes", "yes"], ["no", "yes", "yes"], [0.1, 0.8, 0.9])
    with pytest.warns(fw.FoldwiseWarning, match="shares no label"):
        fw.evaluate(["no", "yes"], [0, 1])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"y_true": []}, "not empty"),
        ({"y_true": [0, None, 1]}, "missing labels"),
        ({"y_true": pd.array(["a", None, "b"])}, "missing labels"),
        ({"y_pred": np.array([0, np.nan, 1])}, "missing labels"),
        ({"y_pred": [0, 1]}, "3 rows but y_pred has 2"),
        ({"y_pred": np.eye(3)}, "one label for each row"),
        ({"y_pred": [0.2, 0.7, 0.9]}, "scores="),
        ({"scores": [0.1, np.nan, 0.2]}, "missing or infinite"),
        ({"scores": ["a", "b", "c"]}, "only numbers"),
        ({"scores": np.eye(3)}, "one column for each"),
        ({"y_true": [0, 1, 2], "scores": [0.1, 0.2, 0.3]}, "positive="),
        ({"sample_weight": [1, -1, 1]}, "none negative"),
        ({"positive": "yes"}, "not one of the labels"),
        ({"labels": [1, 2]}, "lacks 0"),
        ({"labels": [0, 1, 1.0]}, "twice"),
    ],
)
def test_bad_input_is_explained(changes, message):
    with pytest.raises(fw.FoldwiseError, match=message):
        fw.evaluate(**{"y_true": [0, 1, 1], "y_pred": [0, 1, 0]} | changes)


def test_text_lines_up_and_html_is_escaped():
    labels = ["好客户", "<b>bad</b>", "好客户"]
    result = fw.evaluate(labels, labels)
    for table in str(result).split("\n\n"):
        assert len({cell_len(line) for line in table.splitlines()}) == 1
    assert "&lt;b&gt;bad" in result._repr_html_() and "<b>" not in result._repr_html_()


def test_plot_draws_the_curves_it_has():
    matplotlib.use("agg")
    labels = ["$^$", "b", "b"]
    assert len(fw.evaluate(labels, labels).plot().axes) == 1
    with pytest.raises(fw.FoldwiseError, match="scores="):
        fw.evaluate(labels, labels).roc_curve()
    figure = fw.evaluate(labels, labels, [0.9, 0.2, 0.2]).plot()
    figure.canvas.draw()
    assert figure.axes[1].lines[0].get_xydata().tolist() == [[0, 0], [0, 1], [1, 1]]


def test_heavy_libraries_stay_unloaded():
    code = "import sys, foldwise.metrics.evaluation, foldwise.metrics.thresholds; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"sklearn", "numba", "scipy.stats", "matplotlib", "pandas"} & set(loaded)
