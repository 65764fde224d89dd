"""In memory, streamed and on a cluster: one loop, one answer."""

import json
import socket
import sys
import tempfile
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest
from distributed import Client, LocalCluster

import foldwise as fw
from benchmarks.trap_tables import TRAPS
from foldwise.api.fit import run as run_fit
from foldwise.blocks import cluster as cluster_blocks
from foldwise.metrics import outcome
from foldwise.prepare import sample
from foldwise.search import parts
from foldwise.settings.options import resolve
from foldwise.study.progress import Progress
from tests.cli.running import run
from tests.tables import QUICK, loans

pytestmark = pytest.mark.xdist_group("cluster")
FRAME = loans(24_000)
OPTIONS = {"target": "bad", "goal": "recall>=0.9", "folds": 3, "holdout": 0.25}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("pieces")
    for number, (start, stop) in enumerate([(0, 100), (100, 15_000), (15_000, 24_000)]):
        FRAME[start:stop].to_parquet(path / f"{number}.parquet")
    return path


@pytest.fixture(scope="module")
def in_memory():
    return fw.fit(FRAME, **OPTIONS)


@pytest.fixture(scope="module")
def client():
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**settings) as cluster, Client(cluster, set_as_default=False) as connected:
        yield connected


def assert_same(study, expected):
    assert study.chosen == expected.chosen
    np.testing.assert_allclose(study.model.predict_proba(FRAME), expected.model.predict_proba(FRAME), atol=1e-7)
    assert study.threshold["value"] == pytest.approx(expected.threshold["value"], abs=1e-7)
    assert study.estimate["roc_auc"].low == pytest.approx(expected.estimate["roc_auc"].low, abs=1e-7)


def test_streaming_gives_the_same_model_and_leaves_nothing(folder, in_memory, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    study = fw.fit(folder, memory="1MB", **OPTIONS)
    assert "streamed" in " ".join(study.result["notes"])
    assert_same(study, in_memory)
    with pytest.raises(fw.FoldwiseError):
        fw.fit(folder, memory="1MB", positive="none such", **OPTIONS)
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("ignore::foldwise.FoldwiseWarning")
@pytest.mark.parametrize(
    "name",
    ["id dropped", "lots, unnamed", "a process that wanders", "date as 202101", "oversampled", "leak in a gap"],
)
def test_the_checks_find_the_same_wherever_the_rows_are(name, client, tmp_path):
    frame, _, options = TRAPS[name](np.random.default_rng(0))
    for number, start in enumerate(range(0, len(frame), 700)):
        frame[start : start + 700].to_parquet(tmp_path / f"{number}.parquet", index=False)
    options = {"target": "bad", "goal": "recall>=0.9", "folds": 3, **QUICK, **options}
    expected = fw.fit(frame, **options)
    assert expected.leaks or expected.result["estimate"]["if_independent"]
    for where in ({"memory": "100KB"}, {"cluster": client.scheduler.address}):
        study = fw.fit(tmp_path, **options, **where)
        assert (study.result["estimate"]["split"], study.leaks) == (
            expected.result["estimate"]["split"],
            expected.leaks,
        )
        assert study.threshold["value"] == pytest.approx(expected.threshold["value"], abs=1e-6)
        assert study.estimate["roc_auc"].low == pytest.approx(expected.estimate["roc_auc"].low, abs=1e-6)


def test_samples_and_histograms_of_a_large_table_ignore_the_pieces(folder, in_memory, monkeypatch):
    for module, name in ((outcome, "MOST_SCORES"), (sample, "_MOST_ROWS"), (parts, "_MOST_STRATIFIED")):
        monkeypatch.setattr(module, name, 8000)
    whole, streamed = fw.fit(FRAME, **OPTIONS), fw.fit(f"{folder}/*.parquet", memory="1MB", **OPTIONS)
    assert_same(streamed, whole)
    assert 0 < whole.result["estimate"]["roc_auc_error_bound"] < 1e-3


def test_the_histograms_auc_is_within_its_stated_bound(monkeypatch):
    exact = fw.fit(FRAME, "bad", holdout=0.3, **QUICK)
    monkeypatch.setattr(outcome, "MOST_SCORES", 0)
    binned = fw.fit(FRAME, "bad", holdout=0.3, **QUICK)
    assert (
        abs(binned.estimate["roc_auc"].value - exact.estimate["roc_auc"].value)
        <= binned.result["estimate"]["roc_auc_error_bound"]
    )


def test_a_cluster_gives_the_same_model(folder, in_memory, client):
    assert_same(fw.fit(folder, cluster=client.scheduler.address, **OPTIONS), in_memory)


def test_a_dask_frame_uses_the_callers_cluster(client):
    with client.as_current():
        study = fw.fit(dd.from_pandas(FRAME, npartitions=3), **OPTIONS, **QUICK)
    assert "2 Dask workers" in " ".join(study.result["notes"])
    assert_same(study, fw.fit(FRAME, **OPTIONS, **QUICK))


def test_killing_a_worker_in_mid_fit_changes_nothing(folder, in_memory, client):
    import psutil

    class Killer(Progress):
        victim = None

        def advance(self):
            if self.victim is None:
                self.victim = psutil.Process(min(client.run(lambda: psutil.Process().pid).values()))
                self.victim.kill()

    killer = Killer()
    assert_same(run_fit(folder, resolve(cluster=client.scheduler.address, **OPTIONS), killer), in_memory)
    assert not killer.victim.is_running()


def test_predict_evaluate_and_bins_stream_to_the_same_answers(folder, in_memory, tmp_path):
    in_memory.save(tmp_path / "run")
    answers = []
    for limit in ([], ["--memory", "1MB"]):
        run("predict", tmp_path / "run", folder, "--out", tmp_path / "scored.parquet", *limit)
        run("evaluate", tmp_path / "run", folder, "--out", tmp_path / "check", *limit)
        result = json.loads(Path(tmp_path, "check", "result.json").read_text(encoding="utf-8"))
        bins = run("bins", folder, "--target", "bad", *limit).out
        answers.append(
            (pl.read_parquet(tmp_path / "scored.parquet").rows(), result["confusion"], result["drift"], bins)
        )
    assert answers[0] == answers[1]
    assert len(answers[0][0]) == len(FRAME)


@pytest.mark.parametrize("option", [{"text": "job"}, {"challenger": "forest"}, {"solver": "saga"}, {"scoring": "f1"}])
def test_what_needs_memory_is_refused_up_front(folder, option):
    with pytest.raises(fw.FoldwiseError, match="memory"):
        fw.fit(folder, "bad", memory="1MB", **option)


def test_no_scheduler_and_no_dask_are_said_plainly(folder, monkeypatch):
    monkeypatch.setattr(cluster_blocks, "_SECONDS_TO_ANSWER", 0.5)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(fw.FoldwiseError, match="No Dask scheduler answers"):
            fw.fit(folder, "bad", cluster=f"tcp://127.0.0.1:{silent.getsockname()[1]}")
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(fw.FoldwiseError, match="dask extra"):
        fw.fit(folder, "bad", cluster="local")
