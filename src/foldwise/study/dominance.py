"""Which few columns make a model all but perfect, and how good it is without them."""

from dataclasses import replace

from foldwise.core.model import Model
from foldwise.errors import listing
from foldwise.search.branch import Task
from foldwise.search.grid import Grid
from foldwise.search.splits import Folds
from foldwise.study.findings import Finding
from foldwise.study.procedure import cross_validated
from foldwise.study.profile import profile

_MOST_COLUMNS = 5


def is_all_but_perfect(auc: float, classes: int) -> bool:
    """With many classes the mean AUC is high anyway, since most classes are easily told from the rest."""
    return auc >= (0.99 if classes == 2 else 0.999)


def about_dominance(task: Task, grid: Grid, folds: Folds, importance: dict[str, float], auc: float) -> Finding:
    """The strongest column is left out and the model fitted again, until it is no longer so good."""
    data, removed, left = task.data, list[str](), auc
    inputs = sum(kind != "date" for kind in data.layout.kinds.values())
    while importance and len(removed) < min(_MOST_COLUMNS, inputs - 1) and is_all_but_perfect(left + 0.01, 2):
        removed.append(max(importance, key=importance.__getitem__))
        data = data.without({removed[-1]})
        model, left = cross_validated(replace(task, data=data, scorer=None), grid, folds)
        assert isinstance(model, Model)
        importance = profile(data, model, None).importance
    message = f"The model is all but perfect (AUC {auc:.4f})"
    if removed:
        subject = "it is" if len(removed) == 1 else "they are"
        message += f". Without {listing(removed)} its AUC is {left:.3f}. Check that {subject} known before the outcome."
    else:
        message += f" from {listing(importance)} alone. Check that it is known before the outcome."
    return Finding("leak", None, message)
