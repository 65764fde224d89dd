"""A message as a kind and its values. Code tests the kind; only `str` turns a message into a sentence.

A template is a `str.format` string, or a (singular, plural) pair that the value `count` chooses between. Beside the
usual formats, `{names:list}` quotes the first eight items, `{names:list3}` the first three, and `{parts:sentences}`
joins messages. A value may itself be a message.
"""

from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache
from importlib import import_module
from string import Formatter
from typing import Any

Template = str | tuple[str, str]
CATALOGUES = ("common", "checks", "exports", "fitting", "formats", "results", "schema")


class Message:
    def __init__(self, kind: str, /, **values: Any) -> None:
        self.kind, self.values = kind, values

    def __str__(self) -> str:
        template = templates()[self.kind]
        if isinstance(template, tuple):
            template = template[self.values["count"] != 1]
        return _Formatter().vformat(template, (), self.values)

    def __repr__(self) -> str:
        return repr(str(self))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self.kind)


@cache
def templates() -> dict[str, Template]:
    catalogues = (import_module(f"foldwise.messages.{name}").TEMPLATES for name in CATALOGUES)
    return {kind: template for catalogue in catalogues for kind, template in catalogue.items()}


class _Formatter(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec == "sentences":
            return " ".join(map(str, value))
        if not format_spec.startswith("list"):
            return format(value, format_spec)
        items, most = [repr(item) for item in value], int(format_spec.removeprefix("list") or 8)
        shown = ", ".join(items[:most])
        return str(Message("and_more", shown=shown, more=len(items) - most)) if len(items) > most else shown


def suggestion(given: object, choices: Iterable[object]) -> Message:
    """The end of a sentence about an unknown name: the nearest choice, or else the choices."""
    names = [str(choice) for choice in choices]
    nearest = get_close_matches(str(given), names, n=1)
    return Message("did_you_mean", name=nearest[0]) if nearest else Message("choose_from", names=names)
