"""A model as PMML 4.4: a derived field for each variable, and a regression model over the classes' shares."""

import re
from itertools import pairwise
from xml.etree.ElementTree import Element, indent, tostring
from xml.sax.saxutils import unescape

from foldwise.core.model import Model
from foldwise.core.table import Label
from foldwise.errors import FoldwiseError
from foldwise.export.lowering import lower
from foldwise.export.spellings import LARGEST, PADDING, WHOLE_DECIMAL
from foldwise.export.tree import Call, Conditional, Expression, Field, OutputColumn, Program, Ranges, ValueMap, Variable
from foldwise.version import __version__

_DATA_TYPES = {bool: "boolean", int: "integer", float: "double", str: "string"}
_NUMERIC = {"optype": "continuous", "dataType": "double"}
_TEXT = {"optype": "categorical", "dataType": "string"}
_STAGE_TYPES = {"level": _TEXT, "slot": {"optype": "categorical", "dataType": "integer"}}
_CLOSURES = {"<=": "openClosed"}
_FUNCTIONS = {
    "=": "equal",
    "<=": "lessOrEqual",
    ">=": "greaterOrEqual",
    "lower": "lowercase",
    "is_null": "isMissing",
    "is_number": "isNotMissing",  # the data dictionary says which numbers count as missing
}
# Some evaluators take an empty constant for a missing one, so "trim" replaces the padding with an empty group.
_PATTERNS = {"trim": f"(){PADDING}", "whole": WHOLE_DECIMAL}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_MARKED_TEXT = re.compile(r"(?<=>)[^<>\r]*[&\]][^<>\r]*(?=</)")


def to_pmml(model: Model) -> str:
    root = _document(lower(model, "PMML", on_java=True), model.target)
    indent(root)
    text = _MARKED_TEXT.sub(_as_cdata, tostring(root, "unicode"))
    text = text.replace("\r", "&#13;")  # a parser would read it as a line feed
    if found := _NOT_XML.search(text):
        raise FoldwiseError("pmml_control_character", character=found[0])
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _as_cdata(escaped: re.Match[str]) -> str:
    """PMML4S (pypmml) drops whatever comes before an entity or a bracket, so it would read R&D as D."""
    text = unescape(escaped[0])
    return escaped[0] if "]]>" in text else f"<![CDATA[{text}]]>"


def _text(value: Label) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _node(tag: str, *children: Element, text: Label | None = None, **attributes: Label | None) -> Element:
    node = Element(tag, {name: _text(value) for name, value in attributes.items() if value is not None})
    node.text = None if text is None else _text(text)
    node.extend(children)
    return node


def _document(program: Program, target: str) -> Element:
    while target in program.fields:
        target += "_"
    classes = [_node("Value", value=label) for label in program.shares]
    label_type = _DATA_TYPES[type(next(iter(program.shares)))]
    fields = [_node("DataField", *classes, name=target, optype="categorical", dataType=label_type)]
    schema = [_node("MiningField", name=target, usageType="target")]
    for field in program.fields.values():
        finite = _node("Interval", closure="closedClosed", leftMargin=-LARGEST, rightMargin=LARGEST)
        codes = [_node("Value", value=code, property="missing") for code in field.missing_codes]
        valid, types = ([finite, *codes], _NUMERIC) if field.is_numeric else ([], _TEXT)
        fields.append(_node("DataField", *valid, name=field.name, **types))
        schema.append(_node("MiningField", name=field.name, invalidValueTreatment="asMissing"))

    names: dict[Variable, str] = {}
    derived = _node("LocalTransformations")
    for number, variable in enumerate(program.variables, start=1):
        names[variable] = f"foldwise {number}: {variable.about} ({variable.stage})"
        types = _STAGE_TYPES.get(variable.stage, _NUMERIC)
        derived.append(_node("DerivedField", _expression(variable.value, names), name=names[variable], **types))
    outputs = _node("Output", *(_output(name, column, names) for name, column in program.outputs.items()))
    method = {"functionName": "classification", "normalizationMethod": "simplemax"}  # divides each share by their sum
    regression = _node("RegressionModel", _node("MiningSchema", *schema), outputs, derived, **method)
    for label, share in program.shares.items():
        predictor = _node("NumericPredictor", name=names[share], coefficient=1.0)
        regression.append(_node("RegressionTable", predictor, intercept=0.0, targetCategory=label))
    header = _node("Header", _node("Application", name="foldwise", version=__version__))
    dictionary = _node("DataDictionary", *fields, numberOfFields=len(fields))
    return _node("PMML", header, dictionary, regression, xmlns="http://www.dmg.org/PMML-4_4", version="4.4")


def _output(name: str, column: OutputColumn, names: dict[Variable, str]) -> Element:
    if column.probability_of is not None:
        return _node("OutputField", name=name, feature="probability", value=column.probability_of, **_NUMERIC)
    optype = "categorical" if isinstance(column.value, Conditional) else "continuous"  # the prediction, or the score
    types = {"optype": optype, "dataType": _DATA_TYPES[column.type]}
    return _node("OutputField", _expression(column.value, names), name=name, feature="transformedValue", **types)


def _expression(node: Expression, names: dict[Variable, str]) -> Element:
    def apply(function: str, *arguments: Expression) -> Element:
        return _node("Apply", *(_expression(argument, names) for argument in arguments), function=function)

    match node:
        case Field(name):
            return _node("FieldRef", field=name)
        case Variable():
            return _node("FieldRef", field=names[node])
        case Call("text" | "integer" | "sum", [value]) | Conditional([], value):
            return _expression(value, names)  # the fields' declared types do any converting
        case Call(function, [text]) if function in _PATTERNS:
            return apply("replace", text, _PATTERNS[function], "$1")
        case Call(function, arguments):
            return apply(_FUNCTIONS.get(function, function), *arguments)
        case Conditional([(test, result), *rest], otherwise):
            return apply("if", test, result, Conditional(rest, otherwise))
        case Ranges():
            return _discretize(node)
        case ValueMap():
            return _map_values(node, names[node.key])
    assert isinstance(node, Label)
    return _node("Constant", text=node, dataType=_DATA_TYPES[type(node)])


def _discretize(ranges: Ranges) -> Element:
    margins = pairwise([None, *ranges.cuts, LARGEST])  # an interval needs a margin, and there may be no cut
    spans = [_node("Interval", closure=_CLOSURES[ranges.comparison], leftMargin=a, rightMargin=b) for a, b in margins]
    bins = [_node("DiscretizeBin", span, binValue=result) for span, result in zip(spans, ranges.results, strict=True)]
    return _node("Discretize", *bins, field=ranges.field.name, dataType="double")


def _map_values(table: ValueMap, key: str) -> Element:
    rows = [_node("row", _node("key", text=text), _node("value", text=value)) for text, value in table.results.items()]
    return _node(
        "MapValues",
        _node("FieldColumnPair", field=key, column="key"),
        _node("InlineTable", *rows),
        outputColumn="value",
        dataType="double",
        mapMissingTo=table.results.get(""),  # some evaluators take an empty string for missing
        defaultValue=table.otherwise,
    )
