"""How many times over the rows repeat what they say about a column.

Twelve rows of one customer, with one income and much the same label, tell little more about income than one row does.
About a column that changes from row to row, each of them tells something new. The factor is Moulton's.
"""

import numpy as np

from foldwise.checks.likeness import label_likeness, pair_count
from foldwise.checks.sample import RowSample

_NOTICEABLE = 1.2


def design_effects(sample: RowSample, groups: np.ndarray) -> dict[str, float]:
    """For the inputs where it is clearly above 1."""
    likeness = label_likeness(groups, sample.labels)
    if not likeness.is_clear(2.0):
        return {}
    most, pairs, effects = (sample.rows_per_group(groups) - 1) * likeness.correlation, pair_count(groups), {}
    for column in sample.inputs:
        centred = column.ranks - column.ranks.mean()
        sums, squares = np.bincount(groups, centred), centred @ centred
        correlation = (sums @ sums - squares) / (2 * pairs) / max(squares / len(sample), 1e-12)
        effects[column.name] = 1 + most * min(float(correlation), 1.0)
    return {name: effect for name, effect in effects.items() if effect > _NOTICEABLE}
