"""What went wrong, as a kind and its values. `str` gives the sentence, which names the cause and the remedy."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from foldwise.messages.message import Message, suggestion, templates


class FoldwiseError(ValueError):
    """Bad input or usage.

    Attributes
    ----------
    message : has the `kind` of the error, which does not change with its wording, and its `values`.
    """

    def __init__(self, kind: str, /, **values: Any) -> None:
        self.message = Message(kind, **values)
        # A library that raises an error again passes the finished sentence, not a kind.
        super().__init__(str(self.message) if kind in templates() else kind)

    def __reduce__(self) -> tuple[Any, ...]:
        # An error raised on a cluster's worker is pickled on its way back.
        return partial(FoldwiseError, self.message.kind, **self.message.values), ()


class FoldwiseWarning(UserWarning):
    """The work was done, but something about it deserves a look."""


def check_choice(what: Message | str, given: object, choices: Iterable[object]) -> None:
    """`what` is the name of an option, or a message that describes it."""
    allowed = list(choices)
    if given not in allowed:
        raise FoldwiseError("unknown_choice", what=what, given=given, suggestion=suggestion(given, allowed))


def printable(text: str) -> str:
    """With control characters spelled out, so that a name in a file cannot steer the terminal."""
    return "".join(char if char.isprintable() or char in "\u3000\xa0" else repr(char)[1:-1] for char in text)
