"""Bad input gets one clear message."""

import gzip

import numpy as np
import pytest

from benchmarks.fuzz_reader import fuzz
from foldwise.data import limits
from foldwise.errors import FoldwiseError
from tests.data.tables import column_file, csv_text, rows, saved, train

CLEAN = csv_text(rows())
LINES = CLEAN.splitlines(keepends=True)


def with_line(number, line):
    return "".join([*LINES[: number - 1], line, *LINES[number:]])


FILES = {
    "empty": (b"", "is empty"),
    "only blanks": ("\n \n,,\n", "is empty|no column"),
    "only a header": (LINES[0], "no rows"),
    "binary": (np.random.default_rng(0).bytes(5000), "binary data|not all"),
    "NUL late": ("x,bad\n" + "1,0\n" * 300 + "\0" * 50, "binary data"),
    "cut short": (CLEAN[:-7], "Line 61 .* wrong number of cells"),
    "cut short in a quote": (CLEAN[: CLEAN.rindex("South")], "Line 61 .* quote"),
    "gzip cut short": (gzip.compress(CLEAN.encode())[:-40], "damaged, cut short"),
    "Parquet cut short": (b"PAR1" + bytes(100), "damaged, cut short"),
    "short row": (with_line(40, "1,2,3\n"), r"Line 40 .*\(3, not 8\)"),
    "short first row": (with_line(2, "1,2,3\n"), "Line 2 "),
    "long row": (with_line(50, "1," + LINES[49]), r"Line 50 .*\(9, not 8\)"),
    "quote that swallows a row": ('x,note,bad\n1,"a,0\n2,"b",1\n3,c,0\n', "Line 2 .* quote"),
    "misspelled target": (CLEAN.replace("bad", "badd", 1), "did you mean 'badd'"),
    "one class": (CLEAN.replace("yes", "no"), "only one class, 'no'"),
    "no labels": ("x,bad\n1,\n2,\n", "No row has a label"),
    "continuous target": (CLEAN.replace("bad", "y", 1).replace("income", "bad"), "looks continuous"),
    "too many classes": ("x,bad\n" + "".join(f"{row % 2},c{row}\n" for row in range(1500)), "limit of 1,000 classes"),
    "nothing to learn from": ("x,bad\n1,0\n1,1\n", "'x': constant"),
    "infinity": ("x,bad\n" + "1.5,0\n2.5,\n" * 40 + "-inf,1\n", "'x' has an infinite value in row 81"),
    "overflow": ("x,bad\n1,0\n$1e999,1\n", "'x' has an infinite value in row 2"),
    "too many columns": ("x," * 20_001 + "bad\n", "limit of 20,000 columns"),
    "long cell": ("x,bad\na,0\n" + "b" * 1_100_000 + ",1\n", "1,000,000 bytes"),
}


@pytest.mark.parametrize("piece_bytes", [None, 2000])
@pytest.mark.parametrize("case", FILES)
def test_bad_file(tmp_path, case, piece_bytes):
    content, message = FILES[case]
    with pytest.raises(FoldwiseError, match=message):
        train(saved(tmp_path, content), piece_bytes=piece_bytes)


@pytest.mark.parametrize(
    ("cells", "arguments", "message"),
    [
        ([1, -2, 3], {"weight": "x"}, "'x' is negative, infinite or missing in row 2"),
        ([1, 2, ""], {"weight": "x"}, "missing in row 3"),
        ([1, "heavy", 3], {"weight": "x"}, "'heavy' in row 2"),
        ([1, 0, 3], {"weight": "x"}, "zero for class 1"),
        (["2024-01-05", "", "2024-01-06"], {"time": "x"}, "time column 'x' is empty in row 2"),
        (["2024-01-05", "2024-02-30"], {"time": "x"}, "'2024-02-30' in row 2"),
        (["soon", "later"], {"time": "x"}, "no dates or numbers"),
        (["03/04/2024", "05/06/2024"], {"time": "x"}, "'x'.*--date-order"),
        (["a", "", "b"], {"group": "x"}, "group column 'x' is empty in row 2"),
        (["1,234", "5,678"], {}, "'x'.*--decimal"),
        (["1.5", "2,5"], {}, "'x' mixes"),
        ([1, 2], {"drop": ["othre"]}, "--drop; did you mean 'other'"),
        ([1, 2], {"weight": "bad"}, "is the target"),
        ([1, 2], {"options": {"encoding": "klingon"}}, "Unknown encoding"),
        (["é", "è"], {"options": {"encoding": "ascii"}}, "--encoding"),
        ([1, 2], {"options": {"separator": "::"}}, "one ASCII character"),
    ],
)
def test_bad_column_or_option(tmp_path, cells, arguments, message):
    with pytest.raises(FoldwiseError, match=message):
        train(column_file(tmp_path, cells), **arguments)


def test_no_such_file(tmp_path):
    saved(tmp_path, CLEAN, "loans.csv")
    with pytest.raises(FoldwiseError, match=r"did you mean 'loans.csv'"):
        train(tmp_path / "lons.csv")


def test_a_gzip_file_that_unpacks_beyond_reason(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ROW_BYTES", 1_000_000)
    with pytest.raises(FoldwiseError, match="once unpacked"):
        train(saved(tmp_path, gzip.compress(b"0" * 5_000_000)))


def test_control_characters_do_not_reach_a_message(tmp_path):
    with pytest.raises(FoldwiseError) as caught:
        train(saved(tmp_path, "\x1b[2Jx,y\n1,0\n"))
    assert str(caught.value).isprintable()


def test_damaged_files_raise_only_our_own_error():
    outcomes = fuzz(cases=60)
    assert outcomes.failures == []
    assert outcomes.read > 0
    assert outcomes.refused > 0
