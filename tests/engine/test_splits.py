import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import foldwise as fw
from benchmarks.trap_tables import customers, lots
from foldwise.checks.dependence import as_given
from foldwise.checks.review import Checks, review
from foldwise.data.formats.source import open_source
from foldwise.data.inference.roles import Roles
from foldwise.data.inference.training import load_training
from foldwise.search.schedule import Splitting, schedule
from foldwise.settings.reading import ReadOptions
from tests.tables import QUICK, loans


def splits_of(frame, group=None, time=None, piece_bytes=None, **how):
    """The schedule, and the row numbers of every (train, test) pair in it: outer, inner and final."""
    source = open_source(frame, ["bad"], ReadOptions(), piece_bytes)
    listed = load_training(source, Roles("bad", group=group, time=time))
    found = review(listed, as_given(listed), Checks())
    data, plan = schedule(found.training, found.dependence, 1, Splitting(**how))
    parts = np.empty(len(frame), int)
    for order, in_block in data.blocks.each(lambda block: (block.order, block.parts)):
        parts[order] = in_block

    def rows(folds):
        return [
            (np.flatnonzero(train[parts]), np.flatnonzero(test[parts]))
            for train, test in zip(folds.train, folds.test, strict=True)
        ]

    return plan, rows(plan.outer), [rows(folds) for folds in plan.inner], rows(plan.final)


def every_split(outer, inner, final):
    return [*outer, *(split for folds in inner for split in folds), *final]


@given(seed=st.integers(0, 100), folds=st.integers(2, 7))
def test_folds_are_stratified_and_inner_folds_stay_inside_the_outer_training_rows(seed, folds):
    frame = loans(300, seed)
    _, outer, inner, final = splits_of(frame, folds=folds, seed=seed)
    for splits in (outer, final):
        assert sorted(np.concatenate([test for _, test in splits])) == list(range(300))
        assert np.ptp([frame["bad"].iloc[test].sum() for _, test in splits]) <= 1
    for (train, _), folds in zip(outer, inner, strict=True):
        assert sorted(np.concatenate([test for _, test in folds])) == list(train)
        assert all(set(part) <= set(train) for part, _ in folds)


@given(customers=st.integers(4, 40), seed=st.integers(0, 100), holdout=st.sampled_from([None, 0.3]))
def test_no_group_is_on_both_sides_of_any_split(customers, seed, holdout):
    frame = loans(5 * customers, seed).assign(customer=np.arange(5 * customers) // 5, bad=[0, 1, 0, 0, 1] * customers)
    splits = every_split(*splits_of(frame, group="customer", seed=seed, holdout=holdout)[1:])
    assert len(splits) > 5
    for train, test in splits:
        assert not set(train // 5) & set(test // 5)


@pytest.mark.parametrize("periods", [3, 12, 900])
@pytest.mark.parametrize("group", [None, "customer"])
def test_with_time_every_split_trains_on_the_past(periods, group):
    rng = np.random.default_rng(0)
    frame = loans(900).assign(day=rng.integers(0, periods, 900), customer=rng.integers(0, 150, 900))
    for train, test in every_split(*splits_of(frame, group, "day")[1:]):
        assert frame["day"].iloc[train].max() < frame["day"].iloc[test].min()
        assert group is None or not set(frame[group].iloc[train]) & set(frame[group].iloc[test])


@pytest.mark.parametrize("lasting", [False, True])
def test_groups_with_time_test_nearly_all_the_later_rows(lasting):
    day = np.arange(1600) // 4
    frame = loans(1600).assign(day=day, lot=np.arange(1600) % 80 if lasting else np.arange(1600) // 20)
    _, outer, inner, final = splits_of(frame, "lot", "day")
    assert len(np.concatenate([test for _, test in outer])) > 0.9 * 800
    for train, test in every_split(outer, inner, final):
        assert day[train].max() < day[test].min()
        assert not set(frame["lot"].iloc[train]) & set(frame["lot"].iloc[test])


@pytest.mark.parametrize("name", ["id absent", "id absent, traits in bands", "lots, unnamed and shuffled"])
def test_groups_that_no_column_names_are_on_one_side_of_every_split(name):
    draw = customers if name.startswith("id") else lots
    frame = draw(np.random.default_rng(0), 100, False, **({"traits": "bands"} if "bands" in name else {}))
    frame = frame.sample(frac=1, random_state=0)
    units = frame.pop(frame.columns[0]).to_numpy()
    for train, test in every_split(*splits_of(frame)[1:]):
        assert np.isin(units[test], units[train]).mean() < 0.03


def test_a_holdout_has_its_share_and_a_large_table_gets_one_by_default():
    plan, [(_, test)], _, _ = splits_of(loans(1000), holdout=0.3)
    assert (plan.method, round(len(test), -1)) == ("holdout", 300)
    assert splits_of(loans(3000))[0].method == "nested"
    assert splits_of(loans(25_000))[0].method == "holdout"


def test_folds_do_not_depend_on_the_pieces():
    whole, pieces = (splits_of(loans(500), piece_bytes=size)[1] for size in (None, 3000))
    assert [list(test) for _, test in whole] == [list(test) for _, test in pieces]


def test_oversampled_copies_stay_together_and_earn_no_credit():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 25)).round(3)).add_prefix("x").assign(bad=np.arange(400) < 40)
    origin = np.concatenate([np.arange(400), rng.integers(0, 40, 320)])
    plan, *splits = splits_of(frame.iloc[origin])
    assert plan.dependence.copies == 320
    assert plan.evidence.groups[1] * 360 <= 40
    for train, test in every_split(*splits):
        assert not set(origin[train]) & set(origin[test])
    assert fw.fit(frame.iloc[origin], "bad", numeric="quantile").estimate["roc_auc"].value < 0.66


@pytest.mark.parametrize("columns", [2, 4, 6])
def test_rows_that_merely_coincide_are_not_copies(columns):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 4, (2000, columns))).add_prefix("x")
    frame = pd.concat([frame, frame.add_suffix(" again")], axis=1)  # dependent columns make repeats look rarer
    assert splits_of(frame.assign(bad=rng.random(2000) < 0.2 + 0.1 * frame["x0"]))[0].dependence.is_shuffled


def test_a_class_too_rare_for_the_folds_is_named():
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=21), "y": ["a"] * 10 + ["b"] * 10 + ["c"]})
    with pytest.raises(fw.FoldwiseError, match="class 'c' has too few"):
        fw.fit(frame, "y", **QUICK)
    with pytest.raises(fw.FoldwiseError, match="class 'c' has too few"):
        fw.Classifier().fit(frame[["x"]], frame["y"])
