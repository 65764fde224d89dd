"""One SELECT, built in steps that each work out their values once."""

from collections.abc import Iterable

from foldwise.errors import FoldwiseError
from foldwise.export.dialects import Dialect

_LONGEST_CHAIN = 30  # a + b + c nests one level for each term, and engines limit the depth
# Stands for a line break until the query is complete, so that indenting leaves those inside users' text alone.
# A lone surrogate cannot occur in that text, which was UTF-8.
_BREAK = "\ud800"


def case(branches: Iterable[tuple[str, str]], otherwise: str, operand: str = "") -> str:
    whens = "".join(f"{_BREAK}  WHEN {test} THEN {_indented(result)}" for test, result in branches)
    return (
        f"CASE {operand}".rstrip() + f"{whens}{_BREAK}  ELSE {_indented(otherwise)}{_BREAK}END" if whens else otherwise
    )


def total(parts: list[str]) -> str:
    if len(parts) > _LONGEST_CHAIN:
        return total([total(parts[start : start + _LONGEST_CHAIN]) for start in range(0, len(parts), _LONGEST_CHAIN)])
    plus = f"{_BREAK}+ " if any(_BREAK in part for part in parts) else " + "
    return f"({plus.join(parts)})"


class Query:
    def __init__(self, dialect: Dialect, table: str) -> None:
        parts = table.split(".")
        if not all(parts):
            raise FoldwiseError("sql_table_name", table=table)
        self._dialect = dialect
        self._source = ".".join(map(dialect.identifier, parts)) + " AS t"
        self._hidden: list[str] = []

    def column(self, name: str) -> str:
        """Qualified, or SQLite would read the name of a column that the table lacks as a string."""
        return f"t.{self._dialect.identifier(name)}"

    def bind(self, role: str, values: list[str]) -> list[str]:
        """Short references to the values, for the steps that follow. They do not show among the result's columns."""
        dialect, step = self._dialect, f"foldwise_{role}"
        names = [f"{step}_{position}" for position in range(len(values))]

        def each(template: str) -> list[str]:
            return [template.format(step=step, name=name, position=position) for position, name in enumerate(names)]

        if dialect.join is None:
            self._source = f"(\n{self._select('t.*', dict(zip(names, values, strict=True)))}\n) AS t"
            self._hidden += names
        else:
            declarations = ", ".join(each(dialect.declaration))
            self._source += "\n" + dialect.join.format(
                values=f"{_listed(values)}\n", step=step, declarations=declarations
            )
        return each(dialect.reference)

    def select(self, added: dict[str, str]) -> str:
        kept = f"t.* EXCLUDE ({', '.join(self._hidden)})" if self._hidden else "t.*"
        quoted = {self._dialect.identifier(name): value for name, value in added.items()}
        return self._select(kept, quoted).replace(_BREAK, "\n") + "\n"

    def _select(self, kept: str, added: dict[str, str]) -> str:
        return f"SELECT{_listed([kept, *(f'{value} AS {name}' for name, value in added.items())])}\nFROM {self._source}"


def _listed(values: list[str]) -> str:
    return ",".join(f"{_BREAK}  {_indented(value)}" for value in values)


def _indented(text: str) -> str:
    return text.replace(_BREAK, f"{_BREAK}  ")
