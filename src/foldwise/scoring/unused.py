"""The cells of scored rows that a model could make no use of, and the notes that say so."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from foldwise.core.model import Model
from foldwise.core.partition import Groups
from foldwise.core.table import Categories, Column, Numbers, Table
from foldwise.core.terms import Lookup
from foldwise.data.parsing.apply import Tally
from foldwise.errors import listing

_ENOUGH_ROWS = 20  # in fewer, a column may well be empty by chance


def known_levels(model: Model) -> dict[str, dict[str, int]]:
    lookups = (term for term in model.terms if isinstance(term, Lookup))
    return {term.name: term.partition.slot_of_level for term in lookups if isinstance(term.partition, Groups)}


def unseen_in_row(known: Mapping[str, Mapping[str, int]], row: Mapping[str, Any]) -> list[str]:
    new = [(name, row[name]) for name, levels in known.items() if row[name] is not None and row[name] not in levels]
    return _unseen_notes(Counter(new)) if new else []


class Unused:
    """Adds up over the pieces of a table."""

    def __init__(self, model: Model) -> None:
        self.unread: Tally = Counter()  # for the reader to fill
        self._unseen: Tally = Counter()
        self._known, self._empty, self._rows = known_levels(model), list(model.kinds), 0

    def add(self, table: Table) -> None:
        self._rows += table.rows
        self._empty = [name for name in self._empty if _is_empty(table.columns[name])]
        for name, known in self._known.items():
            column = table.columns[name]
            assert isinstance(column, Categories)
            self._unseen.update({(name, level): rows for level, rows in column.rows_outside(known).items()})

    def notes(self) -> list[str]:
        notes = [
            f"{subject} a word among the numbers of {name!r} ({words}), which counts as missing."
            for name, subject, words in _by_column(self.unread)
        ]
        if self._empty and self._rows >= _ENOUGH_ROWS:
            notes.append(f"No row has a value in {listing(self._empty)}, which the model uses; check the data.")
        return notes + _unseen_notes(self._unseen)


def _is_empty(column: Column) -> bool:
    """The first rows usually settle it."""
    if isinstance(column, Numbers):
        return all(np.isnan(part).all() for part in (column.values[:32], column.values))
    return isinstance(column, Categories) and all((part < 0).all() for part in (column.codes[:32], column.codes))


def _unseen_notes(unseen: Tally) -> list[str]:
    return [
        f"{subject} a level of {name!r} that training never saw ({levels}), which counts as average risk."
        for name, subject, levels in _by_column(unseen)
    ]


def _by_column(found: Tally) -> Iterator[tuple[str, str, str]]:
    """Each column, "3 rows have", and its commonest texts."""
    grouped: dict[str, Counter[str]] = {}
    for (name, text), rows in found.most_common():
        grouped.setdefault(name, Counter())[text] = rows
    for name, texts in grouped.items():
        yield name, f"{texts.total():,} {'row has' if texts.total() == 1 else 'rows have'}", listing(texts, 3)
