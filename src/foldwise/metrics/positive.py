"""Which class is the one to catch."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from foldwise.core.table import TRUTH_DIGITS, level_text
from foldwise.errors import FoldwiseError
from foldwise.messages.message import suggestion


def label_text(label: object) -> str | None:
    """Equal for 1, 1.0, "1" and True; None for a missing label. Case counts, unlike in a file's labels."""
    text = level_text(label)
    return text and TRUTH_DIGITS.get(text.lower(), text)


def positive_class(classes: Sequence[object], class_weights: ArrayLike, given: object = None) -> int | None:
    """A position in `classes`: the given label, else 1 (beside 0 or -1) or true, else the rarer of two.

    None for more than two classes.
    """
    if given is not None:
        return _find(given, classes)
    if len(classes) > 2:
        return None
    spellings = [_loose(label) for label in classes]
    if set(spellings) in ({"0", "1"}, {"-1", "1"}, {"-1", "+1"}):
        return [spelling in ("1", "+1") for spelling in spellings].index(True)
    return len(classes) - 1 - int(np.argmin(np.asarray(class_weights)[::-1]))


def _loose(label: object) -> str:
    return (label_text(label) or "").casefold()


def _find(given: object, classes: Sequence[object]) -> int:
    """The strictest spelling goes first, so that "a" and "A" can both be named where both are classes."""
    for spell in (str, level_text, _loose):
        matches = [position for position, label in enumerate(classes) if spell(label) == spell(given)]
        if len(matches) == 1:
            return matches[0]
    raise FoldwiseError("positive_not_a_label", given=given, suggestion=suggestion(given, classes))
