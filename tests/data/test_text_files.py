"""Text files as people save them give the same table as the clean file, whole or in pieces."""

import csv
import gzip

import numpy as np
import pandas as pd
import pytest

from foldwise.core.schema import Schema
from foldwise.data.formats.source import open_source
from foldwise.data.parsing.apply import read_columns
from foldwise.errors import FoldwiseError
from foldwise.settings.reading import ReadOptions
from tests.data.tables import (
    DAYS,
    EXPECTED,
    HEADER,
    LOANS,
    column_file,
    contents,
    csv_text,
    reasons,
    rows,
    saved,
    times,
    train,
)

TABLE, CLEAN = rows(), csv_text(rows())
BLANK, TOTAL = [""] * 8, ["Total", "", sum(filter(None, LOANS["income"])), 12, "", "", "", 20]
EUROPEAN = str.maketrans(",.", ".,")
FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}


def written(form, missing=None, table=None):
    return lambda value: missing if value is None else format(value, form).translate(table or {})


def subtotal(start, stop, first="", region=""):
    return [first, "", "", sum(row[3] for row in TABLE[start:stop]), "", region, "", ""]


VARIANTS = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": csv_text(TABLE, "\t", lineterminator="\r\n").encode("utf-16"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-be"),
    "gzip": gzip.compress(CLEAN.encode()),
    "semicolons": csv_text(TABLE, ";"),
    "tabs": csv_text(TABLE, "\t"),
    "bars": csv_text(TABLE, "|"),
    "spaces": csv_text(TABLE, " "),
    "aligned": csv_text(rows(income=written("", "?"), region=lambda v: v or "_"), "\t", quoting=csv.QUOTE_ALL)
    .replace("\t", "   ")
    .replace('"_"', '""'),
    "separator line": "sep=;\n" + csv_text(TABLE, ";"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 20),
    "no last line end": CLEAN.rstrip(),
    "all quoted": csv_text(TABLE, quoting=csv.QUOTE_ALL),
    "spaces round cells": csv_text([[f" {'' if cell is None else cell} " for cell in row] for row in TABLE]),
    "space before quotes": CLEAN.replace(',"', ', "'),
    "separator ends each row": csv_text([HEADER, *([*row, ""] for row in TABLE[1:])]),
    "separator ends the header": csv_text([[*HEADER, ""], *TABLE[1:]]),
    "title rows": "Loans, by region\nExported 2024-06-01\n\n" + CLEAN,
    "title is the target": csv_text([["bad", *BLANK[1:]], *TABLE]),
    "names under groups": csv_text([["Who", "", "Money", "", "", "Where", "", "Y"], *TABLE]),
    "units under names": csv_text([HEADER, ["", "", "USD", "USD", "share", "", "", ""], *TABLE[1:]]),
    "blank lines": CLEAN.replace("\n", "\n\n"),
    "blank rows": csv_text([HEADER, BLANK, *TABLE[1:30], BLANK, *TABLE[30:], BLANK]),
    "header again": csv_text([*TABLE[:30], HEADER, *TABLE[30:]]),
    "total": csv_text([*TABLE, TOTAL]),
    "total, mean and notes": csv_text(
        [*TABLE, ["合计", *TOTAL[1:]], ["Average", *TOTAL[1:-1], 0.33], [], ["Source: ledger"]]
    ),
    "subtotals": csv_text([*TABLE[:9], subtotal(1, 9, "小计"), *TABLE[9:], subtotal(9, 61, "Subtotal:"), TOTAL]),
    "Excel's subtotals": csv_text([*TABLE[:5], subtotal(1, 5, region="EU Total"), *TABLE[5:]]),
    "no-break spaces": CLEAN.replace("Asia, South", "Asia,\u00a0South", 3),
    "zero-width spaces": CLEAN.replace(",EU,", ",EU\u200b,", 3),
    "total named in a later column": csv_text([*TABLE, ["", *TOTAL[1:5], "合计", "", 20]]),
    "signed off": csv_text([*TABLE, ["制表人：张三", "", "审核人：李四", "", "", "", "", "日期：2024-03-05"]]),
    "tens of thousands": csv_text(rows(change=lambda value: f"{value / 10_000:.4f}万")),
    "Chinese clock": csv_text(rows(opened=written("%Y/%m/%d 上午 12:00:00"))),
    "labels in other words": CLEAN.replace(",yes\n", ",是\n", 3).replace(",no\n", ",Ｎ\n", 3),
    "away from the corner": csv_text([["", "", *row] for row in [BLANK, BLANK, *TABLE]]),
    "decimal commas": csv_text(rows(income=written("", table=EUROPEAN), rate=written("", table=EUROPEAN)), ";"),
    "thousands": csv_text(rows(income=written(",.2f"), change=written(","))),
    "thousands points": csv_text(
        rows(**{name: written(",", table=EUROPEAN) for name in ("income", "change", "rate")}), ";"
    ),
    "thousands spaces": csv_text(rows(change=written(",", table={44: "\u202f"}))),
    "percent": csv_text(rows(rate=written(".1%"))),
    "currency": csv_text(rows(income=lambda v: v and f"${v:,.2f}", change=lambda v: f"{v} €")),
    "accounting": csv_text(rows(change=lambda v: f"({-v})" if v < 0 else f"+{v}")),
    "full-width digits": csv_text(rows(income=written("", table=FULL_WIDTH), change=written("", table=FULL_WIDTH))),
    "exponents": csv_text(rows(rate=written(".2E"))),
    **{
        f"missing as {gap}": csv_text(rows(income=written("", gap)))
        for gap in ("NA", "?", "null", "#N/A", "-", "暂无数据")
    },
    **{
        f"dates as {form}": csv_text(rows(opened=written(form)))
        for form in ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d-%b-%y", "%B %d, %Y", "%Y-%m-%dT00:00:00Z")
    },
    "Chinese dates": csv_text(rows(opened=lambda day: f"{day.year}年{day.month}月{day.day}日")),
    "labels in other cases": CLEAN.replace(",yes\n", ", YES\n", 3).replace(",no\n", ",No \n", 3),
    "rows without labels": csv_text([*TABLE[:9], [*TABLE[1][:-1], ""], *TABLE[9:], [*TABLE[2][:-1], "#N/A"]]),
}


@pytest.mark.parametrize("piece_bytes", [None, 9_000])
@pytest.mark.parametrize("variant", VARIANTS)
def test_variant_reads_as_the_clean_file(tmp_path, variant, piece_bytes):
    training = train(saved(tmp_path, VARIANTS[variant]), piece_bytes=piece_bytes, time="opened")
    assert contents(training) == EXPECTED
    assert times(training) == DAYS
    assert reasons(training)["id"] == "id"
    assert piece_bytes is None or len(training.source.pieces) > 1


@pytest.mark.parametrize(
    ("encoding", "target", "levels"),
    [
        ("utf-8", "是否违约", ["北京", "上海", "Zürich"]),
        ("gbk", "是否违约", ["北京", "上海", "深圳"]),
        ("gb18030", "是否违约", ["北京", "上海", "深圳㐀"]),
        ("big5", "是否違約", ["臺北", "高雄", "臺中"]),
        ("cp1252", "défaut", ["Zürich", "São Paulo", "Besançon"]),
        ("utf-16", "是否违约", ["北京", "上海", "深圳"]),
    ],
)
def test_encodings(tmp_path, encoding, target, levels):
    table = [["x", "city", target], *([row * 1.5, levels[row % 3], row % 2] for row in range(30))]
    path = saved(tmp_path, csv_text(table).encode(encoding))
    assert contents(train(path, target))["city"] == levels * 10


def test_encoding_is_found_from_late_cells_and_can_be_given(tmp_path):
    path = saved(tmp_path, ("city,bad\n" + "Bern,0\n" * 200_000 + "Zürich,1\nBesançon,1\n").encode("cp1252"))
    assert contents(train(path))["city"][-2:] == ["Zürich", "Besançon"]
    path = saved(tmp_path, "city,bad\nМосква,0\nКазань,1\n".encode("cp1251"))
    assert contents(train(path, options={"encoding": "cp1251"}))["city"] == ["Москва", "Казань"]


@pytest.mark.parametrize("piece_bytes", [None, 300])
@pytest.mark.parametrize(
    "notes", [['"hi', "b", 'c"', "d"], ['5" disk', '"So" he said', "c", "d"], ["a", "b", "c", '"d']]
)
def test_stray_quotes_between_tabs(tmp_path, notes, piece_bytes):
    path = saved(tmp_path, "bad\tnote\n" + "".join(f"{row % 2}\t{note}\n" for row, note in enumerate(notes)))
    assert contents(train(path, piece_bytes=piece_bytes, text=["note"]))["note"] == notes


@pytest.mark.parametrize("stray", ["", '1,5" disk\n'])
def test_pieces_are_not_cut_inside_a_cell_of_several_lines(tmp_path, stray):
    notes = [f'line {row}\n0,"and" more\n' for row in range(40)]
    path = saved(tmp_path, "bad,note\n" + stray + csv_text([row % 2, note] for row, note in enumerate(notes)))
    assert contents(train(path, piece_bytes=500, text=["note"]))["note"][-40:] == notes


@pytest.mark.parametrize("piece_bytes", [None, 1, 400])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_irregular_cells_read_the_same_in_any_piece(tmp_path, piece_bytes, end):
    cells = {
        '5" disk': '5" disk',
        ' "a, b"': "a, b",
        '"So" he said': "So he said",
        '"a\n""b"""': 'a\n"b"',
        "x^2": "x^2",
    }
    lines = ["note,again,bad", *(f"{cell},{cell},{row % 2}" + ",," * (row == 3) for row, cell in enumerate(cells))]
    found = contents(train(saved(tmp_path, end.join(lines)), piece_bytes=piece_bytes, text=["note", "again"]))
    assert found["note"] == found["again"] == list(cells.values())


@pytest.mark.parametrize(("last", "read"), [("1.5", 1.5), ("007", "007"), ("NA", None)])
def test_the_last_of_many_rows_counts(tmp_path, last, read):
    assert contents(train(column_file(tmp_path, [row % 50 for row in range(23_000)] + [last])))["x"][-1] == read


def test_repeated_empty_and_loosely_spelled_names(tmp_path):
    training = train(saved(tmp_path, ",x,x,x.1, Bad \n5,1,2,3,0\n2.5,4,5,6,1\n"), "BAD", drop=["X.1 "])
    assert contents(training) == {"Unnamed: 0": [5, 2.5], "x": [1, 4], "x.2": [2, 5], "Bad": [0, 1]}


def test_no_header(tmp_path):
    path = saved(tmp_path, csv_text(TABLE[1:], ";"))
    assert contents(train(path, "column_7", options={"no_header": True}))["column_2"] == LOANS["income"]
    with pytest.raises(FoldwiseError, match="--no-header"):
        train(path, "7")


def test_a_year_that_may_come_first_needs_the_option(tmp_path):
    path = saved(tmp_path, csv_text(rows(opened=written("%y/%m/%d"))))
    with pytest.raises(FoldwiseError, match="--date-order ymd"):
        train(path, time="opened")
    assert times(train(path, options={"date_order": "ymd"}, time="opened")) == DAYS
    assert times(train(saved(tmp_path, csv_text(rows(opened=written("%d/%m/%y")))), time="opened")) == DAYS


def test_a_web_page_saved_as_a_workbook_is_named(tmp_path):
    with pytest.raises(FoldwiseError, match="is a web page"):
        train(saved(tmp_path, "<html>\n<table><tr><td>x</td><td>bad</td></tr></table>", "export.xls"))


def test_a_column_that_the_model_could_take_twice_is_named(tmp_path):
    source = open_source(saved(tmp_path, "x,y,x\n1,2,3\n"), ["x", "y"], ReadOptions())
    assert list(map(str, source.skipped)) == ["More than one column is named 'x'; the first is used."]


@pytest.mark.parametrize("levels", [["total", "subtotal", "partial"], ["Care", "Care Total", "Basic"]])
@pytest.mark.parametrize("seed", range(5))
def test_a_category_that_only_resembles_a_subtotal_is_kept(tmp_path, levels, seed):
    rng = np.random.default_rng(seed)
    body = [[rng.choice(levels), rng.integers(1, 20) if row % 9 else "", row % 2] for row in range(100)]
    assert train(saved(tmp_path, csv_text([["cover", "x", "bad"], *body]))).rows == 100


def test_a_full_last_row_is_no_total_for_a_word_in_it(tmp_path):
    assert train(saved(tmp_path, "x,plan,bad\n1,Basic,0\n5,Basic,1\n2,Plus,0\n7,Total Care,1\n")).rows == 4


def test_units_beside_a_nameless_first_column_are_no_names(tmp_path):
    path = saved(tmp_path, ",height,weight,bad\nno.,cm,kg,\n1,170,60,0\n2,180,90,1\n")
    assert open_source(path, ["bad"], ReadOptions()).columns[1:] == ("height", "weight", "bad")


def test_month_ends_are_not_taken_for_years(tmp_path):
    ends = pd.date_range("2010-01-31", periods=100, freq="ME")
    table = [["day", "x", "bad"], *([f"{end:%d/%m/%y}", row % 7, row % 2] for row, end in enumerate(ends))]
    assert times(train(saved(tmp_path, csv_text(table)), time="day"))[0] == (ends[0] - pd.Timestamp(0)).days


def test_n_and_no_are_one_class_only_in_a_yes_or_no_target(tmp_path):
    table = [["x", "bad"], *([row % 5, ["N", "NO", "S"][row % 3]] for row in range(12))]
    assert train(saved(tmp_path, csv_text(table))).classes == ("N", "NO", "S")


def test_a_last_row_that_only_resembles_a_total_is_kept(tmp_path):
    path = saved(tmp_path, "cover,x,bad\nTotal,1,0\nPart,2,1\nAverage,3,0\nTotal,4,1\n")
    assert contents(train(path))["x"] == [1, 2, 3, 4]


def test_notes_say_what_was_inferred_and_skipped(tmp_path):
    source = train(saved(tmp_path, "Loans\n" + csv_text([*TABLE, TOTAL], ";"))).source
    assert tuple(map(str, source.notes)) == (
        "Read 'table.csv': UTF-8 text, semicolon-separated, header in row 2, 8 columns.",
        "Skipped totals or notes under the table: 'Total'.",
    )


def test_a_blank_line_in_a_lone_column_is_a_row(tmp_path):
    source = open_source(saved(tmp_path, "x\n1\n\n3\n"), ["x"], ReadOptions())
    assert [table.rows for _, table in read_columns(source, Schema.of({"x": "numeric"}))] == [3]


def test_two_thousand_columns(tmp_path):
    table = [[*(f"x{at}" for at in range(2000)), "bad"], *([row * 0.5] * 2000 + [row % 2] for row in range(30))]
    assert len(train(saved(tmp_path, csv_text(table))).kinds) == 2000
