"""`fw.fit`: read, search, measure, and keep the results."""

import warnings
from collections.abc import Sequence
from functools import cached_property
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from foldwise.api.backend import Backend, backend
from foldwise.api.loading import open_for_training
from foldwise.api.outputs import MODEL, REPORT, RESULT, check_folder
from foldwise.blocks.shared_state import quiet_folds, single_threaded_blas
from foldwise.checks.review import LEAK
from foldwise.core.model import Model
from foldwise.data.inference.roles import Roles
from foldwise.data.inference.training import Training, load_training
from foldwise.data.parsing.apply import Labelled, load_labelled
from foldwise.data.writing.atomic import write_files
from foldwise.errors import FoldwiseError, FoldwiseWarning, listing
from foldwise.metrics.intervals import METRICS, Interval
from foldwise.report.summary import summary_text
from foldwise.scoring import model_file
from foldwise.scoring.predictor import Predictor
from foldwise.search.held_out import check_scoring
from foldwise.settings.options import Options, resolve
from foldwise.study.progress import Progress
from foldwise.study.result import as_json, plain
from foldwise.study.study import conduct, review_table


class Study:
    """A fitted model and what is known about it. `result` is the content of result.json."""

    def __init__(self, model: Model, result: dict[str, Any], inputs: Sequence[Path] = ()) -> None:
        self.model, self.result, self._inputs = Predictor(model), plain(result), inputs
        self.estimate = {name: Interval(**result["estimate"][name]) for name in METRICS}
        self.chosen, self.threshold = self.result["chosen"], self.result["threshold"]
        self.findings = self.result["findings"]

    @property
    def leaks(self) -> list[str]:
        """The columns that seem to record the outcome, and were left out."""
        return [column["name"] for column in self.result["columns"] if column["reason"] == LEAK]

    @cached_property
    def leaderboard(self) -> pl.DataFrame:
        return pl.DataFrame(self.result["leaderboard"], infer_schema_length=None)

    def report(self) -> str:
        """The whole of report.html."""
        from foldwise.report.page import render

        return render(self.result, self.model.value)

    def save(self, folder: str | PathLike[str] = "foldwise-run") -> None:
        """Writes model.json, result.json and report.html: all of them, or none."""
        folder = Path(folder)
        files = {
            MODEL: model_file.encode(self.model.value),
            RESULT: as_json(self.result),
            REPORT: self.report().encode(),
        }
        check_folder(folder, files, self._inputs)
        write_files({folder / name: content for name, content in files.items()})

    def __repr__(self) -> str:
        return summary_text(self.result)

    def _repr_html_(self) -> str:
        # In a frame, the report's styles and scripts cannot reach the notebook.
        style = "width:100%;height:720px;border:0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{escape(self.report())}"></iframe>'


def fit(data: Any, target: str | None = None, *, config: str | PathLike[str] | None = None, **options: Any) -> Study:
    """Tune, measure and refit a classifier on a file, a folder or glob of files, or a pandas, polars or Dask frame.

    The options are those of `foldwise fit`, with underscores: `goal="recall>=0.9"`, `drop=["id"]`, `no_header=True`.
    `test` may be a frame, `columns` holds per-column settings, and `out` also saves the files there.
    """
    test, out = options.pop("test", None), options.pop("out", None)
    name = test if test is None or isinstance(test, str | PathLike) else "(a frame)"
    settings = resolve(config, target=target, test=name, **options)
    heard = _Cautions()
    study = run(data, settings, heard, test, None if out is None else Path(out), [Path(config)] if config else [])
    if study.leaks:
        heard.caution(
            f"Left out {listing(study.leaks)}, which seem to record the outcome; confirm with drop= or keep=."
        )
    for message in heard.messages:
        warnings.warn(message, FoldwiseWarning, stacklevel=2)
    return study


class _Cautions(Progress):
    def __init__(self) -> None:
        self.messages: list[str] = []

    def caution(self, message: str) -> None:
        self.messages.append(message)


def run(
    data: Any,
    options: Options,
    progress: Progress,
    test: Any = None,
    out: Path | None = None,
    inputs: Sequence[Path] = (),
) -> Study:
    test = options.test if test is None else test
    with backend(data, options) as where, single_threaded_blas(), quiet_folds():
        if not where.in_memory:
            _refuse_what_needs_memory(options)
        check_scoring(options.scoring, where.in_memory)
        progress.begin("Reading")
        source, roles = open_for_training(data, options, where)
        table = review_table(load_training(source, roles, where.place), options)
        training = table.training
        for note in source.manner:
            progress.note(note)
        for note in (*source.skipped, *training.notes):
            progress.caution(note)
        tested = None if test is None else _test_rows(test, training, options, where)
        for note in (*tested.source.skipped, *tested.notes) if tested else ():
            progress.caution(f"In the test data: {note}")
        inputs = [*inputs, *source.paths, *(tested.source.paths if tested else ())]
        if out:
            check_folder(out, (MODEL, RESULT, REPORT), inputs)
        study = Study(*conduct(table, tested, options, progress), inputs)
    if out:
        progress.begin("Writing")
        study.save(out)
    return study


def _refuse_what_needs_memory(options: Options) -> None:
    needs = {
        "A text column": options.text or any(one.kind == "text" for one in options.columns.values()),
        "A challenger": options.challenger,
        "A scikit-learn solver": set(options.solver) - {"auto"},
    }
    for what, asked in needs.items():
        if asked:
            raise FoldwiseError(
                f"{what} needs the whole table in this process's memory, so it cannot be streamed or sent to a "
                "cluster; leave it out, or allow more with --memory."
            )


def _test_rows(test: Any, training: Training, options: Options, where: Backend) -> Labelled:
    source, own = where.open(test, [training.target], options), training.roles
    group = own.group if own.group in source.columns else None
    roles = Roles(training.target, weight=own.weight, group=group, group_has_gaps=own.group_has_gaps)
    tested = load_labelled(source, training.schema, training.target, training.classes, roles, where.place)
    if not tested.class_rows.any():
        found = (
            f"its labels are {listing(tested.unseen)}" if tested.unseen else f"it has no labels in {training.target!r}"
        )
        raise FoldwiseError(
            f"The test data has none of the labels {listing(training.classes)}: {found}; make them match."
        )
    return tested
