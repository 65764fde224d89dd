"""A block arranged for many passes: numbers in one matrix, rows sorted by the part that decides their folds."""

from dataclasses import dataclass

import numpy as np

from foldwise.core.table import Categories, Column, Kind, Numbers, Selection, Table


@dataclass(frozen=True, eq=False)
class Packed:
    numbers: np.ndarray  # (numeric columns, rows)
    codes: np.ndarray  # (categorical columns, rows)
    others: dict[str, Column]
    labels: np.ndarray
    weights: np.ndarray
    parts: np.ndarray  # ascending
    buckets: np.ndarray  # random sets of independent rows, from which variances are estimated
    draws: np.ndarray  # uniform in [0, 1) and fixed by the row's number, so samples do not depend on blocks
    order: np.ndarray  # each row's number in the table

    def weights_in(self, member: np.ndarray) -> np.ndarray:
        """The weights, with 0 for rows outside the parts that `member` marks."""
        return self.weights * member[self.parts]

    def take(self, rows: Selection) -> "Packed":
        by_row = (self.labels, self.weights, self.parts, self.buckets, self.draws, self.order)
        others = {name: column.take(rows) for name, column in self.others.items()}
        # Indexing with an array would leave each column strided.
        numbers, codes = (
            matrix[:, rows] if isinstance(rows, slice) else matrix.take(rows, 1)
            for matrix in (self.numbers, self.codes)
        )
        return Packed(numbers, codes, others, *(values[rows] for values in by_row))

    def within(self, member: np.ndarray) -> "Packed":
        rows = np.flatnonzero(member[self.parts])
        is_run = len(rows) > 0 and rows[-1] - rows[0] + 1 == len(rows)
        return self.take(slice(rows[0], rows[-1] + 1) if is_run else rows)


@dataclass(frozen=True, eq=False)
class BlockLayout:
    """Where each column lies in a block."""

    kinds: dict[str, Kind]
    numeric: dict[str, int]
    categorical: dict[str, int]
    levels: dict[str, tuple[str, ...]]  # of categories, and the tokens of text
    widths: dict[str, int]  # of sparse matrices

    def column(self, block: Packed, name: str) -> Column:
        if name in self.numeric:
            return Numbers(block.numbers[self.numeric[name]])
        if name in self.categorical:
            return Categories(block.codes[self.categorical[name]], self.levels[name])
        return block.others[name]

    def table(self, block: Packed) -> Table:
        return Table({name: self.column(block, name) for name in self.kinds}, len(block.labels))
