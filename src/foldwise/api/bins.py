"""`foldwise bins`: bin tables, and the same bins as a config file or a table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl
import tomli_w

from foldwise.api.backend import backend
from foldwise.api.loading import open_for_training
from foldwise.data.inference.training import load_training
from foldwise.data.writing.atomic import refuse_overwrite, write_files
from foldwise.data.writing.tables import write_frames
from foldwise.errors import FoldwiseError
from foldwise.metrics.positive import positive_class
from foldwise.prepare.binning.rule import BinRule
from foldwise.prepare.binning.table import bin_table
from foldwise.settings.options import Options
from foldwise.study.bins import Binned, bin_columns
from foldwise.study.columns import shortened
from foldwise.study.progress import Progress

_HEADING = """\
# Bins for `foldwise fit --config`. A bin holds the values above one cut, up to and including the next.
# Edit cuts and groups freely. Remove a column's cuts to have them learned, and add trend = "ascending" to guide that.
# special = [-1] gives a code a bin of its own; missing_to = 0 sends missing values to the first bin.

"""


def bins(
    data: str, rule: BinRule, options: Options, out: Path | None, inputs: Sequence[Path], progress: Progress
) -> dict[str, Any]:
    if out and out.suffix.lower() not in (".toml", ".csv", ".xlsx", ".parquet"):
        raise FoldwiseError(
            f"Cannot tell the format of {str(out)!r}; end its name with .toml, .csv, .xlsx or .parquet."
        )
    with backend(data, options) as where:
        progress.begin("Binning")
        source, roles = open_for_training(data, options, where)
        refuse_overwrite([out] if out else [], [*inputs, *source.paths])
        training = load_training(source, roles, where.place)
        for note in (*source.notes, *training.notes):
            progress.note(note)
        positive = positive_class(training.classes, training.class_weights, options.positive)
        columns = bin_columns(training, rule, options.scorecard, positive)
    tables = {one.name: bin_table(one.counts, training.classes, positive) for one in columns}
    if out and out.suffix.lower() == ".toml":
        write_files({out: _config(columns).encode()})
    elif out:
        rows = [{"column": name, **row} for name, table in tables.items() for row in table]
        write_frames([pl.DataFrame(rows, infer_schema_length=None)], out)
    return {
        "target": training.target,
        "positive": None if positive is None else training.classes[positive],
        "columns": [
            {"name": one.name, "iv": one.iv, "bins": [row | {"bin": shortened(row["bin"])} for row in tables[one.name]]}
            for one in columns
        ],
        "left_out": [{"name": one.name, "reason": one.reason} for one in training.columns if not one.used],
    }


def _config(columns: list[Binned]) -> str:
    tables = (f"# IV {one.iv:.3f}\n" + tomli_w.dumps({"columns": {one.name: one.settings()}}) for one in columns)
    return _HEADING + "\n".join(tables)
