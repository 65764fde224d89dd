"""model.json: the core Model as versioned JSON. Loading checks it and runs none of it."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from foldwise.core.model import Model
from foldwise.errors import FoldwiseError
from foldwise.scoring.migration import from_format_1
from foldwise.version import __version__

FORMAT_VERSION = 2


class _Header(msgspec.Struct):
    format_version: int
    foldwise: str


class _File(_Header, forbid_unknown_fields=True):
    model: Model


def _to_array(_: type, nested: Any) -> np.ndarray:
    array = np.array(nested)
    if array.dtype.kind not in "if" or not (np.abs(array) < 1e300).all():
        raise ValueError("expected an array of numbers")
    return array.astype(np.float64)


def encode(model: Model) -> bytes:
    return msgspec.json.encode(_File(FORMAT_VERSION, __version__, model), enc_hook=lambda array: array.tolist())


def decode(content: bytes, name: str = "model.json") -> Model:
    try:
        header = msgspec.json.decode(content, type=_Header)
        if header.format_version == 1:
            file = msgspec.json.decode(content)
            content = msgspec.json.encode(file | {"model": from_format_1(file["model"])})
        if header.format_version in (1, FORMAT_VERSION):
            return msgspec.json.decode(content, type=_File, dec_hook=_to_array).model
    # The migration raises the last three where a key is absent or a value has the wrong type.
    except (msgspec.MsgspecError, UnicodeError, RecursionError, LookupError, TypeError, AttributeError) as error:
        raise FoldwiseError("damaged_model", name=name, cause=str(error)) from None
    raise FoldwiseError(
        "newer_model",
        name=name,
        format=header.format_version,
        writer=header.foldwise,
        version=__version__,
        newest=FORMAT_VERSION,
    )


def model_path(path: str | Path) -> Path:
    """The file itself, or the model.json in a run's folder."""
    path = Path(path)
    return path / "model.json" if path.is_dir() else path


def read(path: str | Path) -> Model:
    path = model_path(path)
    try:
        content = path.read_bytes()
    except OSError as error:
        raise FoldwiseError("unreadable_model", path=str(path), cause=error.strerror) from None
    return decode(content, str(path))
