"""How kernels are compiled: serial and free of the GIL, so that the thread pool runs them, and cached on disk.

Numba's cache does not notice a change to a helper in another file, so a kernel and its helpers share one file.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import numba
import numpy as np
from numba.core import event


def kernel(function: Callable[..., Any]) -> Any:
    """Sums may be reordered and fused, which lets loops use vector instructions. NaN keeps its meaning."""
    compiled = numba.njit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})(function)
    with suppress(RuntimeError):  # where nowhere is writable, each process compiles for itself
        compiled.enable_caching()
    return compiled


def frozen(array: np.ndarray, dtype: type = np.float64) -> np.ndarray:
    """A contiguous read-only view. Users' arrays come in many layouts, and Numba compiles again for each."""
    view: np.ndarray = np.ascontiguousarray(array, dtype=dtype).view()
    view.flags.writeable = False
    return view


@contextmanager
def on_compiling(announce: Callable[[], None]) -> Iterator[None]:
    """Call `announce` the first time that a kernel is not found in the cache."""
    once = cache(announce)

    class Listener(event.Listener):
        def on_start(self, _: event.Event) -> None:
            once()

        def on_end(self, _: event.Event) -> None:
            pass

    with event.install_listener("numba:run_pass", Listener()):
        yield
