"""The target's spellings, and the classes that they stand for."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from foldwise.core.table import TRUTH_DIGITS, Label, Matrix, level_text
from foldwise.data import limits
from foldwise.data.parsing.cells import RawColumn
from foldwise.data.parsing.numbers import NEVER_A_LABEL, is_gap, is_number, tidy
from foldwise.errors import FoldwiseError
from foldwise.messages.message import Message

_WHOLE = re.compile(r"\+?(-?(?:0|[1-9][0-9]{0,17}))(?:[.,]0{1,2})?")
_ANSWERS = {"yes": "yes", "y": "yes", "是": "yes", "no": "no", "n": "no", "否": "no"}
_MOST_NUMERIC_CLASSES = 100


def label_key(label: object) -> str:
    """Equal for labels that differ only in case, width or surrounding space, and for 1, 1.0 and true."""
    text = tidy(level_text(label) or "").casefold()
    return whole[1] if (whole := _WHOLE.fullmatch(text)) else TRUTH_DIGITS.get(text, text)


@dataclass(frozen=True)
class RawLabels:
    """One piece's labels."""

    codes: np.ndarray
    levels: list[str | None]

    @staticmethod
    def of(column: RawColumn) -> "RawLabels":
        if isinstance(column, Matrix):
            raise FoldwiseError("sparse_has_no_target")
        return RawLabels(*column.coded())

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
            raise FoldwiseError("continuous_target", name=target, labels=sorted(labels)[:3])
    if len(labels) > limits.CLASSES:
        raise FoldwiseError("too_many_classes", name=target, limit=limits.CLASSES)


def check_two_classes(target: str, classes: tuple[Label, ...]) -> None:
    if not classes:
        raise FoldwiseError("no_labels", name=target)
    if len(classes) == 1:
        raise FoldwiseError("one_class", name=target, label=classes[0])


def decide_classes(target: str, counts: Counter[str]) -> tuple[tuple[Label, ...], list[Message]]:
    """The sorted classes, and notes. Each class takes its commonest spelling."""
    labels = [label for label in sorted(counts, key=lambda x: (-counts[x], x)) if label.lower() not in NEVER_A_LABEL]
    spellings: dict[str, list[str]] = {}
    synonyms = _ANSWERS if _are_answers(map(label_key, labels)) else {}
    for label in labels:
        spellings.setdefault(synonyms.get(key := label_key(label), key), []).append(label)
    check_class_count(target, spellings, counts.total())
    keys = [key for key in spellings if not is_gap(key)]
    notes = [Message("labels_are_one_class", labels=same) for same in spellings.values() if len(same) > 1]
    classes: list[Label]
    if keys and all(spellings[key][0] in ("True", "False") for key in keys):
        classes = [key == "1" for key in keys]
    elif keys and all(map(_WHOLE.fullmatch, keys)):
        classes = [int(key) for key in keys]
    else:
        classes = [same[0] for same in spellings.values()]
        if doubtful := [same[0] for key, same in spellings.items() if is_gap(key)]:
            notes.append(Message("gap_counts_as_class", labels=doubtful, name=target))
    check_two_classes(target, tuple(classes))
    return tuple(sorted(set(classes))), notes


def check_class_weights(weights: np.ndarray, classes: tuple[Label, ...]) -> None:
    if weightless := [label for label, weight in zip(classes, weights, strict=True) if not weight]:
        raise FoldwiseError("weightless_class", labels=weightless)
