"""The public tables in ../shared/data, read with pandas so that every tool gets the same frame."""

import json
from pathlib import Path

import pandas as pd

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data"


def catalogue():
    listing = FOLDER / "datasets.json"
    if not listing.exists():
        raise SystemExit(f"This benchmark needs the public tables in {FOLDER}.")
    return {entry["file"]: entry for entry in json.loads(listing.read_text(encoding="utf-8"))}


def every_entry():
    """Of both lists."""
    return [*catalogue().values(), *json.loads((FOLDER / "more-datasets.json").read_text(encoding="utf-8"))]


def load(file):
    """Inputs without ids and leaks, and the target: 0/1 for two classes, else its labels."""
    entry = catalogue()[file]
    reader = pd.read_excel if ".xls" in file else pd.read_csv
    frame = reader(FOLDER / file, **entry["read"])
    labels = frame[entry["target"]]
    frame = frame[labels.notna() & ~labels.isin(entry.get("unlabelled", []))].reset_index(drop=True)
    labels = frame.pop(entry["target"])
    frame = frame.drop(columns=[dropped["column"] for dropped in entry["drop"]])
    frame = pd.DataFrame({str(name): _typed(frame[name]) for name in frame})
    return frame, (labels if entry["positive"] is None else (labels == entry["positive"]).astype(int)).to_numpy()


def _typed(column):
    """Numbers where nearly every cell is one, days for dates, else text: what a careful user of any tool does."""
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(float)
    text = column.astype("str").str.strip()
    known = text.notna() & ~text.isin(["", "暂无数据", "未知"])
    numbers = pd.to_numeric(text, errors="coerce")
    if numbers[known].notna().mean() > 0.99:
        return numbers.astype(float)
    dates = pd.to_datetime(text, format="%Y-%m-%d", errors="coerce")
    if dates[known].notna().mean() > 0.99:
        return (dates - pd.Timestamp("1970-01-01")).dt.days.astype(float)
    return text.fillna("(blank)").astype(object)
