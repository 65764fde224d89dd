import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import foldwise as fw
from tests.binning.learning import rows_of

YEARS = ["大一", "大二", "大三", "大四"]


def column(values):
    return pd.DataFrame({"x": values})


def mixed():
    columns = {"Color": ["Red", "Blue", "Green", "Red", None], "Size": [10, 9, 100, 9, 10], "Sex": list("MFFMM")}
    grade = pd.Categorical(["low", "high", "mid", "low", "low"], ["low", "mid", "high"])
    return pd.DataFrame(columns | {"Grade": grade, "Paid": [True, False] * 2 + [True]}, index=range(10, 15))


@pytest.mark.parametrize("step", [1, 10])
@pytest.mark.parametrize("nested", [False, True])
def test_a_mapping_and_back(step, nested):
    mapping = {year: step * number for number, year in enumerate(YEARS, 1)}
    encoder = fw.Encoder("label", mapping={"x": mapping} if nested else mapping)
    coded = encoder.fit_transform(column(YEARS))
    assert coded[:, 0].tolist() == list(mapping.values())
    assert encoder.inverse_transform(coded)[:, 0].tolist() == YEARS


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {}),
        ({"columns": ["Color"]}, {"columns": ["Color"]}),
        ({"columns": ["Size", "Color"], "prefix": ["s", "c"]}, {"columns": ["Size", "Color"], "prefix": ["s", "c"]}),
        ({"drop": "first", "prefix_sep": "="}, {"drop_first": True, "prefix_sep": "="}),
        ({"missing_column": True}, {"dummy_na": True}),
    ],
)
def test_one_hot_equals_get_dummies(ours, theirs):
    found = fw.Encoder(**ours, dtype=bool).set_output(transform="pandas").fit_transform(mixed())
    pd.testing.assert_frame_equal(found, pd.get_dummies(mixed(), **theirs))


def test_textbook_one_hot():
    encoder = fw.Encoder()
    coded = encoder.fit_transform([[pet] for pet in ["cat", "dog", "fish", "cat", "dog", "bird"]])
    assert encoder.categories_ == {0: ["bird", "cat", "dog", "fish"]}
    assert_array_equal(coded, np.eye(4)[[1, 2, 3, 1, 2, 0]])
    names = fw.Encoder(drop="if_binary").fit(mixed()[["Color", "Sex"]]).get_feature_names_out()
    assert names.tolist() == ["Color_Blue", "Color_Green", "Color_Red", "Sex_M"]


@pytest.mark.parametrize(
    "options", [{}, {"drop": "first", "missing_column": True}, {"sparse_output": True}, {"method": "label"}]
)
def test_the_inverse_restores_the_users_own_values(options):
    encoder = fw.Encoder(columns=["Color", "Size", "Sex", "Grade"], **options)
    restored = encoder.inverse_transform(encoder.fit_transform(mixed()))
    assert restored.tolist() == mixed().astype(object).where(mixed().notna(), None).to_numpy().tolist()


def test_polars_keeps_its_types_and_an_enums_order():
    X = pl.DataFrame({"grade": pl.Series(["high", "low"], dtype=pl.Enum(["low", "high"])), "id": [2**60 + 1, 2]})
    found = fw.Encoder("label").set_output(transform="polars").fit_transform(X)
    assert found.to_dict(as_series=False) == {"grade": [1, 0], "id": [2**60 + 1, 2]}


def test_spellings_of_missing_and_text_that_is_not():
    coded = fw.Encoder(missing_column=True).fit_transform(column(["a", None, np.nan, pd.NA]))
    assert coded.tolist() == [[1, 0], [0, 1], [0, 1], [0, 1]]
    assert fw.Encoder().fit(column(["NA", "EU", ""])).categories_ == {"x": ["EU", "NA"]}


@pytest.mark.parametrize(("method", "expected"), [("woe", [0]), ("label", [-1]), ("onehot", [0, 0])])
def test_unseen_levels_are_counted_and_reported(method, expected):
    encoder = fw.Encoder(method).fit(column(["北京", "上海", "北京"]), [1, 0, 0])
    with pytest.warns(fw.FoldwiseWarning, match="'x' has 2 row.*深圳"):
        assert encoder.transform(column(["深圳", "深圳"])).tolist() == [expected] * 2
    with pytest.raises(fw.FoldwiseError, match="深圳"):
        encoder.set_params(unseen="error").transform(column(["深圳"]))


@pytest.mark.parametrize(("seen", "scored"), [(["1", "2"], [1.0, 2.0]), (["False", "True"], [False, True])])
def test_a_level_is_the_same_in_another_type(seen, scored):
    assert fw.Encoder("label").fit(column(seen)).transform(column(scored)).tolist() == [[0], [1]]


def test_weight_of_evidence():
    levels, y = rows_of([[10, 0], [80, 10]])
    encoder = fw.Encoder("woe").fit(column(np.array(["A", "B"])[levels]), np.array(["good", "bad"])[y])
    assert encoder.transform(column(["A", "B"]))[:, 0] == pytest.approx([-2.494, np.log(90 / 80)], abs=1e-3)
    gaps = fw.Encoder("woe").fit_transform(column([None, None, "a", "a"]), [1, 0, 1, 0], sample_weight=[3, 1, 1, 3])
    assert gaps[0, 0] == pytest.approx(1.0986, abs=1e-4)


def test_many_levels_dense_and_sparse():
    X = np.random.default_rng(0).integers(0, 50, (20_000, 2))
    expected = np.hstack([np.eye(50)[X[:, 0]], np.eye(50)[X[:, 1]]])
    assert_array_equal(fw.Encoder().fit_transform(X), expected)
    assert_array_equal(fw.Encoder(sparse_output=True).fit_transform(X).toarray(), expected)


def test_sparse_output_is_never_dense():
    encoder, X = fw.Encoder(sparse_output=True), np.arange(10_000)[:, None]
    tracemalloc.start()
    restored = encoder.inverse_transform(encoder.fit_transform(X))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (restored == X).all() and peak < len(X) ** 2 / 4


def test_a_numeric_frame_is_not_passed_through_in_silence():
    with pytest.warns(fw.FoldwiseWarning, match="none is encoded"):
        assert fw.Encoder().fit_transform(column([1, 2])).tolist() == [[1], [2]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": ["Colour"]}, "did you mean 'Color'"),
        ({"mapping": {"Sex": {"M": 1}}}, "Column 'Sex'.*no number for 'F'"),
        ({"mapping": {"Sex": {"M": "m", "F": "f"}}}, "finite number"),
        ({"prefix": ["a"]}, "1 prefixes for 3 columns"),
        ({"drop": "last"}, "Unknown choice for drop"),
        ({"method": "woe"}, "requires y"),
        ({"columns": ["Sex"], "sparse_output": True}, "only numbers"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(fw.FoldwiseError, match=message):
        fw.Encoder(**options).fit_transform(mixed())


def test_what_has_no_inverse_or_no_distinct_name_is_refused():
    X = column(["a", "b"])
    for encoder, coded, message in [
        (fw.Encoder(mapping={"a": 1, "b": 1}), [[1]], "share a number"),
        (fw.Encoder("label"), [[7]], "No level has the number 7"),
        (fw.Encoder(), [[1, 1]], "more than one level"),
    ]:
        with pytest.raises(fw.FoldwiseError, match=message):
            encoder.fit(X).inverse_transform(coded)
    with pytest.raises(fw.FoldwiseError, match="both be named 'x_a'"):
        fw.Encoder().fit(X.assign(x_a=1)).get_feature_names_out()
