"""Output that appears whole or not at all."""

import os
import shutil
import signal
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from foldwise.errors import FoldwiseError

PathLike = str | os.PathLike[str]


def refuse_overwrite(outputs: Iterable[PathLike], inputs: Iterable[PathLike]) -> None:
    """Raises if an output is one of the inputs, under any name or link."""
    sources = [path for path in map(Path, inputs) if path.exists()]
    for output in map(Path, outputs):
        if output.exists() and any(output.samefile(source) for source in sources):
            raise FoldwiseError("output_is_input", path=str(output))


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Writes every file, or leaves all of them as they were."""
    with _staged(list(contents)) as drafts:
        for draft, content in zip(drafts, contents.values(), strict=True):
            draft.write_bytes(content)


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A temporary path that takes the place of `path` if the block ends well."""
    with _staged([path]) as (draft,):
        yield draft


@contextmanager
def _staged(paths: Sequence[PathLike]) -> Iterator[list[Path]]:
    targets = [Path(os.path.realpath(path)) for path in paths]  # a link is written through, not replaced
    drafts = [target.with_name(f".{os.urandom(6).hex()}.part{target.suffix}") for target in targets]
    new_folders: set[Path] = set()
    try:
        for target in targets:
            if target.exists() and not target.is_file():
                raise FoldwiseError("output_not_a_file", path=str(target))
            new_folders.update(folder for folder in target.parents if not folder.exists())
            target.parent.mkdir(parents=True, exist_ok=True)
        yield drafts
        for draft, target in zip(drafts, targets, strict=True):
            with draft.open("rb+") as written:
                os.fsync(written.fileno())  # some file systems report a full disk only now
            if target.exists():
                shutil.copymode(target, draft)
        with _interrupt_deferred():
            for draft, target in zip(drafts, targets, strict=True):
                draft.replace(target)
    except OSError as error:
        raise FoldwiseError(
            "cannot_write", path=os.path.commonpath(targets), reason=error.strerror or str(error)
        ) from error
    finally:
        for draft in drafts:
            with suppress(OSError):
                draft.unlink()
        for folder in sorted(new_folders, reverse=True):
            with suppress(OSError):  # a folder that is not empty stays
                folder.rmdir()


@contextmanager
def _interrupt_deferred() -> Iterator[None]:
    """Ctrl-C between two renames would leave old and new files mixed, so it waits until the last is done."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    caught: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: caught.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if caught:
            signal.raise_signal(signal.SIGINT)
