"""New labelled rows, read by a model's schema. Only a time or weight column that training never saw is inferred."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldwise.blocks.store import Blocks, MemoryBlocks
from foldwise.core.schema import Schema
from foldwise.core.table import Label, Rows
from foldwise.data.formats.source import Source
from foldwise.data.inference import passes
from foldwise.data.inference.kinds import kind_note
from foldwise.data.inference.labels import class_positions, label_key
from foldwise.data.inference.passes import Place, TargetColumn
from foldwise.data.inference.plan import plan_reading
from foldwise.data.inference.roles import Roles
from foldwise.data.names import matches
from foldwise.data.parsing import numbers
from foldwise.data.parsing.apply import readings_of, with_na
from foldwise.messages.message import Message


@dataclass(frozen=True, eq=False)
class Labelled:
    """Every row of the source. One with no label, or with a label that training never saw, has the label -1."""

    blocks: Blocks[Rows]
    rows: int
    target: str | None  # as the source spells it; None where it has no such column
    weight: str | None
    class_rows: np.ndarray
    unlabelled: int
    unseen: dict[str, int]  # rows for each label that training never saw
    dated: bool  # the time column holds dates
    notes: list[Message]
    source: Source


def load_labelled(
    source: Source, schema: Schema, target: str, classes: Sequence[Label], roles: Roles, place: Place = MemoryBlocks
) -> Labelled:
    """Of the `roles`, only weight, group and time matter here."""
    source, readings = with_na(source, schema), readings_of(schema, source.columns)
    roles = roles.with_row_roles(source.columns)
    labels = TargetColumn(matches([target], source.columns).get(target), True, tuple(classes))
    pieces = passes.placed(source, place)
    survey = passes.survey(pieces, [name for name in source.columns if name != labels.column], labels)
    categorical = [reading.column for reading in readings.values() if reading.schema.kind == "categorical"]
    distinct = passes.census(pieces, categorical, labels)
    for name, reading in readings.items():
        if reading.schema.kind == "categorical":
            readings[name] = replace(reading, levels=distinct[reading.column].levels(name))
    plan, notes = plan_reading(readings, roles, survey.evidence, source, schema)
    with_strays = (reading for reading in readings.values() if reading.schema.strays_missing)
    notes += filter(None, (kind_note(r.column, r.schema.kind, survey.evidence[r.column]) for r in with_strays))
    blocks = passes.make_rows(pieces, plan, labels, survey.rows, survey.rows)

    positions, class_rows, unseen = class_positions(classes), np.zeros(len(classes), np.int64), {}
    for label, count in sorted(sum(survey.labels, Counter()).items()):
        if label_key(label) in positions:
            class_rows[positions[label_key(label)]] += count
        elif not numbers.is_gap(label):
            unseen[label] = count
    rows = sum(survey.rows)
    unlabelled = rows - int(class_rows.sum()) - sum(unseen.values())
    dated = plan.time is not None and plan.time.schema.kind == "date"
    return Labelled(blocks, rows, labels.column, roles.weight, class_rows, unlabelled, unseen, dated, notes, source)
