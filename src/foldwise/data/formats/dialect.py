"""How delimited text divides into records and cells, and how irregular text is made fit for polars."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from foldwise.data import limits

_QUOTE, _NEWLINE, _RETURN = b'"\n\r'
_CACHED_BYTES = 1 << 18
_PADDING = re.compile(rb"(\0[^\0]*\0)|(?<![^ \n]) +| +(?=\r?\n)")  # a quoted cell, or spaces that separate nothing


class BadLineError(Exception):
    """A fault in a run of text. The caller knows the file, and how many lines come before the run."""

    def __init__(self, data: bytes, offset: int, kind: str, **values: int) -> None:
        self.line, self.kind, self.values = data.count(b"\n", 0, offset) + 1, kind, values


@dataclass(frozen=True)
class CsvDialect:
    separator: str
    quoted: bool = True
    aligned: bool = False  # columns are lined up with runs of spaces

    def sample(self, lines: Iterable[str]) -> "csv._reader":  # type: ignore[name-defined]
        """The cells of a few lines of any length, in which to look for the header or the footer."""
        csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_BYTES))
        return csv.reader(
            (line.strip(" \r\n") + "\n" for line in lines) if self.aligned else lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=self.aligned or self.separator != " ",
        )

    def regular(self, data: bytes) -> tuple[bytes, str | None]:
        """The same records on the same lines as polars can take them, and their quote character.

        Where quote marks are irregular, NUL takes the place of those that enclose a cell. No text file holds a NUL,
        and the other marks, as in `5" disk`, become ordinary text.
        """
        marks = self._paired_quotes(data)
        if marks is not None and len(marks) % 2 == 0 and not self.aligned:
            return data, '"' if len(marks) else None
        data = self._quoted_cell().sub(_requoted, data) if self.quoted else data
        return _PADDING.sub(rb"\1", data) if self.aligned else data, "\0"

    def check_cell_counts(self, data: bytes, quote: str | None, least: int, width: int) -> None:
        """Raises for a record of regular text that lacks cells or has more, unless it or they are blank."""
        ends, separators = _positions(data, _NEWLINE), _positions(data, ord(self.separator))
        if quote:
            marks = _positions(data, ord(quote))
            ends, separators = (found[np.searchsorted(marks, found) % 2 == 0] for found in (ends, separators))
        before = np.searchsorted(separators, np.append(0, ends))
        counts, blank = np.diff(before) + 1, f" \t\r\n{self.separator}{quote or ''}".encode()
        for at in np.flatnonzero((counts < least) | (counts > width)).tolist():
            start = ends[at - 1] + 1 if at else 0
            if data[separators[before[at] + width - 1] if counts[at] > width else start : ends[at]].strip(blank):
                raise BadLineError(data, start, "wrong_cell_count", cells=int(counts[at]), width=width)

    def _quoted_cell(self) -> re.Pattern[bytes]:
        """Its groups are the text in quotes, the closing mark if there is one, and the rest of the cell."""
        separator, spaces = re.escape(self.separator), "" if self.separator == " " else " *+"
        return re.compile(rf'(?<![^{separator}\n]){spaces}"((?:[^"]++|"")*+)("?)([^{separator}\r\n]*)'.encode())

    def _paired_quotes(self, data: bytes) -> np.ndarray | None:
        """Where the quote marks are, if each opens a cell, closes one or is doubled. `data` starts a record."""
        if not (self.quoted and _QUOTE in data):
            return np.empty(0, np.intp)
        array, marks = np.frombuffer(data, np.uint8), _positions(data, _QUOTE)
        borders = np.zeros(256, bool)
        borders[[ord(self.separator), _QUOTE, _NEWLINE, _RETURN]] = True
        before, after = array.take(marks[::2] - 1, mode="clip"), array.take(marks[1::2] + 1, mode="clip")
        return marks if borders[before].all() and borders[after].all() else None

    def quotes_are_text(self, data: bytes) -> bool:
        """Many programs write tabs with no quoting. Stray marks show that, even two that pair up across records."""
        marks = self._paired_quotes(data) if self.separator == "\t" else np.empty(0)
        if marks is None or not len(marks):
            return marks is None
        ends, separators = (np.searchsorted(marks, _positions(data, byte)) for byte in (_NEWLINE, ord(self.separator)))
        return bool(np.isin(ends[ends % 2 == 1], separators).any())

    def has_leading_zeros(self, data: bytes) -> bool:
        """Whether any cell might be a code such as 007."""
        array = np.frombuffer(data, np.uint8)
        for start in range(0, len(array), _CACHED_BYTES):
            run = array[start : start + _CACHED_BYTES + 2]
            before = run[:-2]
            opens = (before < ord("-")) | (before == ord(self.separator))  # spaces, quotes and line ends sort low
            if (opens & (run[1:-1] == ord("0")) & (run[2:] - ord("0") < 10)).any():
                return True
        return data[:1] == b"0" and data[1:2].isdigit()

    def last_record_end(self, data: bytes) -> int:
        """The offset just past the last whole record, or 0."""
        marks = self._paired_quotes(data)
        if marks is None:
            marks = np.array([cell.span() for cell in self._quoted_cell().finditer(data)], np.intp).ravel()
        end = data.rfind(b"\n")
        while end >= 0 and (count := np.searchsorted(marks, end, "right")) % 2:
            end = data.rfind(b"\n", 0, marks[count - 1])
        return end + 1


def _requoted(cell: re.Match[bytes]) -> bytes:
    text, closing, rest = cell.groups()
    # A stray mark takes the next one for its partner, which then has text after it.
    if not closing or (b"\n" in text and rest.strip()):
        raise BadLineError(cell.string, cell.start(), "open_quote")
    return b"\0" + text.replace(b'""', b'"') + rest + b"\0"


def _positions(data: bytes, byte: int) -> np.ndarray:
    return np.flatnonzero(np.frombuffer(data, np.uint8) == byte)
