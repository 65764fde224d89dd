import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.running import COMMAND, QUICK, run, run_apart
from tests.tables import loans

FIT = ["fit", "loans.csv", "--target", "bad", "--out", "run"]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fit", "loanz.csv", "--target", "bad", "--out", "run"], "did you mean 'loans.csv'"),
        (["fit", "loans.csv", "--target", "badd", "--out", "run"], "did you mean 'bad'"),
        (["fit", "loans.csv", "--out", "run"], "--target"),
        (["fit", "loans.csv", "--target", "noise", "--out", "run"], "continuous"),
        (["fit", "one.csv", "--target", "bad", "--out", "run"], "one class"),
        (["fit", "none.csv", "--target", "bad", "--out", "run"], "no rows"),
        ([*FIT, "--goal", "recall"], "keep the quotes"),
        ([*FIT, "--confidence", "90"], "confidence"),
        ([*FIT, "--config", "typo.toml"], "did you mean 'penalty'"),
        ([*FIT, "--config", "loans.csv"], "not TOML"),
        ([*FIT, "--memory", "lots"], "2GB"),
        ([*FIT, "--out", "loans.csv"], "also an input"),
        ([*FIT, "--out", "one.csv/run"], "not a writable folder"),
        (["predict", "run", "narrow.csv", "--out", "one.csv"], "'income'"),
        (["predict", "run", "loans.csv", "--out", "loans.csv"], "also an input"),
        (["predict", "loans.csv", "loans.csv"], "not a whole foldwise model"),
        (["predict", "newer.json", "loans.csv"], "upgrade foldwise"),
        (["evaluate", "run", "loans.csv", "--out", "run"], "would be lost"),
        (["export", "run", "--to", "sql", "--out", "run/model.json"], "also an input"),
        (["export", "run", "--to", "sql", "--dialect", "oracle"], "dialect"),
        (["bins", "loans.csv", "--target", "bad", "--method", "optimum"], "did you mean 'optimal'"),
    ],
)
def test_bad_input_gets_one_line_and_harms_nothing(fitted, arguments, message):
    frame = loans(50)
    frame.assign(bad=1).to_csv("one.csv", index=False)
    frame[:0].to_csv("none.csv", index=False)
    frame.drop(columns="income").to_csv("narrow.csv", index=False)
    Path("typo.toml").write_text('penality = "l1"')
    Path("newer.json").write_text('{"format_version": 99, "foldwise": "9.0", "model": 1}')
    before = contents(fitted)
    done = run(*arguments)
    assert (done.status, done.out) == (2, "")
    assert done.err.splitlines()[-1].startswith("Error: ")
    assert message in done.err.splitlines()[-1]
    assert contents(fitted) == before


def test_markup_and_control_characters_do_not_reach_the_terminal(folder):
    names = {"income": "[bold red]pay[/]", "age": "a\x1b[2Jge", "fee": "f\x07[/oops]"}
    loans(200).rename(columns=names).to_parquet("odd.parquet")
    for command in ("fit", "bins"):
        done = run(command, "odd.parquet", "--target", "bad", *(QUICK if command == "fit" else []))
        assert "[bold red]pay[/]" in done.out
        assert not {"\x1b", "\x07"} & set(done.out + done.err)


@pytest.mark.skipif(sys.platform != "linux", reason="uses a limit on file size to stand in for a full disk")
def test_a_full_disk_leaves_the_earlier_run_whole(fitted):
    import resource

    before = contents(fitted)
    done = run_apart(*FIT, *QUICK, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)))
    assert done.status == 2
    assert "Traceback" not in done.err
    assert contents(fitted) == before


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_leaves_the_earlier_run_whole_and_no_temporary_files(fitted):
    loans(150_000).to_parquet("large.parquet")
    Path("scratch").mkdir()
    before = contents(fitted)
    arguments = [*COMMAND, "fit", "large.parquet", "--target", "bad", "--out", "run", "--memory", "5MB"]
    with subprocess.Popen(
        arguments,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"TMPDIR": str(fitted / "scratch")},
        # A shell's background jobs ignore Ctrl-C, and the command would inherit that from the test run.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        next(line for line in process.stderr if line.startswith("Searching"))
        assert contents(fitted / "scratch")
        process.send_signal(signal.SIGINT)
        rest = process.stderr.read()
    assert process.returncode == 130
    assert rest.splitlines()[-1] == "Interrupted; earlier output is unchanged."
    assert contents(fitted) == before
    assert not list(Path("scratch").iterdir())


@pytest.mark.parametrize(
    ("arguments", "spared"),
    [
        (["--help"], ["numba", "polars", "sklearn", "numpy"]),
        (["predict", "run", "loans.csv"], ["numba", "sklearn", "scipy", "pandas"]),
        ([*FIT, *QUICK], ["sklearn", "pandas"]),
    ],
)
def test_commands_import_only_what_they_need_and_compile_nothing_twice(fitted, arguments, spared):
    done = run_apart(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.status == 0
    assert not {line.rpartition("|")[2].strip() for line in done.err.splitlines()} & set(spared)
    assert "Compiling" not in done.err


@pytest.mark.parametrize("target", ["40", "clerk"])
def test_a_cell_that_equals_the_target_is_not_taken_for_a_header(folder, target):
    loans(300).to_csv("bare.csv", index=False, header=False)
    done = run("fit", "bare.csv", "--target", target)
    assert done.status == 2
    assert f"There is no column '{target}'" in done.err
