"""A small table of loans with known values, and ways to write and read it."""

import csv
import io
from datetime import date, timedelta

import numpy as np

from foldwise.core.table import Categories
from foldwise.data.formats.source import open_source
from foldwise.data.inference.roles import Roles
from foldwise.data.inference.training import load_training
from foldwise.settings.reading import ReadOptions

ROWS = 60
_random = np.random.default_rng(5)
LOANS = {
    "id": [str(110101199003070000 + 7 * row) for row in range(ROWS)],
    "opened": [date(2024, 1, 1) + timedelta(int(day)) for day in _random.integers(0, 360, ROWS)],
    "income": [None if row % 7 == 3 else round(float(_random.uniform(500, 2e6)), 2) for row in range(ROWS)],
    "change": [int(value) for value in _random.integers(-40_000, 40_000, ROWS)],
    "rate": [round(float(value), 3) for value in _random.uniform(0.01, 0.9, ROWS)],
    "region": [["NA", "EU", None, "Asia, South"][row % 4] for row in range(ROWS)],
    "zip": [["00123", "04500", "10001"][row % 3] for row in range(ROWS)],
    "bad": [["no", "yes", "no"][row % 3] for row in range(ROWS)],
}
HEADER = list(LOANS)
DAYS = [(day - date(1970, 1, 1)).days for day in LOANS["opened"]]
EXPECTED = {name: LOANS[name] for name in ("income", "change", "rate", "region", "zip", "bad")}


def rows(**spell):
    """The header and the rows. `spell` maps a column to a function that writes each of its values."""
    columns = [[spell[name](value) if name in spell else value for value in LOANS[name]] for name in HEADER]
    return [HEADER, *map(list, zip(*columns, strict=True))]


def csv_text(table, separator=",", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **{"lineterminator": "\n"} | dialect).writerows(table)
    return text.getvalue()


def saved(folder, content, name="table.csv"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def train(data, target="bad", piece_bytes=None, options=None, **roles):
    source = open_source(data, [target], ReadOptions(**options or {}), piece_bytes, target)
    return load_training(source, Roles(target, **roles))


def values(column):
    """As plain Python values, None where missing."""
    if isinstance(column, Categories):
        return [column.levels[code] if code >= 0 else None for code in column.codes]
    return [None if value != value else value for value in column.values.tolist()]


def blocks(training):
    return list(training.blocks.each(lambda block: block))


def contents(training):
    """Every used column and the target, over all the blocks."""
    parts = blocks(training)
    found = {name: [value for part in parts for value in values(part.table.columns[name])] for name in training.kinds}
    return found | {training.target: [training.classes[label] for part in parts for label in part.labels]}


def times(training):
    return np.concatenate([block.times for block in blocks(training)]).tolist()


def reasons(training):
    return {column.name: column.reason for column in training.columns if not column.used}


def column_file(folder, cells, name="x", separator=","):
    """One column under test, beside a plain one and a target."""
    table = [[name, "other", "bad"], *([cell, "pqr"[row % 3], row % 2] for row, cell in enumerate(cells))]
    return saved(folder, csv_text(table, separator))
