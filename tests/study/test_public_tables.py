"""Every public table through `fit` and `predict`, with only the options that its description implies."""

import json

import polars as pl
import pytest

from tests.cli.running import run
from tests.conftest import PUBLIC_TABLES

LISTING = PUBLIC_TABLES / "datasets.json"
ENTRIES = json.loads(LISTING.read_text(encoding="utf-8")) if LISTING.exists() else [{"file": "absent"}]


def name(column):
    return f"column_{column}" if isinstance(column, int) else column


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry["file"])
def test_fit_then_predict(entry, public_tables, tmp_path):
    path, read = public_tables / entry["file"], entry["read"]
    reading = ["--no-header"] * ("header" in read and read["header"] is None)
    reading += ["--sheet", read["sheet_name"]] if "sheet_name" in read else []
    reading += [f"--na={label}" for label in entry.get("unlabelled", []) if label]
    roles = [f"--drop={name(one['column'])}" for one in entry["drop"]] + [
        f"--text={name(one)}" for one in entry["text_columns"]
    ]
    quick = ["--holdout", "0.3", "--folds", "3"]  # the default, nested, runs the same search six times
    assert run("fit", path, "--target", name(entry["target"]), "--out", tmp_path, *reading, *roles, *quick).status == 0
    result = json.loads((tmp_path / "result.json").read_text(encoding="utf-8"))
    assert result["estimate"]["roc_auc"]["value"] > 0.55
    assert not {"not_converged", "failed"} & {one["kind"] for one in result["findings"]}
    assert run("predict", tmp_path, path, "--out", tmp_path / "scored.parquet", *reading).status == 0
    scored = pl.read_parquet(tmp_path / "scored.parquet")
    assert len(scored) == result["rows"] + result["unlabelled_rows"]
    assert set(scored["prediction"]) <= set(result["classes"])
