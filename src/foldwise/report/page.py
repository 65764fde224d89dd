"""report.html: one file that needs no network. Its script only adds the slider and the search; the rest is static."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from foldwise.core.model import Model
from foldwise.report import charts, formats, overview, wording
from foldwise.report.slider import slider


def render(result: dict[str, Any], model: Model) -> str:
    """`result` is the content of result.json, from `fit` or from `evaluate`."""
    page = _environment().get_template("page.html")
    return page.render(
        result=result,
        model=model,
        positive=result["positive"],
        is_fit="chosen" in result,
        amounts="weight" if wording.is_weighted(result) else "rows",
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("foldwise.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # a process renders one page, so folding constants costs more than it saves
    )
    style, script = (
        (files("foldwise.report") / "templates" / name).read_text(encoding="utf-8") for name in ("page.css", "page.js")
    )
    script_hash = b64encode(sha256(script.encode()).digest()).decode()
    environment.filters |= formats.FILTERS
    environment.globals |= {"style": style, "script": script, "script_hash": script_hash}
    environment.globals |= {"charts": charts, "overview": overview, "wording": wording, "slider": slider}
    return environment
