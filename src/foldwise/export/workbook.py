"""A model as an Excel workbook, for review and sign-off."""

import math
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from itertools import repeat, zip_longest
from typing import Any

from rich.cells import cell_len
from xlsxwriter import Workbook

from foldwise.core.model import Baseline, Model
from foldwise.export.lowering import lower
from foldwise.export.tree import Program
from foldwise.messages.message import Message
from foldwise.version import __version__

Row = Sequence[Any]

# Number formats, by a heading without its class.
_NUMBER_FORMATS = {"Weight": "0.0000", "WoE": "0.0000", "IV": "0.0000", "Share": "0.0%", "Rate": "0.0%"}
_LONGEST_CELL = 32_767
_WIDEST_COLUMN = 70


def to_workbook(model: Model) -> bytes:
    program = lower(model, Message("a_workbook"))
    suffixes = [f": {label}" for label in model.classes] if len(model.classes) > 2 else [""]
    output = BytesIO()
    with Workbook(output, {"in_memory": True}) as book:
        weights = ["Points"] if model.scale else [f"Weight{suffix}" for suffix in suffixes]
        _add_sheet(book, "Card", ["Column", "Bin", *weights], program.card)
        if program.lines:
            slopes = [f"Slope{suffix}" for suffix in suffixes]
            _add_sheet(book, "Lines", ["Column", "Low", "High", "Centre", *slopes], program.lines)
        if model.baseline and model.baseline.columns:
            amount = "Total weight" if model.weight and not model.baseline.from_counts else "Rows"
            headings = ["Column", "Bin", amount, "Share", *(f"{amount}: {label}" for label in model.classes)]
            if model.positive is not None:
                headings += [f"Rate: {model.classes[model.positive]}", "WoE", "IV"]
            _add_sheet(book, "Bins", headings, _bin_rows(model.baseline, model.positive))
        _add_sheet(book, "Model", ["Item", "Value"], _facts(model, program))
    return output.getvalue()


def _bin_rows(baseline: Baseline, positive: int | None) -> Iterator[Row]:
    unit = baseline.weight_unit
    for name, counts in baseline.columns.items():
        columns = [counts.totals * unit, counts.totals / (counts.totals.sum() or 1), *counts.by_class.T * unit]
        if positive is not None:
            columns += [counts.rate(positive), counts.woe(positive), counts.iv(positive)]
        yield from zip(repeat(name), counts.partition.labels(), *(column.tolist() for column in columns))


def _facts(model: Model, program: Program) -> list[Row]:
    facts = {
        "Target": model.target,
        "Classes": ", ".join(map(str, model.classes)),
        "Positive class": None if model.positive is None else str(model.classes[model.positive]),
        "Threshold": model.threshold,
        "Goal": model.goal,
        "Confidence": model.confidence,
        "Formula": str(program.formula),
        "Lines": str(Message("formula_line")) if program.lines else None,
    }
    if scale := model.scale:
        facts |= {"Base score": scale.base_score, "Base odds": scale.base_odds, "Points to double the odds": scale.pdo}
    return [*((item, value) for item, value in facts.items() if value is not None), ("foldwise version", __version__)]


def _add_sheet(book: Workbook, name: str, headings: list[str], rows: Iterable[Row]) -> None:
    sheet = book.add_worksheet(name)
    lines = [headings, *(line for row in rows for line in zip_longest(*map(_pieces, row)))]
    bold = book.add_format({"bold": True, "bg_color": "#DDE6F0", "bottom": 1})
    for column, cells in enumerate(zip(*lines, strict=True)):
        number_format = _NUMBER_FORMATS.get(headings[column].partition(":")[0], "General")
        width = max(cell_len(cell) if isinstance(cell, str) else 8 for cell in cells) + 4
        style = book.add_format({"num_format": number_format, "valign": "top", "text_wrap": width > _WIDEST_COLUMN})
        sheet.set_column(column, column, min(width, _WIDEST_COLUMN))
        for row, cell in enumerate(cells):
            _write(sheet, row, column, cell, style if row else bold)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(lines) - 1, len(headings) - 1)


def _pieces(cell: Any) -> Row:
    """Text too long for one cell, such as a group of thousands of levels, goes on in the rows below."""
    if not isinstance(cell, str):
        return [cell]
    return [cell[start : start + _LONGEST_CELL] for start in range(0, len(cell), _LONGEST_CELL)]


def _write(sheet: Any, row: int, column: int, cell: Any, style: Any) -> None:
    """Text is written as text by name, since the general `write` makes formulas and links of it."""
    if isinstance(cell, str) and cell.startswith("<r>") and cell.endswith("</r>"):
        sheet.write_rich_string(row, column, cell[0], cell[1], cell[2:], style)  # whole, it would be taken for markup
    elif isinstance(cell, str):
        sheet.write_string(row, column, cell, style)
    elif cell is not None and math.isfinite(cell):
        sheet.write_number(row, column, cell, style)
