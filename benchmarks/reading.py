"""Loading a clean CSV for training: against polars, and as the rows and the columns grow tenfold."""

import json
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import polars as pl
import psutil

from benchmarks.harness import Comparison, duration, timed
from foldwise.data.formats.source import open_source
from foldwise.data.inference.roles import Roles
from foldwise.data.inference.training import load_training
from foldwise.settings.reading import ReadOptions

TITLE = "Reading"
WORDS = pl.Series(["clerk", "driver", "nurse", "teacher", "welder"])


def write_table(path, rows, columns):
    """Three fifths decimals, a fifth whole numbers and a fifth categories; the last column is the target."""
    random = np.random.default_rng(0)
    makers = [
        *[lambda: random.normal(size=rows).round(4)] * 3,
        lambda: random.integers(0, 1000, rows),
        lambda: WORDS.gather(random.integers(0, len(WORDS), rows)),
    ]
    inputs = {f"x{at}": makers[at % len(makers)]() for at in range(columns - 1)}
    pl.DataFrame(inputs | {"bad": random.integers(0, 2, rows)}).write_csv(path)


def load(path):
    return load_training(open_source(path, ["bad"], ReadOptions(), target="bad"), Roles("bad"))


def agree(training, frame):
    blocks = training.blocks.blocks
    for name, kind in training.kinds.items():
        parts = [block.table.columns[name] for block in blocks]
        ours = [part.values if kind == "numeric" else np.array(part.levels, object)[part.codes] for part in parts]
        if not np.array_equal(np.concatenate(ours), frame[name].to_numpy()):
            return False
    return len(training.kinds) == frame.width - 1


def measure(path):
    """Seconds, and peak bytes above those held before. Memory is sampled, in a process that does nothing else."""
    process, done = psutil.Process(), threading.Event()
    held = [process.memory_info().rss]

    def watch():
        while not done.wait(0.002):
            held.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    load(path)
    seconds = time.perf_counter() - start
    done.set()
    return seconds, max(held) - held[0]


def run():
    with tempfile.TemporaryDirectory() as folder:
        path, growth = Path(folder, "table.csv"), []
        for rows, columns in ((100_000, 30), (100_000, 300), (1_000_000, 30)):
            write_table(path, rows, columns)
            child = subprocess.run([sys.executable, "-m", "benchmarks.reading", path], capture_output=True, check=True)
            growth.append((rows, columns, *json.loads(child.stdout)))
        peer_seconds, frame = timed(lambda: pl.read_csv(path))
        our_seconds, training = timed(lambda: load(path), budget=6.0)
    answers = "equal values" if agree(training, frame) else "**values differ**"
    yield Comparison(
        "1,000,000 × 30 CSV, typed and checked", "polars.read_csv", peer_seconds, our_seconds, 0.5, answers
    )
    _, _, least_seconds, least_peak = growth[0]
    for rows, columns, seconds, peak in growth:
        yield {
            "Table": f"{rows:,} × {columns}",
            "As float64": f"{rows * columns * 8 / 1e6:,.0f} MB",
            "Time": f"{duration(seconds)} ({seconds / least_seconds:.1f}×)",
            "Peak memory": f"{peak / 1e6:,.0f} MB ({peak / least_peak:.1f}×)",
        }


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1])))
