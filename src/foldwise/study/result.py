"""A result as plain JSON values."""

from functools import cache
from importlib.metadata import version
from platform import python_version
from typing import Any

import msgspec

from foldwise.version import __version__


def as_json(result: dict[str, Any]) -> bytes:
    """What is undefined becomes null."""
    return msgspec.json.format(msgspec.json.encode(result, enc_hook=lambda value: value.tolist()))


def plain(result: dict[str, Any]) -> dict[str, Any]:
    """Exactly what a reader of result.json would get."""
    return msgspec.json.decode(as_json(result))


@cache
def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "numba", "polars", "scikit-learn")}
    return {"foldwise": __version__, "python": python_version(), **libraries}
