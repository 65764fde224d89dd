"""Timing and reporting shared by every benchmark. A benchmark module has a `TITLE` and a `run()` that yields rows."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Comparison:
    work: str
    peer: str
    peer_seconds: float
    our_seconds: float
    goal: float = 1.0  # the least ratio that counts as a pass
    answers: str = ""  # how the two results compare, as measured

    def row(self):
        ratio = self.peer_seconds / self.our_seconds
        return {
            "Work": self.work,
            "Peer": self.peer,
            "Peer's time": duration(self.peer_seconds),
            "foldwise": duration(self.our_seconds),
            "Ratio": f"{ratio:,.0f}×" if ratio >= 20 else f"{ratio:.2f}×",
            "Goal": f"{self.goal:g}×" + ("" if ratio >= self.goal else " **missed**"),
            "Answers": self.answers,
        }


def as_range(comparisons):
    """One row for the same work on several kinds of input. The goal is missed if any of them misses it."""
    rows = [one.row() for one in sorted(comparisons, key=lambda one: one.peer_seconds / one.our_seconds)]
    ratios = " to ".join(dict.fromkeys([rows[0]["Ratio"], rows[-1]["Ratio"]]))
    answers = "; ".join(dict.fromkeys(row["Answers"] for row in rows))
    return {
        "Work": rows[0]["Work"],
        "Peer": rows[0]["Peer"],
        "Ratio": ratios,
        "Goal": rows[0]["Goal"],
        "Answers": answers,
    }


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def timed(work, budget=3.0, most=7):
    """The best time of up to `most` runs, stopping once `budget` seconds are spent, and the last result."""
    times = []
    while len(times) < most and sum(times) < budget:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def beside_reading(work, seconds, passes, table):
    """A time beside that of merely reading the table as often, on two threads."""
    with ThreadPoolExecutor(2) as pool:
        one_read, _ = timed(lambda: list(pool.map(np.max, np.array_split(table.ravel("K"), 2))))
    floor = passes * one_read
    return {
        "Work": work,
        "Passes over the rows": passes,
        "Just reading": duration(floor),
        "Times that": f"{seconds / floor:.1f}",
    }


def markdown(rows):
    """Comparisons or plain dicts as tables; a new table starts wherever the headings change."""
    lines, headings = [], None
    for row in rows:
        cells = row.row() if isinstance(row, Comparison) else row
        if list(cells) != headings:
            headings = list(cells)
            lines += ["", "| " + " | ".join(headings) + " |", "|" + "---|" * len(headings)]
        lines.append("| " + " | ".join(map(str, cells.values())) + " |")
    return "\n".join(lines[1:])
