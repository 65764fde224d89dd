"""One level of parallel work at a time, on as many threads as the caller allows."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_jobs: ContextVar[int | None] = ContextVar("jobs", default=None)
_worker = threading.local()


class Abandoned(Exception):
    """Ends work on a pool thread whose caller has failed or been interrupted."""


def thread_count() -> int:
    """Threads open to the caller: one inside work that is already parallel."""
    if getattr(_worker, "stop", None):
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    jobs = _jobs.get() or -1
    return jobs if jobs > 0 else max(1, cores + 1 + jobs)


@contextmanager
def limited_to(jobs: int | None) -> Iterator[None]:
    """Use `jobs` threads within the block: None or -1 for every core, -2 for all but one."""
    token = _jobs.set(jobs)
    try:
        yield
    finally:
        _jobs.reset(token)


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    # Keyed by process, because a forked child inherits the pool but not its threads.
    return ThreadPoolExecutor(threads, thread_name_prefix="foldwise")


def _run(work: Callable[[Item], Result], item: Item, stop: threading.Event) -> Result:
    _worker.stop = stop
    return work(item)


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`work(item)` for each item, in order. Only a few results wait at any time, which bounds memory."""
    threads = 1 if isinstance(items, (list, tuple, range)) and len(items) < 2 else thread_count()
    if threads == 1:
        for item in items:
            if (stop := getattr(_worker, "stop", None)) and stop.is_set():
                raise Abandoned
            yield work(item)
        return
    pool, stop = _pool(threads, os.getpid()), threading.Event()
    waiting: deque[Future[Result]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(_run, work, item, stop))
            if len(waiting) > 3 * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        stop.set()
        for future in waiting:
            future.cancel()
