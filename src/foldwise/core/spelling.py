"""How cells were written in training. It is saved with the model, so that scoring reads them the same way."""

from contextlib import suppress
from typing import Literal

import msgspec


class Spelling(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    na: tuple[str, ...] = ()  # more spellings of "missing", in any case
    forgiving: tuple[str, ...] = ()  # numeric columns that held stray words, which count as missing
    decimal: Literal[".", ","] | None = None  # for numbers whose own table does not settle the mark

    @property
    def na_numbers(self) -> list[float]:
        numbers = []
        for text in self.na:
            with suppress(ValueError):
                numbers.append(float(text))
        return [number for number in numbers if abs(number) < float("inf")]
