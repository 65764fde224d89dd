import re

import numpy as np
import pandas as pd
import pytest

import foldwise as fw
from tests.tables import QUICK, loans

RNG = np.random.default_rng(5)
FRAME = loans(1000)
BAD = FRAME["bad"] == 1


def found(frame, **options):
    return {(one["kind"], one["column"]): one["message"] for one in fw.fit(frame, "bad", **QUICK, **options).findings}


@pytest.mark.parametrize(
    ("column", "words"),
    [
        (BAD + RNG.normal(0, 0.1, 1000), "all but gives"),
        (np.where(BAD, RNG.choice(["sued", "written off"], 1000), "open"), "restates the label"),
        (np.where(BAD, np.nan, RNG.normal(size=1000)), "is blank for 100%"),
        (np.where(BAD & (RNG.random(1000) < 0.6), RNG.normal(size=1000), np.nan), "of the rows labelled 1"),
    ],
)
def test_a_column_that_gives_the_target_away_comes_first(column, words):
    key, message = next(iter(found(FRAME.assign(later=column)).items()))
    assert key == ("leak", "later")
    assert words in message


def test_many_levels_of_noise_are_no_leak():
    assert not found(FRAME.assign(shop=[f"s{code}" for code in RNG.integers(0, 400, 1000)]))


def test_columns_that_give_it_away_together_are_noticed():
    parts = RNG.normal(size=1000) * 5
    message = found(FRAME.assign(total=parts + BAD * 3 + RNG.normal(0, 0.1, 1000), parts=parts))["leak", None]
    assert "all but perfect" in message
    assert float(re.search(r"Without '(?:total|parts)' its AUC is (0\.\d+)", message)[1]) < 0.85


def test_row_order_that_predicts_the_target():
    assert ("order", None) in found(FRAME.sort_values("bad"))


def test_a_date_that_predicts_the_target_is_a_finding_unless_the_splits_follow_it():
    days = RNG.integers(0, 300, 1000) + 100 * BAD * (RNG.random(1000) < 0.9)
    dated = FRAME.assign(opened=(pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")).dt.strftime("%Y-%m-%d"))
    assert list(found(dated, independent=True)) == [("date", "opened")]
    assert ("date", "opened") not in found(dated, time="opened")
    assert not found(dated, drop="opened")
