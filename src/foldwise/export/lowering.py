"""A model as a tree of expressions. For all exports, only this file states the bin rule, the link and the decision."""

import re
from collections.abc import Callable
from functools import partial
from itertools import repeat
from typing import Any

from foldwise.core.added import added_names
from foldwise.core.model import Model
from foldwise.core.partition import Cross, Groups, Intervals, Partition
from foldwise.core.table import NO_BREAK_SPACE, Label
from foldwise.core.terms import Line, Lookup
from foldwise.errors import FoldwiseError
from foldwise.export import tree
from foldwise.export.spellings import WHOLE_DECIMAL, slot_of_text
from foldwise.export.tree import Call, Conditional, Expression, Field, OutputColumn, Program, Variable, call
from foldwise.messages.message import Message

_REFUSALS = {"text": "export_free_text", "matrix": "export_matrix", "date": "export_date_part"}
_FORMULAS = {"logit": "formula_logit", "softmax": "formula_softmax", "ovr": "formula_ovr"}
_WIDEST_EXPONENT = 600.0  # keeps exp from overflowing or underflowing, and is far too wide to show in a result

Picker = Callable[[Any], Expression]
Speller = Callable[[Groups], dict[str, int]]


def lower(model: Model, format: str | Message, *, booleans_are_digits: bool = False, on_java: bool = False) -> Program:
    """`format` names the export in errors. The flags say how its engine prints booleans and floats as text."""
    for kind, refusal in _REFUSALS.items():
        if columns := [name for name, found in model.kinds.items() if found == kind]:
            raise FoldwiseError(refusal, format=format, names=columns)
    scale, positive, names = model.scale, model.positive, added_names(model)
    fields = {name: Field(name, kind == "numeric", model.schema.na_numbers) for name, kind in model.kinds.items()}
    program = Program(fields, Message("formula_points" if scale else _FORMULAS[model.link]))
    spell = partial(slot_of_text, na=model.schema.na, booleans_are_digits=booleans_are_digits, on_java=on_java)

    totals = _totals(program, model, spell)
    score = call("integer", totals[0])
    shares = _shares(program, model, [call("/", call("-", scale.offset, score), scale.factor)] if scale else totals)
    # A column holds one type, so labels of mixed types become text.
    labels = list(model.classes if len(set(map(type, model.classes))) == 1 else map(str, model.classes))
    program.shares = dict(zip(labels, shares, strict=True))
    probabilities = [call("/", share, call("sum", *shares)) for share in shares]

    if names.probability and positive is not None:
        program.outputs[names.probability] = OutputColumn(probabilities[positive], float, labels[positive])
    program.outputs[names.prediction] = OutputColumn(_decision(model, labels, shares, probabilities), type(labels[0]))
    for name, probability, label in zip(names.per_class, probabilities, labels, strict=False):
        program.outputs[name] = OutputColumn(probability, float, label)
    if names.score:
        program.outputs[names.score] = OutputColumn(score, int)
    return program


def _totals(program: Program, model: Model, spell: Speller) -> list[Expression]:
    """The base plus each term's effect: the score of a scorecard, or else the log-odds of each output."""
    base = (model.scale.score(model.intercept) if model.scale else model.intercept).tolist()
    program.card.append(("(base)", "", *base))
    parts: list[list[Expression]] = [[start] for start in base]
    for term in model.terms:
        fields = [program.fields[model.input(name).column] for name in term.inputs]
        weights = model.scale.points(term.weights) if model.scale else term.weights
        if isinstance(term, Lookup):
            program.card += zip(repeat(term.name), term.partition.labels(), *weights.T.tolist(), strict=False)
            effect_for = _picker(program, term.partition, fields, spell)
        else:
            assert isinstance(term, Line)
            program.lines.append((term.name, term.low, term.high, term.fill, *weights.tolist()))
            effect_for = partial(_line, fields[0], term)
        for output, values in zip(parts, weights.T.tolist(), strict=True):
            output.append(program.define("effect", term.name, effect_for(values)))
    return [program.define("total", "base and effects", call("sum", *output)) for output in parts]


def _picker(program: Program, partition: Partition | Cross, fields: list[Field], spell: Speller) -> Picker:
    """A function from a number for each slot to the expression that picks a row's number."""
    if isinstance(partition, Intervals):
        return partial(_by_interval, fields[0], partition)
    if isinstance(partition, Groups):
        slots, unseen = spell(partition), partition.unseen_slot
        level = program.define("level", fields[0].name, _level(fields[0], partition, slots))
        return lambda results: tree.ValueMap(level, {text: results[slots[text]] for text in slots}, results[unseen])
    # As `Cross.slot`: first_slot * second.size + second_slot.
    first = _picker(program, partition.first, fields[:1], spell)(list(range(0, partition.size, partition.second.size)))
    second = _picker(program, partition.second, fields[1:], spell)(list(range(partition.second.size)))
    slot = program.define("slot", "pair", call("sum", first, second))
    return lambda results: tree.ValueMap(slot, dict(enumerate(results)), 0)


def _by_interval(field: Field, partition: Intervals, results: list[float]) -> Expression:
    """As `Intervals.slot`: missing, then the special codes, then bin i for cuts[i-1] < x <= cuts[i]."""
    ranges = tree.Ranges(field, "<=", partition.cuts, results[: partition.bins])
    codes = enumerate(partition.special, start=partition.bins)
    present = Conditional([(call("=", field, float(code)), results[slot]) for slot, code in codes], ranges)
    return Conditional([(call("is_number", field), present)], results[partition.missing_slot])


def _level(field: Field, partition: Groups, slots: dict[str, int]) -> Expression:
    """As `level_text`, but empty where missing, and without the steps that cannot lead to a text in `slots`."""
    text = trimmed = call("trim", call("text", field))
    if any(re.fullmatch(WHOLE_DECIMAL, f"{known}.0") for known in slots):
        text = call("whole", text)
    if any(" " in known for known in slots):
        text = call("replace", text, NO_BREAK_SPACE, " ")
    branches: list[tuple[Call, Expression]] = [(call("is_null", field), "")]
    if {"True", "False"} & partition.slot_of_level.keys():
        branches += [(call("=", call("lower", trimmed), word.lower()), word) for word in ("True", "False")]
    return Conditional(branches, text)


def _line(field: Field, line: Line, slope: float) -> Expression:
    x: Expression = field if line.low is None else call("max", field, float(line.low))
    x = x if line.high is None else call("min", x, float(line.high))
    return Conditional([(call("is_number", field), call("*", call("-", x, float(line.fill)), slope))], 0.0)


def _shares(program: Program, model: Model, logs: list[Expression]) -> list[Variable]:
    """As `class_probabilities`, before they are scaled to add up to 1. `logs` has the log-odds of each output."""
    if model.link == "logit":
        positive = program.define("odds", "positive class", 1.0)
        negative = program.define("odds", "negative class", _exp(call("-", 0.0, logs[0])))
        return [negative, positive] if model.positive else [positive, negative]
    if model.link == "ovr":
        logs = [program.define("log", "sigmoid", _log_sigmoid(z)) for z in logs]
    highest = program.define("odds", "highest log", call("max", *logs))
    return [program.define("share", "class", _exp(call("-", z, highest))) for z in logs]


def _exp(power: Expression) -> Expression:
    return call("exp", call("max", call("min", power, _WIDEST_EXPONENT), -_WIDEST_EXPONENT))


def _log_sigmoid(z: Expression) -> Expression:
    return call("-", call("min", z, 0.0), call("ln", call("sum", 1.0, _exp(call("-", 0.0, call("abs", z))))))


def _decision(model: Model, labels: list[Label], shares: list[Variable], probabilities: list[Call]) -> Expression:
    """As `decide`: the positive class at or above the threshold, else the first of the most probable others."""
    rivals, flagged = list(range(len(labels))), []
    if model.threshold is not None and model.positive is not None:
        rivals.remove(model.positive)
        flagged = [(call(">=", probabilities[model.positive], float(model.threshold)), labels[model.positive])]
    highest = call("max", *(shares[rival] for rival in rivals))
    winners = [(call("=", shares[rival], highest), labels[rival]) for rival in rivals[:-1]]
    return Conditional([*flagged, *winners], labels[rivals[-1]])
