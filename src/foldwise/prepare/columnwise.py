"""Work on one column at a time: on threads where that pays, and with the column named in any error."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from foldwise.blocks.threads import in_parallel
from foldwise.errors import FoldwiseError

Result = TypeVar("Result")

THREADED_ROWS = 10_000  # with fewer, a column's work is mostly Python, which threads only slow down


@contextmanager
def naming(column: Hashable) -> Iterator[None]:
    try:
        yield
    except FoldwiseError as error:
        raise FoldwiseError("fault_in_column", name=column, cause=error.message) from None


def each_column(
    work: Callable[[int], Result], positions: Iterable[int], names: Sequence[Hashable], rows: int
) -> dict[int, Result]:
    """`work(position)` for some columns of a table with these names and this many rows."""

    def named(position: int) -> tuple[int, Result]:
        with naming(names[position]):
            return position, work(position)

    return dict((in_parallel if rows >= THREADED_ROWS else map)(named, positions))
