"""result.json: a Result as plain JSON values, and back.

Wherever the Result holds a Message, the file holds its sentence. The key `messages` maps each of those sentences to its
kind and values, so that a saved result can be worded again.
"""

from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from platform import python_version
from typing import Any

import msgspec

from foldwise.errors import FoldwiseError
from foldwise.messages.message import Message
from foldwise.study.result import Result
from foldwise.version import __version__

FORMAT_VERSION = 2


def encode(result: Result) -> bytes:
    """NaN becomes null."""
    messages = {}

    def as_builtin(value: Any) -> Any:
        if not isinstance(value, Message):
            return value.tolist()
        if value.kind != "as_written":
            messages[str(value)] = _stored(value)
        return str(value)

    content = msgspec.to_builtins(result, enc_hook=as_builtin)
    for finding, typed in zip(content["findings"], result.findings, strict=True):
        finding |= _stored(typed.message)
    return msgspec.json.format(msgspec.json.encode({"format_version": FORMAT_VERSION, **content, "messages": messages}))


def decode(text: bytes) -> Result:
    try:
        content = _migrated(msgspec.json.decode(text, type=dict))
        messages = content["messages"]

        def as_message(_: type, sentence: str) -> Message:
            try:
                str(message := _restored(messages[sentence]))
            except (KeyError, TypeError, ValueError):  # no values were kept, or the template has changed since
                return Message("as_written", text=sentence)
            return message

        return msgspec.convert(content, Result, dec_hook=as_message)
    except (msgspec.DecodeError, KeyError, TypeError) as error:
        raise FoldwiseError("not_a_result", cause=str(error)) from None


def with_nulls(result: Result) -> Result:
    """As a reader of the file would get it: with None for NaN, and no NumPy values."""
    return decode(encode(result))


def _migrated(content: dict[str, Any]) -> dict[str, Any]:
    """Format 1 has no version and only sentences. The other keys that it lacks have defaults in Result."""
    found = content.get("format_version", 1)
    if found > FORMAT_VERSION:
        raise FoldwiseError("newer_result", version=found)
    return content | {"messages": {}} if found == 1 else content


def _stored(value: Any) -> Any:
    if isinstance(value, Message):
        return {"message_kind": value.kind, "values": {name: _stored(item) for name, item in value.values.items()}}
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, str | int | float | None):
        return value
    return [_stored(item) for item in value] if isinstance(value, Iterable) else str(value)


def _restored(value: Any) -> Any:
    if isinstance(value, dict):
        return Message(value["message_kind"], **{name: _restored(item) for name, item in value["values"].items()})
    return [_restored(item) for item in value] if isinstance(value, list) else value


@cache
def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "numba", "polars", "scikit-learn")}
    return {"foldwise": __version__, "python": python_version(), **libraries}
