"""A search as rows, best first."""

import math

from foldwise.messages.message import Message
from foldwise.search.grid import Regression
from foldwise.search.runner import Search
from foldwise.search.trials import Trial
from foldwise.search.winner import is_tied
from foldwise.study.result import LeaderboardRow


def leaderboard(search: Search) -> list[LeaderboardRow]:
    """`tied` marks a candidate that cannot be told from the winner. A dropped one has no score, as it saw one fold."""
    scored = sorted((trial for trial in search.trials if trial.status == "scored"), key=lambda trial: -trial.score)
    rows = [_row(trial, rank, search.winner) for rank, trial in enumerate(scored, start=1)]
    return rows + [_row(trial, None, search.winner) for trial in search.trials if trial.status != "scored"]


def _row(trial: Trial, rank: int | None, winner: Trial) -> LeaderboardRow:
    recipe, model = trial.candidate.recipe, trial.candidate.model
    regression = model if isinstance(model, Regression) else None
    return LeaderboardRow(
        rank=rank,
        model=trial.candidate.challenger or "logistic",
        numeric=recipe.numeric,
        categorical=recipe.categorical,
        bins=recipe.bins,
        penalty=regression.penalty if regression else None,
        l1_ratio=regression.l1_ratio if regression and regression.penalty == "elasticnet" else None,
        C=trial.C if trial.C and math.isfinite(trial.C) else None,
        solver=regression.solver if regression else None,
        score=trial.score if rank else None,
        score_std=trial.spread if rank else None,
        coefficients=trial.fit.size if trial.fit else None,
        chosen=trial is winner,
        tied=rank is not None and is_tied(trial, winner),
        status=trial.status,
        note=trial.note or (None if trial.fit and trial.fit.converged else Message("candidate_not_converged")),
    )
