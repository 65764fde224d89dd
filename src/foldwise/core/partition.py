"""The one answer to "which bin?"."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property
from itertools import pairwise, product
from math import isfinite
from operator import lt
from typing import Any

import msgspec
import numpy as np

from foldwise.core.table import Categories, Column, Numbers, Pair

MISSING_LABEL = "(missing)"
UNSEEN_LABEL = "(unseen)"

Locator = Callable[[np.ndarray, np.ndarray], np.ndarray]


def number_text(value: float) -> str:
    """The shortest text that reads back as exactly this float, so a printed cut is the real cut."""
    return repr(float(value) + 0.0).removesuffix(".0")


def cuts_below(cuts: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each value, how many cuts lie strictly below it. Any number will do for NaN."""
    if len(cuts) > 100 or len(values) < 2000:
        return np.searchsorted(cuts, values, side="left").astype(np.int32)
    # On many rows, vector comparisons beat a binary search, whose branches cannot be predicted.
    values = np.ascontiguousarray(values)
    below = np.zeros(len(values), np.uint8)
    for cut in cuts:
        below += (values > cut).view(np.uint8)
    return below.astype(np.int32)


class _Slots(msgspec.Struct, frozen=True, kw_only=True, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    """Slots are the ordinary bins, then the extra ones, then missing, unless `missing_to` names a bin for it."""

    missing_to: int | None = None

    def __post_init__(self) -> None:
        if self.missing_to is not None and not 0 <= self.missing_to < self.bins:
            raise ValueError(f"missing values go to bin {self.missing_to}, but the bins are 0 to {self.bins - 1}")

    @property
    def bins(self) -> int:
        raise NotImplementedError

    @property
    def _extras(self) -> list[str]:
        raise NotImplementedError

    def _bin_labels(self) -> list[str]:
        raise NotImplementedError

    @cached_property
    def size(self) -> int:
        return self.bins + len(self._extras) + (self.missing_to is None)

    @property
    def missing_slot(self) -> int:
        return self.size - 1 if self.missing_to is None else self.missing_to

    def labels(self) -> list[str]:
        labels = self._bin_labels() + self._extras
        if self.missing_to is None:
            return [*labels, MISSING_LABEL]
        labels[self.missing_to] += f", {MISSING_LABEL}"
        return labels


class Intervals(_Slots, frozen=True, tag="intervals"):
    """Bin i holds cuts[i-1] < x <= cuts[i]. Each special code has a slot of its own, whatever range it lies in."""

    cuts: tuple[float, ...] = ()
    special: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if not (all(map(isfinite, self.cuts + self.special)) and all(map(lt, self.cuts, self.cuts[1:]))):
            raise ValueError("cuts must be finite and rising, and special codes finite")
        if len(set(self.special)) < len(self.special):
            raise ValueError("a special code is listed twice")
        super().__post_init__()

    @cached_property
    def edges(self) -> np.ndarray:
        return np.array(self.cuts, dtype=np.float64)

    @property
    def bins(self) -> int:
        return len(self.cuts) + 1

    @property
    def _extras(self) -> list[str]:
        return [f"= {number_text(code)}" for code in self.special]

    def _bin_labels(self) -> list[str]:
        ends = ["-inf", *map(number_text, self.cuts), "inf"]
        return [f"({low}, {high}{')' if high == 'inf' else ']'}" for low, high in pairwise(ends)]

    def assign(self, column: Column, locate: Locator = cuts_below) -> np.ndarray:
        """Each row's slot, as int32. Training passes a compiled `locate`; scoring must start without Numba."""
        assert isinstance(column, Numbers)
        slots = locate(self.edges, column.values)
        for slot, code in enumerate(self.special, start=self.bins):
            slots[column.values == code] = slot
        slots[np.isnan(column.values)] = self.missing_slot
        return slots

    def slot(self, value: Any) -> int:
        """`assign` for one float."""
        if value != value:
            return self.missing_slot
        return self.bins + self.special.index(value) if value in self.special else bisect_left(self.cuts, value)


class Groups(_Slots, frozen=True, tag="groups"):
    """Bin i holds the levels groups[i]. Any other level goes to the unseen slot."""

    groups: tuple[tuple[str, ...], ...] = ()

    def __post_init__(self) -> None:
        if len(self.slot_of_level) < sum(map(len, self.groups)):
            raise ValueError("a level is listed in two groups")
        super().__post_init__()

    @cached_property
    def slot_of_level(self) -> dict[str, int]:
        return {level: slot for slot, group in enumerate(self.groups) for level in group}

    @property
    def bins(self) -> int:
        return len(self.groups)

    @property
    def unseen_slot(self) -> int:
        return self.bins

    @property
    def _extras(self) -> list[str]:
        return [UNSEEN_LABEL]

    def _bin_labels(self) -> list[str]:
        return [", ".join(group) for group in self.groups]

    def assign(self, column: Column, locate: Locator = cuts_below) -> np.ndarray:
        """Each row's slot, as int32."""
        assert isinstance(column, Categories)
        known, unseen = self.slot_of_level.get, self.unseen_slot
        slots = [known(level, unseen) for level in column.levels]
        return np.array([*slots, self.missing_slot], np.int32).take(column.codes)  # code -1 takes the last

    def slot(self, value: Any) -> int:
        """`assign` for one level, or None."""
        return self.missing_slot if value is None else self.slot_of_level.get(value, len(self.groups))


Partition = Intervals | Groups


class Cross(msgspec.Struct, frozen=True, tag="cross", forbid_unknown_fields=True):
    """A partition of two inputs. Its slot is first_slot * second.size + second_slot."""

    first: Partition
    second: Partition

    @property
    def size(self) -> int:
        return self.first.size * self.second.size

    def labels(self) -> list[str]:
        return [" × ".join(pair) for pair in product(self.first.labels(), self.second.labels())]

    def assign(self, column: Column, locate: Locator = cuts_below) -> np.ndarray:
        assert isinstance(column, Pair)
        return self.first.assign(column.first, locate) * self.second.size + self.second.assign(column.second, locate)

    def slot(self, value: Any) -> int:
        """`assign` for one pair of values."""
        return self.first.slot(value[0]) * self.second.size + self.second.slot(value[1])
