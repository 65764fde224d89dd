"""What the threshold is chosen for."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, cast

from foldwise.errors import FoldwiseError

GoalKind = Literal["f1", "accuracy", "cost", "precision", "recall"]

_SIGNS = {"f1": "", "accuracy": "", "cost": "=", "precision": ">=", "recall": ">="}
_FORM = re.compile(
    r"(?P<kind>f1|[a-z]+)(?:(?P<sign>>=|=)(?P<number>-?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?)(?P<percent>%?))?"
)


@dataclass(frozen=True)
class Goal:
    kind: GoalKind = "f1"
    value: float | None = None  # the least precision or recall, or the cost of a miss in false alarms

    def __post_init__(self) -> None:
        value = self.value or 0.0
        if self.kind == "cost" and not 0 < value < math.inf:
            raise FoldwiseError("cost_not_positive")
        if self.is_promise and not 0 < value <= 1:
            raise FoldwiseError("goal_out_of_range", metric=self.kind, value=value)

    @property
    def is_promise(self) -> bool:
        """Whether the goal is a floor that must hold on new data."""
        return _SIGNS[self.kind] == ">="

    def __str__(self) -> str:
        number = "" if self.value is None else str(self.value).removesuffix(".0")
        return f"{self.kind}{_SIGNS[self.kind]}{number}"


def parse_goal(text: str) -> Goal:
    form = _FORM.fullmatch("".join(str(text).lower().replace("≥", ">=").split()))
    if form and _SIGNS.get(form["kind"]) == ">=" and not form["sign"]:
        raise FoldwiseError("goal_needs_level", text=text, metric=form["kind"])
    if not form or _SIGNS.get(form["kind"]) != (form["sign"] or ""):
        raise FoldwiseError("unknown_goal", text=text)
    # Decimal keeps 99.9% from becoming 0.9990000000000001.
    value = float(Decimal(form["number"]) / (100 if form["percent"] else 1)) if form["number"] else None
    return Goal(cast(GoalKind, form["kind"]), value)
