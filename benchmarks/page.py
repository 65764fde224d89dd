"""Run every benchmark, or those named, and rewrite their sections of docs/benchmarks.md."""

import importlib
import re
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from joblib.externals.loky import get_reusable_executor

from benchmarks.harness import markdown

PAGE = Path(__file__).resolve().parents[1] / "docs" / "benchmarks.md"
PARTS = (
    *("search", "regression", "shapes", "binning", "transformers", "metrics", "text", "reading", "commands"),
    *("scorecard", "large", "cluster", "accuracy", "simulation", "traps", "checks", "public_checks"),
)


def section(part):
    module = importlib.import_module(f"benchmarks.{part}")
    rows = []
    for row in module.run():
        rows.append(row)
        print(markdown([row]).splitlines()[-1], flush=True)
    get_reusable_executor().shutdown(kill_workers=True)  # or the peers' idle workers hold this process for minutes
    return f"## {module.TITLE}\n\n`make bench ONLY={part}`. {module.__doc__.strip()}\n\n{markdown(rows)}\n"


def main(parts):
    if unknown := set(parts) - set(PARTS):
        raise SystemExit(f"Unknown benchmark {unknown.pop()}; choose from {', '.join(PARTS)}.")
    for part in parts:
        print(f"\n{part}", flush=True)
        # A new process for each, so that one part's memory and thread pools cannot slow the next.
        with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
            text = pool.submit(section, part).result()
        intro, *old = re.split(r"(?m)^(?=## .*\n\n`make bench ONLY=)", PAGE.read_text(encoding="utf-8"))
        sections = {re.search(r"ONLY=(\w+)", one)[1]: one for one in old} | {part: text}
        PAGE.write_text(
            "\n\n".join(one.strip() for one in [intro, *(sections[name] for name in PARTS if name in sections)]) + "\n",
            encoding="utf-8",
        )
