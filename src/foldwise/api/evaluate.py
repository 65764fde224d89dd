"""`foldwise evaluate`: a saved model on new data."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from foldwise.api.backend import backend
from foldwise.api.outputs import MODEL, REPORT, RESULT, check_folder
from foldwise.core.model import Model
from foldwise.data.inference.labelled import load_labelled
from foldwise.data.inference.roles import Roles
from foldwise.data.names import matches
from foldwise.data.writing.atomic import write_files
from foldwise.errors import FoldwiseError
from foldwise.messages.message import Message
from foldwise.report.page import render
from foldwise.scoring import model_file
from foldwise.settings.options import Options
from foldwise.study import result_file
from foldwise.study.evaluation import evaluate_model
from foldwise.study.result import Result


def evaluate(model_path: Path, data: str, out: Path, options: Options) -> Result:
    """Writes result.json and report.html, and returns the result."""
    model = model_file.read(model_path)
    if (out / MODEL).exists():
        raise FoldwiseError("folder_holds_fit", folder=str(out))
    target = options.target or model.target
    with backend(data, options) as where:
        source = where.open(data, [*model.kinds, target], options, target)
        check_folder(out, (RESULT, REPORT), [model_file.model_path(model_path), *source.paths])
        weight, notes = _weight(model, source.columns) if options.weight is None else (options.weight, [])
        roles = Roles(target, weight=weight, group=options.group, time=options.time)
        table = load_labelled(source, model.schema, target, model.classes, roles, where.place)
        if not table.rows:
            raise FoldwiseError("nothing_to_evaluate")
        if options.target and table.target is None:
            raise FoldwiseError("no_renamed_target", target=target)
        result = evaluate_model(model, replace(table, notes=[*notes, *table.notes]), options.time)
    write_files({out / RESULT: result_file.encode(result), out / REPORT: render(result, model).encode()})
    return result


def _weight(model: Model, columns: Sequence[str]) -> tuple[str | None, list[Message]]:
    """The column that weighted the fit, where the data has it, and a note either way."""
    if model.weight is None:
        return None, []
    if matches([model.weight], columns):
        return model.weight, [Message("weighted_as_trained", column=model.weight)]
    return None, [Message("weight_column_absent", column=model.weight)]
