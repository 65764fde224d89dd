"""Where the SQL engines differ. sqlglot writes every name, string and type; the rest is in this table."""

import math
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache

from sqlglot import exp

from foldwise.core.partition import number_text
from foldwise.core.table import Label
from foldwise.errors import check_choice
from foldwise.export.spellings import LARGEST, PADDING, WHOLE_DECIMAL
from foldwise.messages.message import Message


@lru_cache(maxsize=1024)
def _cast(value: str, type_name: str, dialect: str) -> str:
    # Cached because every bin of a column asks for the same cast, and sqlglot parses the type each time.
    return exp.cast(exp.var(value), type_name).sql(dialect)


@dataclass(frozen=True, kw_only=True)
class Dialect:
    name: str  # as sqlglot knows it
    # Templates over one value {x}.
    trimmed: str
    whole: str
    is_number: str = f"ABS({{number}}) <= {LARGEST}"  # not true of NULL, NaN or an infinity
    double: str = "{x}"
    # Templates that give names to values without adding them to the input's columns; see `Query.bind`.
    join: str | None  # None nests a subquery instead
    declaration: str = "{name}"
    reference: str = "{step}.{name}"
    least: str = "LEAST"
    greatest: str = "GREATEST"
    repeats_case_operand: bool = False  # whether CASE x WHEN ... works out x again for every WHEN
    booleans_are_digits: bool = False
    on_java: bool = False

    def identifier(self, name: str) -> str:
        return exp.to_identifier(name, quoted=True).sql(self.name)

    def literal(self, value: Label) -> str:
        if isinstance(value, float):
            return self.number(value)
        text = exp.convert(value).sql(self.name)
        # Spark and Hive would fill in ${variables}, even inside a string.
        return text.replace("${", r"$\{") if self.on_java else text

    def cast(self, value: str, type_name: str) -> str:
        return _cast(value, type_name, self.name)

    def number(self, value: float) -> str:
        """With an exponent, because most engines read 0.1 as a decimal and 0.1e0 as a float."""
        text = number_text(value)
        return self.double.format(x=text if "e" in text else f"{text}e0")

    def exact_number(self, value: float) -> str:
        """For comparisons. SQLite reads about one decimal in 10,000 as the neighbouring float."""
        if self.name != "sqlite" or Decimal(number_text(value)) == value:
            return self.number(value)
        power = max(math.frexp(value)[1] - 53, -1074)
        return f"{math.ldexp(value, -power):.0f} * POWER(2, {power}) /* {number_text(value)} */"

    def apply(self, template: str, x: str) -> str:
        patterns = {"padding": self.literal(PADDING), "whole": self.literal(WHOLE_DECIMAL)}
        return template.format(x=x, number=self.cast(x, "double"), **patterns)


_SPARK = Dialect(
    name="spark",
    trimmed="REGEXP_REPLACE({x}, {padding}, '')",
    whole="REGEXP_REPLACE({x}, {whole}, '$1')",
    join="LATERAL VIEW INLINE(ARRAY(STRUCT({values}))) {step} AS {declarations}",
    repeats_case_operand=True,
    on_java=True,
)
_DIALECTS = [
    Dialect(
        name="duckdb",
        trimmed="REGEXP_REPLACE({x}, {padding}, '', 'g')",
        whole=r"REGEXP_REPLACE({x}, {whole}, '\1')",
        join=None,  # a lateral join would shuffle the rows
        reference="t.{name}",
        repeats_case_operand=True,
    ),
    Dialect(
        name="sqlite",
        trimmed="TRIM({x}, CHAR(9, 10, 13, 32, 160, 8203, 12288, 65279))",
        whole="CASE WHEN {x} LIKE '%0' AND RTRIM({x}, '0') = CAST({x} AS INTEGER) || '.' "
        "THEN RTRIM(RTRIM({x}, '0'), '.') ELSE {x} END",
        is_number="{x} = CAST({x} AS NUMERIC) AND " + Dialect.is_number,  # a cast alone reads '' and 'NA' as 0
        join="CROSS JOIN JSON_EACH(JSON_ARRAY(JSON_ARRAY({values}))) AS {step}",
        reference="JSON_EXTRACT({step}.value, '$[{position}]')",
        least="MIN",
        greatest="MAX",
        booleans_are_digits=True,
    ),
    Dialect(
        name="postgres",
        trimmed=r"REGEXP_REPLACE({x}, '^[\s\u00a0\u200b\u3000\ufeff]+|[\s\u00a0\u200b\u3000\ufeff]+$', '', 'g')",
        whole=r"REGEXP_REPLACE({x}, {whole}, '\1')",
        double="{x}::FLOAT8",
        # OFFSET keeps the planner from pasting the values into each place that uses them.
        join="CROSS JOIN LATERAL (SELECT{values}OFFSET 0) AS {step} ({declarations})",
    ),
    Dialect(
        name="mysql",
        # The usual collations take a, A and á for one letter.
        trimmed="REGEXP_REPLACE(CONVERT({x} USING utf8mb4), {padding}, '') COLLATE utf8mb4_bin",
        whole="IF({x} REGEXP {whole}, SUBSTRING_INDEX({x}, '.', 1), {x})",
        is_number="CAST({x} AS CHAR) REGEXP '^ *[-+]?[.]?[0-9]'",  # a cast alone reads '' and 'NA' as 0
        join="CROSS JOIN JSON_TABLE(JSON_ARRAY({values}), '$' COLUMNS ({declarations})) AS {step}",
        declaration="{name} DOUBLE PATH '$[{position}]'",
        booleans_are_digits=True,
    ),
    _SPARK,
    replace(_SPARK, name="hive"),
]
DIALECTS = {dialect.name: dialect for dialect in _DIALECTS}
DIALECTS |= {"postgresql": DIALECTS["postgres"], "mariadb": DIALECTS["mysql"]}


def find_dialect(name: str) -> Dialect:
    check_choice(Message("sql_dialect"), name.lower(), DIALECTS)
    return DIALECTS[name.lower()]
