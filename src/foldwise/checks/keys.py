"""A column whose values stand for customers, lots or the like, so that its rows must stay on one side of a split.

Its levels must differ in their labels, or there is nothing to memorise. But an ordinary category does that too, so a
key must also show that its rows are one thing seen several times.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldwise.checks.likeness import Likeness, crossed, label_likeness, pair_count
from foldwise.checks.sample import RowSample, SampledColumn
from foldwise.core.hashing import mix

_FEWEST_LEVELS, _LEAST_LEVELS, _MANY_LEVELS = 5, 12, 30
_FEW_ROWS = 30  # to a level
_LEARNABLE_ROWS = 15  # to a level; with fewer, a level's own weight only recalls its labels
_SURE, _LIKELY = 4.5, 2.5  # standard errors; the second is enough where other columns plainly follow the key
_MOST_PAIRS, _MOST_TRIED = 2000, 12


@dataclass(frozen=True, eq=False)
class Key:
    name: str
    z: float
    followers: list[str]  # the inputs that are alike within a level, the most alike first
    is_id: bool  # it says only who or which lot, so it is no input


def find_key(sample: RowSample, copies: np.ndarray | None) -> Key | None:
    """The key that keeps the most related rows together. `copies` has equal codes for rows that are copies."""
    key = _best(sample, sample.columns)
    if key and copies is not None:
        # Copies agree on every column, so they make any column look like a key.
        distinct = sample.one_of_each(copies)
        is_more_than_copies = key.z > 1.2 * label_likeness(copies, sample.labels).z
        key = _best(distinct, distinct.columns) or (key if key.is_id or is_more_than_copies else None)
    while key and (coarser := _coarser(sample, key)):
        key = coarser
    return key


def crowded(sizes: np.ndarray) -> np.ndarray:
    """Which levels tower over the rest, as "unknown" or 0 does. Their rows have nothing to do with each other."""
    return (sizes > 0.1 * sizes.sum()) & (sizes > 10 * np.median(sizes))


def is_fixed_trait(column: SampledColumn, sample: RowSample) -> bool:
    """Whether rows that agree on this number agree on other measurements too, as one customer's rows do."""
    others = [other for other in sample.inputs if other is not column and other.is_measurement]
    return not _is_serial(column) and bool((_following(others, column, column.codes) > 0.5).any())


def _levels(column: SampledColumn, sample: RowSample) -> np.ndarray | None:
    """Each row's level, or -1 for none. None if too few rows share a level for the column to be a key."""
    if np.count_nonzero(column.sizes > 1) < _FEWEST_LEVELS:
        return None
    is_level, rows = ~crowded(column.sizes), len(sample)
    repeated = column.sizes @ (is_level & (column.sizes > 1))
    if column.sizes @ is_level < 0.4 * rows or repeated < 0.15 * rows * sample.shares.min():
        return None
    return np.where(is_level[column.codes] & (column.codes >= 0), column.codes, -1)


def _coarser(sample: RowSample, key: Key) -> Key | None:
    """Accounts lie within customers, and lots within days."""
    codes = _levels(sample.column(key.name), sample)
    if codes is None:
        return None
    pairs, grouped = pair_count(codes), codes >= 0
    firsts = sample.one_of_each(np.where(grouped, codes, -1 - np.arange(len(codes))))
    containing = [
        firsts.column(column.name)
        for column in sample.columns
        if pair_count(column.codes) > 1.2 * pairs
        if pair_count(crossed(codes[grouped], column.codes[grouped])) > 0.9 * pairs
    ]
    # It must be a key with one row for each level of the finer key. It is then described from all the rows.
    coarser = _best(firsts, containing)
    return coarser and _best(sample, [sample.column(coarser.name)])


def _is_named(column: SampledColumn) -> bool:
    """Whether it could be an id in its own right, rather than a measurement that is fixed for each customer."""
    return not column.is_numeric or _is_serial(column)


def _is_serial(column: SampledColumn) -> bool:
    """Whole numbers at about equal steps, or long ones that are evenly spread. Round numbers are amounts."""
    if not (column.is_whole and len(column.distinct) >= _LEAST_LEVELS and (column.distinct % 10).any()):
        return False
    steps, (low, high) = np.diff(column.distinct), np.quantile(column.distinct, [0.1, 1.0])
    is_long = high >= 1e5 and low > 0.08 * high and steps.std() < 2 * steps.mean()
    return bool(is_long or (steps <= 3 * steps.min()).mean() > 0.9)


def _best(sample: RowSample, columns: Sequence[SampledColumn]) -> Key | None:
    alike = []
    for column in columns:
        codes = _levels(column, sample)
        if codes is not None and (likeness := label_likeness(codes, sample.labels)).is_clear(_LIKELY):
            alike.append((column, codes, likeness))
    # Among keys that group the rows about equally well, an id is the one that a reader will recognise.
    alike.sort(key=lambda found: -found[2].z * (1.15 if _is_named(found[0]) or not found[0].is_input else 1.0))
    return next(filter(None, (_as_key(sample, *found) for found in alike[:_MOST_TRIED])), None)


def _as_key(sample: RowSample, column: SampledColumn, codes: np.ndarray, likeness: Likeness) -> Key | None:
    rough = label_likeness(codes, sample.labels, ordered=True) if column.is_numeric else likeness
    if not (rough.is_clear(_LIKELY) and rough.roughness > 0.5):
        return None
    others, is_named = [other for other in sample.inputs if other is not column], _is_named(column)
    following = _following(others, column, codes)
    sizes, size, most = np.bincount(codes + 1)[1:], sample.rows_per_group(codes), following.max(initial=0.0)
    sizes, comes_and_goes = sizes[sizes > 0], _comes_and_goes(sample, codes, column)
    # Rows that fall into levels at random give the levels unequal sizes; a panel gives each the same.
    is_panel = sample.is_whole_table and sizes.var() < 0.3 * sizes.mean()

    # A follower counts for more the less likely it is to agree by chance.
    surprises = -np.log(np.maximum([other.agreement for other in others], np.where(following > 0.95, 0.002, 0.05)))
    is_followed = surprises @ (following > (0.7 if is_named else 0.8)) >= 4.5
    if len(sizes) < _LEAST_LEVELS:
        # A few plans or products have fixed attributes too. A few lots or subjects show in the measurements.
        measured = following[[other.is_measurement for other in others]]
        is_key = (measured > 0.7).sum() >= (2 if comes_and_goes else 3) and likeness.variance > 0.4
    else:
        # Without followers, the labels must agree more than they do within an ordinary category.
        is_hinted = is_panel or comes_and_goes or most > 0.3 or (not column.is_input and most > 0.15)
        least = 0.3 if not is_hinted else 0.15 if most <= 0.3 else 0.0
        is_alike = likeness.correlation > least and likeness.variance > 0.4 and rough.z >= _SURE
        is_big_category = size > _FEW_ROWS and column.is_input and not comes_and_goes and likeness.correlation < 0.15
        is_key = is_followed or (is_named and is_alike and len(sizes) >= _MANY_LEVELS and not is_big_category)
    closest = [others[at] for at in np.argsort(-following)[:5] if following[at] > 0.7 and others[at].is_numeric]
    # Among a few levels, some follower would seem to explain the rates by chance.
    if not is_key or (len(sizes) >= 20 and any(_explains(follower, codes, sample.labels) for follower in closest)):
        return None
    followers = [others[at].name for at in np.argsort(-following, kind="stable") if following[at] > 0.3]
    is_id = is_named and (
        (comes_and_goes and most > 0.3) or size < (_FEW_ROWS if is_panel and most > 0.3 else _LEARNABLE_ROWS)
    )
    return Key(column.name, likeness.z, followers, is_id and (most > 0.9 or rough.roughness > 0.75))


def _explains(follower: SampledColumn, codes: np.ndarray, labels: np.ndarray) -> bool:
    """Whether the levels' rates just follow this number, as those of a loan's grades follow its interest rate."""
    means = np.bincount(codes + 1, follower.ranks) / np.bincount(codes + 1).clip(1)
    in_order = np.where(codes >= 0, means.argsort().argsort()[codes + 1], -1)
    return label_likeness(in_order, labels, ordered=True).roughness < 0.25


def _some_pairs(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows of one level, paired at random, so that a likeness of neighbours in the file does not count."""
    shuffled = np.argsort(mix(np.arange(len(codes))))
    order = shuffled[np.argsort(codes[shuffled], kind="stable")]
    left, right = order[:-1], order[1:]
    chosen = np.flatnonzero((codes[left] == codes[right]) & (codes[left] >= 0))
    chosen = chosen[:: len(chosen) // _MOST_PAIRS + 1]
    return left[chosen], right[chosen]


def _following(columns: Sequence[SampledColumn], key: SampledColumn, codes: np.ndarray) -> np.ndarray:
    """For each column, 1 if the rows of a level agree on it, and 0 if they are no more alike than chance."""
    left, right = _some_pairs(codes)
    strangers = right[np.argsort(mix(right))]
    next_level = right[codes[right].searchsorted(codes[left], "right").clip(max=len(right) - 1)]

    def distances(column: SampledColumn, partners: np.ndarray) -> np.ndarray:
        if column.is_numeric:
            return (column.ranks[left] - column.ranks[partners]) ** 2
        return (column.codes[left] != column.codes[partners]).astype(np.float64)

    following = np.zeros(len(columns))
    for at, column in enumerate(columns):
        usual = distances(column, strangers)
        if (differing := np.count_nonzero(usual)) < 20:
            continue
        # What was computed from a number, as its square is, hardly changes from one value to the next.
        if key.is_numeric and distances(column, next_level).mean() < 0.15 * usual.mean():
            continue
        ratio = distances(column, right).mean() / usual.mean()
        following[at] = 1 - ratio * (1 + 3 / differing**0.5)  # less what chance could give
    return following


def _comes_and_goes(sample: RowSample, codes: np.ndarray, column: SampledColumn) -> bool:
    """Whether each level lies in one short stretch of the file, or of time."""
    left, right = _some_pairs(codes)
    orders = [np.linspace(0, 1, len(sample)), *(date.ranks for date in sample.dates if date is not column)]
    reach = max(0.04, 1.5 / np.count_nonzero(np.bincount(codes + 1)))
    return any(order.var() > 0.05 and np.quantile(abs(order[left] - order[right]), 0.8) < reach for order in orders)
