"""Other models' scores on the final model's scale.

A model refitted on more rows is sharper, and its intercept moves, so a threshold would not mean the same for it as for
the folds' models. Each is shifted and stretched until its log-odds have the same mean and spread as the final
model's, each measured on the rows that it was trained on. No label is read.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldwise.core.table import Table
from foldwise.prepare.block import BlockLayout, Packed
from foldwise.prepare.packed import PackedTable
from foldwise.search.held_out import Fitted

_ROWS = 50_000
_TINY = 1e-15


def _log_odds(probabilities: np.ndarray, positive: int) -> tuple[np.ndarray, np.ndarray]:
    """Of the positive class, and the other classes' total probability."""
    others = (probabilities @ (np.arange(probabilities.shape[1]) != positive)).clip(_TINY)
    return np.log(probabilities[:, positive].clip(_TINY) / others), others


@dataclass(frozen=True, eq=False)
class Aligned:
    model: Fitted
    positive: int
    shift: float
    stretch: float

    def probabilities(self, table: Table) -> np.ndarray:
        before = self.model.probabilities(table)
        log_odds, others = _log_odds(before, self.positive)
        odds = np.exp((self.shift + self.stretch * log_odds).clip(-700, 700))
        after = before / (others * (1 + odds))[:, None]
        after[:, self.positive] = odds / (1 + odds)
        return after


def aligned(
    data: PackedTable, models: Sequence[Fitted], trains: np.ndarray, final: Fitted, train: np.ndarray
) -> list[Fitted]:
    assert data.positive is not None
    jobs = [(final, train), *zip(models, trains, strict=True)]
    weights, sums, squares = data.blocks.sum(_sums, data.layout, jobs, data.positive, _ROWS / data.rows).T
    means = sums / weights
    spreads = np.sqrt((squares / weights - means**2).clip(0.0))
    spreads[spreads < 1e-6] = 0.0  # rounding error on a model that gives every row the base rate
    stretches = np.divide(spreads[0], spreads, out=np.zeros(len(jobs)), where=spreads > 0)
    return [
        Aligned(model, data.positive, means[0] - stretch * mean, stretch)
        for model, mean, stretch in zip(models, means[1:], stretches[1:], strict=True)
    ]


def _sums(
    block: Packed, layout: BlockLayout, jobs: list[tuple[Fitted, np.ndarray]], positive: int, share: float
) -> np.ndarray:
    rows = block if share >= 1 else block.take(np.flatnonzero(block.draws < share))
    sums = np.zeros((len(jobs), 3))
    for total, (model, train) in zip(sums, jobs if len(rows.labels) else (), strict=False):
        log_odds, weights = _log_odds(model.probabilities(layout.table(rows)), positive)[0], rows.weights_in(train)
        total[:] = weights.sum(), weights @ log_odds, weights @ log_odds**2
    return sums
