"""model.json: the core Model as versioned JSON. Loading checks it and runs none of it."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from foldwise.core.model import Model
from foldwise.errors import FoldwiseError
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
        if 1 <= header.format_version <= FORMAT_VERSION:  # format 2 only added keys
            return msgspec.json.decode(content, type=_File, dec_hook=_to_array).model
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise FoldwiseError(
            f"{name} is not a whole foldwise model ({error}); give the model.json that `foldwise fit` wrote."
        ) from None
    raise FoldwiseError(
        f"{name} has format {header.format_version}, from foldwise {header.foldwise}, but this is foldwise "
        f"{__version__}, which reads formats up to {FORMAT_VERSION}; upgrade foldwise."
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
        raise FoldwiseError(
            f"Cannot read the model {path} ({error.strerror}); give the model.json that `foldwise fit` wrote."
        ) from None
    return decode(content, str(path))
