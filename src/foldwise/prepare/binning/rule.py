"""How a column is to be binned: the method, its limits, and whatever the user has fixed."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple, get_args

from foldwise.core.table import level_text
from foldwise.errors import FoldwiseError, check_choice
from foldwise.messages.message import Message
from foldwise.settings.columns import ColumnSettings, Trend

Method = Literal["width", "quantile", "chimerge", "optimal"]
METHODS: tuple[Method, ...] = get_args(Method)
MOST_BINS = 256


class Limits(NamedTuple):
    """A rule's limits with the defaults filled in."""

    bins: int
    min_share: float
    significance: float
    trend: Trend


@dataclass(frozen=True)
class BinRule:
    """None leaves a limit to the method's default. Lists are accepted, and kept as tuples."""

    method: Method = "optimal"
    bins: int | None = None
    min_share: float | None = None  # of all rows, missing and special ones included
    significance: float | None = None
    trend: Trend | None = None
    cuts: tuple[float, ...] | None = None
    special: tuple[float, ...] = ()
    groups: tuple[tuple[str, ...], ...] | None = None
    missing_to: int | None = None
    round_cuts: bool = False
    turn_evidence: float = 0.0  # the G statistic that a turn needs under the trend "auto"

    def __post_init__(self) -> None:
        check_choice(Message("binning_method"), self.method, METHODS)
        if self.trend is not None:
            check_choice("trend", self.trend, get_args(Trend))
        _check_range("bad_bins", self.bins, Integral, 1, MOST_BINS + 1)
        _check_range("bad_min_share", self.min_share, Real, 0, 1)
        _check_range("bad_significance", self.significance, Real, 0, 1)
        _check_range("bad_missing_to", self.missing_to, Integral, 0, math.inf)
        object.__setattr__(self, "special", tuple(dict.fromkeys(_numbers("special", self.special))))
        if self.cuts is not None:
            object.__setattr__(self, "cuts", _numbers("cuts", self.cuts))
            if any(low >= high for low, high in pairwise(self.cuts)):
                raise FoldwiseError("cuts_not_rising", cuts=self.cuts)
        if self.groups is not None:
            object.__setattr__(self, "groups", _spelled(self.groups))

    @property
    def supervised(self) -> bool:
        """Whether learning reads the target."""
        return self.method in ("chimerge", "optimal") and self.cuts is None and self.groups is None

    @property
    def cells(self) -> int:
        """How many fine cells to count in. Few leave a cut room to be round; many let optimal cuts be refined."""
        return 128 if self.round_cuts else 2000 if self.method == "optimal" else MOST_BINS

    def limits(self, categorical: bool = False) -> Limits:
        # A floor on size would merge away a small level with a strong signal; rare levels are pooled instead.
        usual_share = 0.0 if categorical else 0.05
        if self.method == "optimal":
            min_share = usual_share if self.min_share is None else self.min_share
            return Limits(self.bins or 10, min_share, 0.0, self.trend or "auto")
        if self.method == "chimerge" and (self.bins, self.min_share, self.significance) == (None, None, None):
            return Limits(10, usual_share, 0.95, "none")
        usual_bins = MOST_BINS if categorical or self.method == "chimerge" else 10
        return Limits(int(self.bins or usual_bins), self.min_share or 0.0, self.significance or 0.0, "none")

    def overridden_by(self, settings: ColumnSettings) -> BinRule:
        """This rule, with whatever the column's own settings state. A treatment that is not a binning is ignored."""
        names = ("bins", "min_share", "significance", "trend", "cuts", "groups", "missing_to")
        stated = {name: value for name in names if (value := getattr(settings, name)) is not None}
        if settings.treatment in METHODS:
            stated["method"] = settings.treatment
        if settings.special:
            stated["special"] = settings.special
        return replace(self, **stated) if stated else self


def _check_range(fault: str, value: Any, kind: type, least: float, beyond: float) -> None:
    if value is not None and not (issubclass(type(value), kind) and least <= value < beyond):
        raise FoldwiseError(fault, given=value)


def _is_list(given: object) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str)


def _numbers(name: str, given: Any) -> tuple[float, ...]:
    if not (_is_list(given) and all(isinstance(item, Real) and math.isfinite(item) for item in given)):
        raise FoldwiseError("not_finite_numbers", name=name, given=given)
    return tuple(map(float, given))


def _spelled(groups: Any) -> tuple[tuple[str, ...], ...]:
    if not (_is_list(groups) and all(_is_list(group) and len(group) for group in groups)):
        raise FoldwiseError("bad_groups", given=groups)
    spelled = tuple(tuple(level_text(level) or "" for level in group) for group in groups)
    uses = Counter(chain.from_iterable(spelled))
    if "" in uses:
        raise FoldwiseError("missing_in_group")
    if repeated := [level for level, count in uses.items() if count > 1]:
        raise FoldwiseError("level_in_two_groups", levels=repeated)
    return spelled
