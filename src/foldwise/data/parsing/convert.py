"""Cells as typed columns, once the kinds and formats are decided."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import blake2b

import numpy as np

from foldwise.core.table import Categories, Column, Kind, Matrix, Numbers, Table, Texts, level_text
from foldwise.data.parsing import numbers
from foldwise.data.parsing.cells import RawNumbers, RawTable, RawTexts
from foldwise.data.parsing.numeric_dates import NumberFormat, number_days
from foldwise.errors import FoldwiseError

_MANY_TEXTS = 1000


@dataclass(frozen=True)
class Reading:
    """How to read one column."""

    column: str  # its name in the source
    kind: Kind
    decimal: str = "."
    date_order: str = "dmy"
    forgiving: bool = False  # stray words among numbers become missing
    levels: tuple[str, ...] | None = field(default=None, repr=False)  # None: those that are present
    number_format: NumberFormat | None = None  # of dates that are written as numbers; None: told by their size

    @property
    def verbatim(self) -> bool:
        return self.kind != "numeric" or self.decimal == ","


def table_of(cells: RawTable, readings: Mapping[str, Reading]) -> Table:
    return Table({name: convert(cells, reading) for name, reading in readings.items()}, cells.rows)


def convert(cells: RawTable, reading: Reading) -> Column:
    column = cells.columns[reading.column]
    if isinstance(column, Matrix):
        if not np.isfinite(column.values.data).all():
            raise FoldwiseError("The sparse matrix holds NaN or infinite values; replace them with numbers.")
        return column
    if reading.kind == "categorical":
        return _categories(column, reading.levels)
    if reading.kind == "text":
        codes, texts = column.coded() if isinstance(column, RawNumbers) else (column.codes, [*column.texts, None])
        return Texts(np.array([text or "" for text in texts], object)[codes])
    return Numbers(floats(cells, reading))


def floats(cells: RawTable, reading: Reading) -> np.ndarray:
    """Numbers or dates, with NaN where missing."""
    column = cells.columns[reading.column]
    assert not isinstance(column, Matrix)
    if isinstance(column, RawNumbers):
        values = column.values.astype(np.float64, copy=False)
        if reading.kind == "date" and not column.dated:
            return _read_date_figures(cells, values, reading)
        if column.complete:
            return values
    else:
        values = _read_words(cells, column, reading)
    if (infinite := np.isinf(values)).any():
        raise numbers.infinite_number(reading.column, cells.place(infinite))
    return values


def _read_date_figures(cells: RawTable, values: np.ndarray, reading: Reading) -> np.ndarray:
    days = number_days(values, reading.number_format)
    if not reading.forgiving and (faulty := np.isnan(days) & ~np.isnan(values)).any():
        raise _not_a_date(reading.column, str(level_text(values[faulty.argmax()])), cells.place(faulty))
    return days


def _read_words(cells: RawTable, column: RawTexts, reading: Reading) -> np.ndarray:
    readings = column.readings[:: -1 if reading.decimal == "," else 1]
    values: np.ndarray = np.where(np.isnan(readings[0]), readings[1], readings[0])
    if reading.kind == "date":
        days = column.date_readings.days[("dmy", "mdy", "ymd").index(reading.date_order)]
        values = np.where(np.isnan(days), number_days(values, reading.number_format), days)
    elif column.declared:  # a column of the boolean type
        values = np.select([column.texts.str.to_lowercase() == truth for truth in ("false", "true")], [0, 1], values)
    if not reading.forgiving and (unread := np.isnan(values) & ~column.gaps).any():
        faulty = column.spread(unread, False)
        text, place = column.texts[int(column.codes[faulty.argmax()])], cells.place(faulty)
        raise (_not_a_date if reading.kind == "date" else numbers.not_a_number)(reading.column, text, place)
    return column.spread(values, np.nan)


def _not_a_date(column: str, text: str, place: str) -> FoldwiseError:
    if numbers.is_number(text):
        return FoldwiseError(
            f"Column {column!r} has {text[:60]!r}{place}, which is no date; correct it or remove the row."
        )
    return FoldwiseError(
        f"Column {column!r} has {text[:60]!r}{place}, which is no date in the order of the others; "
        "correct it, or check --date-order."
    )


def _categories(column: RawNumbers | RawTexts, levels: tuple[str, ...] | None) -> Categories:
    if levels and isinstance(column, RawTexts) and len(column.texts) > _MANY_TEXTS:
        import polars as pl

        known = column.texts.cast(pl.Enum(levels), strict=False)
        if not known.has_nulls():  # every text is already spelled as its level
            return Categories(column.spread(known.to_physical().to_numpy().astype(np.int32), -1), levels)
    codes, found = column.coded()
    if levels is None:
        levels = tuple(sorted({level for level in found if level is not None}))
    positions: dict[str | None, int] = {level: position for position, level in enumerate(levels)}
    return Categories(np.array([positions.get(level, -1) for level in found], np.int32)[codes], levels)


def level_hashes(column: RawNumbers | RawTexts) -> np.ndarray:
    """A uint64 for each row that depends on its level alone, in any process; 0 where it is missing."""
    codes, levels = column.coded()
    digests = (blake2b(level.encode(), digest_size=8).digest() if level else bytes(8) for level in levels)
    return np.frombuffer(b"".join(digests), "<u8")[codes]
