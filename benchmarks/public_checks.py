"""Each public table whose splits or columns the checks change, with no option but the target and how to read it.

[Honest splits](splits.md#on-the-public-tables) says what reading each table showed.
"""

import warnings

import pandas as pd
from scipy.io import arff

import foldwise as fw
from benchmarks import public_tables

TITLE = "The checks on public tables"
_READERS = {
    ".dta": pd.read_stata,
    ".sas7bdat": lambda path: pd.read_sas(path, encoding="latin-1"),
    ".sav": lambda path: pd.read_spss(path, convert_categoricals=False),
    ".arff": lambda path: pd.DataFrame(arff.loadarff(path)[0]).map(_decoded),
}


def _decoded(cell):
    return cell.decode() if isinstance(cell, bytes) else cell


def _named(column):
    return f"column_{column}" if isinstance(column, int) else column


def _fit(entry):
    path, read = public_tables.FOLDER / entry["file"], entry["read"]
    with warnings.catch_warnings(action="ignore"):
        return fw.fit(
            _READERS[path.suffix](path) if path.suffix in _READERS else path,
            _named(entry["target"]),
            text=[_named(column) for column in entry["text_columns"]],
            no_header=read.get("header", 0) is None,
            sheet=read.get("sheet_name"),
            na=[label for label in entry.get("unlabelled", ()) if label],
        )


def run():
    unchanged = []
    for entry in (entry for entry in public_tables.every_entry() if entry["target"] is not None):
        study = _fit(entry)
        estimate = study.result["estimate"]
        codes = [note.split("'")[1] for note in study.result["notes"] if "says nothing about the next" in note]
        ids = [column["name"] for column in study.result["columns"] if column["reason"] == "repeated id"]
        changes = {"leaks": study.leaks, "repeated id": ids, "codes": codes}
        if estimate["if_independent"] is None and not any(changes.values()):
            unchanged.append(entry["file"])
            continue
        yield {
            "Table": entry["file"],
            "AUC": str(study.estimate["roc_auc"]),
            "Shuffled": "" if estimate["if_independent"] is None else f"{estimate['if_independent']:.3f}",
            "Splits": estimate["split"].removesuffix(" (--independent overrides.)"),
            "Columns": "; ".join(
                f"{kind}: {', '.join(name if len(name) < 30 else f'{name[:22]}…{name[-2:]}' for name in names)}"
                for kind, names in changes.items()
                if names
            ),
        }
    yield {"Unchanged": ", ".join(unchanged)}
