"""Score a file, piece by piece."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from foldwise.api.backend import piece_bytes
from foldwise.blocks.threads import limited_to
from foldwise.core.added import added_names
from foldwise.core.model import Model, decide
from foldwise.core.table import Table
from foldwise.data.formats.source import open_source
from foldwise.data.parsing.apply import read_columns
from foldwise.data.writing.atomic import refuse_overwrite
from foldwise.data.writing.tables import write_frames
from foldwise.messages.message import Message
from foldwise.scoring import batch, model_file
from foldwise.scoring.unused import Unused
from foldwise.settings.options import Options


def predict(model_path: Path, data: str, out: Path | None, reasons: int, options: Options) -> list[Message]:
    """Writes every input row and column with the model's answers beside them, and returns notes for the user."""
    model = model_file.read(model_path)
    unused = Unused(model)
    with limited_to(options.jobs):
        source = open_source(data, list(model.kinds) or [model.target], options, piece_bytes(data, options))
        refuse_overwrite([out] if out else [], [model_file.model_path(model_path), *source.paths])

        def frames() -> Iterator[pl.DataFrame]:
            for written, table in read_columns(source, model.schema, unused.log):
                unused.add(table)
                yield written.hstack(_answers(model, table, written.columns, reasons))

        write_frames(frames(), out)
    return [*source.notes, *unused.notes()]


def _answers(model: Model, table: Table, taken: list[str], reasons: int) -> list[pl.Series]:
    names, probabilities = added_names(model, taken, reasons), batch.probabilities(model, table)
    answers = [pl.Series(name, probabilities[:, at]) for at, name in enumerate(names.per_class)]
    chosen = decide(probabilities, model.positive, model.threshold)
    answers.insert(0, pl.Series(names.prediction, model.classes, strict=False).gather(chosen))
    if names.probability:
        answers.insert(0, pl.Series(names.probability, probabilities[:, model.positive]))
    if names.score:
        answers.append(pl.Series(names.score, batch.points(model, table)))
    if reasons:
        columns = zip(names.reasons, batch.reasons(model, table, reasons).T, strict=True)
        answers += [pl.Series(name, column.tolist(), pl.String) for name, column in columns]
    return answers
