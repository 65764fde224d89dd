"""`fw.fit`: read, search, measure, and keep the results."""

import math
import warnings
from collections.abc import Sequence
from functools import cached_property
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from foldwise.api.backend import Backend, backend
from foldwise.api.keywords import FitKeywords, with_keywords
from foldwise.api.loading import open_for_training
from foldwise.api.outputs import MODEL, REPORT, RESULT, check_folder
from foldwise.blocks.shared_state import quiet_folds, single_threaded_blas
from foldwise.core.model import Model
from foldwise.data.inference.labelled import Labelled, load_labelled
from foldwise.data.inference.roles import Roles
from foldwise.data.inference.training import Training, load_training
from foldwise.data.writing.atomic import write_files
from foldwise.errors import FoldwiseError, FoldwiseWarning
from foldwise.messages.message import Message
from foldwise.metrics.intervals import METRICS, Interval
from foldwise.report.summary import summary_text
from foldwise.scoring import model_file
from foldwise.scoring.predictor import Predictor
from foldwise.search.held_out import check_scoring
from foldwise.settings.options import Options, resolve
from foldwise.study import result_file
from foldwise.study.progress import Progress
from foldwise.study.result import Result
from foldwise.study.study import conduct, review_table


class Study:
    """A fitted model and what is known about it, as `fit` returns them.

    Printing a study gives its summary; a notebook shows its report.

    Attributes
    ----------
    model : Predictor
        The model, refitted on all the rows. The same as `load` returns.
    estimate : dict of str to Interval
        Each metric on unseen rows, with `.value`, `.low` and `.high`; NaN where undefined.
    leaderboard : polars.DataFrame
        One row for each candidate, the best first.
    chosen : dict
        The winner's settings.
    threshold : dict
        Its `value`, its `goal`, and whether that is `met`.
    findings : list of dict
        What to worry about, the gravest first, each with `kind`, `column` and `message`.
    leaks : list of str
        The columns that seem to record the outcome, and were left out.
    result : dict
        The whole content of result.json.
    value : Result
        The same, as a typed value.
    """

    def __init__(self, model: Model, result: Result, inputs: Sequence[Path] = ()) -> None:
        self.model, self.value, self._inputs = Predictor(model), result, inputs
        self.result = msgspec.json.decode(result_file.encode(result))
        self.chosen, self.threshold = self.result["chosen"], self.result["threshold"]
        self.findings, self.leaks = self.result["findings"], result.leaks
        self.estimate = {
            name: Interval(*(math.nan if end is None else end for end in self.result["estimate"][name].values()))
            for name in METRICS
        }

    @cached_property
    def leaderboard(self) -> pl.DataFrame:
        return pl.DataFrame(self.result["leaderboard"], infer_schema_length=None)

    def report(self) -> str:
        """Render the report.

        Returns
        -------
        str
            The whole of report.html.
        """
        from foldwise.report.page import render

        return render(self.value, self.model.value)

    def save(self, folder: str | PathLike[str] = "foldwise-run") -> None:
        """Write model.json, result.json and report.html: all of them, or none.

        Parameters
        ----------
        folder : str or path, default="foldwise-run"
            Made if it does not exist.
        """
        folder = Path(folder)
        files = {
            MODEL: model_file.encode(self.model.value),
            RESULT: result_file.encode(self.value),
            REPORT: self.report().encode(),
        }
        check_folder(folder, files, self._inputs)
        write_files({folder / name: content for name, content in files.items()})

    def __repr__(self) -> str:
        return summary_text(self.value)

    def _repr_html_(self) -> str:
        # In a frame, the report's styles and scripts cannot reach the notebook.
        style = "width:100%;height:720px;border:0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{escape(self.report())}"></iframe>'


@with_keywords(FitKeywords)
def fit(data: Any, target: str | None = None, **keywords: Any) -> Study:
    """Tune a classifier, measure it on unseen rows, and refit it on all of them.

    The options are those of `foldwise fit`. Where one is a list, a single item or comma-separated text will do.

    Parameters
    ----------
    data : str, path or frame
        A file, a folder or glob of files, or a pandas, polars or Dask frame.
    {options}
    columns : dict, optional
        Settings for single columns, such as ``{"age": {"cuts": [30, 50]}}``.
    config : str or path, optional
        A TOML file of options. Keywords win over it.
    out : str or path, optional
        A folder to save model.json, result.json and report.html in.

    Returns
    -------
    Study
        The model, its estimate and the findings.

    Raises
    ------
    FoldwiseError
        For bad input or an unknown option.

    Examples
    --------
    >>> study = fit("loans.csv", "bad", goal="recall>=0.9", drop=["id"])
    >>> study.estimate["roc_auc"].value
    """
    test, out, config = (keywords.pop(name, None) for name in ("test", "out", "config"))
    test_name = test if test is None or isinstance(test, str | PathLike) else "(a frame)"
    options = resolve(config, target=target, test=test_name, **keywords)
    cautions = _Cautions()
    inputs = [Path(config)] if config else []
    study = run(data, options, cautions, test, None if out is None else Path(out), inputs)
    if study.leaks:
        cautions.caution(Message("confirm_leaks", names=study.leaks))
    for message in cautions.messages:
        warnings.warn(str(message), FoldwiseWarning, stacklevel=2)
    return study


class _Cautions(Progress):
    def __init__(self) -> None:
        self.messages: list[Message] = []

    def caution(self, message: Message) -> None:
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
        progress.begin(Message("stage_reading"))
        source, roles = open_for_training(data, options, where)
        table = review_table(load_training(source, roles, where.place), options)
        training = table.training
        for note in source.manner:
            progress.note(note)
        for note in (*source.skipped, *training.notes):
            progress.caution(note)
        tested = None if test is None else _test_rows(test, training, options, where)
        for note in (*tested.source.skipped, *tested.notes) if tested else ():
            progress.caution(Message("in_test_data", note=note))
        inputs = [*inputs, *source.paths, *(tested.source.paths if tested else ())]
        if out:
            check_folder(out, (MODEL, RESULT, REPORT), inputs)
        study = Study(*conduct(table, tested, options, progress), inputs)
    if out:
        progress.begin(Message("stage_writing"))
        study.save(out)
    return study


def _refuse_what_needs_memory(options: Options) -> None:
    needs = {
        "a_text_column": options.text or any(column.kind == "text" for column in options.columns.values()),
        "a_challenger": options.challenger,
        "a_sklearn_solver": set(options.solver) - {"auto"},
    }
    for what, asked in needs.items():
        if asked:
            raise FoldwiseError("needs_memory", what=Message(what))


def _test_rows(test: Any, training: Training, options: Options, where: Backend) -> Labelled:
    source, trained = where.open(test, [training.target], options, training.target), training.roles
    group = trained.group if trained.group in source.columns else None
    roles = Roles(training.target, weight=trained.weight, group=group, group_has_gaps=trained.group_has_gaps)
    tested = load_labelled(source, training.schema, training.target, training.classes, roles, where.place)
    if not tested.class_rows.any():
        kind = "test_labels_differ" if tested.unseen else "test_unlabelled"
        raise FoldwiseError(kind, classes=training.classes, found=list(tested.unseen), target=training.target)
    return tested
