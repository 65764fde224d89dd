"""Time and peak memory of whole processes."""

import os
import subprocess
import sys
from typing import NamedTuple

FOLDWISE = (sys.executable, "-m", "foldwise")
# A child's peak starts at its parent's size, so a small process in between does the measuring.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


class Usage(NamedTuple):
    seconds: float
    peak_bytes: float
    messages: str


def measure(*command, runs=1, **environment):
    """The fastest of the runs."""
    results = []
    for _ in range(runs):
        done = subprocess.run(
            [sys.executable, "-c", _MEASURE, *map(str, command)],
            capture_output=True,
            text=True,
            env=os.environ | environment,
        )
        if done.returncode:
            raise RuntimeError(done.stderr)
        results.append(Usage(*map(float, done.stdout.split()), done.stderr))
    return min(results)


def python(code, **settings):
    return measure(sys.executable, "-c", code, **settings)
