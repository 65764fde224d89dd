"""Users' labels, scores and weights as checked arrays. Rows are matched by position, whatever their index."""

import warnings
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np

from foldwise.core.table import plain_label
from foldwise.errors import FoldwiseError, FoldwiseWarning
from foldwise.messages.message import Message
from foldwise.metrics.positive import label_text

_MOST_CLASSES = 5000  # the confusion matrix grows with the square


def read_labels(
    y_true: Any, y_pred: Any, labels: Iterable[Any] | None, positive: object
) -> tuple[tuple[Any, ...], np.ndarray, np.ndarray]:
    """The classes, and each row's true and predicted position among them."""
    true_labels, truth = _factorise("y_true", y_true)
    predicted_labels, predicted = _factorise("y_pred", y_pred)
    _check_rows("y_pred", predicted, len(truth))
    _check_predictions(true_labels, predicted_labels)
    classes = _classes(true_labels + predicted_labels, positive) if labels is None else list(map(plain_label, labels))
    positions = {label_text(label): position for position, label in enumerate(classes)}
    if len(positions) < len(classes):
        raise FoldwiseError("class_listed_twice")
    if len(classes) > _MOST_CLASSES:
        raise FoldwiseError("too_many_labels", labels=len(classes))
    if unlisted := [label for label in true_labels + predicted_labels if label_text(label) not in positions]:
        raise FoldwiseError("class_unlisted", labels=list(dict.fromkeys(unlisted)))

    def recode(found: list[Any], codes: np.ndarray) -> np.ndarray:
        return np.array([positions[label_text(label)] for label in found], np.int16)[codes]

    return tuple(classes), recode(true_labels, truth), recode(predicted_labels, predicted)


def read_weights(sample_weight: Any, rows: int) -> np.ndarray | None:
    if sample_weight is None:
        return None
    weights = _numbers("sample_weight", sample_weight, rows)
    if weights.ndim != 1 or weights.min() < 0 or not weights.any():
        raise FoldwiseError("bad_sample_weight")
    return weights


def read_scores(scores: Any, classes: tuple[Any, ...], rows: int) -> np.ndarray:
    """(rows,), or (rows, classes) in the order of `classes`."""
    values = _numbers("scores", scores, rows)
    if values.ndim == 1:
        return values
    if values.shape[1:] != (len(classes),):
        raise FoldwiseError("bad_scores_shape", shape=values.shape, classes=classes)
    names, keys = [label_text(name) for name in getattr(scores, "columns", ())], list(map(label_text, classes))
    # Columns named after the classes are matched by name. 0, 1, 2... is only pandas' default.
    named = set(names) == set(keys) and names != list(map(str, range(len(keys))))
    return values[:, [names.index(key) for key in keys]] if named else values


def _flat(values: np.ndarray) -> np.ndarray:
    return values[:, 0] if values.shape[1:] == (1,) else values


def _check_rows(name: str, values: np.ndarray, rows: int) -> None:
    if values.shape[:1] != (rows,):
        raise FoldwiseError("lengths_differ", rows=rows, name=name, given=len(np.atleast_1d(values)))


def _numbers(name: str, given: Any, rows: int) -> np.ndarray:
    try:
        values = _flat(np.asarray(given, np.float64))
    except (TypeError, ValueError) as error:
        raise FoldwiseError("argument_not_numbers", name=name, cause=str(error)) from error
    _check_rows(name, values, rows)
    if not np.isfinite(values).all():
        raise FoldwiseError("argument_not_finite", name=name)
    return values


def _factorise(name: str, given: Any) -> tuple[list[Any], np.ndarray]:
    """The distinct labels, and each row's position among them."""
    values = _flat(np.asarray(given) if hasattr(given, "__array__") else np.array(given, object))
    if values.ndim != 1 or not len(values):
        raise FoldwiseError("bad_labels_shape", name=name, shape=values.shape)
    if values.dtype.kind in "biufmM":
        distinct = np.unique_counts(values).values  # sorts, which beats the hashing in np.unique on few values
        labels, codes = distinct.tolist(), np.searchsorted(distinct, values)
    else:
        cells = values.tolist()
        positions = {label: position for position, label in enumerate(dict.fromkeys(cells))}
        labels, codes = list(map(plain_label, positions)), np.fromiter(map(positions.get, cells), np.intp, len(cells))
    if any(label_text(label) is None for label in labels):
        raise FoldwiseError("argument_lacks_labels", name=name)
    return labels, codes


def _check_predictions(true_labels: list[Any], predicted_labels: list[Any]) -> None:
    known = set(map(label_text, true_labels))
    strangers = [label for label in predicted_labels if label_text(label) not in known]
    if any(isinstance(label, float) and not label.is_integer() for label in strangers):
        raise FoldwiseError("predictions_are_scores")
    if len(known) > 1 and len(strangers) == len(predicted_labels):
        message = Message("no_shared_label", predicted=strangers, true=true_labels)
        warnings.warn(str(message), FoldwiseWarning, stacklevel=4)


def _classes(found: list[Any], positive: object) -> list[Any]:
    """Sorted as scikit-learn sorts them, and spelled as they were first seen."""
    if len(set(map(label_text, found))) == 1:  # a batch with no positive rows still has a positive class
        if label_text(found[0]) in ("0", "1"):
            found = [*found, False, True] if isinstance(found[0], bool) else [*found, 0, 1]
        elif positive is not None:
            found = [*found, positive]
    classes = {label_text(label): label for label in reversed(found)}.values()
    return sorted(classes, key=lambda label: (0, label) if isinstance(label, Real) else (1, str(label)))
