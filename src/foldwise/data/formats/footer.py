"""Totals and notes under a table. They are told from data by their shape and their sums, never by their words."""

from collections.abc import Callable, Sequence
from typing import cast

import numpy as np

from foldwise.core.table import level_text
from foldwise.data.formats.layout import Grid, Header, filled
from foldwise.data.formats.pieces import Piece, ReadRequest
from foldwise.data.names import matches, name_key
from foldwise.data.parsing.cells import RawNumbers, RawTexts
from foldwise.data.parsing.numbers import NEVER_A_LABEL, is_gap, is_number, readings
from foldwise.messages.message import Message

TAIL_ROWS = 40  # searched for totals and notes
_SUMMED_COLUMNS = 20
_LEAST_TOTAL = 10  # smaller counts add up by chance

Row = Sequence[str]


def find_footer(
    head: Grid, tail: Grid, header: Header, request: ReadRequest, pieces_without: Callable[[int], Sequence[Piece]]
) -> tuple[int, list[Message]]:
    """How many of the last rows are no data, and notes that name them.

    `head` and `tail` are the first and last rows under the header. `pieces_without(n)` is the table but for its last
    n rows, which is read only if one of those might be a total.
    """
    rules = _FooterRules(header, request)
    above, suspects = [*head[: max(0, len(head) - len(tail))], *tail], list[Row]()
    while len(suspects) < len(tail) and rules.is_suspect(above[-1], above[:-1]):
        suspects.insert(0, above.pop())

    total = None
    if any(map(rules.might_be_total, suspects)):
        pieces = pieces_without(len(suspects))
        classes = rules.labels_in(pieces)
        last_data = max((at for at, row in enumerate(suspects) if rules.label(row) in classes), default=-1)
        total = next((at for at in rules.totals_among(suspects, pieces) if at > last_data), None)
        suspects = suspects[last_data + 1 :] if total is None else suspects[total:]
    kept = list(suspects) if total is None else []
    while kept and rules.is_note(kept[-1]):
        kept.pop()

    footer = suspects[len(kept) :]
    starts = [(_words(row) or filled(row))[0][:40] for row in footer if filled(row)]
    notes = [Message("skipped_footer", starts=starts)] if starts else []
    if len(above) >= TAIL_ROWS // 2:  # in a shorter table, a class may well have one row
        notes += [Message("possible_total", label=label) for label in filter(None, map(rules.label, kept))][:1]
    return len(footer), notes


class _FooterRules:
    def __init__(self, header: Header, request: ReadRequest) -> None:
        self.columns, self.width = header.columns, header.least_cells
        found = matches(request.wanted, self.columns)
        positions = {name: at for at, name in enumerate(self.columns)}
        self.wanted = {positions[name] for name in found.values()}
        self.target = positions[found[request.target]] if request.target in found else None

    def label(self, row: Row) -> str:
        return _label(row[self.target]) if self.target is not None and self.target < len(row) else ""

    def is_suspect(self, row: Row, above: Grid) -> bool:
        """Any other row is data, whatever it says.

        In training, a suspect has a label that the sample `above` lacks, or none. When scoring, all its words are new
        to their columns, one of the model's inputs is a word among numbers, as is the first cell of a row of numbers.
        """
        if not filled(row) or len(row) < self.width:
            return True
        if self.target is not None:
            return not self.label(row) or self.label(row) not in map(self.label, above)
        words = {at: cell for at, cell in enumerate(row) if _words([cell])}
        if any(other[at : at + 1] == [cell] for at, cell in words.items() for other in above):
            return False
        misplaced = {at for at in words if _is_mostly_numbers(above, at)}
        starts_oddly = row.index(next(filter(str.strip, row))) in misplaced or not any(map(is_number, row))
        return starts_oddly and not misplaced.isdisjoint(self.wanted)

    def might_be_total(self, row: Row) -> bool:
        """Training leaves out a whole row with no label in any case, so that needs no proof."""
        needs_proof = self.target is None or len(row) < self.width
        return bool(self.label(row)) or (needs_proof and any(map(is_number, row)))

    def is_note(self, row: Row) -> bool:
        """No numbers, and either a line of text with one cell, or a whole row that is mostly empty."""
        cells = filled(row)
        if not cells or any(map(is_number, cells)):
            return not cells
        if len(row) < self.width:
            return len(row) == 1
        return 2 * len(cells) < self.width or (len(cells) == 1 and bool(self.label(row)))

    def labels_in(self, pieces: Sequence[Piece]) -> set[str]:
        names = [] if self.target is None else [self.columns[self.target]]
        columns = (
            cast(RawNumbers | RawTexts, piece.load(names, names).columns[name]) for piece in pieces for name in names
        )
        return {_label(level) for column in columns for level in column.coded()[1]} - {""}

    def totals_among(self, rows: Grid, pieces: Sequence[Piece]) -> list[int]:
        """The rows in which a number is the sum of its column above. Others in such a row may be means or counts."""
        padded = [[*row, *[""] * len(self.columns)] for row in rows]
        numeric = [at for at in range(len(self.columns)) if any(is_number(row[at]) for row in padded)]
        names = {self.columns[at]: at for at in numeric[:_SUMMED_COLUMNS]}
        # Each number is read both with a decimal point and with a decimal comma.
        sums, largest = np.zeros((2, len(names), 2))
        for piece in pieces if names else ():
            for at, column in enumerate(piece.load(list(names), names).columns.values()):
                values = np.nan_to_num(_readings(column), posinf=0, neginf=0)
                sums[at] += values.sum(axis=1)
                largest[at] = np.maximum(largest[at], abs(values).max(axis=1, initial=0))
        totals = []
        for position, row in enumerate(padded):
            values = np.nan_to_num([readings(row[at]) for at in names.values()], posinf=0, neginf=0).reshape(-1, 2)
            if (np.isclose(sums, values, rtol=1e-4) & (abs(values) > largest) & (abs(values) >= _LEAST_TOTAL)).any():
                totals.append(position)
            sums, largest = sums + values, np.maximum(largest, abs(values))
        return totals


def _readings(column: object) -> np.ndarray:
    if isinstance(column, RawTexts):
        return np.array([column.spread(reading, np.nan) for reading in column.readings])
    assert isinstance(column, RawNumbers)
    return np.array([column.values] * 2, np.float64)


def _label(cell: str | None) -> str:
    key = name_key(level_text(cell) or "")
    return "" if key in NEVER_A_LABEL else key


def _words(cells: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in cells if not (is_number(cell) or is_gap(cell))]


def _is_mostly_numbers(rows: Grid, at: int) -> bool:
    column = [row[at] for row in rows if at < len(row) and not is_gap(row[at])]
    return 2 * len(_words(column)) < len(column)
