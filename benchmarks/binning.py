"""Supervised binning against optbinning and toad, under the same limits."""

from functools import partial

import numpy as np
import pandas as pd

import foldwise as fw
from benchmarks.harness import Comparison, beside_reading, timed

TITLE = "Supervised binning"


def credit_like(rows, columns):
    """Bell-shaped and skewed columns, whose effects run from strong to none."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    log_odds = X @ (np.linspace(0.4, 0, columns) * (-1) ** np.arange(columns)) - 2
    y = (rng.random(rows) < 1 / (1 + np.exp(-log_odds))).astype(int)
    X[:, ::3] = np.exp(X[:, ::3])
    return pd.DataFrame(X, columns=[f"x{column}" for column in range(columns)]), y


def optimal(rows, columns, goal):
    from optbinning import BinningProcess

    frame, y = credit_like(rows, columns)
    names = list(frame.columns)
    limits = {name: {"monotonic_trend": "auto_asc_desc"} for name in names}
    peer = BinningProcess(names, min_bin_size=0.05, binning_fit_params=limits, n_jobs=2)
    peer_seconds, _ = timed(partial(peer.fit, frame, y), budget=15, most=2)  # the first run starts its workers
    ours = fw.Binner("optimal", bins=20, min_share=0.05, trend="monotone")
    for form, X in (("pandas", frame), ("row-major NumPy", np.ascontiguousarray(frame))):
        seconds, _ = timed(partial(ours.fit, X, y))
        answers = f"total IV {sum(ours.iv_.values()):.4f} against {peer.summary()['iv'].sum():.4f}"
        work = f"Optimal monotone bins, {rows:,} × {columns}, {form}"
        yield Comparison(work, "optbinning BinningProcess", peer_seconds, seconds, goal, answers)


def summary(binner):
    smallest = min(binner.table(name)["share"][:-1].min() for name in binner.cuts_)
    return f"total IV {sum(binner.iv_.values()):.3f} with a smallest bin of {smallest:.2%}"


def chimerge(rows, columns, decimals):
    from toad.transform import Combiner

    frame, y = credit_like(rows, columns)
    frame = frame.round(decimals)  # toad starts from every distinct value, at a cost of their number squared
    peer, ours = Combiner(), fw.Binner("chimerge", bins=8, min_share=0.05)
    peer_seconds, _ = timed(partial(peer.fit, frame, y, method="chi", n_bins=8, min_samples=0.05))
    seconds, _ = timed(partial(ours.fit, frame, y))
    # toad's bins are left-closed.
    theirs = fw.Binner(cuts={name: np.nextafter(cuts, -np.inf) for name, cuts in peer.export().items()}).fit(frame, y)
    answers = f"{summary(ours)}, against {summary(theirs)}"
    work = f"ChiMerge, {rows:,} × {columns}, about {frame.nunique().median():,.0f} values a column"
    return Comparison(work, "toad Combiner", peer_seconds, seconds, 50, answers)


def run():
    yield from optimal(1_000_000, 20, goal=100)
    yield from optimal(1_000, 20, goal=1)
    yield chimerge(100_000, 10, decimals=2)
    yield chimerge(10_000, 10, decimals=3)
    frame, y = credit_like(1_000_000, 20)
    seconds, _ = timed(partial(fw.Binner("optimal", bins=20, min_share=0.05, trend="monotone").fit, frame, y))
    yield beside_reading("Optimal monotone bins, 1,000,000 × 20", seconds, 1, frame.to_numpy())
