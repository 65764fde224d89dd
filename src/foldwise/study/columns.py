"""The part of a result that describes each column."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from foldwise.core.model import Model
from foldwise.core.terms import Vocabulary
from foldwise.data.inference.inputs import ColumnInfo
from foldwise.prepare.binning.table import bin_table, slot_iv
from foldwise.study.profile import Profile

_TOKENS_SHOWN = 15
_LONGEST_LABEL = 200


def describe_columns(infos: Sequence[ColumnInfo], model: Model, profile: Profile) -> list[dict[str, Any]]:
    """`used` says that a column was offered to the search; `in_model`, that the chosen model gives it weight."""
    assert model.baseline is not None
    terms, rows, unit = model.terms_by_column(), [], model.baseline.weight_unit
    for info in infos:
        row: dict[str, Any] = {"name": info.name, "kind": info.kind, "used": info.used, "reason": info.reason}
        row |= {"in_model": info.name in terms, "importance": profile.importance.get(info.name, 0.0)}
        if counts := profile.baseline.columns.get(info.name):
            bins = bin_table(counts, model.classes, model.positive)
            for one, effect in zip(bins, profile.effects[info.name], strict=True):
                one["bin"], one["effect"] = shortened(one["bin"]), effect.tolist()
                if unit != 1:
                    one |= {key: count * unit for key, count in one.items() if key.startswith("count")}
                if model.scale:
                    one["points"] = int(model.scale.points(effect)[0])
            row |= {"iv": float(slot_iv(counts, model.positive).sum()), "bins": bins}
        elif info.name in terms and isinstance(term := terms[info.name][0], Vocabulary):
            row["tokens"] = [_strongest(term, weights) for weights in term.weights.T]
        rows.append(row)
    return rows


def shortened(label: str) -> str:
    """A group of thousands of levels is listed in full in model.json only."""
    if len(label) <= _LONGEST_LABEL:
        return label
    shown = label[:_LONGEST_LABEL].rpartition(", ")[0] or label[:_LONGEST_LABEL]
    return f"{shown}… and {label.count(', ', len(shown)):,} more"


def _strongest(term: Vocabulary, weights: np.ndarray) -> list[dict[str, Any]]:
    order = np.argsort(-weights, kind="stable")
    shown = dict.fromkeys([*order[:_TOKENS_SHOWN], *order[-_TOKENS_SHOWN:]])
    return [{"token": term.tokens[at], "weight": float(weights[at])} for at in shown if weights[at]]
