"""Options that override what the reader infers."""

from typing import Literal

import msgspec


class ReadOptions(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    encoding: str | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    sheet: str | None = None
    na: tuple[str, ...] = ()  # more spellings of "missing", in every column and in the target
    no_header: bool = False
