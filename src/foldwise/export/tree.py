"""The expressions that a model is lowered to. A format prints these nodes and needs to know nothing about models."""

from typing import Literal

from msgspec import Struct

from foldwise.core.table import Label
from foldwise.messages.message import Message

Comparison = Literal["=", "<=", ">="]
Arithmetic = Literal["sum", "-", "*", "/", "min", "max", "abs", "exp", "ln", "integer"]
# "text" reads a field as text, "trim" removes padding, and "whole" respells 1.0 as 1.
TextFunction = Literal["text", "trim", "whole", "lower", "replace"]
# "is_number" is false of a cell that is null, NaN, infinite or among its field's missing codes.
Function = Comparison | Arithmetic | TextFunction | Literal["is_null", "is_number"]
# The stages of scoring, in order. A variable uses only those of earlier stages.
Stage = Literal["level", "slot", "effect", "total", "log", "odds", "share"]


class Field(Struct, eq=False):
    """An input column. As an operand of arithmetic or of a comparison, it is a 64-bit float."""

    name: str
    is_numeric: bool
    missing_codes: list[float]


class Call(Struct, eq=False):
    function: Function
    arguments: tuple["Expression", ...]


class Conditional(Struct, eq=False):
    """The result of the first test that holds."""

    branches: list[tuple[Call, "Expression"]]
    otherwise: "Expression"


class Ranges(Struct, eq=False):
    """The result of the first cut for which `field comparison cut` holds, or else the last result."""

    field: Field
    comparison: Comparison
    cuts: tuple[float, ...]
    results: list[float]


class ValueMap(Struct, eq=False):
    """The result listed for the key, which is a level or a slot."""

    key: "Variable"
    results: dict[Label, float]
    otherwise: float


class Variable(Struct, eq=False):
    """A value that a format may work out once and then refer to."""

    stage: Stage
    about: str
    value: "Expression"


Expression = Label | Field | Call | Conditional | Ranges | ValueMap | Variable


class OutputColumn(Struct):
    value: Expression
    type: type
    probability_of: Label | None = None


class Program(Struct):
    """A lowered model. `card` and `lines` list the numbers in its expressions, for a person to read."""

    fields: dict[str, Field]
    formula: Message  # how the card becomes a probability
    variables: list[Variable] = []  # each after those that it uses
    shares: dict[Label, Variable] = {}  # for each class, a number in proportion to its probability
    outputs: dict[str, OutputColumn] = {}  # the columns that `predict` adds
    card: list[tuple[Label, ...]] = []  # input, bin, then points or a weight for each output; the base comes first
    lines: list[tuple[Label | None, ...]] = []  # input, low, high, centre, then a slope for each output

    def define(self, stage: Stage, about: str, value: Expression) -> Variable:
        self.variables.append(Variable(stage, about, value))
        return self.variables[-1]


def call(function: Function, *arguments: Expression) -> Call:
    return Call(function, arguments)
