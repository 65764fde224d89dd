"""A search in the shape of GridSearchCV's `cv_results_`."""

from typing import Any

import numpy as np

from foldwise.search.runner import Search
from foldwise.search.winner import is_tied


def cv_results(search: Search, folds: int) -> dict[str, Any]:
    """A candidate that was skipped, dropped or failed has NaN scores, the last rank, and a note that says why."""
    trials = search.trials
    is_scored = [trial.status == "scored" for trial in trials]
    scores = np.array(
        [trial.scores if scored else np.full(folds, np.nan) for trial, scored in zip(trials, is_scored, strict=True)]
    )
    means = np.where(is_scored, [trial.score for trial in trials], np.nan)
    worst_last = np.where(is_scored, -means.round(12), np.inf)
    keys = sorted({key for trial in trials for key in trial.params})
    return {
        "params": [trial.params for trial in trials],
        **{f"param_{key}": [trial.params.get(key) for trial in trials] for key in keys},
        **{f"split{fold}_test_score": scores[:, fold] for fold in range(folds)},
        "mean_test_score": means,
        "std_test_score": np.where(is_scored, [trial.spread for trial in trials], np.nan),
        "rank_test_score": np.searchsorted(np.sort(worst_last), worst_last) + 1,
        "tied": np.array(
            [scored and is_tied(trial, search.winner) for trial, scored in zip(trials, is_scored, strict=True)]
        ),
        "status": [trial.status for trial in trials],
        "note": [str(trial.note or "") for trial in trials],
    }
