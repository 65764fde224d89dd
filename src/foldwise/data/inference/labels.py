"""The target's spellings, and the classes that they stand for."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from foldwise.core.table import TRUTH_DIGITS, Label, Matrix, level_text
from foldwise.data import limits
from foldwise.data.parsing.cells import Found
from foldwise.data.parsing.numbers import NEVER_A_LABEL, is_gap, is_number, tidy
from foldwise.errors import FoldwiseError, listing

_WHOLE = re.compile(r"\+?(-?(?:0|[1-9][0-9]{0,17}))(?:[.,]0{1,2})?")
_ANSWERS = {"yes": "yes", "y": "yes", "是": "yes", "no": "no", "n": "no", "否": "no"}
_MOST_NUMERIC_CLASSES = 100


def label_key(label: object) -> str:
    """Equal for labels that differ only in case, width or surrounding space, and for 1, 1.0 and true."""
    text = tidy(level_text(label) or "").casefold()
    return whole[1] if (whole := _WHOLE.fullmatch(text)) else TRUTH_DIGITS.get(text, text)


@dataclass(frozen=True)
class Spelled:
    """One piece's labels."""

    codes: np.ndarray
    levels: list[str | None]

    @staticmethod
    def of(column: Found) -> "Spelled":
        if isinstance(column, Matrix):
            raise FoldwiseError("A sparse matrix holds no target; pass it to an estimator with its labels.")
        return Spelled(*column.coded())

    def counts(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for level, count in zip(self.levels, np.bincount(self.codes % max(1, len(self.levels))).tolist(), strict=False):
            if level is not None and count:
                counts[level] += count
        return counts

    def present(self) -> np.ndarray:
        """False where a row has no label, whatever the other labels turn out to be."""
        return np.array([(level or "").lower() not in NEVER_A_LABEL for level in self.levels], bool)[self.codes]

    def positions(self, classes: Mapping[str, int]) -> np.ndarray:
        return np.array([classes.get(label_key(level), -1) for level in self.levels], np.int32)[self.codes]


def class_positions(classes: Iterable[Label]) -> dict[str, int]:
    positions = {label_key(label): position for position, label in enumerate(classes)}
    if len(positions) == 2 and _are_answers(positions):
        by_answer = {_ANSWERS[key]: position for key, position in positions.items()}
        return {key: by_answer[answer] for key, answer in _ANSWERS.items()}
    return positions


def _are_answers(keys: Iterable[str]) -> bool:
    """Among other labels, N and NO could be two classes."""
    return {_ANSWERS.get(key) for key in keys} == {"yes", "no"}


def check_class_count(target: str, spellings: Iterable[str], rows: int) -> None:
    labels = [label for label in spellings if not is_gap(label)]
    if len(labels) > 2 and all(map(is_number, labels[: limits.CLASSES])):
        fractions = not all(re.fullmatch(r"[-+]?[0-9]+([.,]0+)?", label) for label in labels)
        many = len(labels) > (10 if fractions else _MOST_NUMERIC_CLASSES)
        if many or (len(labels) > (2 if fractions else 20) and 2 * len(labels) > rows):
            raise FoldwiseError(
                f"The target {target!r} looks continuous, with values such as {listing(sorted(labels)[:3])}; "
                "name a column of classes, or cut this one into classes first."
            )
    limits.check(len(labels), limits.CLASSES, f"The target {target!r}", "classes", "name another, or merge some")


def check_two_classes(target: str, classes: tuple[Label, ...]) -> None:
    if not classes:
        raise FoldwiseError(f"No row has a label in {target!r}; fill it in, or name another target.")
    if len(classes) == 1:
        raise FoldwiseError(f"The target {target!r} has only one class, {classes[0]!r}; add rows of another class.")


def decide_classes(target: str, counts: Counter[str]) -> tuple[tuple[Label, ...], list[str]]:
    """The sorted classes, and notes. Each class takes its commonest spelling."""
    labels = [label for label in sorted(counts, key=lambda x: (-counts[x], x)) if label.lower() not in NEVER_A_LABEL]
    spellings: dict[str, list[str]] = {}
    synonyms = _ANSWERS if _are_answers(map(label_key, labels)) else {}
    for label in labels:
        spellings.setdefault(synonyms.get(key := label_key(label), key), []).append(label)
    check_class_count(target, spellings, counts.total())
    keys = [key for key in spellings if not is_gap(key)]
    notes = [f"The labels {listing(same)} are one class." for same in spellings.values() if len(same) > 1]
    classes: list[Label]
    if keys and all(spellings[key][0] in ("True", "False") for key in keys):
        classes = [key == "1" for key in keys]
    elif keys and all(map(_WHOLE.fullmatch, keys)):
        classes = [int(key) for key in keys]
    else:
        classes = [same[0] for same in spellings.values()]
        if doubtful := [same[0] for key, same in spellings.items() if is_gap(key)]:
            notes.append(f"{listing(doubtful)} in {target!r} counts as a class; if it means no label, pass it to --na.")
    check_two_classes(target, tuple(classes))
    return tuple(sorted(set(classes))), notes


def check_class_weights(weights: np.ndarray, classes: tuple[Label, ...]) -> None:
    if weightless := [label for label, weight in zip(classes, weights, strict=True) if not weight]:
        raise FoldwiseError(
            f"Every weight is zero for class {listing(weightless)}; give it weight, or remove its rows."
        )
