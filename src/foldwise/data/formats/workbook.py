"""Excel workbooks. A sheet is read whole: Excel's own limits keep it small enough."""

import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import cache
from pathlib import Path
from typing import IO, Any

import polars as pl
import python_calamine as calamine

from foldwise.data import limits
from foldwise.data.formats import layout
from foldwise.data.formats.footer import TAIL_ROWS, find_footer
from foldwise.data.formats.frames import EXACT_BELOW
from foldwise.data.formats.pieces import HeldPiece, Opened, ReadRequest, reading
from foldwise.data.names import matches
from foldwise.errors import FoldwiseError
from foldwise.messages.message import Message, suggestion

_FAILURES = (calamine.CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OverflowError, RuntimeError, ValueError)
_FILLED_CELL = re.compile(rb'r="([A-Za-z]+)([0-9]+)"[^>]*(?<!/)>')
_DAY_ZERO = date(1899, 12, 31)  # Excel's date for a time of day


@dataclass(frozen=True)
class _Sheet:
    name: str
    rows: list[list[Any]]  # from the sheet's first row and its first used column
    header: layout.Header
    is_visible: bool
    merged: list[tuple[int, int, int]]  # the column, top row and bottom row of each merged range

    def merit(self) -> tuple[int, bool, int]:
        """A cover sheet may list the names too, so size decides between equals."""
        return self.header.found, self.is_visible, sum(len(row) - row.count(None) for row in self.rows)


def open_workbook(path: Path, request: ReadRequest) -> Opened:
    with reading(path, "damaged_workbook", *_FAILURES):
        content = path.read_bytes()  # given a path, the library would go by its ending
        if content.startswith(b"PK"):
            _check_size(path)
        book = calamine.load_workbook(io.BytesIO(content))
        names = _sheet_names(book.sheet_names, request.options.sheet)
        sheets = [sheet for name in names if (sheet := _sheet(book, name, request))]
    if not sheets:
        raise FoldwiseError("empty_file", file=path.name)
    sheet = max(sheets, key=_Sheet.merit)
    header, body = sheet.header, sheet.rows[sheet.header.start :]
    for column, top, bottom in sheet.merged:
        if top >= header.start:
            for row in sheet.rows[top + 1 : bottom + 1]:
                if row.count(None) < len(row):  # a blank row stays blank
                    row[column] = sheet.rows[top][column]

    @cache
    def pieces_without(footer_rows: int) -> list[HeldPiece]:
        columns = list(zip(*body[: len(body) - footer_rows], strict=True)) or [()] * len(header.columns)
        frame = pl.DataFrame(dict(zip(header.columns, map(_column, columns), strict=True)))
        return [HeldPiece(header.columns, frame.filter(layout.is_data(frame, header.cells)))]

    head, tail = _grid(body[: layout.HEAD_ROWS]), _grid(body[-TAIL_ROWS:])
    footer_rows, notes = find_footer(head, tail, header, request, pieces_without)
    named = zip(header.cells, pieces_without(footer_rows)[0].table, strict=True)
    frame = pl.DataFrame([column for cell, column in named if cell or column.count()])
    if rivals := [other.name for other in sheets if other is not sheet and other.header.found == header.found]:
        notes.append(Message("other_sheets", names=rivals))
    details = Message("read_sheet", name=sheet.name, header=header.description)
    return Opened(frame.columns, [HeldPiece(frame.columns, frame)], details, notes)


def _sheet_names(names: list[str], given: str | None) -> list[str]:
    if given is None:
        return names
    if found := matches([given], names):
        return [found[given]]
    if given.isdecimal() and 1 <= int(given) <= len(names):
        return [names[int(given) - 1]]
    raise FoldwiseError("no_sheet", name=given, suggestion=suggestion(given, names))


def _sheet(book: calamine.CalamineWorkbook, name: str, request: ReadRequest) -> _Sheet | None:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        ranges = sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:  # OpenDocument
        sheet, ranges = book.get_sheet_by_name(name, load_merged_cells=False), []
    limits.check_columns(sheet.width)
    top, left = sheet.start or (0, 0)
    rows: list[list[Any]] = [*([None] * sheet.width for _ in range(top)), *sheet.to_python(empty_as_none=True)]
    header = layout.find_header(_grid(rows[: layout.HEAD_ROWS]), request.wanted, request.options.no_header)
    merged = [
        (column - left, upper, lower) for (upper, column), (lower, _) in ranges if 0 <= column - left < sheet.width
    ]
    is_visible = book.sheets_metadata[book.sheet_names.index(name)].visible == calamine.SheetVisibleEnum.Visible
    return _Sheet(name, rows, header, is_visible, merged) if header else None


def _grid(rows: Sequence[Sequence[object]]) -> layout.Grid:
    return [[_text(cell) or "" for cell in row] for row in rows]


def _text(cell: object) -> str | None:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0") if abs(cell) < EXACT_BELOW else f"{cell:.0f}"
    if isinstance(cell, date | time):
        return str(_moment(cell))
    return None if cell is None else str(cell).lower() if isinstance(cell, bool) else str(cell)


def _moment(cell: date | time) -> datetime:
    if isinstance(cell, time):
        return datetime.combine(_DAY_ZERO, cell)
    return cell if isinstance(cell, datetime) else datetime.combine(cell, time())


def _column(cells: Sequence[Any]) -> pl.Series:
    """In the cells' type where they all share one; else as text."""
    if "" in cells:  # how the library gives an error such as #DIV/0!
        cells = [None if cell == "" else cell for cell in cells]
    types = set(map(type, cells)) - {type(None)}
    if types & {int, float} and types <= {int, float, bool}:
        floats = pl.Series(cells, dtype=pl.Float64, strict=False)
        return floats.cast(pl.Int64) if ((floats == floats.floor()) & (floats.abs() < EXACT_BELOW)).all() else floats
    if types & {datetime, time} and types <= {date, datetime, time}:
        return pl.Series([None if cell is None else _moment(cell) for cell in cells], dtype=pl.Datetime("ms"))
    return pl.Series(cells) if len(types) == 1 else pl.Series(list(map(_text, cells)), dtype=pl.String)


def _check_size(path: Path) -> None:
    """The library holds a sheet as one rectangle, so a single far-off value could take all the memory."""
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.enforce(unpacked, limits.WORKBOOK_BYTES, "large_workbook", file=path.name)
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            with archive.open(name) as sheet:
                limits.enforce(_used_area(sheet), limits.SHEET_CELLS, "large_sheet", file=path.name)


def _used_area(sheet: IO[bytes]) -> int:
    """From the cells that hold something, since the size that a sheet declares is often wrong."""
    rows, columns, overlap = 0, 0, b""
    while chunk := sheet.read(1 << 22):
        if cells := _FILLED_CELL.findall(overlap + chunk):
            letters, digits = map(set, zip(*cells, strict=True))
            rows, columns = max(rows, *map(int, digits)), max(columns, *map(_column_number, letters))
        overlap = chunk[-200:]
    return rows * columns


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters.upper())))
