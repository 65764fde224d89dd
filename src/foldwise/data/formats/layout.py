"""Where the table lies among the rows of a text file or a sheet: its header, and the rows that hold no data."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from foldwise.data import limits
from foldwise.data.names import distinct_names, is_numbered, name_key, numbered
from foldwise.data.parsing.numbers import is_gap, is_number
from foldwise.messages.message import Message

Grid = Sequence[Sequence[str]]

HEAD_ROWS = 200  # searched for the header


@dataclass(frozen=True)
class Header:
    cells: list[str]  # empty where a column has no name
    start: int  # the first row of data
    found: int  # how many of the wanted names it holds
    description: Message

    @cached_property
    def columns(self) -> list[str]:
        return distinct_names(self.cells)

    @cached_property
    def least_cells(self) -> int:
        """A row must reach the last column that has a name."""
        return max((at + 1 for at, cell in enumerate(self.cells) if cell), default=len(self.cells))


def filled(row: Sequence[str]) -> list[str]:
    return [cell for cell in map(str.strip, row) if cell]


def find_header(rows: Grid, wanted: Sequence[str], no_header: bool) -> Header | None:
    """The first full row among those that hold the most wanted names. None if every row is blank."""
    counts = [len(filled(row)) for row in rows]
    if not any(counts):
        return None
    limits.check_columns(max(counts))
    keys = set(map(name_key, wanted))
    found = [0 if no_header else len(keys.intersection(map(name_key, row))) for row in rows]
    usual = Counter(filter(None, counts)).most_common(1)[0][0]
    first_full = next(at for at, count in enumerate(counts) if 2 * count > usual)
    found = [
        0 if at > first_full and count == 1 and _is_value(rows, at, keys) else count for at, count in enumerate(found)
    ]
    most = max(found)
    candidates = [at for at, count in enumerate(counts) if count and found[at] == most]
    at = next((at for at in candidates if 2 * counts[at] > usual), candidates[0])
    if no_header or (wanted and not most and all(map(is_numbered, wanted))):
        # Without names to go by, only a lone cell of prose can be told from a row of data.
        at = next((row for row in candidates if row == at or counts[row] > 1 or is_number(filled(rows[row])[0])), at)
        width = Counter(len(row) for row in rows[at:] if filled(row)).most_common(1)[0][0]
        return Header(numbered(width), at, 0, Message("no_header_under_title" if at else "no_header", row=at + 1))
    cells = [cell.strip() for cell in rows[at]]
    if _continues_header(rows[at + 1 :], len(cells)):
        pairs = [(upper, lower.strip()) for upper, lower in zip(cells, rows[at + 1], strict=True)]
        # Headings that span columns leave gaps above the names. Without gaps, the lower row is taken for units.
        spans = any(lower and not upper for upper, lower in pairs[1:])
        cells = [lower or upper if spans and name_key(upper) not in keys else upper or lower for upper, lower in pairs]
        return Header(cells, at + 2, most, Message("header_in_two_rows", upper=at + 1, lower=at + 2))
    if at:  # a name merged over two rows is stored in the upper row
        above = zip(cells, [*rows[at - 1], *[""] * len(cells)], strict=False)
        cells = [cell or (upper.strip() if name_key(upper) in keys else "") for cell, upper in above]
    return Header(cells, at + 1, most, Message("header_in_row", row=at + 1))


def _is_value(rows: Grid, at: int, keys: set[str]) -> bool:
    """Whether the wanted name in this row is only a cell of data: a number, or a word that its column repeats."""
    place, cell = next((place, cell) for place, cell in enumerate(rows[at]) if name_key(cell) in keys)
    others = {tuple(row) for row in rows if row[place : place + 1] == rows[at][place : place + 1]}
    return is_number(cell.strip()) or len(others) > 2


def _continues_header(rows: Grid, width: int) -> bool:
    """Whether the first row holds units or more names: no number, and words above several columns of numbers."""
    below = [row for row in rows[1:20] if len(row) == width]
    if not below or len(rows[0]) != width or any(map(is_number, rows[0])):
        return False
    above_numbers = 0
    for cell, *column in zip(rows[0], *below, strict=True):
        values = [value for value in column if not is_gap(value)]
        if cell in values:
            return False
        above_numbers += not is_gap(cell) and bool(values) and all(map(is_number, values))
    return above_numbers >= 2


def is_data(frame: pl.DataFrame, header: Sequence[str]) -> pl.Series:
    """False for blank rows, and for the header where it comes again. In a lone column a blank is a gap."""
    kept, first = pl.repeat(True, frame.height, eager=True), frame.to_series()
    if frame.width == 1 or (first.dtype != pl.String and not first.has_nulls()):
        return kept
    first = first.cast(pl.String).str.strip_chars().fill_null("")
    for pattern in ([""] * frame.width, header):
        suspects = (first == pattern[0]).arg_true()
        if len(suspects):
            cells = frame[suspects].select(pl.all().cast(pl.String).str.strip_chars().fill_null(""))
            same = pl.all_horizontal(pl.nth(at) == cell for at, cell in enumerate(pattern))
            kept.scatter(suspects.filter(cells.select(same).to_series()), False)
    return kept
