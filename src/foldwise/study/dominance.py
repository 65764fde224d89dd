"""Which few columns make a model all but perfect, and how good it is without them."""

from collections.abc import Iterator
from dataclasses import replace

from foldwise.core.model import Model
from foldwise.messages.message import Message
from foldwise.search.grid import Grid
from foldwise.study.nested import cross_validated
from foldwise.study.procedure import Procedure, SelectedModel
from foldwise.study.profile import profile
from foldwise.study.result import Finding

_MOST_COLUMNS = 5
_STILL_PERFECT = 0.98


def about_dominance(
    procedure: Procedure, final: SelectedModel, importance: dict[str, float], auc: float
) -> Iterator[Finding]:
    """The strongest column is left out and the winner fitted again, until it is no longer so good."""
    data, grid = procedure.task.data, Grid([final.search.winner.candidate])
    # With many classes the mean AUC is high anyway, since most classes are easily told from the rest.
    if not auc >= (0.99 if data.classes == 2 else 0.999):
        return
    removed, rest = list[str](), auc
    inputs = sum(kind != "date" for kind in data.layout.kinds.values())
    while importance and len(removed) < min(_MOST_COLUMNS, inputs - 1) and rest >= _STILL_PERFECT:
        removed.append(max(importance, key=importance.__getitem__))
        data = data.without({removed[-1]})
        model, rest = cross_validated(replace(procedure.task, data=data), grid, procedure.schedule.final)
        assert isinstance(model, Model)
        importance = profile(data, model, None).importance
    if removed:
        yield Finding("leak", None, Message("perfect_without", auc=auc, names=removed, count=len(removed), rest=rest))
    else:
        yield Finding("leak", None, Message("perfect_alone", auc=auc, names=list(importance)))
