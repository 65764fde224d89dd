"""A model as PMML 4.4: a derived field for each term, and a regression model over those."""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element, indent, tostring
from xml.sax.saxutils import unescape

import numpy as np

from foldwise.core.added import added_names
from foldwise.core.model import Model
from foldwise.core.partition import Groups, Intervals
from foldwise.core.table import NO_BREAK_SPACE, Label
from foldwise.core.terms import Line, Lookup
from foldwise.errors import FoldwiseError
from foldwise.export.slots import LARGEST, PADDING, WHOLE_DECIMAL, level_slots, number_slots, plain_terms
from foldwise.version import __version__

_DATA_TYPES = {bool: "boolean", int: "integer", float: "double", str: "string"}
_NUMERIC = {"optype": "continuous", "dataType": "double"}
_TEXT = {"optype": "categorical", "dataType": "string"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_MARKED_TEXT = re.compile(r"(?<=>)[^<>\r]*[&\]][^<>\r]*(?=</)")


def to_pmml(model: Model) -> str:
    root = _Writer(model).document()
    indent(root)
    text = _MARKED_TEXT.sub(_as_cdata, tostring(root, "unicode"))
    text = text.replace("\r", "&#13;")  # a parser would read it as a line feed
    if found := _NOT_XML.search(text):
        raise FoldwiseError(
            f"PMML cannot hold the control character {found[0]!r} in a column name, level or label; "
            "remove it from the data and fit again."
        )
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


def _field(name: str) -> Element:
    return _node("FieldRef", field=name)


def _expression(value: Element | Label) -> Element:
    if isinstance(value, Element):
        return value
    return _node("Constant", text=value, dataType="double" if isinstance(value, float) else _DATA_TYPES[type(value)])


def _apply(function: str, *arguments: Element | Label) -> Element:
    return _node("Apply", *map(_expression, arguments), function=function)


def _choose(branches: Sequence[tuple[Element, Element | Label]], otherwise: Element | Label) -> Element:
    """The result of the first test that holds."""
    for test, result in reversed(branches):
        otherwise = _apply("if", test, result, otherwise)
    return _expression(otherwise)


class _Writer:
    def __init__(self, model: Model) -> None:
        self.model, self.terms = model, plain_terms(model, "PMML")
        self.derived: list[Element] = []
        label_types = {_DATA_TYPES[type(label)] for label in model.classes}
        self.label_type = label_types.pop() if len(label_types) == 1 else "string"
        self.labels = [str(label) if self.label_type == "string" else label for label in model.classes]

    def document(self) -> Element:
        model = self.model
        columns, target = model.kinds, model.target
        while target in columns:
            target += "_"
        classes = [_node("Value", value=label) for label in self.labels]
        fields = [_node("DataField", *classes, name=target, optype="categorical", dataType=self.label_type)]
        schema = [_node("MiningField", name=target, usageType="target")]
        for name, kind in columns.items():
            finite = _node("Interval", closure="closedClosed", leftMargin=-LARGEST, rightMargin=LARGEST)
            codes = [_node("Value", value=code, property="missing") for code in model.schema.na_numbers]
            valid, types = ([finite, *codes], _NUMERIC) if kind == "numeric" else ([], _TEXT)
            fields.append(_node("DataField", *valid, name=name, **types))
            schema.append(_node("MiningField", name=name, invalidValueTreatment="asMissing"))

        score = self._score()
        tables = self._two_class_tables(score) if model.link == "logit" else self._many_class_tables()
        regression = _node(
            "RegressionModel",
            _node("MiningSchema", *schema),
            _node("Output", *self._outputs(score)),
            _node("LocalTransformations", *self.derived),
            *tables,
            functionName="classification",
            normalizationMethod="logit" if model.link == "logit" else "simplemax",
        )
        header = _node("Header", _node("Application", name="foldwise", version=__version__))
        dictionary = _node("DataDictionary", *fields, numberOfFields=len(fields))
        return _node("PMML", header, dictionary, regression, xmlns="http://www.dmg.org/PMML-4_4", version="4.4")

    def _derive(self, about: str, expression: Element, types: dict[str, str] = _NUMERIC) -> str:
        """Declares a derived field and returns its name."""
        name = f"foldwise {len(self.derived) + 1}: {about}"
        self.derived.append(_node("DerivedField", expression, name=name, **types))
        return name

    def _effect(self, term: Lookup | Line, weights: np.ndarray) -> str:
        if isinstance(term, Line):
            expression = _apply("*", _distance(term), float(weights))
        elif isinstance(term.partition, Intervals):
            expression = _by_interval(term.name, term.partition, weights.tolist())
        else:
            expression = self._by_level(term.name, term.partition, weights.tolist())
        return self._derive(term.name, expression)

    def _by_level(self, column: str, partition: Groups, results: list[float]) -> Element:
        slots = level_slots(partition, self.model.schema.na, on_java=True)
        # Some evaluators take an empty constant for a missing one, so an empty group is the replacement.
        trimmed = _apply("replace", _field(column), f"(){PADDING}", "$1")
        text = _apply("replace", trimmed, WHOLE_DECIMAL, "$1") if slots.whole_numbers else trimmed
        text = _apply("replace", text, NO_BREAK_SPACE, " ") if slots.spaces else text
        words = ("True", "False") if slots.truth_values else ()
        text = _choose([(_apply("equal", _apply("lowercase", trimmed), word.lower()), word) for word in words], text)
        level = self._derive(f"level of {column}", _choose([(_apply("isMissing", _field(column)), "")], text), _TEXT)
        rows = [
            _node("row", _node("level", text=spelling), _node("effect", text=results[slot]))
            for spelling, slot in slots.by_text.items()
        ]
        return _node(
            "MapValues",
            _node("FieldColumnPair", field=level, column="level"),
            _node("InlineTable", *rows),
            outputColumn="effect",
            dataType="double",
            mapMissingTo=results[slots.by_text[""]],  # some evaluators take an empty string for missing
            defaultValue=results[slots.unseen],
        )

    def _sum(self, about: str, start: float, parts: list[str]) -> str:
        return self._derive(about, _apply("sum", start, *map(_field, parts)) if parts else _expression(start))

    def _score(self) -> str | None:
        if not (scale := self.model.scale):
            return None
        points = [self._effect(term, scale.points(term.weights[:, 0])) for term in self.terms]
        return self._sum("score", float(scale.score(self.model.intercept)[0]), points)

    def _effects(self, output: int) -> list[str]:
        return [self._effect(term, term.weights[..., output]) for term in self.terms]

    def _two_class_tables(self, score: str | None) -> list[Element]:
        """The first table gives the log-odds of its class, and the second class gets the rest."""
        model = self.model
        positive, negative = self.labels[::-1] if model.positive else self.labels
        if score and model.scale:
            table = _table(positive, model.scale.offset / model.scale.factor, {score: -1 / model.scale.factor})
        else:
            table = _table(positive, model.intercept[0], dict.fromkeys(self._effects(0), 1.0))
        return [table, _table(negative, 0.0, {})]

    def _many_class_tables(self) -> list[Element]:
        """The link is spelled out, because PMML has no one-vs-rest and evaluators let its softmax overflow."""
        logs = [
            self._sum("log-odds", start, self._effects(output)) for output, start in enumerate(self.model.intercept)
        ]
        if self.model.link == "ovr":
            logs = [self._derive("log of the sigmoid", _log_sigmoid(_field(name))) for name in logs]
        highest = self._derive("highest", _apply("max", *map(_field, logs)))
        shares = [self._derive("share", _apply("exp", _apply("-", _field(name), _field(highest)))) for name in logs]
        return [_table(label, 0.0, {share: 1.0}) for label, share in zip(self.labels, shares, strict=True)]

    def _outputs(self, score: str | None) -> list[Element]:
        model, names = self.model, added_names(self.model)
        shown = list(zip(names.per_class, self.labels, strict=False))
        if names.probability and model.positive is not None:
            shown.insert(0, (names.probability, self.labels[model.positive]))
        outputs = [
            _node("OutputField", name=name, feature="probability", value=label, **_NUMERIC) for name, label in shown
        ]
        types = {"name": names.prediction, "optype": "categorical", "dataType": self.label_type}
        if model.threshold is None:
            outputs.append(_node("OutputField", feature="predictedValue", **types))
        else:
            outputs.append(_node("OutputField", self._decision(model.threshold), feature="transformedValue", **types))
        if score:
            types = {"optype": "continuous", "dataType": "integer"}
            outputs.append(_node("OutputField", _field(score), name=names.score, feature="transformedValue", **types))
        return outputs

    def _decision(self, threshold: float) -> Element:
        """As `decide`: the positive class at or above the threshold, else the first of the most probable."""
        names, positive = added_names(self.model), self.model.positive
        assert names.probability and positive is not None
        branches = [(_apply("greaterOrEqual", _field(names.probability), float(threshold)), self.labels[positive])]
        rivals = [position for position in range(len(self.labels)) if position != positive]
        for rival in rivals[:-1]:
            highest = _apply("max", *(_field(names.per_class[other]) for other in rivals))
            branches.append((_apply("equal", _field(names.per_class[rival]), highest), self.labels[rival]))
        return _choose(branches, self.labels[rivals[-1]])


def _table(label: Label, intercept: float, coefficients: dict[str, float]) -> Element:
    predictors = [_node("NumericPredictor", name=name, coefficient=value) for name, value in coefficients.items()]
    return _node("RegressionTable", *predictors, intercept=intercept, targetCategory=label)


def _log_sigmoid(z: Element) -> Element:
    rest = _apply("ln", _apply("+", 1.0, _apply("exp", _apply("-", 0.0, _apply("abs", z)))))
    return _apply("-", _apply("min", z, 0.0), rest)


def _distance(term: Line) -> Element:
    x = _field(term.name)
    for function, limit in (("max", term.low), ("min", term.high)):
        if limit is not None:
            x = _apply(function, x, float(limit))
    return _choose([(_apply("isMissing", _field(term.name)), 0.0)], _apply("-", x, float(term.fill)))


def _by_interval(column: str, partition: Intervals, results: list[float]) -> Element:
    slots, x = number_slots(partition), _field(column)
    bins = []
    for above, up_to, slot in slots.spans:
        # An interval needs at least one margin, and a partition may have no cut.
        span = _node(
            "Interval", closure="openClosed", leftMargin=above, rightMargin=LARGEST if up_to is None else up_to
        )
        bins.append(_node("DiscretizeBin", span, binValue=results[slot]))
    tests = [(_apply("isMissing", x), slots.missing)]
    tests += [(_apply("equal", x, float(code)), slot) for code, slot in slots.codes.items()]
    ranges = _node("Discretize", *bins, field=column, dataType="double")
    return _choose([(test, float(results[slot])) for test, slot in tests], ranges)
