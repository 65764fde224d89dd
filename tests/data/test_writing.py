"""Output is exact, inert in a spreadsheet, and appears whole or not at all."""

import csv
import errno
import signal
from datetime import date
from pathlib import Path

import openpyxl
import polars as pl
import pytest

from foldwise.data import limits
from foldwise.data.writing.atomic import refuse_overwrite, write_files
from foldwise.data.writing.tables import write_frames
from foldwise.errors import FoldwiseError

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)"]
HARMLESS = ["-5", "+3.2", "-1,5%", "-", "007", "110101199003071234", "{=A1}", "北京"]
FRAME = pl.DataFrame({"=name": FORMULAS + HARMLESS, "p": [-0.5] * 12})
PARTS = [FRAME[:5], FRAME[5:]]


def test_csv(tmp_path):
    write_frames(PARTS, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")  # though the first part is ASCII
    rows = list(csv.reader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert rows == [["'=name", "p"], *([text, "-0.5"] for text in [*("'" + text for text in FORMULAS), *HARMLESS])]


def test_ascii_csv_and_standard_output_have_no_byte_order_mark(tmp_path, capfdbinary):
    write_frames([FRAME[4:5]], tmp_path / "out.csv")
    write_frames([FRAME[11:]], None)
    assert (tmp_path / "out.csv").read_bytes() == b"'=name,p\n-5,-0.5\n"
    assert capfdbinary.readouterr().out.decode() == "'=name,p\n北京,-0.5\n"


def test_parquet(tmp_path):
    write_frames(PARTS, tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").equals(FRAME)


def test_xlsx(tmp_path):
    extras = {"id": 110101199003071234, "gap": float("nan"), "day": date(2024, 3, 5)}
    write_frames((part.with_columns(**extras) for part in PARTS), tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [(t, "s") for t in ["=name", *FORMULAS, *HARMLESS]]
    assert [cell.value for cell in sheet[2]][1:4] == [-0.5, "110101199003071234", None]
    assert sheet["E2"].value.date() == extras["day"]


def test_what_excel_cannot_hold_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "EXCEL_ROWS", 10)
    for frames, message in ((PARTS, "10 rows"), ([pl.DataFrame({"x": ["a" * 40_000]})], "32,767 characters")):
        with pytest.raises(FoldwiseError, match=message):
            write_frames(frames, tmp_path / "new" / "out.xlsx")
    with pytest.raises(FoldwiseError, match=r"end its name with \.csv"):
        write_frames(PARTS, tmp_path / "out.json")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.xlsx", None])
def test_an_interrupt_leaves_earlier_output_whole(tmp_path, capfd, name):
    def frames():
        yield FRAME
        raise KeyboardInterrupt

    earlier = tmp_path / (name or "other")
    earlier.write_bytes(b"earlier")
    with pytest.raises(KeyboardInterrupt):
        write_frames(frames(), name and earlier)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]
    assert capfd.readouterr().out == ""


def test_a_full_disk_changes_nothing(tmp_path, monkeypatch):
    write_files({tmp_path / "a": b"earlier"})
    write_bytes = Path.write_bytes

    def nearly_full(path, content):
        write_bytes(path, content[:3])
        if len(content) > 3:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", nearly_full)
    with pytest.raises(FoldwiseError, match="No space left"):
        write_files({tmp_path / "a": b"new", tmp_path / "deep" / "er" / "b": b"too much"})
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]


def test_an_interrupt_between_renames_waits_for_the_last(tmp_path, monkeypatch):
    replace = Path.replace
    monkeypatch.setattr(Path, "replace", lambda *paths: (replace(*paths), signal.raise_signal(signal.SIGINT)))
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        write_files({tmp_path / "a": b"new", tmp_path / "b": b"new"})
    signal.signal(signal.SIGINT, handler)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new", b"new"]


def test_an_input_is_not_overwritten_under_any_name(tmp_path):
    data = tmp_path / "data.csv"
    data.write_text("x")
    (tmp_path / "soft").symlink_to(data)
    (tmp_path / "hard").hardlink_to(data)
    refuse_overwrite([tmp_path / "new"], [data])
    for name in ("data.csv", "soft", "hard"):
        with pytest.raises(FoldwiseError, match="also an input"):
            refuse_overwrite([tmp_path / name], [data])


def test_dates_beyond_the_calendar(tmp_path):
    write_frames([pl.DataFrame({"day": [date(1850, 1, 2)]})], tmp_path / "out.xlsx")
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").active["A2"].value == "1850-01-02"
    with pytest.raises(FoldwiseError, match="'day' has a date"):
        write_frames([pl.DataFrame({"day": [2**31 - 1]}).cast(pl.Date)], tmp_path / "out.csv")
