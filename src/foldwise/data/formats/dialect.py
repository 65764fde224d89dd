"""How delimited text divides into records and cells."""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from foldwise.data import limits

_QUOTE, _NEWLINE, _RETURN = b'"\n\r'
_CACHED_BYTES = 1 << 18


@dataclass(frozen=True)
class CsvDialect:
    separator: str
    quoted: bool = True
    aligned: bool = False  # columns are lined up with runs of spaces

    def records(self, lines: Iterable[str], strict: bool = False) -> "csv._reader":  # type: ignore[name-defined]
        """The slow and forgiving reader: it takes quote marks inside a cell, and spaces round a quoted one."""
        csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_BYTES))
        return csv.reader(
            (line.strip(" \r\n") + "\n" for line in lines) if self.aligned else lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=self.aligned or self.separator != " ",
            strict=strict,
        )

    def quotes(self, data: bytes) -> np.ndarray | None:
        """Where the quote marks are, if each opens a cell, closes one or is doubled. `data` starts a record."""
        if not (self.quoted and _QUOTE in data):
            return np.empty(0, np.intp)
        array = np.frombuffer(data, np.uint8)
        marks = np.flatnonzero(array == _QUOTE)
        borders = np.zeros(256, bool)
        borders[[ord(self.separator), _QUOTE, _NEWLINE, _RETURN]] = True
        before, after = array.take(marks[::2] - 1, mode="clip"), array.take(marks[1::2] + 1, mode="clip")
        return marks if borders[before].all() and borders[after].all() else None

    def has_stray_quotes(self, data: bytes) -> bool:
        """Also true where two stray marks happen to pair up, and would swallow the records between them."""
        marks = self.quotes(data)
        if marks is None:
            return True
        if not len(marks):
            return False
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
        marks = self.quotes(data)
        if marks is None:
            return max(self._record_ends(data), default=0)
        end = data.rfind(b"\n")
        while end >= 0 and (count := np.searchsorted(marks, end)) % 2:
            end = data.rfind(b"\n", 0, marks[count - 1])
        return end + 1

    def _record_ends(self, data: bytes) -> Iterator[int]:
        stream = io.BytesIO(data)
        try:
            for _ in self.records(line.decode(errors="replace").replace("\r", "") for line in stream):
                if stream.tell() < len(data):
                    yield stream.tell()
        except csv.Error:
            yield stream.tell()  # loading the piece will name the fault

    def cell_counts(self, data: bytes, marks: np.ndarray) -> np.ndarray:
        """The number of cells in each record."""
        ends, separators = (_positions(data, byte) for byte in (_NEWLINE, ord(self.separator)))
        if len(marks):
            ends, separators = (found[np.searchsorted(marks, found) % 2 == 0] for found in (ends, separators))
        if not data.endswith(b"\n"):
            ends = np.append(ends, len(data))
        return np.diff(np.searchsorted(separators, ends), prepend=0) + 1


def _positions(data: bytes, byte: int) -> np.ndarray:
    return np.flatnonzero(np.frombuffer(data, np.uint8) == byte)
