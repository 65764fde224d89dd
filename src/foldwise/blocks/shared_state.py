"""Settings of the whole process that a search needs. They are not safe to change from several threads."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

# Solvers that stop early and undefined scores are reported once, with the results, instead of for every fold.
_REPORTED = r"sklearn\.(linear_model\._(logistic|sag)|utils\.optimize|svm\._base|metrics\._(classification|ranking))"

_lock, _stack = threading.Lock(), ExitStack()
_users = 0
_controller = cache(ThreadpoolController)


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """BLAS leaves the cores to the thread pool. Of overlapping fits, the first sets that and the last restores it."""
    global _users
    with _lock:
        if not _users:
            _stack.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _stack.close()


@contextmanager
def quiet_folds() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=_REPORTED)
        yield
