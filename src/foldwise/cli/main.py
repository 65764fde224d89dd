"""The commands. Each imports its work when it runs, so that `--help` loads none of it."""

import atexit
import gc
import os
import signal
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from foldwise.cli.options import with_options
from foldwise.cli.terminal import note, show, showing_progress
from foldwise.errors import FoldwiseError
from foldwise.export.registry import EXPORTERS, find_exporter
from foldwise.messages.message import Message
from foldwise.settings.declaration import Help
from foldwise.settings.options import Options, resolve
from foldwise.version import __version__

BAD_INPUT, NEEDS_ATTENTION, INTERRUPTED = 2, 3, 130

Data = Annotated[
    str, typer.Argument(metavar="DATA", help="A CSV, Parquet or Excel file, or a folder or glob of files.")
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model.json, or the folder that holds one.")]
Config = Annotated[Path | None, typer.Option(metavar="FILE.toml", help="Any option, and settings for single columns.")]

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"foldwise {__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Turn a table into a classifier that people can explain and trust.

    Start with: foldwise fit loans.csv --target bad
    """


def _resolved(config: Path | None, given: dict[str, Any]) -> Options:
    na = [spelling for item in given.pop("na") or () for spelling in item.split(",")]
    return resolve(config, na=na or None, **{name: value for name, value in given.items() if value not in ([], False)})


@app.command()
@with_options("Target", "Goal", "Search", "Splits", "Columns", "Scorecard", "Reading", "Machine", "Cluster")
def fit(
    data: Data,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the three files go.")] = Path("foldwise-run"),
    config: Config = None,
    **given: Any,
) -> None:
    """Tune and measure a model; write model.json, result.json and report.html."""
    options = _resolved(config, given)
    with showing_progress() as progress:
        from foldwise.api.fit import run
        from foldwise.report.summary import summary

        study = run(data, options, progress, out=out, inputs=[config] if config else [])
    show(summary(study.value))
    note(Message("wrote_fit", out=out))
    if study.leaks or not study.value.threshold.met:
        raise typer.Exit(NEEDS_ATTENTION)


@app.command()
@with_options("Reading", "Machine")
def predict(
    model: ModelFile,
    data: Data,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help=".csv, .parquet or .xlsx. Default: CSV on standard output.")
    ] = None,
    reasons: Annotated[
        int, typer.Option(metavar="N", min=0, max=100, help="Name the N columns that raise each row's risk most.")
    ] = 0,
    **given: Any,
) -> None:
    """Add each row's probability and prediction."""
    from foldwise.api.predict import predict as run

    for message in run(model, data, out, reasons, _resolved(None, given)):
        note(message)


@app.command()
@with_options(
    "Reading",
    "Machine",
    "Cluster",
    target=Help("Later data", "COLUMN", "The column of labels, if it is named differently now."),
    time=Help("Later data", "COLUMN", "Report drift for each period of this column."),
    group=Help("Later data", "COLUMN", "Rows that share a value count as one in the intervals."),
    weight=Help("Later data", "COLUMN", "Row weights."),
)
def evaluate(
    model: ModelFile,
    data: Data,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where result.json and report.html go.")] = Path(
        "foldwise-evaluation"
    ),
    **given: Any,
) -> None:
    """Check a model on later data: drift always, and metrics where there are labels."""
    from foldwise.api.evaluate import evaluate as run
    from foldwise.report.summary import summary

    result = run(model, data, out, _resolved(None, given))
    for message in result.notes:
        note(message)
    show(summary(result))
    note(Message("wrote_evaluation", out=out))
    if result.threshold.verdict == "fails":
        raise typer.Exit(NEEDS_ATTENTION)


@app.command()
@with_options("Target", "Columns", "Reading", "Machine", "Cluster")
def bins(
    data: Data,
    method: Annotated[str, typer.Option(metavar="M", help="optimal, chimerge, quantile or width.")] = "optimal",
    bins: Annotated[int | None, typer.Option(metavar="N", help="The most bins for a column. Default: 10.")] = None,
    min_share: Annotated[float | None, typer.Option(metavar="X", help="The least share of rows in a bin.")] = None,
    trend: Annotated[
        str | None, typer.Option(metavar="T", help="auto, monotone, ascending, descending, peak, valley or none.")
    ] = None,
    scorecard: Annotated[
        bool, typer.Option("--scorecard", help="Round cuts, monotone unless a turn is clear, as a scorecard has.")
    ] = False,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help=".toml to edit and give to fit --config; or .csv, .xlsx, .parquet."),
    ] = None,
    config: Config = None,
    **given: Any,
) -> None:
    """Show each column's bins, ranked by information value. Fits no model."""
    options = _resolved(config, given | {"scorecard": scorecard})
    with showing_progress() as progress:
        from foldwise.api.bins import bins as run
        from foldwise.prepare.binning.rule import BinRule
        from foldwise.report.summary import bin_tables

        rule = BinRule(method, bins, min_share, trend=trend)  # type: ignore[arg-type]
        result = run(data, rule, options, out, [config] if config else [], progress)
    show(*bin_tables(result))


@app.command()
def export(
    model: ModelFile,
    to: Annotated[str, typer.Option(metavar="FORMAT", help=f"{', '.join(EXPORTERS)}.")],
    dialect: Annotated[
        str, typer.Option(metavar="D", help="duckdb, sqlite, postgres, mysql, spark or hive.")
    ] = "duckdb",
    table: Annotated[str, typer.Option(metavar="NAME", help="The table that the SQL reads.")] = "input",
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: standard output, or model.xlsx.")] = None,
) -> None:
    """Write a model as SQL, PMML or an Excel workbook."""
    from foldwise.data.writing.atomic import refuse_overwrite, write_files
    from foldwise.scoring.model_file import model_path, read

    exporter = find_exporter(to)
    content = exporter(read(model), dialect=dialect, table=table)
    if exporter.is_text:
        content = content.rstrip().encode() + b"\n"
    else:
        out = out or Path(f"model{exporter.suffix}")
    if out is None:
        sys.stdout.buffer.write(content)
        return
    refuse_overwrite([out], [model_path(model)])
    write_files({out: content})
    note(Message("wrote_file", out=out))


def main() -> None:
    # Searching the libraries' modules for garbage, as they load and again at exit, takes a sixth of a short run.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that temporary files are removed then too
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        try:
            app()
        finally:
            sys.stdout.flush()
    except FoldwiseError as error:
        _stop(error)
    except MemoryError:
        _stop(Message("out_of_memory"))
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python tries the failed write again at exit
        _stop(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.")
    except SystemExit as stop:
        if stop.code == INTERRUPTED:  # Typer's answer to Ctrl-C
            note(Message("interrupted"))
        raise


def _stop(error: object) -> None:
    note(Message("command_failed", error=error))
    sys.exit(BAD_INPUT)
