"""The export formats. A format's module is imported only when it is used, so `--help` and scoring stay light."""

from pkgutil import resolve_name
from typing import Any, NamedTuple

from foldwise.errors import check_choice
from foldwise.messages.message import Message


class Exporter(NamedTuple):
    suffix: str
    is_text: bool  # whether the function returns str rather than bytes
    function: str  # as "module:name"; it takes the model, then `options` by name
    options: tuple[str, ...] = ()

    def __call__(self, model: object, **options: str) -> Any:
        """Options that belong to other formats are ignored."""
        return resolve_name(self.function)(model, **{name: options[name] for name in self.options if name in options})


EXPORTERS = {
    "sql": Exporter(".sql", True, "foldwise.export.sql:to_sql", ("dialect", "table")),
    "pmml": Exporter(".pmml", True, "foldwise.export.pmml:to_pmml"),
    "xlsx": Exporter(".xlsx", False, "foldwise.export.workbook:to_workbook"),
}


def find_exporter(name: str) -> Exporter:
    check_choice(Message("export_format"), name, EXPORTERS)
    return EXPORTERS[name]
