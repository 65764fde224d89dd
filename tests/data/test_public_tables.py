"""The public tables give the row counts that their catalogue lists, and the values that pandas reads."""

import json

import numpy as np
import pandas as pd
import pytest

from foldwise.core.schema import Schema
from foldwise.data.formats.source import open_source
from foldwise.data.parsing.apply import read_columns
from tests.data.tables import blocks, train

# The labelled rows, and those of them that are positive.
COUNTS = {
    "german.data": (1_000, 300),
    "germancredit.csv": (1_000, 300),
    "taiwan_credit_default.csv.gz": (30_000, 6_636),
    "give_me_some_credit.csv.gz": (150_000, 10_026),
    "hmeq.csv": (5_960, 1_189),
    "adult.data.gz": (32_561, 7_841),
    "adult-test.csv.gz": (16_281, 3_846),
    "bank-additional-full.csv.gz": (41_188, 4_640),
    "telco_churn.csv": (7_043, 1_869),
    "mammography.csv": (11_183, 260),
    "creditcard_fraud_1pct.csv.gz": (5_050, 50),
    "creditcard_fraud_10_cases.csv.gz": (5_696, 10),
    "steel_plate_faults.csv": (1_941, 673),
    "winequality-white.csv": (4_898, None),
    "dry_bean.xlsx": (13_611, None),
    "penguins_raw.csv": (344, None),
    "cardiotocography.xls": (2_126, None),
    "sms_spam.tsv": (5_574, 747),
    "waimai_10k.csv": (11_987, 4_000),
    "mobile_voice_survey_zh.xlsx": (5_433, 2_860),
    "nanjing_housing_gbk.csv.gz": (19_161, 10_269),
}


def named(column):
    return f"column_{column}" if isinstance(column, int) else column


@pytest.mark.parametrize("file", COUNTS)
def test_public_table(public_tables, file):
    entry = next(e for e in json.loads((public_tables / "datasets.json").read_bytes()) if e["file"] == file)
    path, read = public_tables / file, entry["read"]
    options = {
        "no_header": read.get("header", 0) is None,
        "sheet": read.get("sheet_name"),
        "na": tuple(entry.get("unlabelled", ())),
    }
    drop, text = [named(dropped["column"]) for dropped in entry["drop"]], list(map(named, entry["text_columns"]))
    training = train(path, named(entry["target"]), options=options, drop=drop, text=text)

    rows, positives = COUNTS[file]
    assert training.rows == rows
    if positives:
        positive = list(map(str, training.classes)).index(str(entry["positive"]).strip())
        assert training.class_rows[positive] == positives
    scored = read_columns(open_source(path, list(training.kinds), training.source.options), Schema.of(training.kinds))
    assert sum(table.rows for _, table in scored) == rows + training.unlabelled

    if ".xls" not in file and not training.unlabelled:
        for name, column in pd.read_csv(path, **read).select_dtypes("number").rename(columns=named).items():
            if name in training.kinds:
                ours = np.concatenate([block.table.columns[name].values for block in blocks(training)])
                np.testing.assert_allclose(ours, column, rtol=1e-9)
