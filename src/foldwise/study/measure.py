"""A finished model on labelled rows from elsewhere: a test file, or later data."""

import numpy as np

from foldwise.core.hashing import bucket_of
from foldwise.core.model import Model
from foldwise.core.table import Rows
from foldwise.data.scoring import Labelled
from foldwise.errors import FoldwiseError, listing
from foldwise.metrics.intervals import Interval, estimate
from foldwise.metrics.outcome import Judge, Outcome
from foldwise.search.parts import Units, census
from foldwise.study.leaks import Finding


def measure(model: Model, labelled: Labelled) -> tuple[Outcome, dict[str, Interval]]:
    outcome = labelled.blocks.sum(_outcome, model, Judge(model.positive, model.threshold, labelled.rows))
    if not outcome.confusion.any():
        raise FoldwiseError("Every labelled row has a weight of 0, so there is nothing to measure; check --weight.")
    independent = census(labelled.blocks, Units(), labelled.class_rows).independent_rows()
    weights = outcome.confusion.sum(axis=(0, 2))
    return outcome, estimate([outcome], model.positive, independent / np.where(weights > 0, weights, 1.0))


def _outcome(rows: Rows, model: Model, judge: Judge) -> Outcome:
    known = np.flatnonzero(rows.labels >= 0)
    buckets = bucket_of(Units().keys(rows)[known])
    return judge.outcome(model.probabilities(rows.table)[known], rows.labels[known], rows.weights[known], buckets)


def unseen_labels(labelled: Labelled) -> list[Finding]:
    if not labelled.unseen:
        return []
    rows = sum(labelled.unseen.values())
    message = f"{rows:,} rows have a label that training never saw ({listing(labelled.unseen)}), and were not scored."
    return [Finding("unseen_label", None, message)]
