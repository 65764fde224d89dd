"""A search over five values of C on a local Dask cluster, against dask-ml on the same workers, and what travels."""

import pickle
import tempfile
import warnings
from pathlib import Path
from unittest.mock import patch

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster
from sklearn.metrics import log_loss

import foldwise as fw
from benchmarks import large, tables
from benchmarks.harness import Comparison, timed
from benchmarks.search import CS
from foldwise.blocks.cluster import ClusterBlocks

TITLE = "On a cluster"


def peer(folder):
    """One split where ours makes five, and no estimate: both favour the peer."""
    from dask_ml.linear_model import LogisticRegression

    table = dd.read_parquet(folder).to_dask_array(lengths=True)
    X, y = table[:, :-1], table[:, -1]
    X, y, cut = ((X - X.mean(axis=0)) / X.std(axis=0)).persist(), y.persist(), len(y) // 5
    train, labels, test = X[cut:].persist(), y[cut:].persist(), y[:cut].compute()

    def loss(C):
        return log_loss(
            test, LogisticRegression(C=C, solver="lbfgs").fit(train, labels).predict_proba(X[:cut]).compute()
        )

    best = min(CS, key=loss)
    return LogisticRegression(C=best, solver="lbfgs").fit(X, y).predict_proba(X).compute()


def traffic(folder, address, **options):
    """Bytes to and from one shard in each pass, as pickled."""
    passes, summed = [], ClusterBlocks.sum

    def counting(blocks, work, *arguments):
        result = summed(blocks, work, *arguments)
        passes.append((len(pickle.dumps(arguments)), len(pickle.dumps(result))))
        return result

    with patch.object(ClusterBlocks, "sum", counting):
        seconds, _ = timed(lambda: fw.fit(folder, "y", cluster=address, **options), most=1)
    sent, received = np.array(passes).T / 1e3
    return {
        "Passes": len(passes),
        "Time": f"{seconds:.1f} s",
        "kB to a shard: median, most": f"{np.median(sent):,.0f}, {sent.max():,.0f}",
        "kB back: median, most": f"{np.median(received):,.0f}, {received.max():,.0f}",
        "MB in all, for each shard": f"{(sent.sum() + received.sum()) / 1e3:.1f}",
    }


def run():
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        tempfile.TemporaryDirectory() as name,
        LocalCluster(**settings) as cluster,
        Client(cluster),
        warnings.catch_warnings(action="ignore"),
    ):
        dense, mixed, address = Path(name, "dense"), Path(name, "mixed"), cluster.scheduler_address
        X, y = tables.dense(2_000_000, 20)
        frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
        dense.mkdir()
        for number in range(8):
            frame[250_000 * number : 250_000 * (number + 1)].to_parquet(dense / f"{number}.parquet", index=False)
        search = {"numeric": "zscore", "penalty": "l2", "C": CS}
        seconds, study = timed(lambda: fw.fit(dense, "y", cluster=address, **search), budget=15, most=2)
        peer_seconds, peer_risk = timed(lambda: peer(dense), budget=15, most=2)
        answers = f"log loss {log_loss(y, study.model.predict_proba(frame)):.6f} against {log_loss(y, peer_risk):.6f}"
        yield Comparison(
            "2,000,000 × 20 from Parquet, five values of C", "dask-ml, lbfgs", peer_seconds, seconds, 5, answers
        )
        yield {"Fit": "that search", **traffic(dense, address, **search)}
        large.write(mixed, range(3))
        yield {"Fit": "the default, 3,000,000 × 20 mixed", **traffic(mixed, address)}
