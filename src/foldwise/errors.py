"""What went wrong, in which column, and the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches


class FoldwiseError(ValueError):
    """Bad input or usage. The message names the cause and the remedy."""


class FoldwiseWarning(UserWarning):
    """The work was done, but something about it deserves a look."""


def listing(items: Iterable[object], most: int = 8) -> str:
    """The first few items, quoted, for use inside a sentence."""
    quoted = [repr(item) for item in items]
    rest = len(quoted) - most
    return ", ".join(quoted[:most]) + (f" and {rest:,} more" if rest > 0 else "")


def suggestion(given: object, choices: Iterable[object]) -> str:
    """The end of a sentence about an unknown name: the nearest choice, or else the choices."""
    names = [str(choice) for choice in choices]
    nearest = get_close_matches(str(given), names, n=1)
    return f"did you mean {nearest[0]!r}?" if nearest else f"choose from {listing(names, 12)}."


def check_choice(what: str, given: object, choices: Iterable[object]) -> None:
    allowed = list(choices)
    if given not in allowed:
        raise FoldwiseError(f"Unknown {what} {given!r}; {suggestion(given, allowed)}")


def printable(text: str) -> str:
    """With control characters spelled out, so that a name in a file cannot steer the terminal."""
    return "".join(one if one.isprintable() or one in "\u3000\xa0" else repr(one)[1:-1] for one in text)
