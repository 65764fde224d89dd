"""The workbook, read back by openpyxl, and what can be said of the PMML without an evaluator."""

from io import BytesIO
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from pytest import approx

from foldwise import FoldwiseError
from foldwise.core.added import added_names
from foldwise.core.counts import Counts
from foldwise.core.model import Baseline
from foldwise.core.partition import Groups, Intervals
from foldwise.core.points import PointScale
from foldwise.core.terms import Line, Lookup
from foldwise.export.pmml import to_pmml
from foldwise.export.workbook import to_workbook
from tests.export.models import binary_model, cases, every_pair_case


def sheets(model):
    book = openpyxl.load_workbook(BytesIO(to_workbook(model)))
    assert {cell.data_type for sheet in book for row in sheet for cell in row} <= {"s", "n"}
    return {sheet.title: list(sheet.values)[1:] for sheet in book}


def lookup_of(*groups, column="x"):
    return Lookup((column,), Groups(groups=groups), np.zeros((len(groups) + 2, 1)))


@given(cases())
def test_the_workbook_holds_every_weight(case):
    model, book = case.model, sheets(case.model)
    weights = np.vstack([model.intercept, *(term.weights for term in model.terms if isinstance(term, Lookup))])
    if model.scale:
        weights = np.vstack([model.scale.score(weights[:1]), model.scale.points(weights[1:])])
    assert np.array([row[2:] for row in book["Card"]]) == approx(weights)
    lines = [(t.name, t.low, t.high, t.fill, *t.weights) for t in model.terms if isinstance(t, Line)]
    assert book.get("Lines", []) == [approx(line) for line in lines]


def test_the_card_adds_up_and_the_bins_show_their_counts():
    scale, partition = PointScale(), Intervals(cuts=(0.72,))
    counts = Counts(partition, np.array([[3.0, 1], [1, 3], [0, 0]]))
    term = Lookup(("x",), partition, -np.array([[20], [-15], [0]]) / scale.factor)
    model = binary_model(term, intercept=scale.log_odds(500), baseline=Baseline(counts, {"x": counts}))
    book = sheets(model.as_scorecard(scale))
    assert book["Card"] == [
        ("(base)", None, 500),
        ("x", "(-inf, 0.72]", 20),
        ("x", "(0.72, inf)", -15),
        ("x", "(missing)", 0),
    ]
    assert book["Bins"][1] == approx(("x", "(0.72, inf)", 4, 0.5, 1, 3, 0.75, 1.0986, 0.5493), abs=1e-4)
    assert book["Bins"][2] == ("x", "(missing)", 0, 0, 0, 0, None, 0, 0)
    assert dict(book["Model"])["Points to double the odds"] == 20


def test_the_card_of_pairs_gives_the_models_probabilities():
    case = every_pair_case()
    model, table = case.model, case.table()
    card = {(name, label): weight for name, label, weight in sheets(model)["Card"]}
    total = np.full(table.rows, card["(base)", None], float)
    for term in model.terms:
        first, second = (
            np.array(partition.labels())[partition.assign(table.columns[name])]
            for name, partition in zip(term.inputs, term.partitions, strict=True)
        )
        total += [card[term.name, f"{a} × {b}"] for a, b in zip(first, second, strict=True)]
    assert 1 / (1 + np.exp(-total)) == approx(model.probabilities(table)[:, 1])


@pytest.mark.parametrize("text", ["=1+1", "{=SUM(A1)}", "@a", "mailto:a", "007", "<r>&</r>", "北京"])
def test_text_stays_text_in_the_workbook(text):
    assert sheets(binary_model(lookup_of((text,), column=text)))["Card"][1][:2] == (text, text)


def test_a_label_too_long_for_a_cell_is_not_cut_short():
    levels = tuple(f"level {number}" for number in range(5000))
    card = sheets(binary_model(lookup_of(levels)))["Card"]
    assert "".join(row[1] for row in card[1:-2]) == ", ".join(levels)


@given(cases())
def test_pmml_declares_each_field_once_and_before_use(case):
    root, declared = ElementTree.fromstring(to_pmml(case.model)), []
    for tag in ("DataField", "DerivedField", "OutputField"):
        for field in root.iterfind(f".//{{*}}{tag}"):
            assert {node.get("field") for node in field.iter()} <= {None, *declared}
            declared.append(field.get("name"))
    assert len(set(declared)) == len(declared)
    assert {*case.model.kinds, added_names(case.model).prediction} <= set(declared)


def test_pmml_refuses_what_xml_cannot_hold():
    with pytest.raises(FoldwiseError, match="control character"):
        to_pmml(binary_model(lookup_of(("a\x01",))))
