"""Workbooks as people lay them out give the same table as the clean file."""

from datetime import date, datetime, time

import openpyxl
import pytest

from foldwise.core.schema import Schema
from foldwise.data.formats.source import open_source
from foldwise.data.parsing.apply import read_columns
from foldwise.errors import FoldwiseError
from foldwise.settings.reading import ReadOptions
from tests.data.tables import DAYS, EXPECTED, HEADER, LOANS, contents, csv_text, rows, saved, times, train

TABLE = rows()


def workbook(folder, sheets, change=None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, table in sheets.items():
        sheet = book.create_sheet(name)
        for row in table:
            sheet.append(row)
    if change:
        change(sheet)
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


VARIANTS = {
    "clean": {"Data": TABLE},
    "cover sheets": {"Empty": [], "About": [["Name", "Meaning"], *([name, "text"] for name in HEADER)], "Data": TABLE},
    "title rows": {"Data": [["Loans of 2024"], [], *TABLE]},
    "two header rows": {"Data": [["Who", None, "Money", None, None, "Where", None, "Y"], *TABLE]},
    "away from the corner": {"Data": [[], [], *([None, None, *row] for row in TABLE)]},
    "blank rows": {"Data": [HEADER, [], *TABLE[1:20], [], *TABLE[20:]]},
    "total and note": {
        "Data": [
            *TABLE,
            ["Total", None, None, sum(LOANS["change"]), sum(LOANS["rate"]), None, None, 20],
            [],
            ["Checked"],
        ]
    },
    "numbers as text": {"Data": rows(income=lambda v: v and f"{v:,.2f}", change=str)},
    "some numbers as text": {"Data": rows(change=lambda v: f" {v}" if v % 2 else v)},
    "commas beside real numbers": {"Data": rows(income=lambda v: v and str(v).replace(".", ","))},
    "dates as text": {"Data": rows(opened=lambda day: f"{day:%d/%m/%Y}" if day.day % 2 else day)},
    **{
        f"missing as {gap}": {"Data": rows(income=lambda v, gap=gap: v or gap)}
        for gap in ("NA", "#N/A", "-", "暂无数据")
    },
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_variant_reads_as_the_clean_file(tmp_path, variant):
    training = train(workbook(tmp_path, VARIANTS[variant]), time="opened")
    assert contents(training) == EXPECTED
    assert times(training) == DAYS


@pytest.mark.parametrize("margin", [0, 2])
def test_a_cell_merged_downwards_fills_its_rows(tmp_path, margin):
    table = [
        ["Loans"],
        ["city", "x", "bad"],
        ["北京", 1, 0],
        [None, 5, 1],
        [None, None, 0],
        ["上海", 2, 1],
        [None, 3, 0],
    ]
    path = workbook(
        tmp_path,
        {"Data": [[None] * margin + row for row in table]},
        lambda sheet: sheet.merge_cells(start_row=3, end_row=5, start_column=margin + 1, end_column=margin + 1),
    )
    found = contents(train(path))
    assert found["city"] == ["北京", "北京", "北京", "上海", None]
    assert found["x"] == [1, 5, None, 2, 3]


def test_group_headings_give_way_to_the_names_beneath(tmp_path):
    headings = ["Who", None, "Money", None, "Terms", "Where", None, "bad"]
    path = workbook(tmp_path, {"Data": [headings, HEADER[:-1], *TABLE[1:]]})
    assert contents(train(path)) == EXPECTED
    assert open_source(path, ["income", "rate", "bad"], ReadOptions()).columns == tuple(HEADER)


def test_a_hidden_sheet_gives_way_to_a_visible_one(tmp_path):
    path = workbook(tmp_path, {"New": TABLE[:30], "Old": TABLE}, lambda sheet: setattr(sheet, "sheet_state", "hidden"))
    assert train(path).rows == 29


def test_far_cells_matter_only_if_they_hold_a_value(tmp_path):
    path = workbook(tmp_path, {"Data": TABLE}, lambda sheet: setattr(sheet["XFD90000"], "number_format", "0.0"))
    assert contents(train(path)) == EXPECTED
    with pytest.raises(FoldwiseError, match="limit of 100,000,000 cells"):
        train(workbook(tmp_path, {"Data": TABLE}, lambda sheet: sheet.cell(90_000, 16_000, 1)))


def test_numbers_among_text_keep_every_digit(tmp_path):
    cells = [1.234567890123e-10, "?", 0.1234567890123, 1.234]
    path = workbook(tmp_path, {"Data": [["x", "bad"], *([cell, row % 2] for row, cell in enumerate(cells))]})
    assert contents(train(path))["x"] == [cells[0], None, *cells[2:]]


def test_cells_keep_their_types_for_the_output(tmp_path):
    source = open_source(workbook(tmp_path, {"Data": TABLE}), ["rate"], ReadOptions())
    ((written, _),) = read_columns(source, Schema.of({"rate": "numeric"}))
    assert written.to_dict(as_series=False) == LOANS


def test_times_truths_and_errors(tmp_path):
    table = [["at", "clock", "paid", "x"], [datetime(2024, 3, 5, 10), time(9, 30), True, "#DIV/0!"]]
    path = workbook(tmp_path, {"Data": [*table, [date(2024, 3, 6), time(17), False, 2.5]]})
    assert open_source(path, ["x"], ReadOptions()).pieces[0].read([]).rows() == [
        (datetime(2024, 3, 5, 10), datetime(1899, 12, 31, 9, 30), True, None),
        (datetime(2024, 3, 6), datetime(1899, 12, 31, 17), False, 2.5),
    ]


def test_choosing_a_sheet(tmp_path):
    path = workbook(tmp_path, {"Few": TABLE[:10], "All": TABLE})
    assert "not 'Few'" in str(train(path).source.notes[1])
    assert [train(path, options={"sheet": sheet}).rows for sheet in (None, "few", "1")] == [60, 9, 9]
    with pytest.raises(FoldwiseError, match="did you mean 'Few'"):
        train(path, options={"sheet": "Fews"})


def test_the_content_decides_the_format(tmp_path):
    assert contents(train(saved(tmp_path, csv_text(TABLE, "\t"), "export.xls"))) == EXPECTED
    assert contents(train(workbook(tmp_path, {"Data": TABLE}).rename(tmp_path / "book.csv"))) == EXPECTED


def test_a_workbook_cut_short(tmp_path):
    path = workbook(tmp_path, {"Data": TABLE})
    with pytest.raises(FoldwiseError, match="damaged, cut short"):
        train(saved(tmp_path, path.read_bytes()[:-200], "cut.xlsx"))
