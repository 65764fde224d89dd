"""The files of a run."""

import os
from collections.abc import Iterable
from pathlib import Path

from foldwise.data.writing.atomic import refuse_overwrite
from foldwise.errors import FoldwiseError

MODEL, RESULT, REPORT = "model.json", "result.json", "report.html"


def check_folder(folder: Path, names: Iterable[str], inputs: Iterable[Path]) -> None:
    """Before the work starts, so that a long fit does not end with nowhere to go."""
    refuse_overwrite([folder, *(folder / name for name in names)], inputs)
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise FoldwiseError("folder_not_writable", folder=str(folder))
