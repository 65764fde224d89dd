"""Column names: made distinct, and found again whatever their case or spacing."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from foldwise.errors import FoldwiseError
from foldwise.messages.message import Message, suggestion


def name_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def numbered(count: int) -> list[str]:
    return [f"column_{position}" for position in range(count)]


def is_numbered(name: str) -> bool:
    return re.fullmatch(r"column_[0-9]+", name) is not None


def distinct_names(header: Sequence[str]) -> list[str]:
    """Empty and repeated names are filled in as pandas does it, so a model suits both a file and its frame."""
    written = set(header)
    names: dict[str, None] = {}
    repeats: dict[str, int] = {}
    for position, cell in enumerate(header):
        name = stem = cell or f"Unnamed: {position}"
        while name in names or (name != cell and name in written):
            repeats[stem] = repeats.get(stem, 0) + 1
            name = f"{stem}.{repeats[stem]}"
        names[name] = None
    return list(names)


def matches(wanted: Iterable[str], columns: Sequence[str]) -> dict[str, str]:
    """The column for each wanted name that has one. An exact match comes first."""
    exact = set(columns)
    alike: dict[str, list[str]] = {}
    found = {}
    for name in wanted:
        if name in exact:
            found[name] = name
            continue
        if not alike:
            for column in columns:
                alike.setdefault(name_key(column), []).append(column)
        candidates = alike.get(name_key(name), [])
        if len(candidates) > 1:
            raise FoldwiseError("ambiguous_column_name", name=name, columns=candidates)
        if candidates:
            found[name] = candidates[0]
    return found


def find(name: str, columns: Sequence[str], role: Message | str) -> str:
    """`role` is the option that gave the name, or a message that describes it."""
    if found := matches([name], columns):
        return found[name]
    kind = "no_numbered_column" if name.isdigit() else "no_column"
    raise FoldwiseError(kind, name=name, role=role, suggestion=suggestion(name, columns))


def find_inputs(wanted: Iterable[str], columns: Sequence[str]) -> dict[str, str]:
    """The column for each of a model's inputs."""
    names = list(wanted)
    found = matches(names, columns)
    if absent := [name for name in names if name not in found]:
        raise FoldwiseError("absent_inputs", names=absent, columns=list(columns))
    return found
