"""A model on a whole table: probabilities, points and reasons."""

from collections.abc import Callable

import numpy as np

from foldwise.blocks.threads import in_parallel
from foldwise.core.model import Model
from foldwise.core.table import Table

_RUN = 40_000  # rows whose temporary arrays stay in cache


def _in_runs(work: Callable[[Table], np.ndarray], table: Table) -> np.ndarray:
    starts = range(0, max(table.rows, 1), _RUN)
    return np.concatenate(list(in_parallel(lambda start: work(table.take(slice(start, start + _RUN))), starts)))


def probabilities(model: Model, table: Table) -> np.ndarray:
    return _in_runs(model.probabilities, table)


def points(model: Model, table: Table) -> np.ndarray:
    assert model.scale is not None
    return model.scale.score(_in_runs(model.log_odds, table)[:, 0])


def reasons(model: Model, table: Table, count: int) -> np.ndarray:
    """(rows, count) names of the columns that raise each row's risk most above the average; None past the last."""

    def ranked(run: Table) -> np.ndarray:
        if model.positive is None:  # then the reasons are those for the predicted class
            toward = model.probabilities(run).argmax(axis=1)
        else:
            toward = np.full(run.rows, model.positive)
        raised = [
            effect[:, 0] if model.link == "logit" else effect[np.arange(run.rows), toward] - effect.mean(axis=1)
            for _, effect in model.effects(run)
        ]
        padded = np.column_stack([*raised, np.zeros((run.rows, count))])
        order = np.argsort(-padded, axis=1, kind="stable")[:, :count]
        return np.where(np.take_along_axis(padded, order, axis=1) > 1e-12, order, -1)

    return np.array([*model.terms_by_column(), None], object)[_in_runs(ranked, table)]
