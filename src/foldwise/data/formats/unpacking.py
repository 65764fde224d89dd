"""Any text file, packed or not and in any encoding, as a file of UTF-8 that can be read at any offset."""

import codecs
import gzip
import io
import os
import re
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from foldwise.data import limits
from foldwise.data.formats.pieces import reading
from foldwise.errors import FoldwiseError

GZIP = b"\x1f\x8b"
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5", "cp1252"]
_CHUNK = 1 << 18
_SAMPLE = 1 << 15
_CELL = re.compile(rb"[^,;\t\r\n]+")


@dataclass(eq=False)
class TextFile:
    origin: Path  # the user's file, for messages
    path: Path
    encoding: str
    unquoted: bool  # known to hold no quote mark

    def read(self, start: int, stop: int) -> bytes:
        with reading(self.origin), self.path.open("rb") as file:
            file.seek(start)
            data = file.read(stop - start)
        if 0 in data:
            raise FoldwiseError("binary_file", file=self.origin.name)
        return data

    def check_encoding(self, data: bytes) -> None:
        try:
            data.decode()
        except UnicodeError as error:
            raise FoldwiseError("wrong_encoding", file=self.origin.name, encoding=self.encoding) from error


def as_utf8(path: Path, encoding: str | None) -> TextFile:
    """The file itself where it will do; else a temporary copy that lasts as long as the result does."""
    with reading(path, "damaged_gzip", EOFError, zlib.error):
        sample, unquoted = (b"", False) if encoding else _scan(path)
        encoding = _checked(encoding or _detect(path, sample))
        with _unpacked(path) as file:
            packed, head = isinstance(file, gzip.GzipFile), file.read(_SAMPLE)
        if not packed and encoding in ("utf-8", "utf-8-sig") and not re.search(rb"\r[^\n]", head):
            return TextFile(path, path, encoding, unquoted)
        handle, name = tempfile.mkstemp(prefix="foldwise-", suffix=".csv")
        text = TextFile(path, Path(name), encoding, unquoted)
        weakref.finalize(text, _remove, text.path, os.getpid())
        try:
            with os.fdopen(handle, "wb") as copy:
                copy.writelines(part.encode() for part in _decoded(path, encoding))
        except UnicodeError as error:
            raise FoldwiseError("wrong_encoding", file=path.name, encoding=encoding) from error
        return text


def _remove(path: Path, owner: int) -> None:
    if os.getpid() == owner:  # a forked worker must not take the file from its parent
        path.unlink(missing_ok=True)


def _checked(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise FoldwiseError("unknown_encoding", encoding=encoding) from None
    return codecs.lookup(encoding).name


def _unpacked(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        packed = file.read(2) == GZIP
    return cast(IO[bytes], gzip.open(path)) if packed else path.open("rb")


def _chunks(path: Path) -> Iterator[bytes]:
    most = min(limits.UNPACKED_BYTES, max(limits.ROW_BYTES, limits.PACKING_RATIO * path.stat().st_size))
    with _unpacked(path) as file:
        while chunk := file.read(_CHUNK) + file.readline(_CHUNK):
            if isinstance(file, gzip.GzipFile):
                limits.enforce(file.tell(), most, "large_gzip", file=path.name)
            yield chunk


def _decoded(path: Path, encoding: str) -> Iterator[str]:
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    yield from map(decoder.decode, _chunks(path))
    yield decoder.decode(b"", final=True)


def _scan(path: Path) -> tuple[bytes, bool]:
    """The cells that are not ASCII (or the start of UTF-16), and whether the file was seen to hold no quote mark."""
    sample, unquoted = b"", True
    for number, chunk in enumerate(_chunks(path)):
        if number == 0 and (0 in chunk or chunk.startswith((codecs.BOM_LE, codecs.BOM_BE))):
            return chunk[:_SAMPLE], False
        if not chunk.isascii():
            lines = (line for line in chunk.splitlines() if not line.isascii())
            sample += b"".join(cell + b"\n" for line in lines for cell in _CELL.findall(line) if not cell.isascii())
            if len(sample) >= _SAMPLE:
                return sample, False
        unquoted = unquoted and b'"' not in chunk
    return sample, unquoted


def _detect(path: Path, sample: bytes) -> str:
    """chardet sees only the sample, since rows of digits would drown the few bytes that tell encodings apart."""
    if not sample:
        return "utf-8"
    import chardet

    encoding = chardet.detect(sample, include_encodings=_ENCODINGS, prefer_superset=True)["encoding"]
    if encoding is None:
        raise FoldwiseError("binary_file", file=path.name)
    return encoding
