"""Blocks kept on Dask workers. A pass is one task for each shard of blocks, and one round trip.

Every shard is the result of a task, so when a worker dies Dask reads and codes its shards again elsewhere.
"""

from __future__ import annotations

import logging
import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, reduce
from itertools import chain, cycle
from typing import Any

from foldwise.blocks.store import Block, Blocks, Result, add
from foldwise.blocks.threads import limited_to, thread_count
from foldwise.errors import FoldwiseError

_SECONDS_TO_ANSWER = 5
_MOST_IN_SHARD = 32


def _results(job: bytes, *shards: list[Any]) -> Iterator[Any]:
    work, arguments = pickle.loads(job)
    with limited_to(1):  # Dask has already shared out the cores
        for block in reduce(zip, shards):  # type: ignore[arg-type]
            yield work(block, *arguments)


def _listed(job: bytes, *shards: list[Any]) -> list[Any]:
    return list(_results(job, *shards))


def _summed(job: bytes, *shards: list[Any]) -> Any:
    return reduce(add, _results(job, *shards))


def _first(job: bytes, *shards: list[Any]) -> Any:
    return _listed(job, *(shard[:1] for shard in shards))[0]


class ClusterBlocks(Blocks[Block]):
    def __init__(self, client: Any, shards: list[tuple[Any, ...]]) -> None:
        """A shard is a tuple of futures: one for its list of blocks, then one for each list of attached results."""
        self._client, self._shards = client, shards

    @classmethod
    def of(cls, items: Sequence[Block], client: Any) -> ClusterBlocks[Block]:
        workers = [address for address, threads in client.nthreads().items() for _ in range(threads)]
        rounds = -(-len(items) // (len(workers) * _MOST_IN_SHARD))
        count = min(rounds * len(workers), len(items))
        runs = (items[len(items) * at // count : len(items) * (at + 1) // count] for at in range(count))
        shards = [
            (
                client.submit(
                    pickle.loads, pickle.dumps(list(run)), pure=False, workers=[worker], allow_other_workers=True
                ),
            )
            for run, worker in zip(runs, cycle(workers))
        ]
        return cls(client, shards)

    def _submit(self, task: Callable[..., Any], work: Callable[..., Any], arguments: tuple[Any, ...]) -> list[Any]:
        """Each task is sent to where its blocks are, so that an idle worker does not fetch them to help out."""
        job = pickle.dumps((work, arguments))
        return [
            self._client.submit(task, job, *shard, pure=False, workers=home or None, allow_other_workers=bool(home))
            for shard, home in zip(self._shards, self._homes, strict=True)
        ]

    @cached_property
    def _homes(self) -> list[list[str]]:
        held = self._client.who_has([shard[0] for shard in self._shards])
        return [list(held.get(shard[0].key, ())) for shard in self._shards]

    def each(self, work: Callable[..., Result], *arguments: Any) -> Iterator[Result]:
        return chain.from_iterable(self._client.gather(self._submit(_listed, work, arguments)))

    def sum(self, work: Callable[..., Result], *arguments: Any) -> Result:
        return reduce(add, self._client.gather(self._submit(_summed, work, arguments)))

    def map(self, work: Callable[..., Result], *arguments: Any) -> ClusterBlocks[Result]:
        futures = self._submit(_listed, work, arguments)
        for future in futures:
            if error := future.exception():  # waits for the task, and leaves its result on the worker
                raise error
        return ClusterBlocks(self._client, [(future,) for future in futures])

    def attach(self, work: Callable[..., Result], *arguments: Any) -> ClusterBlocks[tuple[Block, Result]]:
        pairs = zip(self._shards, self.map(work, *arguments)._shards, strict=True)
        return ClusterBlocks(self._client, [shard + attached for shard, attached in pairs])

    def first(self, work: Callable[[Block], Result]) -> Result:
        return ClusterBlocks(self._client, self._shards[:1])._submit(_first, work, ())[0].result()


@contextmanager
def connected(address: str | None) -> Iterator[Any]:
    """A client for a scheduler's address or for "local" workers. None is the caller's own client, else "local"."""
    try:
        import distributed
    except ImportError:
        raise FoldwiseError("needs_dask") from None
    with ExitStack() as stack:
        client = _client(distributed, address, stack)
        try:
            client.wait_for_workers(1, timeout=_SECONDS_TO_ANSWER)
        except TimeoutError:
            raise FoldwiseError("no_workers") from None
        yield client


def _client(distributed: Any, address: str | None, stack: ExitStack) -> Any:
    if address is None:
        with suppress(ValueError):  # raised where the caller has no client
            return distributed.Client.current()
    where = address = address or "local"
    if address == "local":
        local = {
            "host": "127.0.0.1",
            "dashboard_address": None,
            "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
        }
        workers = {"n_workers": thread_count(), "threads_per_worker": 1, "silence_logs": logging.CRITICAL}
        where = stack.enter_context(distributed.LocalCluster(**local, **workers))
    try:
        return stack.enter_context(distributed.Client(where, timeout=_SECONDS_TO_ANSWER, set_as_default=False))
    except (OSError, ValueError) as error:
        raise FoldwiseError("no_scheduler", address=address) from error
