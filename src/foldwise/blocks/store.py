"""The row blocks of one table, and the passes that can be made over them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import Any, Generic, TypeVar

import numpy as np

from foldwise.blocks.threads import in_parallel

Block = TypeVar("Block")
Result = TypeVar("Result")


def add(left: Any, right: Any) -> Any:
    """The sum of two results: lists, tuples and dicts item by item, None as zero, anything else by `+`."""
    if left is None or right is None:
        return right if left is None else left
    if type(left) in (list, tuple):
        return type(left)(add(first, second) for first, second in zip(left, right, strict=True))
    if type(left) is dict:
        return {key: add(value, right[key]) for key, value in left.items()}
    return left + right


def block_rows(rows: int, columns: int) -> int:
    """Rows per block: enough blocks to share among threads, each small enough to pass through memory cheaply."""
    return max(500, min(max(16_000, -(-rows // 4)), 3_000_000 // max(columns, 1)))


class Blocks(ABC, Generic[Block]):
    """Each method calls `work(block, *arguments)` on every block.

    `work` is a module-level function and its arguments can be pickled, so that it can run in another process.
    """

    in_memory = False

    @abstractmethod
    def each(self, work: Callable[..., Result], *arguments: Any) -> Iterator[Result]:
        """The results, in the order of the blocks."""

    @abstractmethod
    def map(self, work: Callable[..., Result], *arguments: Any) -> Blocks[Result]:
        """The results as new blocks, kept where these are kept."""

    @abstractmethod
    def attach(self, work: Callable[..., Result], *arguments: Any) -> Blocks[tuple[Block, Result]]:
        """Like `map`, with each result beside its block, which is not copied."""

    @abstractmethod
    def first(self, work: Callable[[Block], Result]) -> Result:
        """The result for the first block alone."""

    def sum(self, work: Callable[..., Result], *arguments: Any) -> Result:
        return reduce(add, self.each(work, *arguments))

    def concatenated(self, work: Callable[..., tuple[np.ndarray, ...]], *arguments: Any) -> list[np.ndarray]:
        """Each of the arrays that `work` returns, joined over the blocks."""
        return [np.concatenate(arrays) for arrays in zip(*self.each(work, *arguments), strict=True)]


class MemoryBlocks(Blocks[Block]):
    in_memory = True

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = list(blocks)

    def each(self, work: Callable[..., Result], *arguments: Any) -> Iterator[Result]:
        return in_parallel(lambda block: work(block, *arguments), self.blocks)

    def map(self, work: Callable[..., Result], *arguments: Any) -> MemoryBlocks[Result]:
        return MemoryBlocks(list(self.each(work, *arguments)))

    def attach(self, work: Callable[..., Result], *arguments: Any) -> MemoryBlocks[tuple[Block, Result]]:
        return MemoryBlocks(list(zip(self.blocks, self.each(work, *arguments), strict=True)))

    def first(self, work: Callable[[Block], Result]) -> Result:
        return work(self.blocks[0])
