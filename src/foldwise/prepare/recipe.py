"""From a point of the grid and the user's settings to what is done with each column. Nothing is learned here."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, get_args

from foldwise.data import limits
from foldwise.errors import FoldwiseError
from foldwise.prepare.binning.rule import METHODS, BinRule
from foldwise.prepare.columnwise import naming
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
    """The treatments that one point of the grid gives every column by default."""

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
class Preparation:
    """A recipe worked out for one table: the treatment of each column."""

    treatments: tuple[tuple[str, Treatment], ...]
    is_adaptive: bool  # whether each column's share of the penalty is learned
    card: CategoricalTreatment | None  # on a scorecard: woe gives a column one coefficient, onehot one for each step


def plan(recipe: Recipe, data: PackedTable, settings: Mapping[str, ColumnSettings]) -> Preparation:
    layout, treatments = data.layout, []
    width = len(layout.numeric) + sum(layout.widths.values())
    width += sum(min(len(layout.levels[name]), limits.UNPOOLED_LEVELS) for name in layout.categorical)
    if width * data.outputs > limits.COEFFICIENTS:
        raise FoldwiseError("too_many_coefficients", limit=limits.COEFFICIENTS)
    room = _SMOOTH_WIDTH // max(len(layout.numeric) * data.outputs, 1)
    base = for_card(BinRule(bins=recipe.bins), data) if recipe.scorecard else BinRule(bins=recipe.bins)
    for name, kind in layout.kinds.items():
        stated, is_sparse = settings.get(name, _NO_SETTINGS), kind in ("text", "matrix")
        with naming(name):
            if _trend(stated) and data.classes > 2:
                raise FoldwiseError("trend_needs_two_classes", classes=data.classes)
            if _trend(stated) and is_sparse:
                raise FoldwiseError("trend_needs_order")
            if kind == "numeric":
                # Where rows repeat each other, each customer or lot would be mistaken for a jump.
                may_jump = data.design_effects.get(name, 1.0) < _MOST_DESIGN_EFFECT
                treatments.append((name, _numeric(recipe, stated, room, base, may_jump)))
            elif kind == "categorical":
                treatments.append((name, _categorical(recipe, stated)))
            if recipe.scorecard and kind != "date" and (is_sparse or treatments[-1][1].encoding != "woe"):
                raise FoldwiseError("card_needs_bins")
    is_adaptive = recipe.numeric == "smooth" or any(treatment.line == "smooth" for _, treatment in treatments)
    is_adaptive &= bool(treatments) or len(layout.kinds) > 1  # a lone text column has no penalty to share out
    return Preparation(tuple(treatments), is_adaptive, recipe.categorical if recipe.scorecard else None)


def for_card(rule: BinRule, data: PackedTable) -> BinRule:
    """Round cuts, and monotone unless a turn is clear. A large table can afford bins under 5%, for its tails."""
    share = min(max(_CARD_BIN_ROWS / data.part_weights.sum(), 0.01), 0.05) if rule.min_share is None else rule.min_share
    trend = rule.trend or ("auto" if data.classes == 2 else "monotone")
    return replace(rule, trend=trend, min_share=share, round_cuts=True, turn_evidence=_CARD_TURN_EVIDENCE)


def _trend(settings: ColumnSettings) -> Trend | None:
    return None if settings.trend in ("none", "auto") else settings.trend


def _encoding(recipe: Recipe, stated: ColumnSettings) -> Encoding:
    if recipe.scorecard:  # its columns are screened, and their bins ordered, by weight of evidence
        return "woe"
    if stated.treatment == "onehot" or stated.treatment == "woe":
        return stated.treatment
    return "woe" if stated.trend else recipe.categorical  # one weight for the column keeps the bins' order


@lru_cache(maxsize=1024)  # most columns of a wide table share their settings
def _numeric(recipe: Recipe, stated: ColumnSettings, room: int, base: BinRule, may_jump: bool) -> Treatment:
    if stated.groups is not None or stated.mapping is not None:
        raise FoldwiseError("mapping_on_numbers")
    name = recipe.numeric if stated.treatment is None or stated.treatment in _ENCODINGS else stated.treatment
    wants_bins = stated.cuts is not None or stated.missing_to is not None or stated.treatment in _ENCODINGS
    if stated.trend or (wants_bins and name not in METHODS):
        name = "optimal"
    if name == "smooth" and room < _LEAST_ROOM and not (stated.bins or recipe.bins):
        steps = BinRule("quantile", _CURVE_BINS, special=stated.special)
        return Treatment(name, "steps", (steps,), stated.special, needs_curve=True)
    if name == "smooth":
        steps = BinRule("quantile", stated.bins or recipe.bins or max(min(24, room // 2), 1), special=stated.special)
        jumps = BinRule("chimerge", max(min(48, room // 2), 1), significance=_JUMP_SIGNIFICANCE, special=stated.special)
        return Treatment(name, "steps", (steps, jumps) if room >= 4 and may_jump else (steps,), stated.special)
    if name == "zscore" or name == "minmax" or name == "none":
        return Treatment(name, "flags", special=stated.special)
    rule = replace(base, method=name)  # type: ignore[arg-type]
    rules, encoding = (rule.overridden_by(stated),), _encoding(recipe, stated)
    return Treatment(None, encoding, rules, stated.special, trend=_trend(stated), caps_thin_slots=recipe.scorecard)


def _categorical(recipe: Recipe, stated: ColumnSettings) -> Treatment:
    if stated.cuts is not None or stated.special:
        raise FoldwiseError("special_on_categories")
    if stated.treatment not in (None, *_ENCODINGS, *METHODS):
        raise FoldwiseError("treatment_on_categories", treatment=stated.treatment)
    if stated.mapping is not None:
        return Treatment(None, "mapping", mapping=tuple(stated.mapping.items()), trend=_trend(stated))
    if _trend(stated) and stated.groups is None:
        raise FoldwiseError("trend_needs_groups")
    encoding = _encoding(recipe, stated)
    asks_for_groups = (stated.groups, stated.bins, stated.min_share, stated.missing_to) != (
        None,
    ) * 4 or stated.treatment in METHODS
    rules = (BinRule("optimal").overridden_by(stated),) if encoding == "woe" or asks_for_groups else ()
    return Treatment(None, encoding, rules, trend=_trend(stated), caps_thin_slots=recipe.scorecard)
