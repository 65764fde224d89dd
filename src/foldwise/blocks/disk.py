"""Blocks kept in files, each mapped into memory only while a thread works on it."""

from __future__ import annotations

import mmap
import os
import pickle
import tempfile
import weakref
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from foldwise.blocks.store import Block, Blocks, Result
from foldwise.blocks.threads import in_parallel

_ALIGNMENT = 64


class _MappedValue:
    """A value pickled to a file, and mapped back into memory by a call. The file is deleted with this object."""

    def __init__(self, value: Any, folder: Path) -> None:
        buffers: list[pickle.PickleBuffer] = []
        outline = pickle.dumps(value, protocol=5, buffer_callback=buffers.append)
        handle, name = tempfile.mkstemp(dir=folder)
        self._path, self._spans = Path(name), []
        weakref.finalize(self, self._path.unlink, missing_ok=True)
        with os.fdopen(handle, "wb") as file:
            for content in (memoryview(outline), *(buffer.raw() for buffer in buffers)):
                file.write(bytes(-file.tell() % _ALIGNMENT))
                self._spans.append(slice(file.tell(), file.tell() + len(content)))
                file.write(content)

    def __call__(self) -> Any:
        with self._path.open("rb") as file:
            content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
        outline, *buffers = (content[span] for span in self._spans)
        return pickle.loads(outline, buffers=buffers)  # written by this process, in a folder that only it can open


def _pair(left: Callable[[], Any], right: Callable[[], Any]) -> tuple[Any, Any]:
    return left(), right()


class DiskBlocks(Blocks[Block]):
    def __init__(self, loaders: Sequence[Callable[[], Block]], folder: Path) -> None:
        self._loaders, self._folder = list(loaders), folder

    @classmethod
    def of(cls, items: Sequence[Block], folder: Path) -> DiskBlocks[Block]:
        """`items` are small, such as descriptions of where rows can be read."""
        return cls([partial(lambda item: item, item) for item in items], folder)

    def each(self, work: Callable[..., Result], *arguments: Any) -> Iterator[Result]:
        return in_parallel(lambda load: work(load(), *arguments), self._loaders)

    def map(self, work: Callable[..., Result], *arguments: Any) -> DiskBlocks[Result]:
        files = self.each(lambda block: _MappedValue(work(block, *arguments), self._folder))
        return DiskBlocks(list(files), self._folder)

    def attach(self, work: Callable[..., Result], *arguments: Any) -> DiskBlocks[tuple[Block, Result]]:
        pairs = zip(self._loaders, self.map(work, *arguments)._loaders, strict=True)
        return DiskBlocks([partial(_pair, *pair) for pair in pairs], self._folder)

    def first(self, work: Callable[[Block], Result]) -> Result:
        return work(self._loaders[0]())
