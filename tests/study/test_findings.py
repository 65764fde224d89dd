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
        (np.where(BAD, RNG.choice(["sued", "written off"], 1000), "open"), "all but gives"),
        (np.where(BAD, np.nan, RNG.normal(size=1000)), "is missing"),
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
    assert ("leak", None) in found(FRAME.assign(total=parts + BAD * 3, parts=parts))


def test_row_order_that_predicts_the_target():
    assert ("order", None) in found(FRAME.sort_values("bad"))


def test_a_date_that_predicts_the_target_unless_it_is_the_time_column():
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(
        RNG.integers(0, 300, 1000) + 100 * BAD * (RNG.random(1000) < 0.9), "D"
    )
    dated = FRAME.assign(
        opened=days.dt.strftime("%Y-%m-%d"),
        born=pd.Timestamp("1980-01-01") + pd.to_timedelta(RNG.integers(0, 9000, 1000), "D"),
    )
    assert list(found(dated)) == [("date", "opened")]
    assert ("date", "opened") not in found(dated, time="born", drop="opened")
