"""`foldwise evaluate`: a saved model on later data."""

from pathlib import Path
from typing import Any

from foldwise.api.outputs import MODEL, REPORT, RESULT, check_folder
from foldwise.api.placement import placement
from foldwise.data.atomic import write_files
from foldwise.data.roles import Roles
from foldwise.data.scoring import load_labelled
from foldwise.errors import FoldwiseError
from foldwise.report.page import render
from foldwise.scoring import model_file
from foldwise.settings.options import Options
from foldwise.study.later import review
from foldwise.study.result import as_json, plain


def evaluate(model_path: Path, data: str, out: Path, options: Options) -> dict[str, Any]:
    """Writes result.json and report.html, and returns the result."""
    model = model_file.read(model_path)
    if (out / MODEL).exists():
        raise FoldwiseError(f"{str(out)!r} holds a fit, whose result and report would be lost; choose another --out.")
    target = options.target or model.target
    with placement(data, options) as where:
        source = where.open(data, list(model.kinds) or [target], options)
        check_folder(out, (RESULT, REPORT), [model_file.model_path(model_path), *source.paths])
        roles = Roles(target, weight=options.weight, group=options.group, time=options.time)
        later = load_labelled(source, model.kinds, target, model.classes, roles, where.place, model.spelling)
        if not later.rows:
            raise FoldwiseError("The data has no rows; give a table with at least one.")
        if options.target and not later.has_target:
            raise FoldwiseError(f"There is no column {target!r} for the target; check its name, or leave --target out.")
        result = plain(review(model, later, options.time))
    write_files({out / RESULT: as_json(result), out / REPORT: render(result, model).encode()})
    return result
