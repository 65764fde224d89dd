"""A run of rows as it was found, before any column's kind is decided."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from foldwise.core.table import Matrix, level_text
from foldwise.data.parsing import numbers

if TYPE_CHECKING:
    import polars as pl

    from foldwise.data.parsing.dates import DateReadings

Points = Literal["none", "unsure", "decimal"]  # in 1.234 the point is unsure; in 1.5 it is a decimal mark
_FEW_TEXTS = 200


@dataclass(frozen=True, eq=False)
class RawNumbers:
    """Numbers: integers, or floats with NaN where missing."""

    values: np.ndarray
    dated: bool = False  # days since 1970
    complete: bool = False  # already known to hold no NaN and no infinity
    points: Points | None = None  # set where the numbers were read from plain text, which was then let go
    clock: np.ndarray | None = None  # for dates with a time zone: the time as written, where `values` are in UTC

    def take(self, rows: np.ndarray) -> RawNumbers:
        return replace(self, values=self.values[rows], clock=None if self.clock is None else self.clock[rows])

    def without(self, spellings: Sequence[str]) -> RawNumbers:
        missing = np.isin(self.values, numbers.missing_spellings(tuple(spellings))[1])
        if not missing.any():
            return self
        return replace(self, values=np.where(missing, np.nan, self.values), complete=False)

    def coded(self) -> tuple[np.ndarray, list[str | None]]:
        """Each row's position among some levels, and those levels. A level of None means missing."""
        distinct = np.unique(self.values)
        return np.searchsorted(distinct, self.values), [level_text(value) for value in distinct.tolist()]


@dataclass(frozen=True, eq=False)
class RawTexts:
    """Text, with each distinct spelling held once, so that it is examined once."""

    codes: np.ndarray  # positions in `texts`, -1 where missing
    texts: pl.Series
    declared: bool = False  # the frame's own type says that these are categories

    def take(self, rows: np.ndarray) -> RawTexts:
        codes = self.codes[rows]
        kept = np.flatnonzero(np.bincount(codes + 1, minlength=1)[1:])
        positions = np.full(len(self.texts) + 1, -1, np.int32)
        positions[kept] = np.arange(len(kept))
        return RawTexts(positions[codes], self.texts.gather(kept), self.declared)

    def without(self, spellings: Sequence[str]) -> RawTexts:
        texts, values = numbers.missing_spellings(tuple(spellings))
        missing = self.tidied.str.to_lowercase().is_in(texts)
        if values:
            missing |= type(missing)(np.isin(self.readings[0], values))
        return replace(self, texts=self.texts.set(missing, "")) if missing.any() else self

    def coded(self) -> tuple[np.ndarray, list[str | None]]:
        return self.codes, [*map(level_text, self.texts.to_list()), None]

    def spread(self, values: np.ndarray, missing: object) -> np.ndarray:
        """A value for each row, from a value for each text."""
        return np.append(values, np.array([missing], values.dtype))[self.codes]

    @property
    def counts(self) -> np.ndarray:
        """The rows that hold each text."""
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    @cached_property
    def tidied(self) -> pl.Series:
        return numbers.tidied(self.texts)

    @cached_property
    def gaps(self) -> np.ndarray:
        """Which texts mean "missing" among numbers or dates."""
        return self.tidied.str.to_lowercase().is_in(list(numbers.GAPS)).to_numpy()

    @cached_property
    def readings(self) -> np.ndarray:
        return numbers.column_readings(self.tidied)

    @cached_property
    def date_readings(self) -> DateReadings:
        from foldwise.data.parsing.dates import date_readings

        return date_readings(self.tidied)

    @cached_property
    def plain_words(self) -> dict[int, str] | None:
        """The words by position, if the texts are few and none can be a number or a date. That saves parsing them."""
        if len(self.texts) > _FEW_TEXTS:
            return None
        texts = list(map(numbers.tidy, self.texts.to_list()))
        if re.search("(?i)[0-9]|inf", "".join(texts)):
            return None
        return {at: text for at, text in enumerate(texts) if not numbers.is_gap(text)}


RawColumn = RawNumbers | RawTexts | Matrix


@dataclass(frozen=True, eq=False)
class RawTable:
    columns: dict[str, RawColumn]
    rows: int
    before: int = 0  # rows of the source that come before these
    positions: np.ndarray | None = None  # where the rows stood, if some have been left out

    def keep(self, wanted: np.ndarray) -> RawTable:
        if wanted.all():
            return self
        rows = np.flatnonzero(wanted)
        return RawTable(
            {name: column.take(rows) for name, column in self.columns.items()}, len(rows), self.before, rows
        )

    def without(self, spellings: Sequence[str]) -> RawTable:
        """With more spellings of "missing"."""
        if not spellings:
            return self
        columns = {name: c if isinstance(c, Matrix) else c.without(spellings) for name, c in self.columns.items()}
        return replace(self, columns=columns)

    def first_row(self, faulty: np.ndarray) -> int:
        """The number of the first faulty row, for a message. The first row under the header is row 1."""
        row = int(faulty.argmax())
        return self.before + 1 + (row if self.positions is None else int(self.positions[row]))
