"""Small descriptions of runs of rows, each of which can be loaded in any process."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from foldwise.data.formats.frames import cells_of, is_a
from foldwise.data.parsing.cells import RawNumbers, RawTable
from foldwise.errors import FoldwiseError
from foldwise.messages.message import Message
from foldwise.settings.reading import ReadOptions


@dataclass(eq=False)
class Piece(ABC):
    columns: Sequence[str]
    na: tuple[str, ...] = field(default=(), kw_only=True)

    @abstractmethod
    def read(self, names: Sequence[str]) -> Any:
        """The rows as written: a frame or array with all the `columns`, or a polars frame with just these."""

    def load(self, names: Sequence[str] | None = None, verbatim: Collection[str] = ()) -> RawTable:
        names = self.columns if names is None else names
        return self.cells(self.read(names), names, verbatim)

    def cells(self, table: Any, names: Sequence[str], verbatim: Collection[str]) -> RawTable:
        held = self.columns if table.shape[1] >= len(self.columns) else table.columns
        positions = {name: position for position, name in enumerate(held)}
        return cells_of(table, {name: positions[name] for name in names}, verbatim).without(self.na)


@dataclass(eq=False)
class FilePiece(Piece):
    order: Sequence[str]  # the columns as its file has them, which may differ from file to file


@dataclass(eq=False)
class HeldPiece(Piece):
    """Rows that are already in memory, or one partition of a Dask frame."""

    table: Any

    def read(self, names: Sequence[str]) -> Any:
        return self.table.compute() if is_a(self.table, "dask.dataframe", "DataFrame") else self.table


class Remembered:
    """A piece that keeps its cells, so that the later passes over a table in memory read nothing again."""

    def __init__(self, piece: Piece) -> None:
        self.piece = piece
        self.cells = RawTable({}, -1)

    def load(self, names: Sequence[str], verbatim: Collection[str] = ()) -> RawTable:
        known = self.cells.columns
        needed = [name for name in names if name not in known or (name in verbatim and _lost_text(known[name]))]
        if needed or self.cells.rows < 0:
            fresh = self.piece.load(needed, verbatim)
            self.cells = RawTable(known | fresh.columns, fresh.rows)
        return RawTable({name: self.cells.columns[name] for name in names}, self.cells.rows)


def _lost_text(column: object) -> bool:
    return isinstance(column, RawNumbers) and column.points is not None


@dataclass(frozen=True)
class ReadRequest:
    """The arguments of `open_source`, for the reader of each format."""

    wanted: Sequence[str]
    options: ReadOptions
    piece_bytes: int | None
    target: str | None


@dataclass(frozen=True)
class Opened:
    """One file, ready to be read."""

    columns: list[str]
    pieces: Sequence[Piece]
    details: Message  # for the line that says how it was read
    skipped: Sequence[Message] = ()
    separator: str | None = None


@contextmanager
def reading(path: Path, kind: str = "damaged_file", *failures: type[Exception]) -> Iterator[None]:
    """Turns these `failures` of a library into a FoldwiseError of this kind."""
    try:
        yield
    except BaseException as error:
        if isinstance(error, OSError) and error.strerror:
            raise FoldwiseError("cannot_read", path=str(path), reason=error.strerror) from error
        # A panic in a Rust library arrives as a class that cannot be imported.
        is_damage = isinstance(error, (OSError, *failures)) or type(error).__name__ == "PanicException"
        if is_damage and not isinstance(error, FoldwiseError):
            raise FoldwiseError(kind, file=path.name) from error
        raise
