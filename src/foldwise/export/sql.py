"""A model as one SELECT that adds to a table what `predict` adds."""

from collections import Counter
from typing import get_args

from foldwise.core.model import Model
from foldwise.errors import FoldwiseError
from foldwise.export.dialects import Dialect, find_dialect
from foldwise.export.lowering import lower
from foldwise.export.query import Query, case, total
from foldwise.export.tree import Call, Conditional, Expression, Field, Program, Ranges, Stage, ValueMap, Variable

# PostgreSQL raises an error where a product underflows. A factor this small cannot show in a result.
_LEAST_FACTOR = 1e-100


def to_sql(model: Model, dialect: str = "duckdb", table: str = "input") -> str:
    engine = find_dialect(dialect)
    program = lower(model, "SQL", booleans_are_digits=engine.booleans_are_digits, on_java=engine.on_java)
    uses = Counter(map(str.lower, program.fields))
    if engine.name != "postgres" and (twins := [name for name in program.fields if uses[name.lower()] > 1]):
        raise FoldwiseError("sql_same_names", dialect=engine.name, names=twins)
    return _SqlPrinter(engine, table).select(program)


class _SqlPrinter:
    def __init__(self, dialect: Dialect, table: str) -> None:
        self.dialect, self.query = dialect, Query(dialect, table)
        self.variables: dict[Variable, str] = {}

    def select(self, program: Program) -> str:
        # Each bound stage costs a join, and SQLite rounds joined values, so the rest are written out where used.
        bound = {"total", "log", "share", *(("level", "slot") if self.dialect.repeats_case_operand else ())}
        for stage in get_args(Stage):
            variables = [variable for variable in program.variables if variable.stage == stage]
            texts = [self.text(variable.value) for variable in variables]
            texts = self.query.bind(stage, texts) if texts and stage in bound else texts
            self.variables.update(zip(variables, texts, strict=True))
        return self.query.select({name: self.text(output.value) for name, output in program.outputs.items()})

    def text(self, node: Expression) -> str:
        text = self.text
        match node:
            case Variable():
                return self.variables[node]
            case Field(name):
                return self.dialect.cast(self.query.column(name), "double")
            case Conditional():
                return case([(text(test), text(result)) for test, result in node.branches], text(node.otherwise))
            case Ranges():
                tests = [text(Call(node.comparison, (node.field, float(cut)))) for cut in node.cuts]
                return case(zip(tests, map(text, node.results), strict=False), text(node.results[-1]))
            case ValueMap(key, results, otherwise):
                branches = [(text(known), text(result)) for known, result in results.items()]
                return case(branches, text(otherwise), text(key))
            case Call():
                return self._call(node)
        return self.dialect.literal(node)

    def _call(self, node: Call) -> str:
        dialect = self.dialect
        match node.function, *node.arguments:
            case "is_null", Field(name):
                return f"{self.query.column(name)} IS NULL"
            case "text", Field(name):
                return dialect.cast(self.query.column(name), "text")
            case "is_number", Field(name, _, codes) as field:
                tests = [f"{self.text(field)} <> {dialect.exact_number(code)}" for code in codes]
                return " AND ".join([dialect.apply(dialect.is_number, self.query.column(name)), *tests])
            case "=" | "<=" | ">=" as comparison, left, float(limit):
                return f"{self.text(left)} {comparison} {dialect.exact_number(limit)}"
        x, *rest = arguments = list(map(self.text, node.arguments))
        match node.function:
            case "sum":
                return total(arguments)
            case "*":
                return case([(f"ABS({x}) > {_LEAST_FACTOR}", f"{x} * {rest[0]}")], "0")
            case "integer":
                return dialect.cast(x, "bigint")
            case "trim" | "whole":
                return dialect.apply(dialect.trimmed if node.function == "trim" else dialect.whole, x)
            case operator if not operator.isalpha():
                return f"({x} {operator} {rest[0]})"
        name = {"min": dialect.least, "max": dialect.greatest}.get(node.function, node.function.upper())
        return f"{name}({', '.join(arguments)})"
