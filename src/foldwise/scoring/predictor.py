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
from foldwise.data.parsing.apply import as_table
from foldwise.data.parsing.row import parse_row
from foldwise.data.writing.atomic import write_files
from foldwise.errors import FoldwiseError, FoldwiseWarning
from foldwise.export.registry import EXPORTERS
from foldwise.scoring import batch, model_file
from foldwise.scoring.unused import Unused, known_levels, row_notes


@dataclass(frozen=True)
class Prediction:
    """A model's answer for one row.

    Attributes
    ----------
    probability : float
        Of the positive class, or of the predicted class where none is positive.
    prediction : label
        The predicted class.
    probabilities : dict of label to float
        Of every class.
    score : int or None
        The whole score, on a scorecard.
    """

    probability: float
    prediction: Label
    probabilities: dict[Label, float]
    score: int | None = None


class Predictor:
    """A fitted model. Its methods take pandas or polars frames, and find their columns by name.

    Parameters
    ----------
    model : foldwise.core.model.Model
        The model as a plain value. `fit` and `load` make a Predictor for you.

    Attributes
    ----------
    classes : list of labels
        In the order of the columns of `predict_proba`.
    positive : label or None
        The class that the threshold flags.
    threshold : float or None
        A row is positive at or above this probability. With None, the most probable class is predicted.
    columns : list of str
        The columns that scoring needs.
    """

    def __init__(self, model: Model) -> None:
        self.value = model
        self._levels = known_levels(model)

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
        return list(self.value.kinds)

    def predict_proba(self, frame: Any) -> np.ndarray:
        """The probability of each class.

        Parameters
        ----------
        frame : pandas or polars DataFrame
            Holds the model's `columns`, in any order. Other columns are ignored.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            In the order of `classes`.
        """
        return batch.probabilities(self.value, self._table(frame))

    def predict(self, frame: Any) -> np.ndarray:
        """Each row's class, at the model's threshold.

        Parameters
        ----------
        frame : pandas or polars DataFrame
            Holds the model's `columns`, in any order. Other columns are ignored.

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        probabilities = batch.probabilities(self.value, self._table(frame))
        return np.array(self.classes)[decide(probabilities, self.value.positive, self.value.threshold)]

    def points(self, frame: Any) -> np.ndarray:
        """A scorecard's whole score for each row.

        Parameters
        ----------
        frame : pandas or polars DataFrame
            Holds the model's `columns`, in any order. Other columns are ignored.

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        if self.value.scale is None:
            raise FoldwiseError("points_need_scorecard")
        return batch.points(self.value, self._table(frame))

    def reasons(self, frame: Any, count: int = 3) -> np.ndarray:
        """The names of the columns that raise each row's risk most.

        Parameters
        ----------
        frame : pandas or polars DataFrame
            Holds the model's `columns`, in any order. Other columns are ignored.
        count : int, default=3
            The most names for a row.

        Returns
        -------
        ndarray of shape (n_rows, count)
            The strongest reason first, and None where fewer columns raise the risk.
        """
        return batch.reasons(self.value, self._table(frame), count)

    def predict_one(self, row: Mapping[str, Any]) -> Prediction:
        """Scores one row, without the cost of making a frame.

        Parameters
        ----------
        row : mapping of str to value
            A value for each of `columns`. Give None for one that is missing.

        Returns
        -------
        Prediction
        """
        model = self.value
        row, log = parse_row(row, model.schema)
        for note in row_notes(self._levels, row, log):
            warnings.warn(str(note), FoldwiseWarning, stacklevel=2)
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
        """Writes the model as JSON, which `load` reads.

        Parameters
        ----------
        path : str or path
            The file to write.
        """
        write_files({Path(path): model_file.encode(self.value)})

    def to_sql(self, dialect: str = "duckdb", table: str = "input") -> str:
        """The model as a SQL query.

        Parameters
        ----------
        dialect : str, default="duckdb"
            The database that will run it.
        table : str, default="input"
            The table to score.

        Returns
        -------
        str
        """
        return EXPORTERS["sql"](self.value, dialect=dialect, table=table)

    def to_pmml(self) -> str:
        """The model as a PMML document.

        Returns
        -------
        str
        """
        return EXPORTERS["pmml"](self.value)

    def to_xlsx(self) -> bytes:
        """The model as an Excel workbook.

        Returns
        -------
        bytes
            The content of an .xlsx file.
        """
        return EXPORTERS["xlsx"](self.value)

    def _table(self, frame: Any) -> Table:
        unused = Unused(self.value)
        table = as_table(frame, self.value.schema, unused.log)
        unused.add(table)
        for note in unused.notes():
            warnings.warn(str(note), FoldwiseWarning, stacklevel=3)
        return table

    def __repr__(self) -> str:
        return f"<foldwise model of {self.value.target!r}: {len(self.columns)} columns, classes {self.classes}>"


def load(path: str | PathLike[str]) -> Predictor:
    """Opens a saved model.

    Parameters
    ----------
    path : str or path
        A model.json, or the folder that holds one.

    Returns
    -------
    Predictor
    """
    return Predictor(model_file.read(Path(path)))
