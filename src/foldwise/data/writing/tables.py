"""Frames out, piece by piece: CSV, Parquet or xlsx. Text never becomes a formula."""

import codecs
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from foldwise.data import limits
from foldwise.data.parsing import numbers
from foldwise.data.writing.atomic import PathLike, replacing
from foldwise.errors import FoldwiseError

_FORMULA = r"^\s*[=+\-@]\s*\S|^[=\t\r]"
_LAST_DAY = 90_000_000  # polars cannot spell a date this far from 1970


def write_frames(frames: Iterable[pl.DataFrame], path: PathLike | None) -> None:
    """In the format of the path's ending, or as CSV to standard output. If a frame fails, nothing is written."""
    if path is None:
        with tempfile.SpooledTemporaryFile(1 << 24) as spool:
            try:
                _write_csv_rows(frames, spool)
            except OSError as error:
                raise FoldwiseError("cannot_spool", reason=error.strerror) from error
            spool.seek(0)
            sys.stdout.flush()
            shutil.copyfileobj(spool, sys.stdout.buffer)
            sys.stdout.buffer.flush()
        return
    writers = {".csv": _write_csv, ".parquet": _write_parquet, ".xlsx": _write_xlsx}
    writer = writers.get(Path(path).suffix.lower())
    if writer is None:
        raise FoldwiseError("unknown_table_format", path=str(path))
    with replacing(path) as draft:
        writer(frames, draft)


def _escape_formulas(texts: pl.Series) -> pl.Series:
    """With an apostrophe before text that a spreadsheet would run. A signed number is no formula."""
    if texts.dtype != pl.String or not len(risky := texts.str.contains(_FORMULA).arg_true()):
        return texts
    suspects = texts.gather(risky)
    words = suspects.cast(pl.Float64, strict=False).is_null().arg_true()
    words = words.filter(np.isnan(numbers.column_readings(numbers.tidied(suspects.gather(words)))).all(axis=0))
    return texts.clone().scatter(risky.gather(words), "'" + suspects.gather(words)) if len(words) else texts


def _spreadsheet_type(column: pl.Series) -> pl.Series:
    """As text, if a cell of a spreadsheet has no such type."""
    if column.dtype in (pl.Date, pl.Datetime) and (column.cast(pl.Date).cast(pl.Int64).abs() > _LAST_DAY).any():
        raise FoldwiseError("unwritable_date", name=column.name)
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Object, pl.Duration):
        return pl.Series(column.name, [None if value is None else str(value) for value in column.to_list()], pl.String)
    return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column


def _write_csv_rows(frames: Iterable[pl.DataFrame], file: IO[bytes]) -> bool:
    """Whether all that was written is ASCII."""
    plain = True
    for number, frame in enumerate(frames):
        parts = [pl.DataFrame([_escape_formulas(_spreadsheet_type(column)) for column in frame])]
        if number == 0:
            parts.insert(0, _escape_formulas(pl.Series(frame.columns, dtype=pl.String)).to_frame().transpose())
        for part in parts:
            for rows in part.iter_slices(max(1, 2_000_000 // max(1, part.width))):
                content = rows.write_csv(include_header=False).encode()
                plain = plain and content.isascii()
                file.write(content)
    return plain


def _write_csv(frames: Iterable[pl.DataFrame], path: Path) -> None:
    """Excel needs a byte-order mark to read UTF-8. Other programs trip on one, so plain ASCII goes without."""
    with path.open("wb") as file:
        if _write_csv_rows(frames, file):
            return
    with replacing(path) as marked, marked.open("wb") as file, path.open("rb") as rows:
        file.write(codecs.BOM_UTF8)
        shutil.copyfileobj(rows, file)


def _write_parquet(frames: Iterable[pl.DataFrame], path: Path) -> None:
    with tempfile.TemporaryDirectory(prefix=".foldwise-", dir=path.parent) as folder:
        parts = []
        try:
            for number, frame in enumerate(frames):
                parts.append(Path(folder, f"{number}.parquet"))
                frame.write_parquet(parts[-1])
            if len(parts) == 1:
                parts[0].replace(path)
            else:
                scans = [pl.scan_parquet(part, glob=False, hive_partitioning=False) for part in parts]
                pl.concat(scans, how="vertical_relaxed", parallel=False).sink_parquet(path, maintain_order=True)
        except pl.exceptions.ComputeError as error:  # how polars reports a failed write
            raise OSError(str(error).splitlines()[0]) from error


def _write_xlsx(frames: Iterable[pl.DataFrame], path: Path) -> None:
    import xlsxwriter

    with tempfile.TemporaryDirectory(prefix="foldwise-") as folder:
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True, "nan_inf_to_errors": True}
        book = xlsxwriter.Workbook(path, options | {"default_date_format": "yyyy-mm-dd hh:mm:ss"})
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))  # never a formula or a link
        for number, row in enumerate(_excel_rows(frames)):
            sheet.write_row(number, 0, row)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from error


def _excel_rows(frames: Iterable[pl.DataFrame]) -> Iterator[Iterable[object]]:
    rows = 0
    for number, frame in enumerate(frames):
        rows += frame.height
        limits.enforce(rows, limits.EXCEL_ROWS, "excel_rows")
        limits.enforce(frame.width, limits.EXCEL_COLUMNS, "excel_columns")
        if number == 0:
            yield frame.columns
        columns = [_for_excel(_spreadsheet_type(column)) for column in frame]
        for column in columns:
            if column.dtype == pl.String:
                longest = column.str.len_chars().fill_null(0).to_numpy().max(initial=0)
                limits.enforce(longest, limits.EXCEL_CELL, "excel_cell", name=column.name)
        yield from pl.DataFrame(columns).iter_rows()


def _for_excel(column: pl.Series) -> pl.Series:
    """Excel keeps 15 digits and the years 1900 to 9999, and knows neither NaN nor time zones."""
    if column.dtype.is_float():
        return column.fill_nan(None)
    if column.dtype.is_numeric() and (column.cast(pl.Float64).abs() >= 1e15).any():
        return column.cast(pl.String)
    if column.dtype in (pl.Date, pl.Datetime) and not column.dt.year().is_between(1900, 9999).all():
        return column.cast(pl.String)
    return column.dt.replace_time_zone(None) if column.dtype == pl.Datetime else column
