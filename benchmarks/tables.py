"""Generated tables for the speed benchmarks."""

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit


def dense(rows, columns, rate=0.3, classes=2, seed=0):
    """Correlated columns on unlike scales, a third of which carry signal."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, columns))
    X += 0.5 * rng.standard_normal((rows, 1))
    weights = rng.standard_normal((columns, classes)) * (rng.random((columns, 1)) < 1 / 3)
    signal = X @ (2 * weights / np.sqrt((weights**2).sum(axis=0) + 1e-9))
    if classes > 2:
        y = (signal + rng.gumbel(size=signal.shape)).argmax(axis=1)
    else:
        shift = brentq(lambda shift: expit(signal[:, 1] + shift).mean() - rate, -40, 40)
        y = (rng.random(rows) < expit(signal[:, 1] + shift)).astype(int)
    X *= 10 ** rng.uniform(-1, 3, columns)
    return X, y


def mixed(rows, numeric, categorical, levels=12, seed=0):
    """Skewed numbers with gaps and curved effects, beside categories. The truth is the same for every seed."""
    truth, rng = np.random.default_rng(0), np.random.default_rng(seed + 1)
    columns, signal = {}, np.full(rows, -2.0)
    for at in range(numeric):
        values = rng.standard_normal(rows)
        signal += truth.normal(0, 0.3) * (values if at % 2 else np.abs(values) - 0.8)
        columns[f"x{at}"] = np.where(rng.random(rows) < 0.02, np.nan, np.exp(values / 2).round(4))
    names = np.array([f"level {at}" for at in range(levels)], object)
    for at in range(categorical):
        codes = rng.integers(0, levels, rows)
        signal += truth.normal(0, 0.3, levels)[codes]
        columns[f"c{at}"] = pd.array(names, dtype="str").take(codes)
    return pd.DataFrame(columns), (rng.random(rows) < expit(signal)).astype(int)
