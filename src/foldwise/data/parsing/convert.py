"""Cells as typed columns, once the kinds and formats are decided."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import blake2b

import numpy as np

from foldwise.core.schema import ColumnSchema
from foldwise.core.table import Categories, Column, Matrix, Numbers, Table, Texts, level_text
from foldwise.data.parsing import numbers
from foldwise.data.parsing.cells import RawNumbers, RawTable, RawTexts
from foldwise.data.parsing.numeric_dates import number_days
from foldwise.errors import FoldwiseError

_MANY_TEXTS = 1000


@dataclass(frozen=True)
class Reading:
    """A column's schema, tied to one source."""

    column: str  # its name in the source
    schema: ColumnSchema
    levels: tuple[str, ...] | None = field(default=None, repr=False)  # None: those that are present
    points_group: bool = False  # a point in this source may set off thousands, so plain floats would be misread
    utc: bool = False  # times with a zone are wanted in UTC, to order rows, and not as on their clocks

    @property
    def verbatim(self) -> bool:
        """Whether parsing needs the cells' text."""
        return self.schema.kind != "numeric" or self.points_group


def table_of(cells: RawTable, readings: Mapping[str, Reading]) -> Table:
    return Table({name: convert(cells, reading) for name, reading in readings.items()}, cells.rows)


def convert(cells: RawTable, reading: Reading) -> Column:
    column = cells.columns[reading.column]
    if isinstance(column, Matrix):
        if not np.isfinite(column.values.data).all():
            raise FoldwiseError("sparse_not_finite")
        return column
    if reading.schema.kind == "categorical":
        return _categories(column, reading.levels)
    if reading.schema.kind == "text":
        codes, texts = column.coded() if isinstance(column, RawNumbers) else (column.codes, [*column.texts, None])
        return Texts(np.array([text or "" for text in texts], object)[codes])
    return Numbers(floats(cells, reading))


def floats(cells: RawTable, reading: Reading) -> np.ndarray:
    """Numbers or dates, with NaN where missing."""
    column = cells.columns[reading.column]
    assert not isinstance(column, Matrix)
    if isinstance(column, RawNumbers):
        values = column.values.astype(np.float64, copy=False)
        if reading.schema.kind == "date" and not column.dated:
            return _dates_from_numbers(cells, values, reading)
        if reading.schema.kind == "date" and column.clock is not None and not reading.utc:
            return column.clock
        if column.complete:
            return values
    else:
        values = _from_texts(cells, column, reading)
    if (infinite := np.isinf(values)).any():
        raise FoldwiseError("infinite_in_row", name=reading.column, row=cells.first_row(infinite))
    return values


def _dates_from_numbers(cells: RawTable, values: np.ndarray, reading: Reading) -> np.ndarray:
    days = number_days(values, reading.schema.date_format)
    if not reading.schema.strays_missing and (faulty := np.isnan(days) & ~np.isnan(values)).any():
        raise _unreadable(reading, str(level_text(values[faulty.argmax()])), cells.first_row(faulty))
    return days


def _from_texts(cells: RawTable, column: RawTexts, reading: Reading) -> np.ndarray:
    schema = reading.schema
    readings = column.readings[:: -1 if schema.decimal == "," else 1]
    values: np.ndarray = np.where(np.isnan(readings[0]), readings[1], readings[0])
    if schema.kind == "date":
        days = column.date_readings.days[("dmy", "mdy", "ymd").index(schema.date_order or "dmy")]
        days = days - column.date_readings.utc_offsets if reading.utc else days
        values = np.where(np.isnan(days), number_days(values, schema.date_format), days)
    elif column.declared:  # a column of the boolean type
        values = np.select([column.texts.str.to_lowercase() == truth for truth in ("false", "true")], [0, 1], values)
    if not schema.strays_missing and (unread := np.isnan(values) & ~column.gaps).any():
        faulty = column.spread(unread, False)
        raise _unreadable(reading, column.texts[int(column.codes[faulty.argmax()])], cells.first_row(faulty))
    return column.spread(values, np.nan)


def _unreadable(reading: Reading, text: str, row: int) -> FoldwiseError:
    for_date = "not_a_date" if numbers.is_number(text) else "not_a_date_in_order"
    kind = for_date if reading.schema.kind == "date" else "not_a_number"
    return FoldwiseError(kind, name=reading.column, text=text[:60], row=row)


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
