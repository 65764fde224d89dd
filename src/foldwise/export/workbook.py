"""A model as an Excel workbook, for review and sign-off."""

import math
from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import zip_longest
from typing import Any

from rich.cells import cell_len
from xlsxwriter import Workbook

from foldwise.core.counts import Counts
from foldwise.core.model import Model
from foldwise.core.terms import Line
from foldwise.export.card import base_row, card_rows
from foldwise.export.slots import plain_terms
from foldwise.version import __version__

Row = Sequence[Any]
Headings = list[tuple[str, str]]  # each with its number format

_PLAIN, _DECIMAL, _PERCENT = "General", "0.0000", "0.0%"
_LONGEST_CELL = 32_767
_WIDEST_COLUMN = 70
_FORMULAS = {
    "logit": "probability = 1 / (1 + exp(-total)), where total adds the base, each column's weight and the lines",
    "softmax": "each class adds its base, weights and lines; probabilities are in proportion to exp(total)",
    "ovr": "each class adds its base, weights and lines; probabilities are in proportion to 1 / (1 + exp(-total))",
}


def to_workbook(model: Model) -> bytes:
    lines = [term for term in plain_terms(model, "A workbook") if isinstance(term, Line)]
    suffixes = [""] if model.link == "logit" else [f": {label}" for label in model.classes]
    card = [base_row(model), *card_rows(model)]
    output = BytesIO()
    with Workbook(output, {"in_memory": True}) as book:
        if model.scale:
            _add_sheet(book, "Card", _plain("Column", "Bin", "Points"), [(r.column, r.label, r.points) for r in card])
        else:
            headings = _plain("Column", "Bin") + [(f"Weight{suffix}", _DECIMAL) for suffix in suffixes]
            _add_sheet(book, "Card", headings, [(row.column, row.label, *row.weights) for row in card])
        if lines:
            headings = _plain("Column", "Low", "High", "Centre", *(f"Slope{suffix}" for suffix in suffixes))
            _add_sheet(book, "Lines", headings, [(t.name, t.low, t.high, t.fill, *t.weights.tolist()) for t in lines])
        if model.baseline and model.baseline.columns:
            amount = "Total weight" if model.weight and not model.baseline.from_counts else "Rows"
            headings = [*_plain("Column", "Bin", amount), ("Share", _PERCENT)]
            headings += _plain(*(f"{amount}: {label}" for label in model.classes))
            if model.positive is not None:
                headings += [(f"Rate: {model.classes[model.positive]}", _PERCENT), ("WoE", _DECIMAL), ("IV", _DECIMAL)]
            tables, unit = model.baseline.columns.items(), model.baseline.weight_unit
            rows = [(column, *row) for column, counts in tables for row in _bin_table(counts, model.positive, unit)]
            _add_sheet(book, "Bins", headings, rows)
        _add_sheet(book, "Model", _plain("Item", "Value"), _facts(model, bool(lines)))
    return output.getvalue()


def _plain(*headings: str) -> Headings:
    return [(heading, _PLAIN) for heading in headings]


def _bin_table(counts: Counts, positive: int | None, unit: float) -> Iterator[Row]:
    columns = [counts.totals * unit, counts.totals / (counts.totals.sum() or 1), *counts.by_class.T * unit]
    if positive is not None:
        columns += [counts.rate(positive), counts.woe(positive), counts.iv(positive)]
    return zip(counts.partition.labels(), *(column.tolist() for column in columns), strict=True)


def _facts(model: Model, has_lines: bool) -> list[Row]:
    facts = {
        "Target": model.target,
        "Classes": ", ".join(map(str, model.classes)),
        "Positive class": None if model.positive is None else str(model.classes[model.positive]),
        "Threshold": model.threshold,
        "Goal": model.goal,
        "Confidence": model.confidence,
        "Formula": _FORMULAS[model.link],
        "Lines": "(value held between low and high - centre) × slope; a missing value adds 0" if has_lines else None,
    }
    if scale := model.scale:
        facts |= {
            "Formula": "the score adds the base and each column's points; "
            "probability = 1 / (1 + base odds × 2 ^ ((score - base score) / points to double the odds))",
            "Base score": scale.base_score,
            "Base odds": scale.base_odds,
            "Points to double the odds": scale.pdo,
        }
    return [*((item, value) for item, value in facts.items() if value is not None), ("foldwise version", __version__)]


def _add_sheet(book: Workbook, name: str, headings: Headings, rows: Sequence[Row]) -> None:
    sheet = book.add_worksheet(name)
    lines = [[heading for heading, _ in headings], *(line for row in rows for line in _fitted(row))]
    bold = book.add_format({"bold": True, "bg_color": "#DDE6F0", "bottom": 1})
    for column, (cells, (_, number_format)) in enumerate(zip(zip(*lines, strict=True), headings, strict=True)):
        width = max(cell_len(cell) if isinstance(cell, str) else 8 for cell in cells) + 4
        style = book.add_format({"num_format": number_format, "valign": "top", "text_wrap": width > _WIDEST_COLUMN})
        sheet.set_column(column, column, min(width, _WIDEST_COLUMN))
        for row, cell in enumerate(cells):
            _write(sheet, row, column, cell, style if row else bold)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(lines) - 1, len(headings) - 1)


def _fitted(row: Row) -> Iterator[Row]:
    """Text too long for one cell, such as a group of thousands of levels, goes on in the rows below."""
    return zip_longest(
        *(
            [cell[start : start + _LONGEST_CELL] for start in range(0, len(cell), _LONGEST_CELL)]
            if isinstance(cell, str)
            else [cell]
            for cell in row
        )
    )


def _write(sheet: Any, row: int, column: int, cell: Any, style: Any) -> None:
    """Text is written as text by name, since the general `write` makes formulas and links of it."""
    if isinstance(cell, str) and cell.startswith("<r>") and cell.endswith("</r>"):
        sheet.write_rich_string(row, column, cell[0], cell[1], cell[2:], style)  # whole, it would be taken for markup
    elif isinstance(cell, str):
        sheet.write_string(row, column, cell, style)
    elif cell is not None and math.isfinite(cell):
        sheet.write_number(row, column, cell, style)
