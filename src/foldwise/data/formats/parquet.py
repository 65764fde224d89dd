"""Parquet files, as pieces that are ranges of rows."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from foldwise.data import limits
from foldwise.data.formats.pieces import FilePiece, Opened, Piece, reading
from foldwise.messages.message import Message


@contextmanager
def _scan(path: Path, partitioned: bool = False) -> Iterator[pl.LazyFrame]:
    with reading(path, "damaged_parquet", pl.exceptions.PolarsError):
        yield pl.scan_parquet(path, glob=False, hive_partitioning=partitioned)


@dataclass(eq=False)
class ParquetPiece(FilePiece):
    path: Path
    partitioned: bool  # folders named key=value give columns
    start: int
    rows: int
    types: dict[str, pl.DataType]

    def read(self, names: Sequence[str]) -> pl.DataFrame:
        chosen = set(names or self.columns[:1])
        positions = {name: position for position, name in enumerate(self.order)}
        columns = [
            pl.nth(positions[name]).cast(self.types[name]).alias(name) for name in self.columns if name in chosen
        ]
        with _scan(self.path, self.partitioned) as scan:
            return scan.slice(self.start, self.rows).select(columns).collect(engine="in-memory")


def measure(path: Path) -> tuple[int, int]:
    """The number of rows, and the bytes that one takes in memory."""
    with _scan(path) as scan:
        limits.check_columns(len(scan.collect_schema()))
        rows, sample = scan.select(pl.len()).collect().item(), scan.head(1000).collect()
    text = sum(column.estimated_size() + 16 * len(column) for column in sample if not column.dtype.is_numeric())
    return rows, max(1, 8 * sample.width + int(text) // max(1, sample.height))


def open_parquet(path: Path, partitioned: bool, piece_bytes: int | None) -> Opened:
    rows, row_bytes = measure(path)
    with _scan(path, partitioned) as scan:
        types = dict(scan.collect_schema())
    columns = [name for name in types if not name.startswith(("__index_level_", "__null_dask_index__"))]
    step = max(1, piece_bytes // (2 * row_bytes) if piece_bytes else rows)  # the frame and its cells coexist
    pieces = [
        ParquetPiece(columns, list(types), path, partitioned, start, step, types) for start in range(0, rows, step)
    ]
    return Opened(columns, pieces, Message("read_parquet"))


def share_types(all_pieces: Sequence[Piece]) -> None:
    """Gives each column one type that holds its values in all the files."""
    pieces = [piece for piece in all_pieces if isinstance(piece, ParquetPiece)]
    with reading(pieces[0].path.parent, "damaged_parquet_set", pl.exceptions.PolarsError):
        schemas = {piece.path: dict(zip(piece.order, piece.types.values(), strict=True)) for piece in pieces}
        types = dict(pl.concat([pl.DataFrame(schema=s) for s in schemas.values()], how="diagonal_relaxed").schema)
    for piece in pieces:
        piece.types = types
