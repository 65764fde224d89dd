"""Damage small tables and saved models at random and use them. Any error but a FoldwiseError is a failure.

python -m benchmarks.fuzz_reader SECONDS [FIRST_SEED]
"""

import gzip
import io
import itertools
import json
import random
import sys
import tempfile
import time
import traceback
import warnings
import zipfile
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path

import polars as pl

import foldwise as fw
from foldwise.core.schema import Schema
from foldwise.data.formats.source import open_source
from foldwise.data.inference.labelled import load_labelled
from foldwise.data.inference.roles import Roles
from foldwise.data.inference.training import load_training
from foldwise.data.parsing.apply import read_columns
from foldwise.data.writing.tables import write_frames
from foldwise.errors import FoldwiseError
from foldwise.settings.reading import ReadOptions

TITLE = "Fuzzing the reader"
SAVED = Path(__file__).resolve().parents[1] / "tests" / "scoring" / "saved"
KINDS = {"amount": "numeric", "city": "categorical", "note": "text"}
SPLINTERS = [
    *(bytes([byte]) for byte in b',;\t| "\n\r\x00\x1a\xff-.%(=<9'),
    *(text.encode() for text in ("inf", "1e999", "NA", "1,234", "007", "bad", "Total", "31/02/2024", "１２", "\ufeff")),
    b"9" * 40,
]
OPTIONS = [
    *[{}] * 30,
    *({"separator": mark} for mark in ";\t "),
    *({"encoding": name} for name in ("utf-8", "utf-16", "gbk")),
    {"decimal": ","},
    {"no_header": True},
    {"na": ("0", "inf", "北京")},
    {"date_order": "mdy"},
]


@dataclass
class Outcomes:
    read: int = 0
    refused: int = 0
    failures: list = field(default_factory=list)  # (seed, traceback)


def originals():
    rows = range(25)
    frame = pl.DataFrame(
        {
            "id": [f"{row:04}" for row in rows],
            "day": [date(2024, 1, 1) + timedelta(row * 9) for row in rows],
            "amount": [None if row == 4 else row * 312.25 for row in rows],
            "count": [row % 4 for row in rows],
            "city": [("北京", "Köln", "NA")[row % 3] for row in rows],
            "note": [('a, "b"', "two\nlines", "")[row % 3] for row in rows],
            "bad": [row % 2 for row in rows],
        }
    )
    parquet, workbook = io.BytesIO(), io.BytesIO()
    frame.write_parquet(parquet, compression="uncompressed")
    frame.write_excel(workbook)
    texts = [frame.write_csv(separator=mark, decimal_comma=mark == ";") for mark in ",;\t "]
    packed = [texts[0].encode("utf-16"), texts[1].encode("gb18030"), gzip.compress(texts[0].encode(), mtime=0)]
    return [*(text.encode() for text in texts * 2), *packed, parquet.getvalue(), workbook.getvalue()]


def damaged(content, chance):
    if content.startswith(b"PK") and chance.random() < 0.8:  # inside the archive, or its checksums catch everything
        result = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result, "w") as new:
            victim = chance.choice(["sheet1.xml", "sheet1.xml", "sharedStrings.xml", "workbook.xml", "styles.xml"])
            for name in old.namelist():
                new.writestr(name, damaged(old.read(name), chance) if name.endswith(victim) else old.read(name))
        return result.getvalue()
    for _ in range(chance.choice([1, 1, 1, 1, 2, 6])):
        at, length = chance.randrange(len(content) + 1), chance.choice([0, 0, 0, 0, 1, 1, 1, 5, 60, len(content)])
        patch = chance.choice(
            [b"", chance.randbytes(min(length, 9)), content[at // 2 :][:40], *chance.sample(SPLINTERS, 3)]
        )
        content = content[:at] + patch + content[at + length :]
    return content


def use(path, chance):
    """Reads the file as one of the commands would."""
    options, piece_bytes = ReadOptions(**chance.choice(OPTIONS)), chance.choice([None, None, 3000])
    target = "column_6" if options.no_header else "bad"
    roles = Roles(target, **chance.choice([{}, {}, {"time": "day"}, {"weight": "count"}, {"group": "id"}]))
    command = chance.choice(["fit", "fit", "predict", "evaluate"])
    if command == "fit":
        load_training(open_source(path, [target], options, piece_bytes, target), roles)
        return
    source = open_source(path, list(KINDS), options, piece_bytes)
    if command == "evaluate":
        load_labelled(source, Schema.of(KINDS), target, (0, 1), roles)
    else:
        out = path.with_name("out" + chance.choice([".csv", ".parquet", ".xlsx"]))
        write_frames((written for written, _ in read_columns(source, Schema.of(KINDS))), out)


def use_model(path):
    model = fw.load(path)
    rows = json.loads((SAVED / "expected.json").read_bytes())["rows"]
    with warnings.catch_warnings(action="ignore"):
        model.predict(pl.DataFrame(rows)), model.predict_one(rows[0]), model.to_sql(), model.to_pmml()


def fuzz(seconds=None, cases=None, first_seed=0):
    outcomes, contents, start = Outcomes(), originals(), time.monotonic()
    models = [path.read_bytes() for path in sorted(SAVED.glob("*.json")) if path.stem != "expected"]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table")
        for seed in itertools.islice(itertools.count(first_seed), cases):
            if seconds and time.monotonic() - start > seconds:
                break
            chance = random.Random(seed)
            is_model = seed % 4 == 3
            path.write_bytes(damaged(chance.choice(models if is_model else contents), chance))
            try:
                use_model(path) if is_model else use(path, chance)
                outcomes.read += 1
            except FoldwiseError:
                outcomes.refused += 1
            except (Exception, pl.exceptions.PanicException):
                outcomes.failures.append((seed, traceback.format_exc(limit=-4)))
    return outcomes


def run(seconds=60, first_seed=0):
    outcomes = fuzz(seconds, first_seed=first_seed)
    for seed, trace in outcomes.failures[:10]:
        print(f"Seed {seed}: {trace}", file=sys.stderr)
    yield {
        "Seconds": seconds,
        "Read": outcomes.read,
        "Refused": outcomes.refused,
        "Other errors": len(outcomes.failures),
    }


if __name__ == "__main__":
    (row,) = run(*map(int, sys.argv[1:]))
    print(row)
    sys.exit(bool(row["Other errors"]))
