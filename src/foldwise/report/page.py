"""report.html: one file that needs no network. Its script only adds the slider and the search; the rest is static."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from foldwise.core.model import Model
from foldwise.report import charts, formats, overview, wording
from foldwise.report.slider import slider
from foldwise.study.columns import reason_in_words
from foldwise.study.result import Result


def render(result: Result, model: Model) -> str:
    page = _environment().get_template("page.html")
    return page.render(
        result=result,
        model=model,
        positive=result.positive,
        is_fit=result.chosen is not None,
        amounts="weight" if result.is_weighted else "rows",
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
    environment.filters |= formats.FILTERS | {"reason": reason_in_words}
    environment.globals |= {"style": style, "script": script, "script_hash": script_hash}
    environment.globals |= {"charts": charts, "overview": overview, "wording": wording, "slider": slider}
    return environment
