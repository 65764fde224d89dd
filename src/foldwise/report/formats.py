"""Numbers and labels as the page prints them."""

from collections.abc import Callable, Iterable
from typing import Any

import msgspec

UNDEFINED = "–"


def figure(value: float | None, form: str = ".3f") -> str:
    return UNDEFINED if value is None else format(value, form)


def amount(weight: float) -> str:
    """A count of rows, or a sum of weights, which may be tiny."""
    return f"{weight:,.0f}" if weight >= 100 else f"{round(weight, 12):.3g}"


def percent(share: float | None, digits: int = 1) -> str:
    """Only none reads 0%, and only all reads 100%."""
    if share is None:
        return UNDEFINED
    while digits < 6 and 1e-9 < min(share, 1 - share) <= 0.005 / 10**digits:
        digits += 1
    return f"{share:.{digits}%}"


def probability(value: float) -> str:
    return f"{value:.3g}" if value < 0.99 else f"{value:.6g}"


def quoted(label: object) -> str:
    return f"“{label}”"


def extent(values: Iterable[float | None]) -> float:
    """The size that fills a bar."""
    return max((abs(value) for value in values if value), default=1.0)


def setting(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


FILTERS: dict[str, Callable[..., Any]] = {
    function.__name__: function for function in (figure, amount, percent, probability, quoted, extent, setting)
}
