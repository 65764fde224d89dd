"""Whole numbers that name something, as a merchant's number does, and so are categories rather than quantities.

With a quantity, neighbouring values have much the same rate. With a code, the rate of 4016 says nothing about 4017.
"""

from dataclasses import replace

import numpy as np

from foldwise.blocks.store import Blocks
from foldwise.checks.keys import is_fixed_trait
from foldwise.checks.likeness import crossed, label_likeness
from foldwise.checks.sample import RowSample, SampledColumn
from foldwise.core.table import Categories, Numbers, Rows, Table, level_text

_LEAST_LEVELS = 20  # fewer get a step each anyway
_MOST_LEVELS = 100_000


def is_code(column: SampledColumn, sample: RowSample, units: np.ndarray | None) -> bool:
    """`units` has equal codes for rows that are alike for another reason, such as being one customer's."""
    if not (column.is_numeric and np.count_nonzero(column.sizes > 1) >= _LEAST_LEVELS and column.is_whole):
        return False
    # An amount is often mostly 0, or else has a value of its own in most rows.
    if column.agreement > 0.2 or column.sizes @ (column.sizes > 1) < 0.7 * column.sizes.sum():
        return False
    # A value must keep its rate from one unit to the next, so it is counted once in each.
    rows = slice(None) if units is None else np.unique(crossed(units, column.codes), return_index=True)[1]
    likeness = label_likeness(column.codes[rows], sample.labels[rows], ordered=True)
    if not (likeness.is_clear(4.5) and likeness.roughness > 0.65):
        return False
    # An amount favours round numbers, and the rows of a count thin out smoothly. Then the evidence must be strong.
    if column.sizes @ (column.distinct % 50 == 0) > 0.5 * column.sizes.sum():
        return False
    logs = np.log(column.sizes)
    thins_out = logs.std() > 0.5 and np.corrcoef(logs[1:], logs[:-1])[0, 1] > 0.5
    return (likeness.variance > 0.4 or not thins_out) and not is_fixed_trait(column, sample)


def as_categories(blocks: Blocks[Rows], names: list[str]) -> tuple[Blocks[Rows], list[str]]:
    """The blocks with those columns as categories, and the names of the columns that had few enough values for it."""
    by_block = zip(*blocks.each(_distinct, names), strict=True)
    values = {name: np.unique(np.concatenate(found)) for name, found in zip(names, by_block, strict=True)}
    values = {name: distinct for name, distinct in values.items() if len(distinct) <= _MOST_LEVELS}
    levels = {name: [level_text(value) or "" for value in distinct.tolist()] for name, distinct in values.items()}
    return blocks.map(_recoded, values, levels), list(values)


def _numbers(rows: Rows, name: str) -> np.ndarray:
    column = rows.table.columns[name]
    assert isinstance(column, Numbers)
    return column.values


def _distinct(rows: Rows, names: list[str]) -> list[np.ndarray]:
    return [distinct[~np.isnan(distinct)] for distinct in (np.unique(_numbers(rows, name)) for name in names)]


def _recoded(rows: Rows, values: dict[str, np.ndarray], levels: dict[str, list[str]]) -> Rows:
    columns = dict(rows.table.columns)
    for name, distinct in values.items():
        # A missing value sorts after every number, and so takes the last code here.
        codes = np.append(np.arange(len(distinct)), -1).astype(np.int32)[distinct.searchsorted(_numbers(rows, name))]
        columns[name] = Categories(codes, tuple(levels[name]))
    return replace(rows, table=Table(columns, rows.table.rows))
