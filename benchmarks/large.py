"""Tables larger than memory: 15 numeric and 5 categorical columns in Parquet, through the command line."""

import tempfile
from pathlib import Path

from benchmarks import tables
from benchmarks.harness import duration
from benchmarks.processes import FOLDWISE, measure

TITLE = "Larger than memory"
ROWS_PER_FILE = 1_000_000


def write(folder, files):
    folder.mkdir(exist_ok=True)
    for number in files:
        frame, labels = tables.mixed(ROWS_PER_FILE, 15, 5, seed=number)
        frame.assign(y=labels).to_parquet(folder / f"{number:02}.parquet", row_group_size=125_000)


def _row(work, usage, goal=""):
    return {
        "Work": work,
        "Time": duration(usage.seconds),
        "Peak memory": f"{usage.peak_bytes / 1e9:.2f} GB",
        "Against the goal": goal,
    }


def run():
    with tempfile.TemporaryDirectory() as name:
        data, model = Path(name, "data"), Path(name, "run")
        fit = (*FOLDWISE, "fit", data, "--target", "y", "--out", model)
        write(data, range(3))
        held, streamed = measure(*fit), measure(*fit, "--memory", "2GB")
        assert "streamed" in streamed.messages and "streamed" not in held.messages
        yield _row("default `fit`, 3,000,000 rows, in memory", held)
        yield _row(
            "the same, `--memory 2GB`", streamed, f"{streamed.seconds / held.seconds:.2f}× the time (2× at most)"
        )
        write(data, range(3, 30))
        large = measure(*fit, "--memory", "2GB")
        yield _row(
            "the same, 30,000,000 rows",
            large,
            f"{large.seconds / streamed.seconds:.1f}× the time (12× and 2 GB at most)",
        )
        scored = measure(*FOLDWISE, "predict", model, data, "--out", Path(name, "scored.parquet"), "--memory", "1GB")
        yield _row("`predict`, 30,000,000 rows, `--memory 1GB`", scored, "1 GB at most")
