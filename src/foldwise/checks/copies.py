"""Tell rows that were copied, as by oversampling, from rows that merely coincide.

Rows coincide when the table has few possible rows. So take the distinct rows, and ask how likely a repeated one is to
turn up by chance if columns were independent. Copies also never differ in their label.
"""

from zlib import crc32

import numpy as np

from foldwise.blocks.store import Blocks
from foldwise.core.hashing import mix, uniform
from foldwise.core.table import Categories, Numbers, Rows, Table, Texts

_MOST_VALUES = 4_000_000
_CHANCE = 0.01
_LEAST_DISTINCT = 30


def _column_keys(table: Table) -> list[np.ndarray]:
    keys = []
    for column in table.columns.values():
        if isinstance(column, Numbers):
            # Each zero and each NaN gets one pattern of bits.
            keys.append(np.fmin(column.values + 0.0, np.inf).view(np.uint64))
        elif isinstance(column, Categories):
            keys.append(column.codes.astype(np.uint64))
        elif isinstance(column, Texts):
            keys.append(np.array([crc32(text.encode(errors="replace")) for text in column.values], np.uint64))
    return keys


def content_keys(table: Table) -> np.ndarray:
    """Equal for rows with equal inputs."""
    keys = np.zeros(table.rows, np.uint64)
    for column in _column_keys(table):
        keys ^= column
        keys *= np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> np.uint64(29)
    return mix(keys)


def _width(rows: Rows) -> int:
    return len(_column_keys(rows.table.take(slice(0))))


def _draw(rows: Rows, share: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Chosen by content, so that a row's copies come with it."""
    keys = content_keys(rows.table)
    chosen = np.flatnonzero((uniform(keys) < share) & (rows.weights > 0))
    return keys[chosen], rows.labels[chosen], np.array(_column_keys(rows.table.take(chosen))).T


def find_copies(blocks: Blocks[Rows], rows: int) -> tuple[int, np.ndarray] | None:
    """About how many rows are copies, and the keys of repeated rows that are not; None if no row is evidently one."""
    if not (columns := blocks.first(_width)):
        return None
    share = min(1.0, max(20_000, _MOST_VALUES // columns) / rows)
    keys, labels, values = (np.concatenate(part) for part in zip(*blocks.each(_draw, share), strict=True))
    distinct, firsts, pattern, repeats = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    if len(distinct) < _LEAST_DISTINCT or repeats.max() == 1:
        return None
    # One row that towers over the rest of its class is a default, such as all zeros.
    label_of = labels[firsts]
    usual = np.zeros(labels.max() + 1)
    for label in np.unique(label_of):
        usual[label] = np.median(repeats[label_of == label])
    is_default = (repeats > 20 * usual[label_of]) & (repeats > 0.01 * rows)
    repeated = np.flatnonzero((repeats > 1) & ~is_default)
    if not len(repeated):
        return None
    log_chance = np.full(len(repeated), np.log(len(distinct)))
    for column in values[firsts].T:
        ordered, cells = np.sort(column), column[repeated]
        log_chance += np.log((ordered.searchsorted(cells, "right") - ordered.searchsorted(cells)) / len(distinct))
    is_mixed = np.bincount(pattern, labels != label_of[pattern])[repeated] > 0
    is_copy = (log_chance < np.log(_CHANCE)) & ~is_mixed
    if _mostly_chance(is_mixed, label_of) or not is_copy.any():
        return None
    coinciding = np.concatenate([distinct[is_default], distinct[repeated[~is_copy]]])
    return round((repeats[repeated[is_copy]] - 1).sum() / share), np.sort(coinciding)


def _mostly_chance(is_mixed: np.ndarray, labels: np.ndarray) -> bool:
    """Whether repeated rows disagree on the label nearly as often as two rows drawn at random do."""
    shares = np.bincount(labels) / len(labels)
    return bool(is_mixed.mean() > 0.4 * (1 - shares @ shares))
