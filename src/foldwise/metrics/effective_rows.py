"""How many independent rows the rows of each class are worth.

Rows of one group are correlated. At worst a group is worth one row, and at best each row counts. Where in
between is measured: whole groups fall into buckets, and buckets differ more than chance allows if groups matter.
"""

from dataclasses import dataclass

import numpy as np

from foldwise.metrics.outcome import Outcome


@dataclass(frozen=True, eq=False)
class EffectiveRows:
    """For each class, Kish's effective count per unit of weight."""

    groups: np.ndarray
    rows: np.ndarray

    def of_scores(self, outcome: Outcome, positive: int | None) -> np.ndarray:
        """For figures within a class, such as recall, where only the correlation of scores in a group matters."""
        if (self.groups >= self.rows).all():
            return self.rows
        if positive is None:
            worth = np.array([_worth_in_rows(scores.by_bucket()[:, :, 1]) for scores in outcome.scores])
            weights = outcome.confusion.sum(axis=(0, 2))
        else:
            counts, is_positive = outcome.scores[0].by_bucket(), (np.arange(len(self.rows)) == positive).astype(int)
            worth = np.array([_worth_in_rows(counts[:, :, side]) for side in (0, 1)])[is_positive]
            weights = counts.sum(axis=(0, 1))[is_positive]
        return np.clip(worth / np.where(weights > 0, weights, 1.0), self.groups, self.rows)

    def of_labels(self, outcome: Outcome, positive: int) -> np.ndarray:
        """For figures that also depend on how common the positive class is, such as precision."""
        per_weight = self.of_scores(outcome, positive)
        if (self.groups >= self.rows).all():
            return per_weight
        by_bucket = outcome.confusion.sum(axis=2)
        by_bucket = by_bucket[by_bucket.any(axis=1)]
        hits, others = by_bucket[:, positive], by_bucket.sum(axis=1) - by_bucket[:, positive]
        # The variance of the log-odds of the class, as seen and as independent rows would have it.
        seen = _cautious_sum_of_squares(hits / hits.sum() - others / others.sum())
        rows = by_bucket.sum(axis=0) * self.rows
        usual = 1 / rows[positive] + 1 / (rows.sum() - rows[positive])
        return np.clip(self.rows * usual / max(seen, usual), self.groups, per_weight)


def _worth_in_rows(counts: np.ndarray) -> float:
    """From (buckets, cells of rising score): how many independent rows would give as steady a mean rank."""
    counts = counts[counts.any(axis=1)]
    if len(counts) < 3:
        return 0.0
    shares = counts.sum(axis=0) / counts.sum()
    ranks = shares.cumsum() - shares / 2 - 0.5
    return float(shares @ ranks**2 / max(_cautious_sum_of_squares(counts @ ranks / counts.sum()), 1e-300))


def _cautious_sum_of_squares(deviations: np.ndarray) -> float:
    """A standard error more than was seen, since a few buckets can agree by luck."""
    freedom = max(len(deviations) - 1, 1)
    return float(deviations @ deviations * (1 + 1 / freedom) * (1 + np.sqrt(2 / freedom)))
