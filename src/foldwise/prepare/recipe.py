"""From a point of the grid and the user's settings to what is done with each column. Nothing is learned here."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, get_args

from foldwise.data import limits
from foldwise.errors import FoldwiseError
from foldwise.prepare.binning.rule import METHODS, BinRule
from foldwise.prepare.packed import PackedTable
from foldwise.settings.columns import CategoricalTreatment, ColumnSettings, NumericTreatment, Trend

Encoding = Literal["onehot", "woe", "steps", "flags", "mapping"]

_ENCODINGS = get_args(CategoricalTreatment)
_NO_SETTINGS = ColumnSettings()
_SMOOTH_WIDTH = 1200  # coefficients that `smooth` may spend on all the numeric columns together
_LEAST_ROOM = 6  # with fewer for each column, steps could not show a U, so only curved columns get any
_CURVE_BINS = 12
_CARD_BIN_ROWS = 50
_CARD_TURN_EVIDENCE = 30.0  # a G statistic; the search for cuts alone gives some columns of noise 20
_JUMP_SIGNIFICANCE = 0.999
_MOST_DESIGN_EFFECT = 1.5


@dataclass(frozen=True)
class Recipe:
    numeric: NumericTreatment = "zscore"
    categorical: CategoricalTreatment = "onehot"  # also encodes the bins of a binned numeric column
    bins: int | None = None
    scorecard: bool = False


@dataclass(frozen=True)
class Treatment:
    """A numeric column may get a line and slots. `smooth` has two rules: one for steps, then one for jumps."""

    line: Literal["zscore", "minmax", "none", "smooth"] | None
    encoding: Encoding
    rules: tuple[BinRule, ...] = ()
    special: tuple[float, ...] = ()
    mapping: tuple[tuple[str, float], ...] = ()
    trend: Trend | None = None  # the shape that the fitted effect must have
    caps_thin_slots: bool = False
    needs_curve: bool = False  # the column gets steps only in the folds where it is clearly curved


@dataclass(frozen=True)
class Plan:
    treatments: tuple[tuple[str, Treatment], ...]
    is_adaptive: bool  # whether each column's share of the penalty is learned
    card: CategoricalTreatment | None  # on a scorecard: woe gives a column one coefficient, onehot one for each step

    @property
    def with_trend(self) -> list[str]:
        """The columns whose effect has a given shape."""
        return [name for name, treatment in self.treatments if treatment.trend]


def plan(recipe: Recipe, data: PackedTable, settings: Mapping[str, ColumnSettings]) -> Plan:
    layout, treatments = data.layout, []
    width = len(layout.numeric) + sum(layout.widths.values())
    width += sum(min(len(layout.levels[name]), limits.OWN_LEVELS) for name in layout.categorical)
    limits.check(
        width * data.outputs, limits.COEFFICIENTS, "The model", "coefficients", "drop columns or merge classes"
    )
    room = _SMOOTH_WIDTH // max(len(layout.numeric) * data.outputs, 1)
    base = for_card(BinRule(bins=recipe.bins), data) if recipe.scorecard else BinRule(bins=recipe.bins)
    for name, kind in layout.kinds.items():
        own = settings.get(name, _NO_SETTINGS)
        try:
            if _trend(own) and data.classes > 2:
                raise FoldwiseError(
                    f"a trend needs two classes, but there are {data.classes}; remove it, or merge some."
                )
            if _trend(own) and kind in ("text", "matrix"):
                raise FoldwiseError('a trend needs values that have an order; remove it, or set kind = "numeric".')
            if kind == "numeric":
                # Where rows repeat each other, every customer or lot would pass for a jump.
                may_jump = data.design_effects.get(name, 1.0) < _MOST_DESIGN_EFFECT
                treatments.append((name, _numeric(recipe, own, room, base, may_jump)))
            elif kind == "categorical":
                treatments.append((name, _categorical(recipe, own)))
            if (
                recipe.scorecard
                and kind != "date"
                and (kind in ("text", "matrix") or treatments[-1][1].encoding != "woe")
            ):
                raise FoldwiseError("a scorecard holds only bins; bin the column, or drop it.")
        except FoldwiseError as error:
            raise FoldwiseError(f"Column {name!r}: {error}") from None
    is_adaptive = recipe.numeric == "smooth" or any(one.line == "smooth" for _, one in treatments)
    is_adaptive &= bool(treatments) or len(layout.kinds) > 1  # one text column has none to share the penalty with
    return Plan(tuple(treatments), is_adaptive, recipe.categorical if recipe.scorecard else None)


def for_card(rule: BinRule, data: PackedTable) -> BinRule:
    """Round cuts, and monotone unless a turn is clear. A large table can afford bins under 5%, for its tails."""
    share = min(max(_CARD_BIN_ROWS / data.part_weights.sum(), 0.01), 0.05) if rule.min_share is None else rule.min_share
    trend = rule.trend or ("auto" if data.classes == 2 else "monotone")
    return replace(rule, trend=trend, min_share=share, round_cuts=True, turn_evidence=_CARD_TURN_EVIDENCE)


def binned(
    rule: BinRule, scorecard: bool, data: PackedTable, settings: Mapping[str, ColumnSettings]
) -> list[tuple[str, Treatment]]:
    """Every number and category under one rule, apart from what their own settings say."""
    rules = {
        name: (for_card(rule, data) if scorecard and kind == "numeric" else rule).overridden_by(
            settings.get(name, _NO_SETTINGS)
        )
        for name, kind in data.layout.kinds.items()
        if kind in ("numeric", "categorical")
    }
    return [(name, Treatment(None, "woe", (own,), own.special)) for name, own in rules.items()]


def _trend(settings: ColumnSettings) -> Trend | None:
    return None if settings.trend in ("none", "auto") else settings.trend


def _encoding(recipe: Recipe, own: ColumnSettings) -> Encoding:
    if recipe.scorecard:  # which is screened by weight of evidence, and ordered by it
        return "woe"
    if own.treatment == "onehot" or own.treatment == "woe":
        return own.treatment
    return "woe" if own.trend else recipe.categorical  # one weight for the column keeps the bins' order


@lru_cache(maxsize=1024)  # most columns of a wide table share their settings
def _numeric(recipe: Recipe, own: ColumnSettings, room: int, base: BinRule, may_jump: bool) -> Treatment:
    if own.groups is not None or own.mapping is not None:
        raise FoldwiseError("groups and mapping are for categories, but this column is numeric; give cuts instead.")
    name = recipe.numeric if own.treatment is None or own.treatment in _ENCODINGS else own.treatment
    wants_bins = own.cuts is not None or own.missing_to is not None or own.treatment in _ENCODINGS
    if own.trend or (wants_bins and name not in METHODS):
        name = "optimal"
    if name == "smooth" and room < _LEAST_ROOM and not (own.bins or recipe.bins):
        steps = BinRule("quantile", _CURVE_BINS, special=own.special)
        return Treatment(name, "steps", (steps,), own.special, needs_curve=True)
    if name == "smooth":
        steps = BinRule("quantile", own.bins or recipe.bins or max(min(24, room // 2), 1), special=own.special)
        jumps = BinRule("chimerge", max(min(48, room // 2), 1), significance=_JUMP_SIGNIFICANCE, special=own.special)
        return Treatment(name, "steps", (steps, jumps) if room >= 4 and may_jump else (steps,), own.special)
    if name == "zscore" or name == "minmax" or name == "none":
        return Treatment(name, "flags", special=own.special)
    rule = replace(base, method=name)  # type: ignore[arg-type]
    rules, encoding = (rule.overridden_by(own),), _encoding(recipe, own)
    return Treatment(None, encoding, rules, own.special, trend=_trend(own), caps_thin_slots=recipe.scorecard)


def _categorical(recipe: Recipe, own: ColumnSettings) -> Treatment:
    if own.cuts is not None or own.special:
        raise FoldwiseError('cuts and special are for numbers; give groups instead, or set kind = "numeric".')
    if own.treatment not in (None, *_ENCODINGS, *METHODS):
        raise FoldwiseError(f'{own.treatment} is for numbers; choose onehot or woe, or set kind = "numeric".')
    if own.mapping is not None:
        return Treatment(None, "mapping", mapping=tuple(own.mapping.items()), trend=_trend(own))
    if _trend(own) and own.groups is None:
        raise FoldwiseError('a trend needs levels in an order; give groups or a mapping, or set kind = "numeric".')
    encoding = _encoding(recipe, own)
    asks_for_groups = (own.groups, own.bins, own.min_share, own.missing_to) != (None,) * 4 or own.treatment in METHODS
    rules = (BinRule("optimal").overridden_by(own),) if encoding == "woe" or asks_for_groups else ()
    return Treatment(None, encoding, rules, trend=_trend(own), caps_thin_slots=recipe.scorecard)
