"""The names of the columns that scoring adds, shared by `predict` and the exports."""

from collections.abc import Iterable
from dataclasses import dataclass

from foldwise.core.model import Model


@dataclass(frozen=True)
class AddedNames:
    probability: str | None
    per_class: tuple[str, ...]
    prediction: str
    score: str | None
    reasons: tuple[str, ...] = ()


def added_names(model: Model, taken: Iterable[str] = (), reasons: int = 0) -> AddedNames:
    """A name that the input already has, in any case, gets a number after it."""
    used = {name.casefold() for name in (*taken, *model.kinds, model.target)}

    def fresh(name: str) -> str:
        candidate, number = name, 1
        while candidate.casefold() in used:
            number += 1
            candidate = f"{name}_{number}"
        used.add(candidate.casefold())
        return candidate

    return AddedNames(
        probability=None if model.positive is None else fresh("probability"),
        per_class=tuple(fresh(f"probability_{label}") for label in model.classes if len(model.classes) > 2),
        prediction=fresh("prediction"),
        score=fresh("score") if model.scale else None,
        reasons=tuple(fresh(f"reason_{number}") for number in range(1, reasons + 1)),
    )
