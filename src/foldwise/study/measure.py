"""A finished model on labelled rows from elsewhere: a test file, or later data."""

import numpy as np

from foldwise.checks.units import by_group
from foldwise.core.hashing import bucket_of
from foldwise.core.model import Model
from foldwise.core.table import Rows
from foldwise.data.inference.labelled import Labelled
from foldwise.errors import FoldwiseError
from foldwise.messages.message import Message
from foldwise.metrics.intervals import Interval, estimate
from foldwise.metrics.outcome import Outcome, OutcomeRule
from foldwise.search.parts import census
from foldwise.study.result import Finding


def measure(model: Model, labelled: Labelled) -> tuple[list[Outcome], dict[str, Interval]]:
    outcome = labelled.blocks.sum(_outcome, model, OutcomeRule(model.positive, model.threshold, labelled.rows))
    if not outcome.confusion.any():
        raise FoldwiseError("nothing_to_measure")
    evidence = census(labelled.blocks, by_group, labelled.class_rows).evidence(outcome.confusion.sum(axis=(0, 2)))
    return [outcome], estimate([outcome], model.positive, evidence.of_scores(outcome, model.positive))


def _outcome(rows: Rows, model: Model, judge: OutcomeRule) -> Outcome:
    known = np.flatnonzero(rows.labels >= 0)
    buckets = bucket_of(by_group(rows)[known])
    return judge.outcome(model.probabilities(rows.table)[known], rows.labels[known], rows.weights[known], buckets)


def unseen_labels(labelled: Labelled) -> list[Finding]:
    if not labelled.unseen:
        return []
    message = Message("labels_not_scored", count=sum(labelled.unseen.values()), labels=list(labelled.unseen))
    return [Finding("unseen_label", None, message)]
