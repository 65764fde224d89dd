"""CSV and other delimited text, as pieces that are byte ranges cut at the ends of records."""

import codecs
import csv
import io
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from pathlib import Path

import polars as pl

from foldwise.data import limits
from foldwise.data.formats import layout
from foldwise.data.formats.dialect import CsvDialect
from foldwise.data.formats.pieces import FilePiece, Opened
from foldwise.data.formats.unpacking import TextFile, as_utf8, not_a_table, wrong_encoding
from foldwise.data.parsing.cells import RawNumbers, RawTable
from foldwise.errors import FoldwiseError
from foldwise.settings.reading import ReadOptions

SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}
_SAMPLE_BYTES = 1 << 18
_SURE_FRACTION = re.compile(r"-?(?![1-9][0-9]{0,2}\.[0-9]{3}$)[0-9]+\.0*[1-9][0-9]*")
_MARKUP = re.compile(rb"(?i)\s*<(?:!doctype|html|table|meta|\?xml)[\s>]")  # what some systems export as .xls
_CELL_OVERHEAD = 32  # bytes in memory for each cell of a loaded piece, beside its text

Types = Mapping[str, type[pl.DataType]]


@dataclass(eq=False)
class DelimitedPiece(FilePiece):
    text: TextFile
    dialect: CsvDialect
    header: Sequence[str]
    plain: Mapping[int, type[pl.DataType]]  # by position, the columns whose first rows are plain numbers
    start: int
    stop: int

    def read(self, names: Sequence[str]) -> pl.DataFrame:
        return self._read({})

    def load(self, names: Sequence[str] | None = None, verbatim: Collection[str] = ()) -> RawTable:
        """Twice as fast as by way of text, where the plain columns stay plain."""
        names = self.columns if names is None else names
        frame = self._read({self.order[at]: kind for at, kind in self.plain.items() if self.order[at] not in verbatim})
        cells, types = self.cells(frame, names, verbatim), frame.schema
        for name, column in cells.columns.items():
            if isinstance(column, RawNumbers) and types[name] != pl.String:
                cells.columns[name] = replace(column, points="decimal" if types[name] == pl.Float64 else "none")
        return cells

    def _read(self, types: Types) -> pl.DataFrame:
        data = self.text.read(self.start, self.stop)
        if 0 in data:
            raise not_a_table(self.text.origin)
        if pl.Int64 in types.values() and self.dialect.has_leading_zeros(data):
            types = {name: kind for name, kind in types.items() if kind != pl.Int64}
        frame = self._read_quickly(data, types)
        if frame is None and types:
            frame = self._read_quickly(data, {})
        if frame is None:
            frame = self._read_carefully(data)
        kept = layout.is_data(frame, self.header)
        frame = frame if kept.all() else frame.filter(kept)
        return frame if self.order == self.columns else frame[list(self.columns)]

    def _read_quickly(self, data: bytes, types: Types) -> pl.DataFrame | None:
        """With polars, where the text is regular. It pads short rows in silence, so they are looked for here."""
        marks = self.dialect.quotes(data)
        if marks is None or len(marks) % 2 or self.dialect.aligned:
            return None
        try:
            frame = pl.read_csv(
                data,
                has_header=False,
                schema={name: types.get(name, pl.String) for name in self.order},
                separator=self.dialect.separator,
                quote_char='"' if len(marks) else None,
            )
        except pl.exceptions.PolarsError:
            return None
        if frame.to_series(-1).has_nulls() or data.endswith(self.dialect.separator.encode()):
            counts = self.dialect.cell_counts(data, marks)
            if len(counts) != frame.height or layout.is_data(frame.filter(counts != frame.width), self.header).any():
                return None
        return frame

    def _read_carefully(self, data: bytes) -> pl.DataFrame:
        try:
            lines = io.StringIO(data.decode(), newline="").readlines()
        except UnicodeError as error:
            raise wrong_encoding(self.text) from error
        width = len(self.order)
        named = max((at + 1 for at, cell in enumerate(self.header) if cell), default=width)
        # A line added at the end comes back as a record of its own, unless a quote is still open.
        records, rows, line = self.dialect.records([*lines, "\n"]), [], 1
        try:
            for row in records:
                if records.line_num > len(lines):
                    if line <= len(lines):
                        raise self._fault(line, "opens a quote that is never closed")
                    break
                if records.line_num > line:  # a stray quote would swallow lines as far as the next quote
                    next(self.dialect.records(lines[line - 1 : records.line_num], strict=True))
                if layout.filled(row[width:]) or (len(row) < named and layout.filled(row)):
                    raise self._fault(line, f"has the wrong number of cells ({len(row):,}, not {width:,})")
                rows.append([cell or None for cell in row[:width]] + [None] * (width - len(row)))
                line = records.line_num + 1
        except csv.Error as error:
            raise self._fault(line, f"has an open quote, or a cell over {limits.CELL_BYTES:,} bytes") from error
        return pl.DataFrame(rows, schema=dict.fromkeys(self.order, pl.String), orient="row")

    def _fault(self, line: int, what: str) -> FoldwiseError:
        for start in range(0, self.start, limits.ROW_BYTES):
            line += self.text.read(start, min(self.start, start + limits.ROW_BYTES)).count(b"\n")
        return FoldwiseError(
            f"Line {line:,} of {self.text.origin.name!r} {what}; "
            "mend the line, or check that the file is whole and that --separator is right."
        )


def open_delimited(path: Path, wanted: Sequence[str], options: ReadOptions, piece_bytes: int | None) -> Opened:
    text = as_utf8(path, options.encoding)
    size = text.path.stat().st_size
    first = len(codecs.BOM_UTF8) if text.read(0, 3) == codecs.BOM_UTF8 else 0
    lines = _first_lines(text, first, size)
    sample = b"".join(lines)
    if _MARKUP.match(sample):
        raise FoldwiseError(f"{path.name!r} is a web page or XML; open it in Excel, and save it as xlsx or CSV.")
    guesses = [guess for d in _dialects(sample, options) if (guess := _Guess.of(d, lines, wanted, options.no_header))]
    if not guesses:
        raise FoldwiseError(f"{path.name!r} is empty; give a file with a header and rows.")
    best = max(guesses, key=_Guess.merit)
    dialect, header = best.dialect, best.header
    start = first + sum(map(len, lines[: best.lines_before[header.start]]))
    stop, footer = _table_end(text, dialect, start, size, best.rows[header.start :], len(header.cells))

    # Even a table that fits in memory is read in parts, as its text takes several times the room of its numbers.
    span = max(1 << 24, len(header.cells) << 16)
    if piece_bytes:
        growth = 2 + _CELL_OVERHEAD * len(header.cells) * len(lines) / len(sample)
        span = min(span, max(1, int(piece_bytes / growth)))
    cuts = _cuts(text, dialect, start, stop, span)
    if cuts is None:
        dialect = replace(dialect, quoted=False)
        cuts = _cuts(text, dialect, start, stop, span)
    columns, plain = header.columns, _plain_columns(best.rows[header.start :], len(header.cells))
    pieces = [
        DelimitedPiece(columns, columns, text, dialect, header.cells, plain, *run) for run in pairwise(cuts or ())
    ]
    inferred = [
        f"{text.encoding.removesuffix('-sig').upper()} text",
        f"{SEPARATORS.get(dialect.separator, repr(dialect.separator))}-separated",
        *["quote marks kept as text"] * (not dialect.quoted),
        *header.inferred,
    ]
    return Opened(columns, pieces, inferred, layout.footer_notes(footer), dialect.separator)


def _first_lines(text: TextFile, start: int, size: int) -> list[bytes]:
    span = _SAMPLE_BYTES
    while len(lines := text.read(start, start + span).splitlines(keepends=True)) < 20 and start + span < size:
        limits.check(len(lines[-1]), limits.ROW_BYTES // 4, f"A line of {text.origin.name!r}", "bytes", "shorten it")
        span *= 4
    lines = lines[: layout.HEAD_ROWS] if start + span >= size else lines[:-1][: layout.HEAD_ROWS]
    if any(0 in line for line in lines):
        raise not_a_table(text.origin)
    try:
        b"".join(lines).decode()
    except UnicodeError as error:
        raise wrong_encoding(text) from error
    return lines


def _dialects(sample: bytes, options: ReadOptions) -> Iterator[CsvDialect]:
    given = {name: mark for mark, name in SEPARATORS.items()} | {"\\t": "\t"}
    separators = [mark for mark in SEPARATORS if mark == "," or mark.encode() in sample]
    if options.separator is not None:
        separators = [given.get(options.separator, options.separator)]
        if len(separators[0].encode()) != 1 or separators[0] in '"\r\n':
            raise FoldwiseError(f"--separator takes one ASCII character, or the word tab, not {options.separator!r}.")
    for separator in separators:
        dialect = CsvDialect(separator)
        yield replace(dialect, quoted=False) if _quotes_are_text(dialect, sample) else dialect
        if separator == " ":
            yield CsvDialect(separator, aligned=True)


def _quotes_are_text(dialect: CsvDialect, data: bytes) -> bool:
    """Many programs write tab-separated text with no quoting at all."""
    return dialect.separator == "\t" and dialect.has_stray_quotes(data)


@dataclass(frozen=True)
class _Guess:
    """The first rows as one dialect reads them."""

    dialect: CsvDialect
    rows: layout.Grid
    lines_before: list[int]
    header: layout.Header

    @staticmethod
    def of(dialect: CsvDialect, lines: list[bytes], wanted: Sequence[str], no_header: bool) -> "_Guess | None":
        records, rows, lines_before = dialect.records(line.decode() for line in lines), [], [0]
        with suppress(csv.Error):  # loading the piece will name the fault
            for row in records:
                rows.append(row)
                lines_before.append(records.line_num)
        header = layout.find_header(rows, wanted, no_header)
        return _Guess(dialect, rows, lines_before, header) if header else None

    def merit(self) -> tuple[object, ...]:
        width = len(self.header.cells)
        body = [len(row) == width for row in self.rows[self.header.start :] if layout.filled(row)]
        regular = sum(body) / len(body) if body else 1.0
        # Spaces and commas also occur inside cells (1,5;2,5), so at equal regularity the rarer marks win.
        rarity = {" ": 0, ",": 1}.get(self.dialect.separator, 2)
        return self.header.found, width > 1 and regular > 0.5, round(regular, 1), rarity, regular


def _plain_columns(rows: layout.Grid, width: int) -> dict[int, type[pl.DataType]]:
    """Float64 only where a fraction proves the decimal point, after which leading zeros mean nothing."""
    plain: dict[int, type[pl.DataType]] = {}
    for at, cells in enumerate(zip(*(row for row in rows[:50] if len(row) == width), strict=True)):
        column = " ".join(cells)
        if re.fullmatch("[-0-9 ]*[0-9] *", column):
            plain[at] = pl.Int64
        elif re.fullmatch("[-+0-9.eE ]+", column) and any(map(_SURE_FRACTION.fullmatch, cells)):
            plain[at] = pl.Float64
    return plain


def _table_end(
    text: TextFile, dialect: CsvDialect, start: int, size: int, head: layout.Grid, width: int
) -> tuple[int, layout.Grid]:
    """The offset where the rows of data end, and the rows after it."""
    begin = max(start, size - _SAMPLE_BYTES)
    lines = text.read(begin, size).splitlines(keepends=True)[begin > start :][-layout.TAIL_ROWS :]
    tail: list[list[str]] = []
    with suppress(csv.Error):
        for line in reversed(lines):
            if dialect.quoted and line.count(b'"') % 2:
                break  # it ends a cell of several lines
            tail[:0] = islice(dialect.records([line.decode(errors="replace").replace("\x1a", "")]), 1)
    count = layout.count_footer(tail, head, width)
    return size - sum(map(len, lines[len(lines) - count :])), tail[len(tail) - count :]


def _cuts(text: TextFile, dialect: CsvDialect, start: int, stop: int, span: int) -> list[int] | None:
    """The offsets between pieces. None if the quote marks turn out to be text."""
    cuts, reach = [start], span
    while cuts[-1] < stop:
        end = min(stop, cuts[-1] + reach)
        if end == stop and dialect.separator != "\t":
            return [*cuts, stop]
        # Where nothing is quoted, any line end will do, so only the last bytes need reading.
        begin = max(cuts[-1], end - _SAMPLE_BYTES) if text.unquoted and reach == span else cuts[-1]
        data = text.read(begin, end)
        if _quotes_are_text(dialect, data + b"\t\n" if end == stop else data):  # to expose a quote left open
            return None
        if length := len(data) if end == stop else dialect.last_record_end(data):
            cuts.append(begin + length)
            reach = span
        else:
            limits.check(reach, limits.ROW_BYTES, f"A row of {text.origin.name!r}", "bytes", "look for an open quote")
            reach *= 2
    return cuts
