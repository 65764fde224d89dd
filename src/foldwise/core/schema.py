"""How each column of a file is parsed. It is inferred once, in training, and saved with the model."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Literal

import msgspec

from foldwise.core.table import Kind

DecimalMark = Literal[".", ","]
DateOrder = Literal["dmy", "mdy", "ymd"]
DateFormat = Literal[
    "YYYYMM", "YYYYMMDD", "YYYYMMDDhh", "YYYYMMDDhhmm", "YYYYMMDDhhmmss", "excel", "seconds", "milliseconds",
    "YYMMDD", "YYMM", "YYYYWW", "MMDDYYYY", "DDMMYYYY", "sas", "days",
]  # fmt: skip


class ColumnSchema(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A field is None where the training rows did not settle it."""

    kind: Kind
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    date_format: DateFormat | None = None  # of dates that are written as numbers
    strays_missing: bool = False  # a word among the numbers or dates is missing, and no error
    decimal_is_firm: bool = False  # the mark holds even in a file whose separator suggests the other


class Schema(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    columns: dict[str, ColumnSchema] = {}  # those that scoring needs
    other_columns: dict[str, ColumnSchema] = {}  # the weight, the time and dates that are no inputs
    na: tuple[str, ...] = ()  # more spellings of "missing", in any case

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
