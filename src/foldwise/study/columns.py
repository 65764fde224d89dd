"""The part of a result that describes each column."""

from collections.abc import Sequence

import numpy as np

from foldwise.core.model import Model
from foldwise.core.terms import Vocabulary
from foldwise.data.inference.inputs import ColumnInfo
from foldwise.data.inference.reasons import Reason
from foldwise.messages.message import Message
from foldwise.prepare.binning.table import bin_table, slot_iv
from foldwise.study.profile import Profile
from foldwise.study.result import ColumnSummary, TokenWeight

_TOKENS_SHOWN = 15
_LONGEST_LABEL = 200
_REASONS = {
    Reason.DROPPED: "left_out_dropped",
    Reason.WEIGHT: "left_out_weight",
    Reason.GROUP: "left_out_group",
    Reason.TIME: "left_out_time",
    Reason.DATE: "left_out_date",
    Reason.EMPTY: "left_out_empty",
    Reason.CONSTANT: "left_out_constant",
    Reason.ROW_NUMBER: "left_out_row_number",
    Reason.ID: "left_out_id",
    Reason.REPEATED_ID: "left_out_repeated_id",
    Reason.FREE_TEXT: "left_out_free_text",
    Reason.LEAK: "left_out_leak",
}


def reason_in_words(reason: Reason | None) -> Message:
    assert reason is not None
    return Message(_REASONS[reason])


def describe_columns(infos: Sequence[ColumnInfo], model: Model, profile: Profile) -> list[ColumnSummary]:
    assert model.baseline is not None
    terms, columns, unit = model.terms_by_column(), [], model.baseline.weight_unit
    for info in infos:
        importance = profile.importance.get(info.name, 0.0)
        column = ColumnSummary(info.name, info.kind, info.used, info.reason, info.name in terms, importance)
        if counts := profile.baseline.columns.get(info.name):
            column.iv = float(slot_iv(counts, model.positive).sum())
            column.bins = bin_table(counts, model.classes, model.positive, unit)
            for row, effect in zip(column.bins, profile.effects[info.name], strict=True):
                row["bin"], row["effect"] = shortened(row["bin"]), effect.tolist()
                if model.scale:
                    row["points"] = int(model.scale.points(effect)[0])
        elif column.in_model and isinstance(term := terms[info.name][0], Vocabulary):
            column.tokens = [_strongest(term, weights) for weights in term.weights.T]
        columns.append(column)
    return columns


def shortened(label: str) -> str:
    """A group of thousands of levels is listed in full in model.json only."""
    if len(label) <= _LONGEST_LABEL:
        return label
    shown = label[:_LONGEST_LABEL].rpartition(", ")[0] or label[:_LONGEST_LABEL]
    return f"{shown}… and {label.count(', ', len(shown)):,} more"


def _strongest(term: Vocabulary, weights: np.ndarray) -> list[TokenWeight]:
    order = np.argsort(-weights, kind="stable")
    shown = dict.fromkeys([*order[:_TOKENS_SHOWN], *order[-_TOKENS_SHOWN:]])
    return [TokenWeight(term.tokens[at], float(weights[at])) for at in shown if weights[at]]
