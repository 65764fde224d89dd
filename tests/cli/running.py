"""The command line, run in this process or in a new one."""

import io
import signal
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

import pytest

from foldwise.cli.main import main

COMMAND = [sys.executable, "-m", "foldwise"]
QUICK = ["--numeric", "zscore", "--penalty", "l2", "--C", "1"]


class Run(NamedTuple):
    status: int
    out: str
    err: str


def run(*arguments):
    out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8") for _ in range(2))
    with (
        patch.object(sys, "argv", ["foldwise", *map(str, arguments)]),
        patch.object(signal, "signal"),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as stop,
    ):
        main()
    return Run(stop.value.code, *(stream.detach().getvalue().decode() for stream in (out, err)))


def run_apart(*arguments, **settings):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8", **settings)
    return Run(done.returncode, done.stdout, done.stderr)
