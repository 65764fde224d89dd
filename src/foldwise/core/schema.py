"""How each column of a file is parsed. It is inferred once, in training, and saved with the model."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Literal

import msgspec

from foldwise.core.table import Kind


class ColumnSchema(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    kind: Kind


class Schema(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    columns: dict[str, ColumnSchema] = {}
    na: tuple[str, ...] = ()  # more spellings of "missing", in any case
    forgiving: tuple[str, ...] = ()  # numeric columns that held stray words, which count as missing
    decimal: Literal[".", ","] | None = None  # for numbers whose own table does not settle the mark

    @classmethod
    def of(cls, kinds: Mapping[str, Kind]) -> "Schema":
        """For columns of these kinds, written plainly."""
        return cls({name: ColumnSchema(kind) for name, kind in kinds.items()})

    @property
    def kinds(self) -> dict[str, Kind]:
        return {name: column.kind for name, column in self.columns.items()}

    @property
    def na_numbers(self) -> list[float]:
        numbers = []
        for text in self.na:
            with suppress(ValueError):
                numbers.append(float(text))
        return [number for number in numbers if abs(number) < float("inf")]
