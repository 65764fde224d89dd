"""Where the table lies among the rows of a text file or a sheet: its header, and what follows its last row."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from foldwise.data import limits
from foldwise.data.names import distinct_names, is_numbered, name_key, numbered
from foldwise.data.parsing.numbers import column_readings, is_gap, is_number, tidied
from foldwise.errors import listing

Grid = Sequence[Sequence[str]]

HEAD_ROWS = 200  # searched for the header
TAIL_ROWS = 40  # searched for totals and notes
_TRIED_SUBTOTALS = 20

_TOTAL = re.compile(r"(grand |sub-?)?totals?\b.{0,20}|sum|summe|gesamt|[合总總小] ?[计計]:?")
_BARE_TOTAL = re.compile(r"(grand |sub-?)?totals?:?|[合总總小] ?[计計]:?")
_SUBTOTAL = r"(?i)(totals?|summe|汇总|彙總|[合总總小]\s*[计計])\s*[:：]?\s*$"
_STATISTIC = re.compile(r"(average|avg|mean|median|count|min|max|平均值?):?")
_SIGN_OFF = re.compile(r"[^\d:]+:(?!//)")  # "Checked by: ..."
_NOTE = re.compile(r".*:.*[^\W\d].*|[^\W\d].*:.*|[#*(].*[^\W\d].*|\S+( \S+){2,}|.*[,。].*[^\W\d].*")


@dataclass(frozen=True)
class Header:
    cells: list[str]  # empty where a column has no name
    start: int  # the first row of data
    found: int  # how many of the wanted names it holds
    inferred: list[str]

    @property
    def columns(self) -> list[str]:
        return distinct_names(self.cells)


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
        at = next((row for row in candidates if row == at or not _is_note(rows[row], after_break=True)), at)
        width = Counter(len(row) for row in rows[at:] if filled(row)).most_common(1)[0][0]
        return Header(numbered(width), at, 0, ["no header", *[f"data from row {at + 1}"] * (at > 0)])
    cells = [cell.strip() for cell in rows[at]]
    if _continues_header(rows[at + 1 :], len(cells)):
        pairs = [(upper, lower.strip()) for upper, lower in zip(cells, rows[at + 1], strict=True)]
        # Headings that span columns leave gaps above the names. Without gaps, the lower row is taken for units.
        spans = any(lower and not upper for upper, lower in pairs[1:])
        cells = [lower or upper if spans and name_key(upper) not in keys else upper or lower for upper, lower in pairs]
        return Header(cells, at + 2, most, [f"header in rows {at + 1} and {at + 2}"])
    if at:  # a name merged over two rows lies in the upper one
        above = zip(cells, [*rows[at - 1], *[""] * len(cells)], strict=False)
        cells = [cell or (upper.strip() if name_key(upper) in keys else "") for cell, upper in above]
    return Header(cells, at + 1, most, [f"header in row {at + 1}"])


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


def count_footer(tail: Grid, head: Grid, width: int) -> int:
    """How many of the last rows are blanks, totals or notes. `head` is a sample of the first rows."""
    count = 0
    for at in reversed(range(len(tail))):
        row = tail[at]
        after_break = at > 0 and not filled(tail[at - 1])
        others = [*head[: max(0, len(head) - len(tail))], *tail[:at]]
        lone = width > 2 or len(row) < width  # in a narrow table, one filled cell may well be data
        if not filled(row) or _is_summary(row, others, _TOTAL) or (lone and _is_note(row, after_break)):
            count = len(tail) - at
        elif not (_is_summary(row, others, _STATISTIC) or (lone and _is_note(row, after_break=True))):
            break  # those two count only beneath a row that is surely no data
    return count


def _is_summary(row: Sequence[str], others: Grid, heading: re.Pattern[str]) -> bool:
    words = _words(row)
    if len(words) != 1 or not (heading if words[0] == filled(row)[0] else _BARE_TOTAL).fullmatch(name_key(words[0])):
        return False
    return not any(words[0] in filled(other) for other in others)  # or else it is a category


def _words(row: Sequence[object]) -> list[str]:
    return [cell.strip() for cell in row if isinstance(cell, str) and not (is_number(cell) or is_gap(cell))]


def _is_note(row: Sequence[str], after_break: bool) -> bool:
    first, *rest = cells = filled(row)
    if len(cells) < len(row) and all(_SIGN_OFF.match(name_key(cell)) for cell in cells):
        return True
    return not (rest or is_number(first)) and (after_break or _NOTE.fullmatch(name_key(first)) is not None)


def footer_notes(footer: Grid) -> list[str]:
    starts = [(_words(row) or filled(row))[0][:40] for row in footer if filled(row)]
    return [f"Skipped totals or notes under the table: {listing(starts)}."] if starts else []


def is_data(frame: pl.DataFrame, header: Sequence[str]) -> pl.Series:
    """False for blank rows, subtotals, and the header where it comes again. In a lone column a blank is a gap."""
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
    suspects = ((first == "") | first.str.contains(_SUBTOTAL)).arg_true()
    return kept.scatter(_subtotals(frame, suspects), False) if len(suspects) else kept


def _subtotals(frame: pl.DataFrame, suspects: pl.Series) -> list[int]:
    """Such a heading could be a category, so most of its rows must also hold the sum of the rows above."""
    found: list[int] = []
    for column in frame.select(pl.col(pl.String)):
        headed = suspects.filter(column.gather(suspects).str.contains(_SUBTOTAL)).to_list()
        runs = list(pairwise([-1, *headed[:_TRIED_SUBTOTALS]]))
        if runs and 2 * sum(_ends_in_sum(frame[last + 1 : at + 1]) for last, at in runs) >= len(runs):
            found += [at for at in headed if len(_words(frame.row(at))) == 1]
    return found


def _ends_in_sum(run: pl.DataFrame) -> bool:
    for column in run.select(pl.all().cast(pl.String)) if run.height > 2 else ():
        if is_number(column[-1] or ""):
            readings = np.nan_to_num(column_readings(tidied(column.fill_null(""))))
            parts, whole = readings[:, :-1], readings[:, -1]
            is_telling = abs(whole) > np.maximum(abs(parts).max(axis=1), 9)  # small counts add up by chance
            if (is_telling & np.isclose(parts.sum(axis=1), whole, rtol=1e-4)).any():
                return True
    return False
