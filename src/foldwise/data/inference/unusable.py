"""The columns whose values show that a model cannot learn from them. No rule looks at a column's name."""

from dataclasses import dataclass

import numpy as np

from foldwise.core.table import Kind
from foldwise.data import limits
from foldwise.data.inference.evidence import Evidence
from foldwise.data.inference.passes import Distinct
from foldwise.data.inference.reasons import Reason

_ENOUGH_ROWS = 20  # with fewer, values are often all distinct by chance
_MANY_ROWS = 100  # with fewer, a run of whole numbers may be years or ages
_EXPECTED_TIES = 12  # amounts that should tie so often are all distinct less than once in 100,000 columns
_SENTENCE = r"\S+\s+\S+\s+\S+\s+\S|[^\x00-\u2fff]{8}"  # four words, or eight Chinese characters in a row


@dataclass(frozen=True)
class Extent:
    rows: int  # with a label
    all_rows: int
    numbered: bool = True  # whether a column may number the rows. In an estimator's X, 0, 1, 2... is an input.


def plain_reason(kind: Kind, seen: Evidence, extent: Extent, has_settings: bool) -> Reason | None:
    """Why a column is left out, where its evidence is enough to tell."""
    if kind != "numeric":
        return Reason.DATE if kind == "date" else None
    numbers = seen.cells["numbers"]
    if not seen.filled:
        return Reason.EMPTY
    if seen.low == seen.high and numbers == extent.rows:
        return Reason.CONSTANT
    counts_up = seen.rising and seen.high - seen.low < extent.all_rows and numbers == extent.rows >= _ENOUGH_ROWS
    is_row_number = extent.numbered and counts_up and (seen.low <= 2 or numbers >= _MANY_ROWS)
    return Reason.ROW_NUMBER if is_row_number and not has_settings else None


def may_be_numeric_id(seen: Evidence, extent: Extent) -> bool:
    """Whether the numbers are worth the pass that lists their distinct values."""
    is_plain = seen.low >= 0 and not {"fraction", "formatted", "repeat", "unsure comma"} & seen.signs.keys()
    return (
        extent.numbered
        and is_plain
        and seen.cells["numbers"] >= _ENOUGH_ROWS
        and (seen.high >= 1e7 or _is_dense(seen, extent))
    )


def _is_dense(seen: Evidence, extent: Extent) -> bool:
    """Whether amounts in this range would tie. Spread evenly, which gives the fewest ties, n²/2 pairs share it."""
    numbers = seen.cells["numbers"]
    return numbers >= _MANY_ROWS and numbers**2 / 2 >= _EXPECTED_TIES * (seen.high - seen.low)


def _is_numeric_id(seen: Evidence, distinct: Distinct, extent: Extent) -> bool:
    if len(distinct.values) < min(seen.filled, distinct.rows):
        return False
    values = distinct.values.cast(float, strict=False).drop_nulls().to_numpy()
    is_one_length = seen.low >= 1e7 and np.floor(np.log10(seen.low)) == np.floor(np.log10(seen.high))
    # Serial numbers spread from near zero to the newest. Amounts so large have a long tail, or stay far from zero.
    spans_from_zero = seen.high >= max(1e8, 100 * seen.low) and len(values) >= _MANY_ROWS
    is_serial = spans_from_zero and 3 * np.median(values) >= seen.high
    is_round = not (values % 10).any()
    return _is_dense(seen, extent) or bool((is_one_length or is_serial) and not is_round)


def distinct_reason(kind: Kind, seen: Evidence, distinct: Distinct, extent: Extent) -> Reason | None:
    """Why a column is left out, given its distinct values."""
    if kind == "numeric":
        return Reason.ID if _is_numeric_id(seen, distinct, extent) else None
    count = len(distinct.values)
    share = 1.0 if count > limits.LEVELS else count / max(1, seen.filled)
    if share < 0.5 or count < _ENOUGH_ROWS:
        return None
    if distinct.values.sort().gather_every(count // 1000 + 1).cast(str).str.contains(_SENTENCE).to_numpy().mean() > 0.5:
        return Reason.FREE_TEXT
    # Where most rows are blank, being filled at all may carry signal.
    return Reason.ID if share >= 0.9 and (2 * seen.filled > extent.rows or count > limits.LEVELS) else None
