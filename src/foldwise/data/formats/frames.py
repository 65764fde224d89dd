"""Arrays and frames as cells. Numeric columns are not copied, and need no library but NumPy."""

from __future__ import annotations

import sys
from collections.abc import Collection, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from foldwise.core.table import Matrix, level_text
from foldwise.data import limits
from foldwise.data.names import distinct_names, numbered
from foldwise.data.parsing import numbers
from foldwise.data.parsing.cells import Points, RawColumn, RawNumbers, RawTable, RawTexts
from foldwise.errors import FoldwiseError

if TYPE_CHECKING:
    import polars as pl

EXACT_BELOW = 1e15  # a longer whole number may lose digits as a float


def is_a(data: object, module: str, name: str) -> bool:
    """`isinstance`, without importing the module."""
    return isinstance(data, getattr(sys.modules.get(module), name, ()))


def is_sparse(data: object) -> bool:
    return is_a(data, "scipy.sparse", "sparray") or is_a(data, "scipy.sparse", "spmatrix")


def native(data: Any) -> Any:
    """The data as a pandas or polars frame, a 2-D NumPy array or a CSR array."""
    if is_a(data, "pandas", "DataFrame") or is_a(data, "polars", "DataFrame"):
        return data
    if not (isinstance(data, np.ndarray | list | tuple) or is_sparse(data)):
        import narwhals

        frame = narwhals.from_native(data, pass_through=True)
        if isinstance(frame, narwhals.DataFrame | narwhals.LazyFrame):
            return frame.lazy().collect(backend="polars").to_native()
    # As objects, the numbers in a list that also holds text stay numbers.
    array = data if is_sparse(data) else np.asarray(data, dtype=object if isinstance(data, list | tuple) else None)
    if array.ndim != 2:
        raise FoldwiseError("not_two_dimensional", type=type(data).__name__, ndim=array.ndim)
    if array.dtype.kind == "c":
        raise FoldwiseError("complex_data")
    if is_a(data, "numpy.ma", "MaskedArray"):
        return data.astype(np.float64 if array.dtype.kind in "fiu" else object).filled(np.nan)
    return sys.modules["scipy.sparse"].csr_array(array, dtype=np.float64) if is_sparse(array) else array


def column_names(table: Any) -> list[str]:
    if is_sparse(table):
        return ["matrix"]
    limits.check_columns(table.shape[1])
    if isinstance(table, np.ndarray):
        return numbered(table.shape[1])
    return distinct_names([str(name) for name in list(table.columns)])


def cells_of(table: Any, positions: Mapping[str, int], verbatim: Collection[str]) -> RawTable:
    """The columns at these positions. Text that is all plain numbers is read at once, unless it is wanted verbatim."""
    columns: dict[str, RawColumn]
    if is_sparse(table):
        columns = dict.fromkeys(positions, Matrix(table))
    elif isinstance(table, np.ndarray) and table.dtype.kind in "fiu":
        complete = bool(np.isfinite(table).all())  # one pass along the rows costs far less than one down each column
        columns = {name: RawNumbers(table[:, at], complete=complete) for name, at in positions.items()}
    elif isinstance(table, np.ndarray):
        columns = {name: from_array(table[:, at]) for name, at in positions.items()}
    elif is_a(table, "pandas", "DataFrame"):
        series = [column for _, column in table.items()]
        columns = {name: _from_pandas(series[at]) for name, at in positions.items()}
    else:
        columns = _from_polars({name: table.to_series(at) for name, at in positions.items()}, verbatim)
    return RawTable(columns, table.shape[0])


def from_array(values: np.ndarray) -> RawNumbers | RawTexts:
    kind = values.dtype.kind
    if kind == "c":
        raise FoldwiseError("complex_data")
    if kind in "fiu":
        return RawNumbers(values)
    if kind in "mM":
        since = values.astype("datetime64[us]") - np.datetime64(0, "us") if kind == "M" else values
        return RawNumbers(since / np.timedelta64(1, "D"), dated=kind == "M")
    if kind == "b":
        return _words(values.astype(np.int32), ["False", "True"], declared=True).take(np.arange(len(values)))
    return _from_objects((np.char.decode(values, errors="replace") if kind == "S" else values).tolist())


def _from_objects(values: list[Any]) -> RawNumbers | RawTexts:
    types = {kind for kind in set(map(type, values)) if kind.__name__ not in ("NoneType", "NAType", "NaTType")}
    if all(issubclass(kind, Real | Decimal) and kind is not bool for kind in types):
        floats = np.array([value if type(value) in types else np.nan for value in values], np.float64)
        if not any(isinstance(values[row], int | np.integer) for row in np.flatnonzero(abs(floats) >= EXACT_BELOW)):
            return RawNumbers(floats)
    elif all(issubclass(kind, date) for kind in types):
        days = np.array([_days(value) if type(value) in types else (np.nan, np.nan) for value in values])
        return RawNumbers(days[:, 0], dated=True, clock=days[:, 1])
    positions: dict[str, int] = {}
    spelled = (value if isinstance(value, str) else level_text(value) or "" for value in values)
    codes = np.array([positions.setdefault(text, len(positions)) for text in spelled], np.int32)
    return _words(codes, list(positions), declared=types <= {bool, np.bool_})


def _days(moment: date) -> tuple[float, float]:
    """Since 1970, in UTC and on the clock as written."""
    moment = moment if isinstance(moment, datetime) else datetime(moment.year, moment.month, moment.day)
    since = moment.replace(tzinfo=None) - datetime(1970, 1, 1)
    return (since - (moment.utcoffset() or since * 0)).total_seconds() / 86_400, since.total_seconds() / 86_400


def _zoned(utc: np.ndarray, clock: np.ndarray) -> RawNumbers:
    in_utc, as_written = ((times - np.datetime64(0, "us")) / np.timedelta64(1, "D") for times in (utc, clock))
    return RawNumbers(in_utc, dated=True, clock=as_written)


def _words(codes: np.ndarray, texts: Sequence[str], declared: bool = False) -> RawTexts:
    import polars as pl

    return RawTexts(codes, pl.Series(values=texts, dtype=pl.String), declared)


def _from_pandas(series: Any) -> RawNumbers | RawTexts:
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return from_array(series.to_numpy())
    if dtype.kind == "M":
        has_zone = getattr(getattr(dtype, "pyarrow_dtype", dtype), "tz", None)
        clock = series.dt.tz_localize(None) if has_zone else series
        return _zoned(*(times.to_numpy("datetime64[us]", na_value=np.datetime64("NaT")) for times in (series, clock)))
    if dtype.kind == "f" or (dtype.kind in "iu" and not (series.abs() >= EXACT_BELOW).any()):
        return RawNumbers(series.to_numpy(np.float64, na_value=np.nan))
    if dtype.name == "category" or dtype.type is str:
        codes, distinct = series.array.factorize()
        return _words(codes, [str(value) for value in distinct.tolist()], declared=dtype.name == "category")
    return _from_objects(series.tolist())


def _from_polars(columns: Mapping[str, pl.Series], verbatim: Collection[str]) -> dict[str, RawColumn]:
    import polars as pl

    texts = {name: series for name, series in columns.items() if series.dtype == pl.String and name not in verbatim}
    floats = pl.DataFrame(texts).cast(pl.Float64, strict=False).to_dict() if texts else {}
    return {
        name: (name in texts and _plain_numbers(series, floats[name])) or _from_series(name, series)
        for name, series in columns.items()
    }


def _from_series(name: str, series: pl.Series) -> RawNumbers | RawTexts:
    import polars as pl

    dtype = series.dtype
    if dtype.is_integer() or (dtype.is_decimal() and dtype.scale == 0):  # type: ignore[attr-defined]
        if dtype not in (pl.Int128, pl.UInt128, pl.Decimal) and not series.has_nulls():
            return RawNumbers(series.to_numpy())
        floats = series.cast(pl.Float64).to_numpy()
        if not (abs(floats) >= EXACT_BELOW).any():
            return RawNumbers(floats)
    elif dtype.is_numeric() or dtype == pl.Null:
        return RawNumbers(series.cast(pl.Float64).to_numpy())
    elif isinstance(dtype, pl.Datetime) and dtype.time_zone:
        series = series.dt.cast_time_unit("us")
        return _zoned(series.to_numpy(), series.dt.replace_time_zone(None).to_numpy())
    elif dtype in (pl.Date, pl.Datetime, pl.Duration):
        return from_array(series.to_numpy())
    elif dtype.is_nested() or dtype in (pl.Object, pl.Binary):
        return _from_objects(series.to_list())
    text = series.cast(pl.String)
    for rows in (1000, len(text)):  # the first rows usually show every level, which saves a pass
        distinct = text.head(rows).unique().drop_nulls()
        coded = text.cast(pl.Enum(distinct), strict=False)
        if coded.null_count() == text.null_count():
            break
    longest = distinct.str.len_bytes().to_numpy().max(initial=0)
    limits.enforce(longest, limits.CELL_BYTES, "long_cell", name=name)
    codes = coded.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
    return RawTexts(codes, distinct, declared=dtype in (pl.Categorical, pl.Enum, pl.Boolean))


def _plain_numbers(text: pl.Series, floats: pl.Series) -> RawNumbers | None:
    """A column of text that polars can cast. None wherever the full grammar of numbers might read it otherwise."""
    if floats.null_count() == len(floats):
        return None
    if floats.null_count() > text.null_count():
        others = text.filter(floats.is_null()).drop_nulls().unique()
        if len(others) > len(numbers.GAPS) or not all(map(numbers.is_gap, others)):
            return None
    values = floats.to_numpy()
    if numbers.is_whole(values) and ((abs(values) >= EXACT_BELOW).any() or text.str.contains("^0[0-9]").any()):
        return None
    return RawNumbers(values, points=_points(text, values))


def _points(text: pl.Series, values: np.ndarray) -> Points:
    for rows in (100, len(text)):  # the first few usually settle it
        cells = text.head(rows).filter(~np.isnan(values[:rows]))
        dotted = cells.filter(cells.str.contains(".", literal=True))
        if not dotted.str.contains(r"^[-+]?[1-9][0-9]{0,2}\.[0-9]{3}(?:[eE].*)?$").all():
            return "decimal"
    return "unsure" if len(dotted) else "none"
