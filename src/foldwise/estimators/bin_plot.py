"""A bin table as a figure."""

from __future__ import annotations

from textwrap import shorten
from typing import TYPE_CHECKING, Any

import numpy as np

from foldwise.core.counts import Counts
from foldwise.metrics.plotting import plotting
from foldwise.prepare.binning.table import class_suffixes, slot_iv

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_bins(name: str, counts: Counts, classes: list[Any], positive: int | None) -> Figure:
    bins, labels = counts.partition.bins, counts.partition.labels()
    shown = np.flatnonzero((np.arange(len(labels)) < bins) | (counts.totals > 0))
    places = np.arange(len(shown))
    with plotting() as pyplot:
        figure, bars = pyplot.subplots(layout="constrained")
        bars.bar(places, counts.totals[shown], color="0.85")
        bars.set_xticks(
            places, [shorten(labels[slot], 48, placeholder=" …") for slot in shown], rotation=35, ha="right"
        )
        bars.set(ylabel="rows", title=f"{name}: IV {slot_iv(counts, positive).sum():.3f}" if classes else name)
        if classes:
            lines = bars.twinx()
            for label in class_suffixes(classes, positive).values():
                rates = counts.rate(label)[shown]
                [line] = lines.plot(places[:bins], rates[:bins], "o-", label=f"rate of {classes[label]}")
                lines.plot(places[bins:], rates[bins:], "o", color=line.get_color())  # these follow no order
            lines.set(ylabel="rate", ylim=(0, None))
            lines.legend()
    return figure
