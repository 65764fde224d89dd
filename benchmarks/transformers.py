"""`fit_transform` of each transformer against its scikit-learn or pandas counterpart.

A row gives the range over NumPy, pandas and polars input. Past 200,000 rows KBinsDiscretizer learns from a sample, so
its bins then differ from the exact ones.
"""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from scipy.sparse import issparse
from sklearn import preprocessing

import foldwise as fw
from benchmarks.harness import Comparison, as_range, timed

TITLE = "Scaler, Binner and Encoder"
SHAPES = [(1_000, 10, 1), (1_000, 2_000, 1), (1_000_000, 10, 2)]  # rows, columns, goal


def forms(array, frame_values):
    columns = {f"x{position}": values for position, values in enumerate(frame_values)}
    yield "NumPy", array
    yield "pandas", pd.DataFrame(columns)
    yield "polars", pl.DataFrame(columns)


def number_pairs():
    bins = partial(preprocessing.KBinsDiscretizer, 10, encode="ordinal", random_state=0)
    yield "z-score", fw.Scaler("zscore"), preprocessing.StandardScaler()
    yield "Min-max", fw.Scaler("minmax"), preprocessing.MinMaxScaler()
    yield "Equal width", fw.Binner("width"), bins(strategy="uniform")
    yield "Quantile", fw.Binner("quantile"), bins(strategy="quantile")


def category_pairs():
    yield "Label codes", fw.Encoder("label"), preprocessing.OrdinalEncoder()
    yield "Sparse one-hot", fw.Encoder(sparse_output=True), preprocessing.OneHotEncoder()


def compare(work, ours, peer_name, peer, X, goal):
    ours.fit_transform(X[:100])  # loads the kernels
    (seconds, found), (peer_seconds, expected) = (
        timed(partial(one, X), budget=1) for one in (ours.fit_transform, peer)
    )
    different = (found != expected).nnz if issparse(found) else (~np.isclose(found, np.asarray(expected))).sum()
    answers = f"{different / np.prod(found.shape):.2%} of values differ" if different else "equal"
    return Comparison(work, peer_name, peer_seconds, seconds, goal, answers)


def run():
    rng = np.random.default_rng(0)
    for rows, columns, goal in SHAPES:
        numbers, codes = rng.normal(size=(rows, columns)), rng.integers(0, 8, (rows, columns))
        words = np.array([f"level {code}" for code in range(8)], object)[codes.T]
        # The array of categories holds whole numbers, and the frames hold text.
        numeric, categorical = dict(forms(numbers, numbers.T)), dict(forms(codes, words))
        size = f"{rows:,} × {columns:,}"
        for pairs, inputs in ((number_pairs, numeric), (category_pairs, categorical)):
            for work, ours, peer in pairs():
                name = type(peer).__name__
                yield as_range(
                    [compare(f"{work}, {size}", ours, name, peer.fit_transform, X, goal) for X in inputs.values()]
                )
        ours, frame = fw.Encoder(dtype=bool), categorical["pandas"]
        yield as_range([compare(f"Dense one-hot, {size}", ours, "pandas.get_dummies", pd.get_dummies, frame, goal)])
