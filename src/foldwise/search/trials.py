"""Scoring the candidates that share one preparation."""

import math
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from foldwise.core.counts import tally
from foldwise.core.hashing import BUCKETS
from foldwise.errors import FoldwiseError
from foldwise.linear.path import walk
from foldwise.messages.message import Message
from foldwise.prepare.block import Packed
from foldwise.search.branch import Branch, Fit, Task
from foldwise.search.grid import Candidate, Regression
from foldwise.search.held_out import outcomes


@dataclass(frozen=True, eq=False)
class Trial:
    candidate: Candidate
    C: float | None
    status: Literal["scored", "dropped", "skipped", "failed"]
    note: Message | None = None  # why it was not scored
    fit: Fit | None = None
    scores: np.ndarray = field(default_factory=lambda: np.empty(0))  # for each fold
    pieces: np.ndarray = field(default_factory=lambda: np.empty(0))  # independent parts of the score, to pair up

    @property
    def score(self) -> float:
        """The mean over the folds on which the score is defined."""
        defined = self.scores[~np.isnan(self.scores)]
        return float(defined.mean()) if len(defined) else math.nan

    @property
    def spread(self) -> float:
        return math.nan if math.isnan(self.score) else float(np.nanstd(self.scores))

    @property
    def params(self) -> dict[str, Any]:
        stated = self.candidate.stated
        return stated if self.C is None or "C" in stated or math.isinf(self.C) else {**stated, "C": self.C}


class FoldScorer:
    """Scores fits on the parts that each fold held out."""

    def __init__(self, task: Task, tests: np.ndarray) -> None:
        self._task, self._tests = task, tests
        self._weights = task.data.blocks.sum(_bucket_weights, tests)

    def trial(self, candidate: Candidate, C: float | None, fit: Fit) -> tuple[Trial, float]:
        """The trial, and its log loss as a score."""
        task, tests, weights = self._task, self._tests, self._weights
        models = fit.models() if task.scorer or not fit.held_out_losses else []
        if fit.held_out_losses:
            losses = fit.held_out_losses(tests)
        else:
            losses = np.array([outcome.losses for outcome in outcomes(task.data, models, tests)])
        by_loss = -losses.sum(axis=1) / weights.sum(axis=1)
        if task.scorer:
            scores = pieces = np.array(task.scorer(models, tests), float)
        else:
            used = weights.any(axis=0)
            scores, pieces = by_loss, -losses.sum(axis=0)[used] * used.sum() / weights.sum()
        # Dropping `held_out_losses` frees the solver and its bin codes.
        trial = Trial(candidate, C, "scored", None, replace(fit, held_out_losses=None), scores, pieces)
        if math.isnan(trial.score):
            trial = replace(trial, status="failed", note=Message("score_undefined"))
        return trial, float(by_loss.mean())


def _bucket_weights(block: Packed, tests: np.ndarray) -> np.ndarray:
    by_part = tally(block.parts, tests.shape[1], block.buckets, BUCKETS, block.weights)
    return tests @ by_part


def run(branch: Branch, candidates: list[Candidate], scorer: FoldScorer, tolerance: float) -> list[Trial]:
    """A candidate that cannot be fitted or scored is listed with the reason, and the others go on."""
    paths: dict[object, list[Candidate]] = {}
    for candidate in candidates:
        paths.setdefault(candidate.model if isinstance(candidate.model, Regression) else candidate, []).append(
            candidate
        )
    trials: list[Trial] = []
    for path in paths.values():
        model = path[0].model
        if isinstance(model, Regression) and model.conflict:
            trials += [Trial(candidate, candidate.C, "skipped", model.conflict) for candidate in path]
            continue
        try:
            if isinstance(model, Regression):
                _run_path(branch, path, scorer, tolerance, trials)
            else:
                trials.append(scorer.trial(path[0], None, branch.estimator(model))[0])
        except (ValueError, TypeError, ArithmeticError) as error:
            done = {trial.candidate for trial in trials}
            note = error.message if isinstance(error, FoldwiseError) else Message("as_written", text=str(error).strip())
            trials += [Trial(candidate, candidate.C, "failed", note) for candidate in path if candidate not in done]
    return trials


def _run_path(branch: Branch, path: list[Candidate], scorer: FoldScorer, tolerance: float, trials: list[Trial]) -> None:
    model = path[0].model
    fit = branch.path(model, tolerance)

    def visit(candidate: Candidate, C: float) -> tuple[float, float]:
        trial, by_loss = scorer.trial(candidate, C, fit(C))
        trials.append(trial)
        return trial.score, by_loss

    for candidate in sorted(path, key=lambda candidate: candidate.C or 0.0):
        if candidate.C is None:
            walk(branch.span(model), partial(visit, candidate), may_descend=model.l1_ratio < 1)
        else:
            visit(candidate, candidate.C)
