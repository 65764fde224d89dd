"""`foldwise evaluate`: a saved model on later data."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from foldwise.api.backend import backend
from foldwise.api.outputs import MODEL, REPORT, RESULT, check_folder
from foldwise.core.model import Model
from foldwise.data.inference.roles import Roles
from foldwise.data.names import matches
from foldwise.data.parsing.apply import load_labelled
from foldwise.data.writing.atomic import write_files
from foldwise.errors import FoldwiseError
from foldwise.report.page import render
from foldwise.scoring import model_file
from foldwise.settings.options import Options
from foldwise.study.evaluation import review
from foldwise.study.result import as_json, plain


def evaluate(model_path: Path, data: str, out: Path, options: Options) -> dict[str, Any]:
    """Writes result.json and report.html, and returns the result."""
    model = model_file.read(model_path)
    if (out / MODEL).exists():
        raise FoldwiseError(f"{str(out)!r} holds a fit, whose result and report would be lost; choose another --out.")
    target = options.target or model.target
    with backend(data, options) as where:
        source = where.open(data, [*model.kinds, target], options)
        check_folder(out, (RESULT, REPORT), [model_file.model_path(model_path), *source.paths])
        weight, notes = _weight(model, source.columns) if options.weight is None else (options.weight, [])
        roles = Roles(target, weight=weight, group=options.group, time=options.time)
        later = load_labelled(source, model.schema, target, model.classes, roles, where.place)
        if not later.rows:
            raise FoldwiseError("The data has no rows; give a table with at least one.")
        if options.target and later.target is None:
            raise FoldwiseError(f"There is no column {target!r} for the target; check its name, or leave --target out.")
        result = plain(review(model, replace(later, notes=[*notes, *later.notes]), options.time))
    write_files({out / RESULT: as_json(result), out / REPORT: render(result, model).encode()})
    return result


def _weight(model: Model, columns: Sequence[str]) -> tuple[str | None, list[str]]:
    """The column that weighted the fit, where the data has it, and a note either way."""
    if model.weight is None:
        return None, []
    if matches([model.weight], columns):
        return model.weight, [f"Rows are weighted by {model.weight!r}, as in training."]
    return None, [f"Training was weighted by {model.weight!r}, which this data lacks, so each row counts once."]
