"""Fitted models on the rows that their folds held out, and the scores that rank them."""

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, NamedTuple, Protocol, cast

import numpy as np

from foldwise.core.table import Table
from foldwise.errors import FoldwiseError, check_choice
from foldwise.metrics.confusion import Confusion
from foldwise.metrics.outcome import Outcome, OutcomeRule
from foldwise.prepare.block import BlockLayout, Packed
from foldwise.prepare.packed import PackedTable

LOG_LOSS = "neg_log_loss"


class Fitted(Protocol):
    def probabilities(self, table: Table) -> np.ndarray: ...


# One score for each fold, higher being better, from the folds' models and the parts that each held out.
Scorer = Callable[[Sequence[Fitted], np.ndarray], list[float]]


class Predicted(NamedTuple):
    order: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    probabilities: np.ndarray


def _scored(block: Packed, layout: BlockLayout, model: Fitted, test: np.ndarray) -> tuple[Packed, np.ndarray] | None:
    rows = block.within(test)
    return (rows, model.probabilities(layout.table(rows))) if len(rows.labels) else None


def _outcomes(
    block: Packed, layout: BlockLayout, jobs: list[tuple[Fitted, np.ndarray, OutcomeRule]]
) -> list[Outcome | None]:
    scored = ((_scored(block, layout, model, test), judge) for model, test, judge in jobs)
    return [pair and judge.outcome(pair[1], pair[0].labels, pair[0].weights, pair[0].buckets) for pair, judge in scored]


def outcomes(
    data: PackedTable, models: Sequence[Fitted], tests: np.ndarray, thresholds: Sequence[float | None] | None = None
) -> list[Outcome]:
    judges = [OutcomeRule(data.positive, threshold, data.rows) for threshold in thresholds or [None] * len(models)]
    sums = data.blocks.sum(_outcomes, data.layout, list(zip(models, tests, judges, strict=True)))
    return cast(list[Outcome], sums)  # every fold tests some row


def pooled(data: PackedTable, models: Sequence[Fitted], tests: np.ndarray) -> Outcome:
    return reduce(operator.add, outcomes(data, models, tests))


def _predicted(block: Packed, layout: BlockLayout, jobs: list[tuple[Fitted, np.ndarray]]) -> list[Predicted | None]:
    scored = (_scored(block, layout, model, test) for model, test in jobs)
    return [pair and Predicted(pair[0].order, pair[0].labels, pair[0].weights, pair[1]) for pair in scored]


def predicted(data: PackedTable, models: Sequence[Fitted], tests: np.ndarray) -> list[Predicted]:
    """Row by row, so only for a table in memory."""
    by_block = data.blocks.each(_predicted, data.layout, list(zip(models, tests, strict=True)))
    return [
        Predicted(*map(np.concatenate, zip(*filter(None, fold), strict=True))) for fold in zip(*by_block, strict=True)
    ]


_SUMMED: dict[str, Callable[[Outcome], float]] = {
    "accuracy": lambda outcome: Confusion(outcome.confusion.sum(axis=0)).accuracy,
    "roc_auc": lambda outcome: float(np.mean([scores.ranking().roc_auc for scores in outcome.scores])),
    "average_precision": lambda outcome: float(
        np.mean([scores.ranking().average_precision for scores in outcome.scores])
    ),
}


def check_scoring(name: str, in_memory: bool) -> None:
    if name == LOG_LOSS or name in _SUMMED:
        return
    from sklearn.metrics import get_scorer_names

    check_choice("scoring", name, get_scorer_names())
    if not in_memory:
        raise FoldwiseError("scoring_needs_memory", name=name, choices=", ".join([LOG_LOSS, *_SUMMED]))


def named_scorer(name: str, data: PackedTable) -> Scorer | None:
    """None for log loss, which the solver's own pass gives."""
    check_scoring(name, data.blocks.in_memory)
    if name == LOG_LOSS:
        return None
    if name in _SUMMED:
        return lambda models, tests: [_SUMMED[name](fold) for fold in outcomes(data, models, tests)]
    from foldwise.search.scorers import score

    def scorer(models: Sequence[Fitted], tests: np.ndarray) -> list[Any]:
        rows = predicted(data, models, tests)
        return [score(name, fold.probabilities, fold.labels, fold.weights, data.positive) for fold in rows]

    return scorer
