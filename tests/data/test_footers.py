"""Totals and notes under a table are left out where the data proves what they are, and real rows never are."""

import pytest

from foldwise.core.schema import Schema
from foldwise.data.formats.source import open_source
from foldwise.data.parsing.apply import read_columns
from foldwise.errors import FoldwiseError
from foldwise.settings.reading import ReadOptions
from tests.data.tables import contents, csv_text, saved, train
from tests.data.test_workbooks import workbook

HEADER = ["age", "plan", "income", "bad"]
BODY = [
    [20 + row * 7 % 50, ["Basic", "Plus"][row % 2], 1000.5 + row * 37 % 900, int(row % 3 == 0)] for row in range(60)
]
INCOME = sum(row[2] for row in BODY)
SCHEMA = Schema.of({"age": "numeric", "plan": "categorical", "income": "numeric"})


@pytest.fixture(params=["csv", "pieces", "xlsx"])
def write(request, tmp_path):
    """Saves a table, and gives its path with a size for its pieces."""

    def write(table):
        if request.param == "xlsx":
            return workbook(tmp_path, {"Data": table}), None
        padded = [[*row, *[None] * (len(table[0]) - len(row))] for row in table]
        return saved(tmp_path, csv_text(padded)), 900 if request.param == "pieces" else None

    return write


def fitted(path, piece_bytes=None):
    return train(path, piece_bytes=piece_bytes)


def scored(path, piece_bytes=None):
    source = open_source(path, list(SCHEMA.kinds), ReadOptions(), piece_bytes)
    return sum(table.rows for _, table in read_columns(source, SCHEMA))


@pytest.mark.parametrize(
    ("footer", "rows_scored"),
    [
        ([["Razem", None, INCOME, 20]], 60),
        ([["Total", None, INCOME, None]], 60),
        ([["Total", None, INCOME, "-"]], 60),
        ([[], ["Total", None, INCOME, 20], ["Mean", None, INCOME / 60, 1 / 3], [], ["Checked"]], 60),
        ([["Source: ledger"], ["Not audited"]], 60),
        ([[None, "Total", INCOME, 20]], 61),
        ([[None, None, INCOME, 20]], 61),
        ([[None, "Source: ledger"]], 61),
    ],
)
def test_a_footer_changes_no_fit_and_stops_no_scoring(write, footer, rows_scored):
    expected = contents(fitted(*write([HEADER, *BODY])))
    file = write([HEADER, *BODY, *footer])
    training = fitted(*file)
    assert contents(training) == expected
    assert training.source.skipped or training.unlabelled
    assert scored(*file) == rows_scored


@pytest.mark.parametrize("last", [[30, "Care Total", INCOME, 1], [None, "Total Freight Lines", 5000, 0]])
def test_a_row_whose_label_is_a_class_is_data(write, last):
    file = write([HEADER, *BODY, last])
    assert fitted(*file).rows == scored(*file) == 61


def test_a_word_among_numbers_beside_a_known_level_is_data(write):
    path, _ = write([[*HEADER, "note"], *BODY, ["refused", "Plus"]])
    assert not open_source(path, list(SCHEMA.kinds), ReadOptions()).skipped


def test_a_class_seen_only_in_the_middle_of_a_long_table_is_a_class(write):
    body = [*BODY * 5, [30, "Plus", 0, 2], *BODY]
    assert fitted(*write([HEADER, *body, [30, "Plus", 6 * INCOME, 2]])).rows == 362


def test_a_total_that_does_not_add_up_is_kept_and_named(write):
    file = write([HEADER, *BODY, ["Total", None, INCOME + 500, 21]])
    training = fitted(*file)
    assert training.classes == (0, 1, 21)
    assert [note.kind for note in training.source.skipped] == ["possible_total"]
    with pytest.raises(FoldwiseError, match="'Total' in row 61"):
        scored(*file)


def test_a_note_under_the_target_is_no_class(write):
    assert fitted(*write([row[::-1] for row in [HEADER, *BODY]] + [["Source: ledger"]])).classes == (0, 1)


def test_words_in_rows_without_a_label_change_no_kind(write):
    headings = [[f"Branch {name}", None, f"{name} only"] for name in "ABCDEFGH"]
    training = fitted(*write([HEADER, *BODY[:30], *headings, *BODY[30:]]))
    assert contents(training) == contents(fitted(*write([HEADER, *BODY])))
    assert training.unlabelled == 8


@pytest.mark.parametrize("footer", ["Ende\n", "\n(60 rows affected)\n\x1a", f"Total,,{INCOME}\n"])
def test_short_lines_under_a_text_table(tmp_path, footer):
    path = saved(tmp_path, csv_text([HEADER, *BODY]) + footer)
    assert fitted(path).rows == scored(path) == 60


@pytest.mark.parametrize("last", ["31", "31,Plus", ",Plus"])
def test_a_last_row_cut_short_is_no_note(tmp_path, last):
    with pytest.raises(FoldwiseError, match="Line 62 "):
        scored(saved(tmp_path, csv_text([HEADER, *BODY]) + last))
