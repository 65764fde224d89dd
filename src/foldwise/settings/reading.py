"""Options that override what the reader infers."""

from typing import Annotated, Literal

import msgspec

from foldwise.settings.declaration import EMPTY, Help, Several


class ReadOptions(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    encoding: Annotated[str | None, Help("Reading", "NAME", "The file's, such as gb18030. Default: inferred.")] = None
    separator: Annotated[str | None, Help("Reading", "CHAR", "Such as ; or tab. Default: inferred.")] = None
    decimal: Annotated[Literal[".", ","] | None, Help("Reading", "CHAR", "The decimal mark: . or ,")] = None
    date_order: Annotated[Literal["dmy", "mdy", "ymd"] | None, Help("Reading", "ORDER", "dmy, mdy or ymd.")] = None
    sheet: Annotated[str | None, Help("Reading", "NAME", "The sheet of a workbook.")] = None
    na: Annotated[Several[str], Help("Reading", "A,B", "More spellings of a missing value.")] = EMPTY
    no_header: Annotated[bool, Help("Reading", None, "The first row is data; columns are column_0, column_1…")] = False
