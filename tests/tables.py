"""Small generated tables with a known truth."""

import numpy as np
import pandas as pd
from scipy.special import expit


def loans(rows=800, seed=0):
    """Numbers with gaps and a curved effect, a category with gaps, noise, an id and a constant."""
    rng = np.random.default_rng(seed)
    income, age = rng.lognormal(10, 0.5, rows).round(), rng.integers(18, 80, rows)
    job = rng.choice(["clerk", "教师", "driver", "o'neil & co"], rows)
    log_odds = -1.5 - 1.6 * (np.log(income) - 10) + ((age - 48) / 22) ** 2 - 0.6 + 1.2 * (job == "driver")
    frame = pd.DataFrame(
        {
            "id": [f"L{number:06}" for number in range(rows)],
            "income": np.where(rng.random(rows) < 0.08, np.nan, income),
            "age": age,
            "job": np.where(rng.random(rows) < 0.05, None, job),
            "noise": rng.normal(size=rows).round(3),
            "fee": 14.62,
        }
    )
    return frame.assign(bad=(rng.random(rows) < expit(log_odds)).astype(int))


def matrix(rows=400, columns=6, classes=2, seed=0):
    """Standardised, correlated columns; the last two carry no signal."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns)) + 0.7 * rng.normal(size=(rows, 1))
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    weights = rng.normal(size=(columns, classes)) * (np.arange(columns) < columns - 2)[:, None]
    return X, (X @ weights * 2 / np.sqrt(columns) + rng.gumbel(size=(rows, classes))).argmax(axis=1)


QUICK = {"numeric": "zscore", "penalty": "l2", "C": 1}  # one candidate, for tests that are not about the search
