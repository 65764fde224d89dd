"""From the evidence of a whole table to one decision for each column."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from foldwise.core.table import Kind
from foldwise.data import limits
from foldwise.data.inference.date_columns import holds_dates, numeric_dates
from foldwise.data.inference.evidence import MOST_STRAYS, Evidence
from foldwise.data.parsing.numbers import ambiguous_number
from foldwise.errors import FoldwiseError, listing

if TYPE_CHECKING:
    import polars as pl

FREE_TEXT = "free text not named by --text"

_STRAY_SHARE = 0.05
_SMALL_RANGE = 20  # whole numbers this close together, with a word among them, are grades: 1, 2, 3, "4+"
_NEARLY_ALL = 0.9
_ENOUGH_ROWS = 20  # with fewer, values are often all distinct by chance

_MEASURE = r"^-?[0-9][0-9.,]* ?[\p{L}°℃㎡][\p{L}/²]{0,7}$"
_ID_NAME = re.compile(
    r"(?i:(?<![a-z])(?:id|uuid|guid|key|index|idx|no|nr|number|serial|row|rownames?)\W*$|^id[_ ]|^unnamed: "
    r"|(?:account|app|case|client|cust|customer|loan|member|order|record|row|user)(?:id|no|num|number)$)"
    r"|[a-z](?:ID|Id|No|Key|Number)$|[编序账卡单证学工机户同据水案件款请]号|号码"
)


def infer_kind(seen: Evidence, has_settings: bool = False) -> Kind:
    numbers = seen.cells["numbers"]
    if "matrix" in seen.signs:
        return "matrix"
    if holds_dates(seen, has_settings):
        return "date"
    whole = "fraction" not in seen.signs
    if "declared" in seen.signs or (whole and "code" in seen.signs):
        return "categorical"
    strays = seen.filled - numbers
    if not strays:
        return "numeric"
    few = strays <= _STRAY_SHARE * seen.filled or (len(seen.strays) < MOST_STRAYS and numbers > strays)
    return "numeric" if few and not (whole and seen.high - seen.low <= _SMALL_RANGE) else "categorical"


def kind_note(name: str, kind: Kind, seen: Evidence) -> str | None:
    """What the user should know about a column that is neither all numbers nor mostly words."""
    numbers, strays = seen.cells["numbers"], seen.filled - seen.cells["numbers"]
    if kind == "numeric" and numbers:
        return stray_note(name, seen)
    if kind == "categorical" and numbers > strays and "declared" not in seen.signs:
        cause = f"words such as {_examples(seen)}" if strays else f"codes such as {seen.signs['code']!r}"
        return f'Column {name!r} is read as categories, as it holds {cause}; kind = "numeric" in --config overrides.'
    return None


def date_note(name: str, seen: Evidence) -> str | None:
    """For a column whose numbers were taken for dates."""
    found = numeric_dates(seen)
    return found.note(name) if found else None


def stray_note(name: str, seen: Evidence) -> str | None:
    if not (strays := seen.filled - seen.cells["numbers"]):
        return None
    return f"Column {name!r} is read as numbers, with {strays:,} other cells ({_examples(seen)}) as missing."


def _examples(seen: Evidence) -> str:
    return listing(text[:30] for text in seen.strays)


def unit_note(name: str, distinct: pl.Series) -> str | None:
    """For a column of many measurements such as 12.3mm, which as categories lose their order."""
    sample = distinct.bottom_k(1000).sort()
    if len(sample) < _ENOUGH_ROWS or sample.str.contains(_MEASURE).sum() < _NEARLY_ALL * len(sample):
        return None
    return f"Column {name!r} is not read as numbers, as it has units ({sample[0][:30]!r}); move them to the header."


def decimal_marks(
    evidence: Mapping[str, Evidence], numeric: list[str], given: str | None, separator: str | None, usual: str | None
) -> dict[str, str]:
    """Each numeric column's mark: the option, else its own proof, else the other columns', else `usual`."""
    if given:
        return dict.fromkeys(numeric, given)
    proofs = {sign for seen in evidence.values() if 2 * seen.cells["numbers"] > seen.filled for sign in seen.signs}
    marks = {}
    for name in numeric:
        signs = evidence[name].signs
        if "point" in signs and "comma" in signs:
            raise FoldwiseError(
                f"Column {name!r} mixes decimal points with decimal commas such as {signs['comma']!r}; "
                "say how to read a number like 1,234 with --decimal . or --decimal ,"
            )
        unsure = signs.get("unsure comma") or signs.get("unsure point")
        proven = {"point", "comma"} & set(signs) or ({"point", "comma"} & proofs if unsure else set())
        if unsure and usual and not proven:
            proven = {"comma" if usual == "," else "point"}
        # On its own 1.234 is a decimal, except between semicolons, which are usual where the comma is the mark.
        if unsure and len(proven) != 1 and ("unsure comma" in signs or separator == ";"):
            raise ambiguous_number(name, unsure)
        marks[name] = "," if proven == {"comma"} else "."
    return marks


def date_order(name: str, seen: Evidence, given: str | None) -> str:
    proven = {"dmy", "mdy"} & set(seen.signs)
    if not given and {"mid-month", "reversible"} <= seen.signs.keys() and seen.date_ends is not None:
        by_day, by_year = seen.date_ends[1] - seen.date_ends[0]
        if by_year < by_day / 2:  # days of the month, taken for years, scatter over decades
            raise FoldwiseError(
                f"Column {name!r} holds dates such as {seen.strays[0]!r}, where the year may come first; "
                "pass --date-order ymd, or else dmy or mdy."
            )
    if not given and "unsure date" in seen.signs and len(proven) != 1:
        raise FoldwiseError(
            f"Column {name!r} holds dates such as {seen.signs['unsure date']!r}, where day and month could be "
            "either way round; pass --date-order dmy or --date-order mdy."
        )
    return given or likely_date_order(seen)


def likely_date_order(seen: Evidence) -> str:
    return min({"dmy", "mdy"} & set(seen.signs), default="dmy")


@dataclass(frozen=True)
class Extent:
    rows: int  # with a label
    all_rows: int


def plain_reason(kind: Kind, seen: Evidence, extent: Extent, guess_row_numbers: bool) -> str | None:
    """Why a column is left out, where its evidence is enough to tell."""
    if kind == "date":
        return "date"
    if kind != "numeric":
        return None
    numbers = seen.cells["numbers"]
    if not seen.filled:
        return "empty"
    if seen.low == seen.high and numbers == extent.rows:
        return "constant"
    counts_up = seen.rising and seen.high - seen.low < extent.all_rows and numbers == extent.rows >= _ENOUGH_ROWS
    return "row number" if guess_row_numbers and counts_up and (seen.low <= 2 or numbers >= 100) else None


def may_be_numeric_id(name: str, seen: Evidence) -> bool:
    """Amounts are often all distinct too, so the name must speak for an id."""
    roomy = seen.high - seen.low + 1 >= _NEARLY_ALL * seen.filled
    return "fraction" not in seen.signs and roomy and _ID_NAME.search(name) is not None


def distinct_reason(name: str, kind: Kind, seen: Evidence, distinct: pl.Series, extent: Extent) -> str | None:
    """Why a column is left out, given its distinct values (or more of them than the limit)."""
    share = 1.0 if len(distinct) > limits.LEVELS else len(distinct) / max(1, seen.filled)
    if kind == "numeric":
        return "id" if share >= _NEARLY_ALL else None
    if share < 0.5 or len(distinct) < 3:
        return None
    named, enough = _ID_NAME.search(name) is not None, len(distinct) >= _ENOUGH_ROWS
    sample = distinct.sort().gather_every(len(distinct) // 1000 + 1)
    if enough and not named and sample.str.contains(r"\S+\s+\S+\s+\S+\s+\S|[^\x00-\u2fff]{8}").to_numpy().mean() > 0.5:
        return FREE_TEXT
    # Where most rows are blank, being filled at all may carry signal.
    if share >= _NEARLY_ALL and (named or enough) and (2 * seen.filled > extent.rows or len(distinct) > limits.LEVELS):
        return "id"
    return None
