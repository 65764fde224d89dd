"""The lookups of a model as plain rows."""

from typing import NamedTuple

from foldwise.core.model import Model
from foldwise.core.terms import Lookup


class CardRow(NamedTuple):
    column: str
    label: str
    weights: tuple[float, ...]  # in log-odds: one for two classes, else one for each class
    points: int | None  # on a scorecard


def base_row(model: Model) -> CardRow:
    """What every row starts from."""
    points = int(model.scale.score(model.intercept)[0]) if model.scale else None
    return CardRow("(base)", "", tuple(model.intercept.tolist()), points)


def card_rows(model: Model) -> list[CardRow]:
    """One row for each slot of each lookup. Other kinds of term have no bins, and so no rows."""
    return [
        CardRow(term.name, label, tuple(weights.tolist()), int(model.scale.points(weights)[0]) if model.scale else None)
        for term in model.terms
        if isinstance(term, Lookup)
        for label, weights in zip(term.partition.labels(), term.weights, strict=True)
    ]
