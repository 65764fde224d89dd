"""A model as its users hold it."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from foldwise.core.model import Model, class_probabilities, decide
from foldwise.core.table import Label, Table
from foldwise.data.parsing.apply import as_table, one_row
from foldwise.data.writing.atomic import write_files
from foldwise.errors import FoldwiseError, FoldwiseWarning
from foldwise.scoring import batch, model_file
from foldwise.scoring.unused import Unused, known_levels, unseen_in_row


@dataclass(frozen=True)
class Prediction:
    probability: float  # of the positive class, or of the predicted one where none is positive
    prediction: Label
    probabilities: dict[Label, float]
    score: int | None = None  # on a scorecard


class Predictor:
    """A fitted model. Its methods take pandas or polars frames, and find their columns by name."""

    def __init__(self, model: Model) -> None:
        self.value = model
        self._kinds, self._levels = model.kinds, known_levels(model)

    @property
    def classes(self) -> list[Label]:
        return list(self.value.classes)

    @property
    def positive(self) -> Label | None:
        return None if self.value.positive is None else self.value.classes[self.value.positive]

    @property
    def threshold(self) -> float | None:
        return self.value.threshold

    @property
    def columns(self) -> list[str]:
        """The columns that scoring needs."""
        return list(self._kinds)

    def predict_proba(self, frame: Any) -> np.ndarray:
        """(rows, classes), in the order of `classes`."""
        return batch.probabilities(self.value, self._table(frame))

    def predict(self, frame: Any) -> np.ndarray:
        probabilities = batch.probabilities(self.value, self._table(frame))
        return np.array(self.classes)[decide(probabilities, self.value.positive, self.value.threshold)]

    def points(self, frame: Any) -> np.ndarray:
        """A scorecard's whole score for each row."""
        if self.value.scale is None:
            raise FoldwiseError("Only a scorecard has points; fit with scorecard=True.")
        return batch.points(self.value, self._table(frame))

    def reasons(self, frame: Any, count: int = 3) -> np.ndarray:
        """(rows, count) names of the columns that raise each row's risk most; None where fewer raise it."""
        return batch.reasons(self.value, self._table(frame), count)

    def predict_one(self, row: Mapping[str, Any]) -> Prediction:
        """Give None for a value that is missing."""
        model, row = self.value, one_row(row, self._kinds, self.value.schema)
        for note in unseen_in_row(self._levels, row):
            warnings.warn(note, FoldwiseWarning, stacklevel=2)
        log_odds = model.log_odds_of(row)
        probabilities = class_probabilities(log_odds, model.link, model.positive)
        chosen, shares = int(decide(probabilities, model.positive, model.threshold)[0]), probabilities[0].tolist()
        return Prediction(
            shares[chosen if model.positive is None else model.positive],
            model.classes[chosen],
            dict(zip(model.classes, shares, strict=True)),
            int(model.scale.score(log_odds)[0, 0]) if model.scale else None,
        )

    def save(self, path: str | PathLike[str]) -> None:
        write_files({Path(path): model_file.encode(self.value)})

    def to_sql(self, dialect: str = "duckdb", table: str = "input") -> str:
        from foldwise.export.sql import to_sql

        return to_sql(self.value, dialect, table)

    def to_pmml(self) -> str:
        from foldwise.export.pmml import to_pmml

        return to_pmml(self.value)

    def to_xlsx(self) -> bytes:
        from foldwise.export.workbook import to_workbook

        return to_workbook(self.value)

    def _table(self, frame: Any) -> Table:
        unused = Unused(self.value)
        table = as_table(frame, self.value.schema, unused.unread)
        unused.add(table)
        for note in unused.notes():
            warnings.warn(note, FoldwiseWarning, stacklevel=3)
        return table

    def __repr__(self) -> str:
        return f"<foldwise model of {self.value.target!r}: {len(self._kinds)} columns, classes {self.classes}>"


def load(path: str | PathLike[str]) -> Predictor:
    """The model in a model.json, or in the folder that holds one."""
    return Predictor(model_file.read(Path(path)))
