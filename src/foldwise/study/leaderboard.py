"""A search as rows, best first."""

import math
from typing import Any

from foldwise.search.grid import Regression
from foldwise.search.runner import Search
from foldwise.search.trials import Trial
from foldwise.search.winner import is_tied


def described(trial: Trial) -> dict[str, Any]:
    recipe, model = trial.candidate.recipe, trial.candidate.model
    own = model if isinstance(model, Regression) else None
    return {
        "model": trial.candidate.challenger or "logistic",
        "numeric": recipe.numeric,
        "categorical": recipe.categorical,
        "bins": recipe.bins,
        "penalty": own and own.penalty,
        "l1_ratio": own.l1_ratio if own and own.penalty == "elasticnet" else None,
        "C": trial.C if trial.C and math.isfinite(trial.C) else None,
        "solver": own and own.solver,
    }


def leaderboard(search: Search) -> list[dict[str, Any]]:
    """`tied` marks a candidate that cannot be told from the winner. A dropped one has no score, as it saw one fold."""
    scored = sorted((trial for trial in search.trials if trial.status == "scored"), key=lambda trial: -trial.score)
    others = [trial for trial in search.trials if trial.status != "scored"]
    rows = []
    for rank, trial in enumerate(scored + others, start=1):
        is_scored = trial.status == "scored"
        rows.append(
            {
                "rank": rank if is_scored else None,
                **described(trial),
                "score": trial.score if is_scored else None,
                "score_std": trial.spread if is_scored else None,
                "coefficients": trial.fit and trial.fit.size,
                "chosen": trial is search.winner,
                "tied": is_scored and is_tied(trial, search.winner),
                "status": trial.status,
                "note": trial.note or (None if trial.fit and trial.fit.converged else "Did not converge."),
            }
        )
    return rows
