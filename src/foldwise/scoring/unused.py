"""The cells of scored rows that a model could make no use of, and the notes that say so."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from foldwise.core.model import Model
from foldwise.core.partition import Groups
from foldwise.core.table import Categories, Column, Numbers, Table
from foldwise.core.terms import Lookup
from foldwise.data.parsing.apply import ParseLog, Tally
from foldwise.messages.message import Message

_ENOUGH_ROWS = 20  # in fewer, a column may well be empty by chance


def known_levels(model: Model) -> dict[str, set[str]]:
    """For each categorical column, the levels that some term knows."""
    known: dict[str, set[str]] = {}
    for term in model.terms:
        for name, partition in zip(term.inputs, term.partitions if isinstance(term, Lookup) else (), strict=False):
            if isinstance(partition, Groups):
                known.setdefault(model.input(name).column, set()).update(partition.slot_of_level)
    return known


def row_notes(known: Mapping[str, set[str]], row: Mapping[str, Any], log: ParseLog | None) -> list[Message]:
    new = [(name, row[name]) for name, levels in known.items() if row[name] is not None and row[name] not in levels]
    return (_parse_notes(log) if log else []) + (_notes("unseen_level", Counter(new)) if new else [])


class Unused:
    """Adds up over the pieces of a table."""

    def __init__(self, model: Model) -> None:
        self.log = ParseLog()
        self._unseen: Tally = Counter()
        self._known, self._empty, self._rows = known_levels(model), list(model.kinds), 0

    def add(self, table: Table) -> None:
        self._rows += table.rows
        self._empty = [name for name in self._empty if _is_empty(table.columns[name])]
        for name, known in self._known.items():
            column = table.columns[name]
            assert isinstance(column, Categories)
            self._unseen.update({(name, level): rows for level, rows in column.rows_outside(known).items()})

    def notes(self) -> list[Message]:
        notes = _parse_notes(self.log)
        if self._empty and self._rows >= _ENOUGH_ROWS:
            notes.append(Message("used_column_is_empty", names=self._empty))
        return notes + _notes("unseen_level", self._unseen)


def _is_empty(column: Column) -> bool:
    """The first rows usually settle it."""
    if isinstance(column, Numbers):
        return all(np.isnan(part).all() for part in (column.values[:32], column.values))
    return isinstance(column, Categories) and all((part < 0).all() for part in (column.codes[:32], column.codes))


def _parse_notes(log: ParseLog) -> list[Message]:
    return log.notes + _notes("stray_word", log.strays)


def _notes(kind: str, found: Tally) -> list[Message]:
    """A note for each column, with its commonest texts first."""
    grouped: dict[str, Counter[str]] = {}
    for (name, text), rows in found.most_common():
        grouped.setdefault(name, Counter())[text] = rows
    return [Message(kind, name=name, count=texts.total(), texts=list(texts)) for name, texts in grouped.items()]
