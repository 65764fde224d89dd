"""Excel workbooks. A sheet is read whole: Excel's own limits keep it small enough."""

import io
import logging
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import fastexcel
import numpy as np
import polars as pl
import python_calamine

from foldwise.data import limits
from foldwise.data.formats import layout
from foldwise.data.formats.frames import EXACT_BELOW
from foldwise.data.formats.pieces import HeldPiece, Opened, reading
from foldwise.data.names import matches
from foldwise.errors import FoldwiseError, listing
from foldwise.messages.message import suggestion
from foldwise.settings.reading import ReadOptions

_LIBRARY_FAILURES = (fastexcel.FastExcelError, python_calamine.CalamineError, pl.exceptions.PolarsError)
_FAILURES = (*_LIBRARY_FAILURES, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)
_FILLED_CELL = re.compile(rb'r="([A-Za-z]+)([0-9]+)"[^>]*(?<!/)>')

logging.getLogger("fastexcel.types.dtype").setLevel(logging.ERROR)  # it warns of every empty column


@dataclass(frozen=True)
class _Sheet:
    name: str
    text: pl.DataFrame
    header: layout.Header
    is_visible: bool


def open_workbook(path: Path, wanted: Sequence[str], options: ReadOptions) -> Opened:
    with reading(path, "an Excel workbook without a password", *_FAILURES):
        content = path.read_bytes()  # given a path, the library would go by its ending
        if content.startswith(b"PK"):
            _check_size(path)
        book = fastexcel.read_excel(content)
        sheets = [sheet for name in _sheet_names(book, options) if (sheet := _sheet(book, name, wanted, options))]
        if not sheets:
            raise FoldwiseError(f"{path.name!r} is empty; give a workbook with a header and rows.")
        # A cover sheet may list the names too, so size decides between equals.
        sheet = max(sheets, key=lambda sheet: (sheet.header.found, sheet.is_visible, sum(sheet.text.count().row(0))))
        frame, notes = _table(book, sheet, content)
    if rivals := [other.name for other in sheets if other is not sheet and other.header.found == sheet.header.found]:
        notes.append(f"Read only the fullest visible sheet, not {listing(rivals)}; --sheet picks another.")
    inferred = [f"sheet {sheet.name!r}", *sheet.header.inferred]
    return Opened(frame.columns, [HeldPiece(frame.columns, frame)], inferred, notes)


def _sheet_names(book: fastexcel.ExcelReader, options: ReadOptions) -> list[str]:
    names, given = book.sheet_names, options.sheet
    if given is None:
        return names
    if found := matches([given], names):
        return [found[given]]
    if given.isdecimal() and 1 <= int(given) <= len(names):
        return [names[int(given) - 1]]
    raise FoldwiseError(f"There is no sheet {given!r}; {suggestion(given, names)}")


def _sheet(book: fastexcel.ExcelReader, name: str, wanted: Sequence[str], options: ReadOptions) -> _Sheet | None:
    loaded = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    text = loaded.to_polars()
    limits.check_columns(text.width)
    header = layout.find_header(_grid(text.head(layout.HEAD_ROWS)), wanted, options.no_header)
    return _Sheet(name, text, header, loaded.visible == "visible") if header else None


def _grid(text: pl.DataFrame) -> layout.Grid:
    return [[cell or "" for cell in row] for row in text.rows()]


def _table(book: fastexcel.ExcelReader, sheet: _Sheet, content: bytes) -> tuple[pl.DataFrame, list[str]]:
    header, text = sheet.header, sheet.text.slice(sheet.header.start)
    tail = _grid(text.tail(layout.TAIL_ROWS))
    footer = layout.count_footer(tail, _grid(text.head(layout.HEAD_ROWS)), text.width)
    text = text.head(text.height - footer)
    columns = text.get_columns()
    if text.height:
        body = {"header_row": None, "skip_rows": header.start, "n_rows": text.height, "schema_sample_rows": None}
        typed = book.load_sheet(sheet.name, **body).to_polars()  # type: ignore[call-overload]
        floats = book.load_sheet(sheet.name, **body, dtypes="float").to_polars()  # type: ignore[call-overload]
        columns = list(map(_column, text, typed, floats))
        if any(0 < column.null_count() < text.height for column in columns):
            for position, rows in _merged_rows(content, sheet, text.height).items():
                columns[position] = columns[position].gather(rows)
    named = zip(header.columns, header.cells, columns, strict=True)
    frame = pl.DataFrame({name: column for name, cell, column in named if cell or column.count()})
    return frame.filter(layout.is_data(text, header.cells)), layout.footer_notes(tail[len(tail) - footer :])


def _merged_rows(content: bytes, sheet: _Sheet, height: int) -> dict[int, np.ndarray]:
    """For each column with cells merged downwards, the row that holds each row's value. fastexcel cannot tell."""
    try:
        found = python_calamine.load_workbook(io.BytesIO(content)).get_sheet_by_name(sheet.name, load_merged_cells=True)
    except python_calamine.MergedCellsNotSupported:
        return {}
    first_row = sheet.header.start
    holders: dict[int, np.ndarray] = defaultdict(lambda: np.arange(height))
    for (top, left), (bottom, _) in found.merged_cell_ranges or ():
        position = left - (found.start or (0, 0))[1]
        if first_row <= top < bottom and position in range(sheet.text.width):
            holders[position][top - first_row : bottom - first_row + 1] = top - first_row
    return holders


def _column(text: pl.Series, typed: pl.Series, floats: pl.Series) -> pl.Series:
    """In the cells' own type where they all share one; else as text."""
    if typed.dtype == pl.String or typed.count() != text.count():
        rounded = (text.cast(pl.Float64, strict=False) != floats).fill_null(False)  # to nine decimals, by the library
        return floats.cast(pl.String).zip_with(rounded, text)
    if typed.dtype == pl.Float64 and ((typed == typed.floor()) & (typed.abs() < EXACT_BELOW)).all():
        return typed.cast(pl.Int64)
    if typed.dtype == pl.Datetime and (typed == typed.dt.truncate("1d")).all():
        return typed.cast(pl.Date)
    return typed


def _check_size(path: Path) -> None:
    """The library holds a sheet as one rectangle, so a single far-off value could take all the memory."""
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check(unpacked, limits.WORKBOOK_BYTES, repr(path.name), "bytes once unpacked", "save it as CSV")
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            with archive.open(name) as sheet:
                area = _used_area(sheet)
            remedy = "clear the cells far outside the table"
            limits.check(area, limits.SHEET_CELLS, f"A sheet of {path.name!r}", "cells", remedy)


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
