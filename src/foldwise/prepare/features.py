"""What one training set taught about the columns: how they become a model's inputs, and how weights become terms.

An input here is a column of the design matrix, not a `core.inputs.Input`. Inputs come in one order everywhere: lines,
then slots, then sparse columns. The solver sees each input in a well-conditioned form, and `scales` says how many
times larger the user's treatment makes it, which sets its penalty.
"""

from dataclasses import dataclass
from itertools import accumulate, compress
from typing import Literal

import numpy as np
import scipy.sparse as sp

from foldwise.core.partition import Partition
from foldwise.core.table import Bags, Column, Matrix, Numbers, Table
from foldwise.core.terms import Line, Lookup, Product, Term, Vocabulary
from foldwise.core.tokens import bags, positions_in, tf_idf

Family = Literal["line", "step", "jump", "level", "sparse"]


@dataclass(frozen=True, eq=False)
class Lines:
    """Numeric columns as (x clipped - mean) * gain, with a missing x at the mean. A constant column has gain 0."""

    columns: tuple[str, ...]
    shaping: np.ndarray  # rows: low, high, mean, gain
    scales: np.ndarray
    origins: np.ndarray  # the x that the treatment maps to 0; it matters only to a penalised intercept

    def values(self, table: Table) -> np.ndarray:
        low, high, mean, gain = self.shaping
        values = np.empty((table.rows, len(self.columns)))
        for position, name in enumerate(self.columns):
            column = table.columns[name]
            assert isinstance(column, Numbers)
            values[:, position] = column.values
        return (np.where(np.isnan(values), mean, values).clip(low, high) - self.origins) * gain

    def terms(self, weights: np.ndarray) -> list[Term]:
        slopes = (weights * self.shaping[3]).T
        lines = zip(self.columns, self.shaping.T.tolist(), slopes, strict=True)
        return [
            Line((name,), mean, slope, low if low > -np.inf else None, high if high < np.inf else None)
            for name, (low, high, mean, _), slope in compress(lines, slopes.any(axis=1))
        ]


@dataclass(frozen=True, eq=False)
class Slots:
    """A column looked up in a partition. Each slot's inputs are a row of `basis`; None gives one input per slot."""

    column: str
    partition: Partition
    totals: np.ndarray
    basis: np.ndarray | None
    scales: np.ndarray
    families: tuple[Family, ...]
    signed: int = 0  # this many of the first inputs may not get a weight below 0
    is_thin: np.ndarray | np.bool_ = np.False_  # slots with too few rows for an input of their own

    def values(self, column: Column) -> np.ndarray | sp.csr_array:
        """A slot that was empty in training gets the inputs of an average row."""
        slots, empty, shares = self.partition.assign(column), self.totals <= 0, self.totals / self.totals.sum()
        if self.basis is not None:
            return np.where(empty[:, None], shares @ self.basis, self.basis)[slots]
        average = sp.csr_array(empty[:, None].astype(float)) @ sp.csr_array(shares[None, :])
        return sp.csr_array(sp.diags_array(1.0 - empty) + average)[slots]

    def table(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each slot's distance from the average effect, (slots, outputs), and that average."""
        # BLAS may round equal rows differently, which would break a trend between bins that share a weight.
        effects = weights.T if self.basis is None else np.einsum("si,oi->so", self.basis, weights)
        average = self.totals @ effects / self.totals.sum()
        return np.where(self.totals[:, None] > 0, effects - average, 0.0), average


@dataclass(frozen=True, eq=False)
class TextInputs:
    """A text column as one TF-IDF input for each token in the vocabulary."""

    column: str
    tokens: tuple[str, ...]  # of the whole table
    kept: np.ndarray  # the positions of those in this training set's vocabulary
    idf: np.ndarray

    @property
    def width(self) -> int:
        return len(self.kept)

    @property
    def vocabulary(self) -> tuple[str, ...]:
        return tuple(map(self.tokens.__getitem__, self.kept.tolist()))

    def values(self, column: Column) -> sp.csr_array:
        text: Bags = bags(column)
        if text.tokens is self.tokens:
            positions = np.full(len(self.tokens), -1)
            positions[self.kept] = np.arange(self.width)
        else:
            positions = positions_in({token: position for position, token in enumerate(self.vocabulary)}, text)
        rows, places, values = tf_idf(text, positions, self.idf)
        starts = np.searchsorted(rows, np.arange(len(text.starts)))
        shape = (len(starts) - 1, self.width)
        return sp.csr_array((values, places.astype(np.int32), starts.astype(np.int32)), shape=shape)

    def term(self, weights: np.ndarray) -> Term:
        return Vocabulary((self.column,), self.vocabulary, self.idf, weights.T.copy())


@dataclass(frozen=True, eq=False)
class MatrixInputs:
    """A sparse matrix, whose columns are inputs as they are."""

    column: str
    width: int

    def values(self, column: Column) -> sp.csr_array:
        assert isinstance(column, Matrix)
        return column.values

    def term(self, weights: np.ndarray) -> Term:
        return Product((self.column,), weights.T.copy())


@dataclass(frozen=True, eq=False)
class Features:
    """All the inputs of one fold's model."""

    lines: Lines
    slots: tuple[Slots, ...] = ()
    sparse: tuple[TextInputs | MatrixInputs, ...] = ()

    @property
    def widths(self) -> list[int]:
        return [
            len(self.lines.columns),
            *(len(part.scales) for part in self.slots),
            *(part.width for part in self.sparse),
        ]

    @property
    def scales(self) -> np.ndarray:
        ones = np.ones(sum(part.width for part in self.sparse))
        return np.concatenate([self.lines.scales, *(part.scales for part in self.slots), ones])

    @property
    def signed(self) -> np.ndarray:
        """Which inputs may not get a weight below 0."""
        signed, widths = np.zeros(sum(self.widths), bool), self.widths
        for slots, start in zip(self.slots, accumulate(widths), strict=False):
            signed[start : start + slots.signed] = True
        return signed

    def matrix(self, table: Table) -> np.ndarray | sp.csr_array:
        """The inputs as the treatment defines them, for scikit-learn's models. Sparse if any part of it is."""
        parts = [self.lines.values(table), *(part.values(table.columns[part.column]) for part in self.slots)]
        parts += [part.values(table.columns[part.column]) for part in self.sparse]
        if not any(sp.issparse(part) for part in parts):
            return np.hstack(parts) * self.scales
        joined = sp.hstack([sp.csr_array(part) for part in parts], format="csr")
        joined.data *= self.scales[joined.indices]
        return sp.csr_array(
            (joined.data, joined.indices.astype(np.int32), joined.indptr.astype(np.int32)), joined.shape
        )

    def from_matrix(self, intercept: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The solver's coefficients, given those of a linear model on `matrix`."""
        weights, (_, _, mean, gain) = weights * self.scales, self.lines.shaping
        return np.column_stack([intercept + weights[:, : len(mean)] @ ((mean - self.lines.origins) * gain), weights])

    def terms(self, coefficients: np.ndarray) -> tuple[np.ndarray, tuple[Term, ...]]:
        """The intercept and terms for (outputs, 1 + inputs) coefficients. A term that adds nothing is left out."""
        intercept = coefficients[:, 0].copy()
        weights = iter(np.split(coefficients[:, 1:], np.cumsum(self.widths)[:-1], axis=1))
        terms = self.lines.terms(next(weights))
        for slots in self.slots:
            table, average = slots.table(next(weights))
            intercept += average
            if np.abs(table).max() > 1e-12:
                terms.append(Lookup((slots.column,), slots.partition, table))
        terms += [part.term(values) for part, values in zip(self.sparse, weights, strict=True) if values.any()]
        return intercept, tuple(terms)
