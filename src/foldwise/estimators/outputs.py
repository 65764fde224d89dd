"""Coded columns, and those that pass through, put side by side as an array, a frame or a sparse matrix."""

from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from numbers import Real
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from foldwise.blocks.threads import in_parallel
from foldwise.core.table import Column
from foldwise.errors import FoldwiseError
from foldwise.estimators.codings import Coding, Indicators
from foldwise.estimators.inputs import CheckedInput, listed
from foldwise.prepare.locate import locate


@dataclass(frozen=True, eq=False)
class OutputLayout:
    """Where each input's outputs go. Methods take the `columns` to code and the `kept` ones, both by position."""

    codings: dict[int, Coding]
    inputs: int
    dtype: Any

    @cached_property
    def spans(self) -> dict[int, range]:
        """Each input column's outputs. As in pandas.get_dummies, indicators follow all the others."""
        spans, start = {}, 0
        last = {at: None for at, coding in self.codings.items() if isinstance(coding, Indicators)}
        for at in [*(at for at in range(self.inputs) if at not in last), *last]:
            spans[at] = range(start, start + (len(self.codings[at].suffixes) if at in self.codings else 1))
            start = spans[at].stop
        return spans

    @property
    def width(self) -> int:
        return sum(map(len, self.spans.values()))

    def dense(self, features: CheckedInput, columns: dict[int, Column], kept: dict[int, Any]) -> np.ndarray:
        arrays = {at: np.asarray(column) for at, column in kept.items()}
        numeric = all(map(_holds_numbers, arrays.values()))
        types = {np.float64 if array.dtype == object else array.dtype for array in arrays.values()}
        dtype = np.result_type(self.dtype, *types) if numeric else object
        out = self._coded(features, columns, dtype)
        for at, array in arrays.items():
            out[self.spans[at].start] = array if numeric else np.fromiter(listed(kept[at]), object)
        return out.T

    def frame(self, features: CheckedInput, columns: dict[int, Column], kept: dict[int, Any], library: str) -> Any:
        """Each kept column has its own type. scikit-learn gives the frame its names."""
        outputs = dict(enumerate(self._coded(features, columns, self.dtype)))
        for at, column in kept.items():
            outputs[self.spans[at].start] = column if library == features.library else np.asarray(column)
        options = {"index": getattr(features.data, "index", None), "copy": False} if library == "pandas" else {}
        return import_module(library).DataFrame({str(at): output for at, output in outputs.items()}, **options)

    def sparse(self, features: CheckedInput, columns: dict[int, Column], kept: dict[int, Any]) -> csr_array:
        arrays = {at: np.asarray(column) for at, column in kept.items()}
        if others := [features.keys[at] for at, array in arrays.items() if not _holds_numbers(array)]:
            raise FoldwiseError("sparse_needs_numbers", names=others)

        def block(rows: slice) -> csr_array:
            entries = [
                (span.start + output, values)
                for at, span in self.spans.items()
                for output, values in (
                    [(0, arrays[at][rows])] if at in kept else self.codings[at].entries(self._slots(at, columns, rows))
                )
            ]
            shape = len(entries[0][1]), len(entries)
            places, data = np.empty(shape, np.int32), np.empty(shape, np.float64 if kept else self.dtype)
            for position, (output, values) in enumerate(entries):
                places[:, position], data[:, position] = np.maximum(output, 0), values
            starts = np.arange(0, data.size + 1, shape[1], dtype=np.int32)
            matrix = csr_array((data.ravel(), places.ravel(), starts), (shape[0], self.width))
            matrix.eliminate_zeros()
            return matrix

        blocks = list(in_parallel(block, features.blocks))
        return vstack(blocks, "csr") if len(blocks) > 1 else blocks[0]

    def _slots(self, at: int, columns: dict[int, Column], rows: slice) -> np.ndarray:
        return self.codings[at].partition.assign(columns[at].take(rows), locate)

    def _coded(self, features: CheckedInput, columns: dict[int, Column], dtype: Any) -> np.ndarray:
        """(outputs, rows), with zeros in place of the kept columns."""
        out, spans = np.zeros((self.width, features.rows), dtype), self.spans

        def fill(rows: slice) -> None:
            for at, coding in self.codings.items():
                coding.write(self._slots(at, columns, rows), out[spans[at].start : spans[at].stop, rows])

        list(in_parallel(fill, features.blocks))
        return out


def _holds_numbers(array: np.ndarray) -> bool:
    return array.dtype.kind in "biuf" or (array.dtype == object and all(isinstance(value, Real) for value in array))
