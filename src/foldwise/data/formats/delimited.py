"""CSV and other delimited text, as pieces that are byte ranges cut at the ends of records."""

import codecs
import csv
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from pathlib import Path

import polars as pl

from foldwise.data import limits
from foldwise.data.formats import layout
from foldwise.data.formats.dialect import BadLineError, CsvDialect
from foldwise.data.formats.footer import TAIL_ROWS, find_footer
from foldwise.data.formats.pieces import FilePiece, Opened, ReadRequest, reading
from foldwise.data.formats.unpacking import TextFile, as_utf8
from foldwise.data.parsing.cells import RawNumbers, RawTable
from foldwise.errors import FoldwiseError
from foldwise.messages.message import Message
from foldwise.settings.reading import ReadOptions

_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}
_SEPARATED = {
    ",": "comma_separated",
    ";": "semicolon_separated",
    "\t": "tab_separated",
    "|": "bar_separated",
    " ": "space_separated",
}
_SAMPLE_BYTES = 1 << 18
_SURE_FRACTION = re.compile(r"-?(?![1-9][0-9]{0,2}\.[0-9]{3}$)[0-9]+\.0*[1-9][0-9]*")
_MARKUP = re.compile(rb"(?i)\s*<(?:!doctype|html|table|meta|\?xml)[\s>]")  # what some systems export as .xls
_CELL_OVERHEAD = 32  # bytes in memory for each cell of a loaded piece, beside its text

Types = Mapping[str, type[pl.DataType]]


@dataclass(eq=False)
class DelimitedPiece(FilePiece):
    text: TextFile
    dialect: CsvDialect
    header: layout.Header
    plain: Mapping[int, type[pl.DataType]]  # by position, the columns whose first rows are plain numbers
    start: int
    stop: int

    def read(self, names: Sequence[str]) -> pl.DataFrame:
        return self._read({})

    def load(self, names: Sequence[str] | None = None, verbatim: Collection[str] = ()) -> RawTable:
        """Has polars parse the columns of plain numbers as numbers, which is twice as fast as casting their text."""
        names = self.columns if names is None else names
        frame = self._read({self.order[at]: kind for at, kind in self.plain.items() if self.order[at] not in verbatim})
        cells, types = self.cells(frame, names, verbatim), frame.schema
        for name, column in cells.columns.items():
            if isinstance(column, RawNumbers) and types[name] != pl.String:
                cells.columns[name] = replace(column, points="decimal" if types[name] == pl.Float64 else "none")
        return cells

    def _read(self, types: Types) -> pl.DataFrame:
        data = self.text.read(self.start, self.stop)
        if pl.Int64 in types.values() and self.dialect.has_leading_zeros(data):
            types = {name: kind for name, kind in types.items() if kind != pl.Int64}
        try:
            with reading(self.text.origin, "damaged_file", pl.exceptions.PolarsError):
                frame = self._records(data if data.endswith(b"\n") else data + b"\n", types)
        except BadLineError as error:
            starts = range(0, self.start, limits.ROW_BYTES)
            before = sum(self.text.read(at, min(self.start, at + limits.ROW_BYTES)).count(b"\n") for at in starts)
            raise FoldwiseError(
                error.kind, file=self.text.origin.name, line=before + error.line, **error.values
            ) from None
        kept = layout.is_data(frame, self.header.cells)
        frame = frame if kept.all() else frame.filter(kept)
        return frame if self.order == self.columns else frame[list(self.columns)]

    def _records(self, data: bytes, types: Types) -> pl.DataFrame:
        """Cells are counted only after a sign of trouble: polars refuses a long row, and pads a short one."""
        data, quote = self.dialect.regular(data)
        frame = None
        with suppress(pl.exceptions.PolarsError):
            frame = self._parse(data, quote, types, ragged=False)
        if frame is None or frame.to_series(self.header.least_cells - 1).has_nulls():
            self.dialect.check_cell_counts(data, quote, self.header.least_cells, len(self.order))
        if frame is None:  # a column of plain numbers holds a word, or rows end in spare separators
            self.text.check_encoding(data)
            frame = self._parse(data, quote, {}, ragged=True)
        return frame

    def _parse(self, data: bytes, quote: str | None, types: Types, ragged: bool) -> pl.DataFrame:
        shield = data.startswith((b"x", codecs.BOM_UTF8))  # polars takes a leading "x^" for zlib, and drops a mark
        return pl.read_csv(
            b"\n" + data if shield else data,
            skip_lines=int(shield),
            has_header=False,
            schema={name: types.get(name, pl.String) for name in self.order},
            separator=self.dialect.separator,
            quote_char=quote,
            missing_columns="insert" if ragged else "raise",
            extra_columns="ignore" if ragged else "raise",
            truncate_ragged_lines=ragged,
        )


def open_delimited(path: Path, request: ReadRequest) -> Opened:
    text = as_utf8(path, request.options.encoding)
    size = text.path.stat().st_size
    first = len(codecs.BOM_UTF8) if text.read(0, 3) == codecs.BOM_UTF8 else 0
    lines = _first_lines(text, first, size)
    sample = b"".join(lines)
    text.check_encoding(sample)
    if _MARKUP.match(sample):
        raise FoldwiseError("markup_file", file=path.name)
    guesses = [guess for dialect in _dialects(sample, request.options) if (guess := _Guess.of(dialect, lines, request))]
    if not guesses:
        raise FoldwiseError("empty_file", file=path.name)
    best = max(guesses, key=_Guess.merit)
    header, head = best.header, best.rows[best.header.start :]
    start = first + sum(map(len, lines[: best.lines_before[header.start]]))
    tail, ends = _last_rows(text, best.dialect, start, size)
    columns, plain = header.columns, _plain_columns(head, len(header.cells))

    # Even a table that fits in memory is read in parts, as its text takes several times the room of its numbers.
    span = max(1 << 24, len(columns) << 16)
    if request.piece_bytes:
        growth = 2 + _CELL_OVERHEAD * len(columns) * len(lines) / len(sample)
        span = min(span, max(1, int(request.piece_bytes / growth)))

    def pieces_without(footer_rows: int) -> list[DelimitedPiece]:
        dialect = best.dialect
        while (cuts := _cuts(text, dialect, start, ends[footer_rows], span)) is None:
            dialect = replace(dialect, quoted=False)
        return [DelimitedPiece(columns, columns, text, dialect, header, plain, *run) for run in pairwise(cuts)]

    footer_rows, notes = find_footer(head, tail, header, request, pieces_without)
    pieces, mark = pieces_without(footer_rows), best.dialect.separator
    details = Message(
        "read_text" if all(piece.dialect.quoted for piece in pieces) else "read_unquoted_text",
        encoding=text.encoding.removesuffix("-sig").upper(),
        separator=Message(_SEPARATED.get(mark, "otherwise_separated"), separator=mark),
        header=header.description,
    )
    return Opened(columns, pieces, details, notes, mark)


def _first_lines(text: TextFile, start: int, size: int) -> list[bytes]:
    span = _SAMPLE_BYTES
    while len(lines := text.read(start, start + span).splitlines(keepends=True)) < 20 and start + span < size:
        limits.enforce(len(lines[-1]), limits.ROW_BYTES // 4, "long_line", file=text.origin.name)
        span *= 4
    return (lines if start + span >= size else lines[:-1])[: layout.HEAD_ROWS]


def _dialects(sample: bytes, options: ReadOptions) -> Iterator[CsvDialect]:
    separators = [mark for mark in _SEPARATED if mark == "," or mark.encode() in sample]
    if options.separator is not None:
        separators = [(_SEPARATORS | {"\\t": "\t"}).get(options.separator, options.separator)]
        if len(separators[0].encode()) != 1 or separators[0] in '"\r\n':
            raise FoldwiseError("bad_separator", separator=options.separator)
    for separator in separators:
        dialect = CsvDialect(separator)
        yield replace(dialect, quoted=False) if dialect.quotes_are_text(sample) else dialect
        if separator == " ":
            yield CsvDialect(separator, aligned=True)


@dataclass(frozen=True)
class _Guess:
    """The first rows as one dialect reads them."""

    dialect: CsvDialect
    rows: layout.Grid
    lines_before: list[int]
    header: layout.Header

    @staticmethod
    def of(dialect: CsvDialect, lines: list[bytes], request: ReadRequest) -> "_Guess | None":
        records, rows, lines_before = dialect.sample(line.decode() for line in lines), [], [0]
        with suppress(csv.Error):  # loading the piece will name the fault
            for row in records:
                rows.append(row)
                lines_before.append(records.line_num)
        header = layout.find_header(rows, request.wanted, request.options.no_header)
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


def _last_rows(text: TextFile, dialect: CsvDialect, start: int, size: int) -> tuple[layout.Grid, list[int]]:
    """The last rows, and for each n the offset at which the last n of them start."""
    begin = max(start, size - _SAMPLE_BYTES)
    lines = text.read(begin, size).splitlines(keepends=True)[begin > start :][-TAIL_ROWS:]
    tail: list[list[str]] = []
    ends = [size]
    with suppress(csv.Error):
        for line in reversed(lines):
            if dialect.quoted and line.count(b'"') % 2:
                break  # it ends a cell of several lines
            tail[:0] = islice(dialect.sample([line.decode(errors="replace").replace("\x1a", "")]), 1)
            ends.append(ends[-1] - len(line))
    return tail, ends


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
        if dialect.quotes_are_text(data + b"\t\n" if end == stop else data):  # to expose a quote left open
            return None
        if length := len(data) if end == stop else dialect.last_record_end(data):
            cuts.append(begin + length)
            reach = span
        else:
            limits.enforce(reach, limits.ROW_BYTES, "long_row", file=text.origin.name)
            reach *= 2
    return cuts
