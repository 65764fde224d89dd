"""`foldwise bins`: bin tables, and the same bins as a config file or a table."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl
import tomli_w

from foldwise.api.backend import backend
from foldwise.api.loading import open_for_training
from foldwise.core.partition import Intervals
from foldwise.data.inference.training import load_training
from foldwise.data.writing.atomic import refuse_overwrite, write_files
from foldwise.data.writing.tables import write_frames
from foldwise.errors import FoldwiseError
from foldwise.messages.message import Message
from foldwise.metrics.positive import positive_class
from foldwise.prepare.binning.rule import BinRule
from foldwise.settings.options import Options
from foldwise.study.bins import BinnedColumn, BinTables, bin_columns
from foldwise.study.columns import shortened
from foldwise.study.progress import Progress

_HEADING = """\
# Bins for `foldwise fit --config`. A bin holds the values above one cut, up to and including the next.
# Edit cuts and groups freely. Remove a column's cuts to have them learned, and add trend = "ascending" to guide that.
# special = [-1] gives a code a bin of its own; missing_to = 0 sends missing values to the first bin.

"""


def bins(
    data: str, rule: BinRule, options: Options, out: Path | None, inputs: Sequence[Path], progress: Progress
) -> BinTables:
    if out and out.suffix.lower() not in (".toml", ".csv", ".xlsx", ".parquet"):
        raise FoldwiseError("bad_bins_format", path=str(out))
    with backend(data, options) as where:
        progress.begin(Message("binning_stage"))
        source, roles = open_for_training(data, options, where)
        refuse_overwrite([out] if out else [], [*inputs, *source.paths])
        training = load_training(source, roles, where.place)
        for note in (*source.notes, *training.notes):
            progress.note(note)
        positive = positive_class(training.classes, training.class_weights, options.positive)
        result = bin_columns(training, rule, options.scorecard, positive)
    if out and out.suffix.lower() == ".toml":
        write_files({out: (_HEADING + "\n".join(map(_as_config, result.columns))).encode()})
    elif out:
        rows = [{"column": column.name, **row} for column in result.columns for row in column.bins]
        write_frames([pl.DataFrame(rows, infer_schema_length=None)], out)
    for column in result.columns:  # a file has the whole labels, but a terminal has less room
        column.bins[:] = [row | {"bin": shortened(row["bin"])} for row in column.bins]
    return result


def _as_config(column: BinnedColumn) -> str:
    partition = column.partition
    settings: dict[str, object]
    if isinstance(partition, Intervals):
        settings = {"kind": "numeric", "cuts": partition.cuts, "special": partition.special}
    else:
        settings = {"kind": "categorical", "groups": partition.groups}
    if partition.missing_to is not None:
        settings["missing_to"] = partition.missing_to
    return f"# IV {column.iv:.3f}\n" + tomli_w.dumps({"columns": {column.name: settings}})
