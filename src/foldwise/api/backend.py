"""Where a table's blocks are kept: in memory, in a temporary folder, or on a cluster."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from foldwise.blocks.disk import DiskBlocks
from foldwise.blocks.store import MemoryBlocks
from foldwise.blocks.threads import limited_to, thread_count
from foldwise.data.formats.frames import is_a
from foldwise.data.formats.source import Source, estimated_size, open_source
from foldwise.data.inference.passes import Place
from foldwise.errors import FoldwiseError
from foldwise.messages.message import Message
from foldwise.settings.options import Options, memory_bytes

_COPIES = 4  # of the table, at the peak of a fit in memory
_FIXED_BYTES = 600_000_000  # the interpreter, its libraries, the sample and the Hessians
_LEAST_PIECE, _MOST_PIECE = 1_000_000, 32_000_000


@dataclass(frozen=True)
class Backend:
    place: Place = MemoryBlocks
    piece_bytes: int | None = None
    note: Message | None = None

    @property
    def in_memory(self) -> bool:
        return self.piece_bytes is None

    def open(self, data: Any, wanted: Sequence[str], options: Options, target: str | None = None) -> Source:
        source = open_source(data, wanted, options, self.piece_bytes, target)
        return replace(source, manner=(*source.manner, self.note)) if self.note else source


def piece_bytes(data: Any, options: Options) -> int | None:
    """None where the whole table fits."""
    size, limit = estimated_size(data), memory_bytes(options.memory) if options.memory else _available()
    if _COPIES * size <= limit - min(_FIXED_BYTES, limit // 2):
        return None
    return min(max((limit - _FIXED_BYTES) // (24 * thread_count()), _LEAST_PIECE), _MOST_PIECE)


def _available() -> int:
    """In a container the machine's free memory is not all ours."""
    limit = Path("/sys/fs/cgroup/memory.max")
    allowed = limit.read_text().strip() if limit.exists() else ""
    return min(psutil.virtual_memory().available, int(allowed) if allowed.isdigit() else 2**62)


@contextmanager
def backend(data: Any, options: Options) -> Iterator[Backend]:
    """Whatever was made for the table is removed when the block ends, however it ends."""
    with limited_to(options.jobs):
        if options.cluster or is_a(data, "dask.dataframe", "DataFrame"):
            from foldwise.blocks.cluster import ClusterBlocks, connected

            size = estimated_size(data)
            with connected(options.cluster) as client:
                threads = client.nthreads()
                piece = min(max(size // (2 * sum(threads.values())), _LEAST_PIECE // 10), _MOST_PIECE)
                note = Message("on_cluster", count=len(threads))
                yield Backend(partial(ClusterBlocks.of, client=client), piece, note)
        elif bound := piece_bytes(data, options):
            with tempfile.TemporaryDirectory(prefix="foldwise-", ignore_cleanup_errors=True) as folder:
                try:
                    yield Backend(partial(DiskBlocks.of, folder=Path(folder)), bound, Message("streamed"))
                except OSError as error:
                    raise FoldwiseError("temporary_folder_failed", folder=folder, cause=error.strerror) from error
        else:
            yield Backend()
