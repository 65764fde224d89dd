"""Which trial wins. Trials are compared on the same rows, so the noise of a gap is that of paired differences."""

import math
from collections.abc import Iterable

import numpy as np
from scipy.special import stdtrit

from foldwise.errors import FoldwiseError
from foldwise.prepare.recipe import Recipe
from foldwise.search.trials import Trial

# How far a candidate may trail and still cost nothing, as shares of the score: on average, and at the 95% bound.
_SEEN_COST, _POSSIBLE_COST = 3e-4, 3e-3


def contenders(trials: Iterable[Trial]) -> list[Trial]:
    return [trial for trial in trials if trial.status == "scored" and not trial.candidate.challenger]


def _gap(trial: Trial, other: Trial) -> tuple[float, float]:
    """How much better `trial` scores, and half the width of the 95% interval of that."""
    gaps = trial.pieces - other.pieces
    gaps = gaps[~np.isnan(gaps)]
    if len(gaps) < 2:
        return 0.0, math.inf
    return float(gaps.mean()), float(stdtrit(len(gaps) - 1, 0.975) * gaps.std(ddof=1) / math.sqrt(len(gaps)))


def is_tied(trial: Trial, other: Trial) -> bool:
    gap, margin = _gap(trial, other)
    return abs(gap) <= margin


def _costs_nothing(trial: Trial, other: Trial) -> bool:
    gap, margin = _gap(trial, other)
    size = abs(other.score)
    return trial is other or min(gap + _SEEN_COST * size, gap - margin + _POSSIBLE_COST * size) >= 0


def _best(trials: list[Trial]) -> Trial:
    return max(trials, key=lambda trial: round(trial.score, 12))  # the first of equals, as in GridSearchCV


def _is_flexible(recipe: Recipe) -> bool:
    return recipe.categorical == "onehot" if recipe.scorecard else recipe.numeric == "smooth"


def choose(trials: list[Trial], prefer_simple: bool) -> Trial:
    """The best score; or, with judgement, the simplest candidate that is shown to cost nothing against the best.

    `smooth` adapts itself to each column, and on small tables a rival that leads it by luck does worse on new data.
    So with judgement a rival, too, must be shown to cost nothing against `smooth`, or against a card of free steps.
    """
    scored = contenders(trials)
    if not scored:
        raise FoldwiseError("nothing_fitted", cause=trials[0].note or "")
    # A score that is undefined on a fold where a rival's is defined has failed there.
    defined = [np.count_nonzero(~np.isnan(trial.scores)) for trial in scored]
    scored = [trial for trial, folds in zip(scored, defined, strict=True) if folds == max(defined)]
    if not prefer_simple:
        return _best(scored)
    if flexible := [trial for trial in scored if _is_flexible(trial.candidate.recipe)]:
        incumbent = _best(flexible)
        scored = [trial for trial in scored if _costs_nothing(trial, incumbent)]
    best = _best(scored)
    as_good = [trial for trial in scored if _costs_nothing(trial, best)]
    return min(as_good, key=lambda trial: (trial.fit and trial.fit.size, -trial.score))
