"""What the checks for dependent rows, made-up rows, codes and leaks add to the default `fit` of a clean table."""

import time
from unittest.mock import patch

import foldwise as fw
from benchmarks import tables
from benchmarks.harness import duration, timed
from foldwise.study import reviewed

TITLE = "Cost of the checks"


def _row(rows, numeric, categorical):
    frame, labels = tables.mixed(rows, numeric, categorical)
    frame, review, spent = frame.assign(y=labels, id=[f"A{number}" for number in range(rows)]), reviewed.review, []

    def clocked(*arguments):
        start = time.perf_counter()
        found = review(*arguments)
        spent.append(time.perf_counter() - start)
        return found

    with patch.object(reviewed, "review", clocked):
        seconds, study = timed(lambda: fw.fit(frame, "y"), budget=10.0)
    assert study.result["estimate"]["if_independent"] is None
    share = min(spent) / (seconds - min(spent))
    return {
        "Table": f"{rows:,} × {numeric + categorical:,}, and an id",
        "`fit`": duration(seconds),
        "Of which checks": duration(min(spent)),
        "Added": f"{share:.1%}",
        "Goal": "10% at most" + ("" if share <= 0.1 else " **missed**"),
    }


def run():
    for shape in ((5000, 5, 2), (5000, 15, 5), (5000, 300, 10), (5_000_000, 15, 5)):
        yield _row(*shape)
