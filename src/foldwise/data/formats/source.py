"""The one way in: a path, a frame or an array becomes named columns and pieces of rows."""

from __future__ import annotations

import glob
import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from foldwise.core.table import Matrix
from foldwise.data.formats.frames import column_names, is_a, is_sparse, native
from foldwise.data.formats.pieces import FilePiece, HeldPiece, Opened, Piece, ReadRequest, reading
from foldwise.data.formats.unpacking import GZIP
from foldwise.data.names import matches
from foldwise.data.parsing.cells import RawColumn, RawNumbers
from foldwise.data.parsing.convert import level_hashes
from foldwise.errors import FoldwiseError
from foldwise.messages.message import Message, suggestion
from foldwise.settings.reading import ReadOptions

Form = Literal["text", "gzip", "parquet", "workbook"]
_SIGNATURES: dict[bytes, Form] = {
    GZIP: "gzip",
    b"PAR1": "parquet",
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
}
_GROWTH = {"text": 2, "gzip": 10, "workbook": 10}  # bytes in memory for each byte of the file
_IN_FOLDER = (".parquet", ".pq", ".csv", ".tsv", ".csv.gz", ".tsv.gz")


@dataclass(frozen=True, eq=False)
class Source:
    columns: tuple[str, ...]
    pieces: tuple[Piece, ...]
    options: ReadOptions
    size: int  # estimated bytes once in memory
    paths: tuple[Path, ...] = ()
    manner: tuple[Message, ...] = ()  # notes on how it is read
    skipped: tuple[Message, ...] = ()  # notes on what is not read
    separator: str | None = None

    @property
    def notes(self) -> tuple[Message, ...]:
        return self.manner + self.skipped

    def fingerprint(self) -> str:
        """SHA-256 of the files' bytes, or of the names and values in memory."""
        digest = hashlib.sha256()
        for path in self.paths:
            with reading(path), path.open("rb") as file:
                while chunk := file.read(1 << 20):
                    digest.update(chunk)
        if self.paths:
            return digest.hexdigest()
        by_column = {name: hashlib.sha256(repr(name).encode()) for name in self.columns}
        for piece in self.pieces:
            for name, column in piece.load(verbatim=set(self.columns)).columns.items():
                by_column[name].update(_content(column))
        digest.update(b"".join(part.digest() for part in by_column.values()))
        return digest.hexdigest()


def _content(column: RawColumn) -> bytes:
    if isinstance(column, Matrix):
        return b"".join(part.tobytes() for part in (column.values.indptr, column.values.indices, column.values.data))
    return (column.values.astype(np.float64) if isinstance(column, RawNumbers) else level_hashes(column)).tobytes()


def open_source(
    data: Any, wanted: Sequence[str], options: ReadOptions, piece_bytes: int | None = None, target: str | None = None
) -> Source:
    """`wanted` names find the header, separator and sheet. `piece_bytes` bounds a piece's size in memory.

    Only training gives a `target`, one of the wanted names. Its labels help to tell a row of totals from data.
    """
    if isinstance(data, str | os.PathLike):
        source = _open_files(data, ReadRequest(wanted, options, piece_bytes, target))
    else:
        source = _open_held(data, options, piece_bytes)
    for piece in source.pieces:
        piece.na = options.na
    return source


def estimated_size(data: Any) -> int:
    """Roughly the bytes that the table takes in memory, found without reading it."""
    if isinstance(data, str | os.PathLike):
        return sum(map(_file_size, _paths(data)))
    if is_a(data, "dask.dataframe", "DataFrame"):
        return data.npartitions * 100_000_000  # counting rows would compute the frame; this is Dask's usual size
    table = native(data)
    return 12 * table.nnz if is_sparse(table) else 8 * table.shape[0] * table.shape[1]


def _file_size(path: Path) -> int:
    if (form := _form(path)) != "parquet":
        return path.stat().st_size * _GROWTH[form]
    from foldwise.data.formats.parquet import measure

    rows, row_bytes = measure(path)
    return rows * row_bytes


def _open_held(data: Any, options: ReadOptions, piece_bytes: int | None) -> Source:
    if is_a(data, "dask.dataframe", "DataFrame"):
        columns, size, parts = column_names(data), estimated_size(data), list(data.partitions)
    else:
        table = native(data)
        columns, size, parts = column_names(table), estimated_size(table), [table]
        if piece_bytes and size > piece_bytes:
            rows, step = table.shape[0], max(1, table.shape[0] * piece_bytes // size)
            parts = [getattr(table, "iloc", table)[start : start + step] for start in range(0, rows, step)]
    return Source(tuple(columns), tuple(HeldPiece(columns, part) for part in parts), options, size)


def _paths(data: str | os.PathLike[str]) -> list[Path]:
    given = os.fspath(data)
    path = Path(os.path.expanduser(given))  # noqa: PTH111 (Path.expanduser raises on "~$book.xlsx")
    with reading(path):
        if path.is_file():
            return [path]
        if given and path.is_dir():
            visible = (p for p in path.rglob("*") if not any(part[0] in "._" for part in p.relative_to(path).parts))
            found = [p for p in visible if p.name.lower().endswith(_IN_FOLDER)]
        elif path.exists():
            raise FoldwiseError("not_a_file", path=given)
        else:
            found = [Path(name) for name in glob.glob(str(path), recursive=True)]  # noqa: PTH207
        if files := sorted(p for p in found if p.is_file()):
            return files
        if path.is_dir():
            raise FoldwiseError("empty_folder", path=given)
        near = sorted(p.name for p in path.parent.glob("*") if p.suffix == path.suffix)
    raise FoldwiseError("misspelled_file" if near else "no_file", path=given, suggestion=suggestion(path.name, near))


def _form(path: Path) -> Form:
    """By its first bytes, since many an .xls is really text."""
    with reading(path), path.open("rb") as file:
        head = file.read(4)
    return next((form for signature, form in _SIGNATURES.items() if head.startswith(signature)), "text")


def _open_file(path: Path, request: ReadRequest, partitioned: bool) -> Opened:
    form = _form(path)
    if form == "parquet":
        from foldwise.data.formats.parquet import open_parquet

        return open_parquet(path.absolute(), partitioned, request.piece_bytes)
    if form == "workbook":
        from foldwise.data.formats.workbook import open_workbook

        return open_workbook(path, request)
    from foldwise.data.formats.delimited import open_delimited

    return open_delimited(path.absolute(), request)


def _open_files(data: str | os.PathLike[str], request: ReadRequest) -> Source:
    paths = _paths(data)
    forms = {_form(path).replace("gzip", "text") for path in paths}
    if len(paths) > 1 and forms not in ({"text"}, {"parquet"}):
        raise FoldwiseError("mixed_formats", path=str(data))
    files = [_open_file(path, request, Path(data).is_dir()) for path in paths]
    first = files[0]
    for path, file in zip(paths[1:], files[1:], strict=True):
        _align(file, first.columns, path, paths[0])
    pieces = [piece for file in files for piece in file.pieces]
    if len(paths) > 1 and forms == {"parquet"} and pieces:
        from foldwise.data.formats.parquet import share_types

        share_types(pieces)
    skipped = list(dict.fromkeys(note for file in files for note in file.skipped))
    others = set(first.columns) - set(request.wanted)
    if twice := [name for name in request.wanted if f"{name}.1" in others]:
        skipped.append(Message("repeated_column_name", names=twice))
    kind, more = "read_files" if len(paths) > 1 else "read_file", len(paths) - 1
    manner = Message(kind, file=paths[0].name, more=more, details=first.details, columns=len(first.columns))
    columns, size = tuple(first.columns), sum(map(_file_size, paths))
    pieces = pieces or [HeldPiece(columns, _no_rows(columns))]
    return Source(
        columns, tuple(pieces), request.options, size, tuple(paths), (manner,), tuple(skipped), first.separator
    )


def _no_rows(columns: Sequence[str]) -> Any:
    import polars as pl

    return pl.DataFrame(schema=dict.fromkeys(columns, pl.String))


def _align(file: Opened, columns: list[str], path: Path, first_path: Path) -> None:
    """Gives a file's pieces the first file's names and order."""
    renamed = {spelled: name for name, spelled in matches(columns, file.columns).items()}
    if odd := [*(set(columns) - set(renamed.values())), *(set(file.columns) - set(renamed))]:
        raise FoldwiseError("files_differ", file=path.name, first=first_path.name, names=sorted(odd))
    for piece in file.pieces:
        assert isinstance(piece, FilePiece)
        piece.columns, piece.order = columns, [renamed.get(name, name) for name in piece.order]
