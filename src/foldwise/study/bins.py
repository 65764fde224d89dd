"""Bin tables without a model, from the same code that bins columns inside a fit."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.core.counts import Counts
from foldwise.core.partition import Intervals
from foldwise.data.inference.training import Training
from foldwise.prepare.binning.rule import BinRule
from foldwise.prepare.binning.table import slot_iv
from foldwise.prepare.folds import counted_partitions
from foldwise.prepare.packed import one_part, pack
from foldwise.prepare.recipe import binned


@dataclass(frozen=True, eq=False)
class Binned:
    name: str
    counts: Counts
    iv: float

    def settings(self) -> dict[str, Any]:
        """These bins as a config file would fix them."""
        partition = self.counts.partition
        own: dict[str, Any]
        if isinstance(partition, Intervals):
            own = {"kind": "numeric", "cuts": list(partition.cuts), "special": list(partition.special)}
        else:
            own = {"kind": "categorical", "groups": [list(group) for group in partition.groups]}
        return own if partition.missing_to is None else own | {"missing_to": partition.missing_to}


def bin_columns(training: Training, rule: BinRule, scorecard: bool, positive: int | None) -> list[Binned]:
    """The greatest information value first."""
    data = pack(training.blocks, one_part, 1, len(training.classes), positive, training.dates)
    treatments = binned(rule, scorecard, data, training.roles.columns)
    counted = counted_partitions(data, np.ones((1, 1), bool), treatments)[2]
    columns = [
        Binned(name, counts, float(slot_iv(counts, positive).sum())) for (name, _), (_, (counts,)) in counted.items()
    ]
    return sorted(columns, key=lambda column: -column.iv)
