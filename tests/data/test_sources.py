"""Parquet, folders, frames and arrays."""

import gc
import gzip
import pickle
import subprocess
import sys
from datetime import date

import dask.dataframe
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from foldwise.blocks.disk import DiskBlocks
from foldwise.data.formats.source import estimated_size, open_source
from foldwise.data.inference.roles import Roles
from foldwise.data.inference.training import load_training, training_from
from foldwise.data.parsing.apply import as_table
from foldwise.errors import FoldwiseError
from foldwise.settings.reading import ReadOptions
from tests.data.tables import (
    DAYS,
    EXPECTED,
    LOANS,
    blocks,
    contents,
    csv_text,
    reasons,
    rows,
    saved,
    times,
    train,
    values,
)

FRAME = pl.DataFrame(LOANS)
FRAMES = {
    "polars": FRAME,
    "lazy": FRAME.lazy(),
    "arrow": FRAME.to_arrow(),
    "pandas": pd.DataFrame(LOANS, index=range(500, 560)),
    "pandas objects": pd.DataFrame(LOANS, dtype=object),
    "pandas nullable": pd.DataFrame(LOANS).convert_dtypes().astype({"region": "category"}),
    "pandas on arrow": FRAME.to_pandas(use_pyarrow_extension_array=True),
    "dask": dask.dataframe.from_pandas(FRAME.to_pandas(), npartitions=3),
}


@pytest.mark.parametrize("piece_bytes", [None, 1500])
@pytest.mark.parametrize("kind", FRAMES)
def test_frames(kind, piece_bytes):
    training = train(FRAMES[kind], piece_bytes=piece_bytes, time="opened")
    assert contents(training) == EXPECTED
    assert times(training) == DAYS


def test_parquet_in_pieces_that_travel(tmp_path):
    path = tmp_path / "loans [1].parquet"
    FRAME.write_parquet(path, row_group_size=25)
    source = open_source(path, ["bad"], ReadOptions(), 5000)
    sizes = [pickle.loads(pickle.dumps(piece)).load().rows for piece in source.pieces]
    assert sum(sizes) == 60
    assert max(sizes) * estimated_size(path) / 60 <= 5000
    assert contents(load_training(source, Roles("bad"), lambda items: DiskBlocks.of(items, tmp_path))) == EXPECTED


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_a_folder_or_pattern_whose_files_differ_in_order_case_and_type(tmp_path, form):
    later = FRAME[30:].select(reversed(FRAME.columns)).cast({"change": pl.Float64}).rename({"rate": "Rate"})
    for name, part in (("a", FRAME[:30]), ("b", FRAME[:0]), ("c", later), ("_c", later)):
        getattr(part, f"write_{form}")(tmp_path / f"{name}.{form}")
    assert contents(train(tmp_path)) == contents(train(tmp_path / f"[a-c].{form}")) == EXPECTED
    getattr(FRAME.drop("zip"), f"write_{form}")(tmp_path / f"d.{form}")
    with pytest.raises(FoldwiseError, match="differ in the columns 'zip'"):
        train(tmp_path)


def test_folders_named_for_a_column_give_that_column(tmp_path):
    FRAME.to_pandas().to_parquet(tmp_path / "loans", partition_cols=["bad"])
    assert train(tmp_path / "loans").class_rows.tolist() == [40, 20]


def test_the_unpacked_copy_goes_with_its_source(tmp_path):
    source = open_source(saved(tmp_path, gzip.compress(csv_text(rows()).encode())), ["bad"], ReadOptions())
    copy = source.pieces[0].text.path
    assert pickle.loads(pickle.dumps(source.pieces[0])).load().rows == 60
    assert copy.exists()
    del source
    gc.collect()
    assert not copy.exists()


def test_the_fingerprint_follows_the_values_not_the_pieces():
    assert train(FRAME).fingerprint == train(FRAME, piece_bytes=1500).fingerprint != train(FRAME.reverse()).fingerprint


def given(X, labels):
    return training_from(X, (0, 1), np.array(labels, np.int32), None, Roles("y"))


def test_float_columns_are_not_copied():
    array = np.random.default_rng(0).normal(size=(50, 3))
    frame = pd.DataFrame(array)
    assert np.shares_memory(blocks(given(array, [0, 1] * 25))[0].table.columns["column_1"].values, array)
    assert np.shares_memory(as_table(frame).columns["1"].values, frame[1].to_numpy())


def test_estimators_keep_their_labels_and_match_rows_by_position():
    frame = pd.DataFrame(
        {"x": range(30), "same": 14.62, "user_id": [f"u{row}" for row in range(30)]}, index=range(10, 40)
    )
    training = training_from(frame, (" b", "B", "b"), np.array([2, 1, 0] * 10), np.array([3.0, 1, 2] * 10), Roles("y"))
    assert contents(training) == {"x": list(range(30)), "y": ["b", "B", " b"] * 10}
    assert training.class_weights.tolist() == [20, 10, 30]
    assert reasons(training) == {"same": "constant", "user_id": "id"}
    assert given([[1], [1]], [0, 1]).kinds == {}


def test_a_sparse_matrix_stays_sparse():
    matrix = sparse.eye(4, 10**6, format="coo")
    assert (blocks(given(matrix, [0, 1, 0, 1]))[0].table.columns["matrix"].values != matrix).nnz == 0


def test_types_alone_decide_a_plain_table():
    table = as_table(
        pd.DataFrame(
            {
                "gaps": pd.Series(["a", None, np.nan, pd.NA], dtype=object),
                "digits": ["1", "2", "007", "1.0"],
                "truth": [True, False, True, True],
                "mixed": [1, "a", 1.0, None],
                "day": [date(1970, 1, 3), None, date(1970, 1, 1), date(1969, 12, 31)],
            }
        )
    )
    assert {name: values(column) for name, column in table.columns.items()} == {
        "gaps": ["a", None, None, None],
        "digits": ["1", "2", "007", "1"],
        "truth": ["True", "False", "True", "True"],
        "mixed": ["1", "a", "1", None],
        "day": [2, None, 0, -1],
    }


def test_only_the_libraries_that_the_input_needs_are_loaded(tmp_path):
    script = """
import sys
sys.modules["pyarrow"] = None
import numpy as np
from foldwise.core.schema import Schema
from foldwise.data.formats.source import open_source
from foldwise.data.inference.roles import Roles
from foldwise.data.parsing.apply import read_columns
from foldwise.data.parsing.row import parse_row
from foldwise.settings.reading import ReadOptions
from foldwise.data.inference.training import training_from
labels = (0, 1), np.array([0, 1]), None, Roles("y")
training_from(np.eye(2), *labels), parse_row({"x": "$1.5"}, Schema.of({"x": "numeric"}))
assert "polars" not in sys.modules
source = open_source(sys.argv[1], ["rate"], ReadOptions())
list(read_columns(source, Schema.of({"rate": "numeric", "zip": "categorical"})))
assert not {"numba", "scipy", "pandas", "sklearn", "chardet"} & set(sys.modules)
import pandas
assert training_from(pandas.DataFrame({"a": ["x", "y"]}), *labels).kinds == {"a": "categorical"}
"""
    subprocess.run([sys.executable, "-c", script, saved(tmp_path, csv_text(rows()))], check=True)
