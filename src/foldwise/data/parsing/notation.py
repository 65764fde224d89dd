"""The decimal mark and the order of day and month. An option decides, else the cells' proof, else the schema."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import msgspec
import numpy as np

from foldwise.core.schema import DateOrder, DecimalMark
from foldwise.core.table import Matrix
from foldwise.data.parsing.cells import RawColumn, RawNumbers, RawTexts
from foldwise.data.parsing.convert import Reading
from foldwise.data.parsing.numeric_dates import months_of
from foldwise.errors import FoldwiseError
from foldwise.messages.message import Message
from foldwise.settings.reading import ReadOptions


@dataclass(frozen=True)
class Notation:
    """How a column's cells are written. `cells` counts numbers, dates and words. `signs` has an example of each of:

    point, comma                  a number that only this decimal mark explains
    unsure point, unsure comma    1.234, 1,234
    dmy, mdy, unsure date         the same for the order of day and month
    not ymd                       a date that cannot be read with its year first
    early year, late year         a year from 2001 to 2010, or from 2028 to 2031
    other year                    a year before 2001 or after 2031
    day, reversible, period, short month: the forms of `dates.Form`
    """

    cells: Counter[str] = field(default_factory=Counter)
    signs: dict[str, str] = field(default_factory=dict)

    @property
    def filled(self) -> int:
        return self.cells.total()

    @property
    def years_look_like_days(self) -> bool:
        """Whether the supposed years, written with two digits, run through the days of a month."""
        return {"early year", "late year"} <= self.signs.keys() and "other year" not in self.signs

    @property
    def year_may_be_first(self) -> bool:
        return "reversible" in self.signs and "not ymd" not in self.signs

    @property
    def proven_order(self) -> DateOrder | None:
        if ("dmy" in self.signs) == ("mdy" in self.signs):
            return None
        return "dmy" if "dmy" in self.signs else "mdy"


def notation_of(column: RawColumn) -> Notation:
    if isinstance(column, Matrix):
        return Notation()
    if isinstance(column, RawNumbers):
        values = column.values if column.complete else column.values[column.values == column.values]
        signs = {"point": "1.5"} if column.points == "decimal" and len(values) else {}
        if column.points == "unsure" and len(values):
            signs["unsure point"] = f"{values[0]:.3f}"
        return Notation(Counter({"dates" if column.dated else "numbers": len(values)}), signs)
    if column.plain_words is not None:
        return Notation(Counter(words=int(column.counts[list(column.plain_words)].sum())))
    return _notation_of_texts(column)


def _notation_of_texts(column: RawTexts) -> Notation:
    by_point, by_comma = column.readings
    day_first, month_first, year_first = column.date_readings.days
    point, comma, dmy, mdy = (~np.isnan(values) for values in (by_point, by_comma, day_first, month_first))
    number = point | comma
    dated = (dmy | mdy) & ~number
    shown = {
        "point": point & ~comma,
        "comma": comma & ~point,
        "unsure point": abs(by_point) < abs(by_comma),
        "unsure comma": abs(by_point) > abs(by_comma),
        "dmy": dmy & ~mdy,
        "mdy": mdy & ~dmy,
        "unsure date": dmy & mdy & (day_first != month_first),
    }
    if dated.any():
        years = 1970 + months_of(day_first) // 12
        shown["not ymd"] = dated & np.isnan(year_first)
        shown["early year"] = dated & (years >= 2001) & (years <= 2010)
        shown["late year"] = dated & (years >= 2028) & (years <= 2031)
        shown["other year"] = dated & ((years < 2001) | (years > 2031))
    signs = {sign: column.texts[int(texts.argmax())] for sign, texts in shown.items() if texts.any()}
    signs.update(column.date_readings.forms.items())
    counts, sorts = column.counts, {"numbers": number, "dates": dated, "words": ~(number | dated | column.gaps)}
    return Notation(Counter({sort: int(counts[texts].sum()) for sort, texts in sorts.items()}), signs)


def settle(
    readings: Mapping[str, Reading], table: Mapping[str, Notation], options: ReadOptions, separator: str | None
) -> tuple[dict[str, Reading], list[Message]]:
    """The readings with the marks and orders that suit this table, and notes. `table` has all of its columns."""
    numeric = (seen for seen in table.values() if 2 * seen.cells["numbers"] > seen.filled)
    proofs = {sign for seen in numeric for sign in seen.signs if sign in ("point", "comma")}
    settled, notes = dict(readings), []
    for name, reading in readings.items():
        schema, seen = reading.schema, table[reading.column]
        if schema.kind == "date":
            order = options.date_order or _date_order(reading, seen)
            settled[name] = replace(reading, schema=msgspec.structs.replace(schema, date_order=order))
        elif schema.kind == "numeric":
            mark = options.decimal or _decimal_mark(reading, seen.signs, proofs, separator)
            points_group = mark == "," and bool(options.decimal or "unsure point" in seen.signs)
            is_firm = bool(options.decimal) or _suggests_other_mark(separator, mark)
            schema = msgspec.structs.replace(schema, decimal=mark, decimal_is_firm=is_firm)
            settled[name] = replace(reading, schema=schema, points_group=points_group)
            if points_group and not (options.decimal or proofs or "comma" in seen.signs or separator == ";"):
                notes.append(Message("saved_decimal_comma", name=reading.column, text=seen.signs["unsure point"]))
    return settled, notes


def _suggests_other_mark(separator: str | None, mark: DecimalMark | None) -> bool:
    """Commas usually go with decimal points, and semicolons with decimal commas."""
    return (separator, mark) in ((";", "."), (",", ","))


def _decimal_mark(
    reading: Reading, signs: Mapping[str, str], proofs: set[str], separator: str | None
) -> DecimalMark | None:
    """The column's own proof comes before `proofs`, which are those of the whole table."""
    if "point" in signs and "comma" in signs:
        raise FoldwiseError("mixed_decimal_marks", name=reading.column, text=signs["comma"])
    proven = {"point", "comma"} & signs.keys() or proofs
    unsure = signs.get("unsure comma") or signs.get("unsure point")
    if len(proven) == 1:
        return "," if "comma" in proven else "."
    saved = reading.schema.decimal
    is_doubted = _suggests_other_mark(separator, saved) and not reading.schema.decimal_is_firm
    if not unsure or (saved and not proven and not is_doubted):
        return saved
    # On its own 1.234 is a decimal, except between semicolons, which are usual where the comma is the mark.
    if "unsure comma" in signs or separator == ";" or saved == ",":
        raise FoldwiseError("ambiguous_number", name=reading.column, text=unsure)
    return "."


def _date_order(reading: Reading, seen: Notation) -> DateOrder | None:
    saved, signs = reading.schema.date_order, seen.signs
    if saved == "ymd" and "not ymd" not in signs:
        return saved
    if seen.year_may_be_first and seen.years_look_like_days:
        raise FoldwiseError("ambiguous_year", name=reading.column, text=signs["reversible"])
    if saved != "ymd" and saved and not {"dmy", "mdy"} & signs.keys():
        return saved
    if "unsure date" in signs and not seen.proven_order:
        raise FoldwiseError("ambiguous_date", name=reading.column, text=signs["unsure date"])
    return seen.proven_order
