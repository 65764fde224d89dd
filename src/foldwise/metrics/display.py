"""An evaluation as text, as HTML and as a figure."""

from __future__ import annotations

import math
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
from rich.cells import cell_len

from foldwise.metrics.confusion import Confusion, defined_mean
from foldwise.metrics.plotting import plotting
from foldwise.metrics.ranking import Ranking

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

TextTable = list[list[str]]  # a row of headings, then rows that each start with their name

_MOST_LABELLED = 20  # classes, beyond which a confusion matrix is too wide to read cell by cell
_MOST_POINTS = 4000  # on a curve; more cannot be seen


def text(tables: list[TextTable]) -> str:
    return "\n\n".join(map(_aligned, tables))


def html(tables: list[TextTable]) -> str:
    def row(cells: list[str], tag: str) -> str:
        name, *values = map(escape, cells)
        return f"<tr><th>{name}</th>{''.join(f'<{tag}>{value}</{tag}>' for value in values)}</tr>"

    return "\n".join(
        f"<table><thead>{row(head, 'th')}</thead><tbody>{''.join(row(cells, 'td') for cells in body)}</tbody></table>"
        for head, *body in tables
    )


def _metric(value: float) -> str:
    return "undefined" if math.isnan(value) else f"{value:.4f}"


def _count(weight: float) -> str:
    return f"{weight:,.0f}" if weight >= 1e5 else f"{weight:,.6g}"


def tabulate(
    classes: tuple[Any, ...], positive: Any, confusion: Confusion, figures: dict[str, float]
) -> list[TextTable]:
    """The single figures, the metrics of each class, and the confusion matrix."""
    names = [" ".join(str(label).split()) for label in classes]
    report = [["class", "precision", "recall", "specificity", "F1", "support"]]
    for name, (*metrics, support) in zip(names, confusion.per_class, strict=True):
        report.append([name, *map(_metric, metrics), _count(support)])
    for name, means in (("macro", confusion.macro), ("micro", confusion.micro), ("weighted", confusion.weighted)):
        report.append([f"{name} average", *map(_metric, means), _count(confusion.matrix.sum())])
    summary = [["positive class", "none" if positive is None else names[classes.index(positive)]]]
    summary += [[name, _metric(value)] for name, value in figures.items()]
    if len(names) > _MOST_LABELLED:
        return [summary, report]
    matrix = [[name, *map(_count, row)] for name, row in zip(names, confusion.matrix, strict=True)]
    return [summary, report, [["truth \\ predicted", *names], *matrix]]


def _aligned(table: TextTable) -> str:
    """Padded by terminal cells, of which a Chinese character takes two."""
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    lines = []
    for name, *values in table:
        cells = [" " * (width - cell_len(value)) + value for value, width in zip(values, widths[1:], strict=True)]
        lines.append("  ".join([name + " " * (widths[0] - cell_len(name)), *cells]))
    return "\n".join(lines)


def figure(classes: tuple[Any, ...], matrix: np.ndarray, rankings: dict[Any, Ranking]) -> Figure:
    side = 2 if rankings else 1
    with plotting() as pyplot:
        drawing, axes = pyplot.subplots(side, side, figsize=(4.8 * side, 4 * side), layout="constrained", squeeze=False)
        _draw_matrix(axes[0, 0], matrix, [str(label) for label in classes])
        if rankings:
            _draw_curves(axes.flat[1:], rankings)
    return drawing


def _draw_matrix(axes: Axes, matrix: np.ndarray, names: list[str]) -> None:
    axes.imshow(matrix, cmap="Blues", vmin=0)
    axes.set(title="Confusion matrix", xlabel="predicted", ylabel="truth")
    if len(names) <= _MOST_LABELLED:
        axes.set_xticks(range(len(names)), names, rotation=45, ha="right")
        axes.set_yticks(range(len(names)), names)
        size = min(10, 60 / len(names))
        for (row, column), weight in np.ndenumerate(matrix):
            colour = "white" if weight > matrix.max() / 2 else "black"
            axes.text(column, row, _count(weight), ha="center", va="center", color=colour, size=size)


def _draw_curves(panels: Any, rankings: dict[Any, Ranking]) -> None:
    roc, precision_recall, lift = panels
    for ranking in rankings.values():
        points = ranking.precision_recall_curve
        roc.plot(*_thinned(*ranking.roc_curve[:2]))
        precision_recall.plot(*_thinned(points.recall, points.precision), drawstyle="steps-pre")
        lift.plot(*_thinned(*ranking.lift_curve[:2]))
    if len(rankings) <= _MOST_LABELLED:
        roc.legend([str(label) for label in rankings], loc="lower right")
    roc.plot([0, 1], [0, 1], ":", color="grey")
    auc = defined_mean([ranking.roc_auc for ranking in rankings.values()])
    roc.set(title=f"ROC, AUC {_metric(auc)}", xlabel="false positive rate", ylabel="recall")
    title = f"Average precision {_metric(defined_mean([ranking.average_precision for ranking in rankings.values()]))}"
    precision_recall.set(title=title, xlabel="recall", ylabel="precision", ylim=(0, 1.02))
    lift.set(title="Lift", xlabel="share of rows flagged", ylabel="times the base rate")


def _thinned(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Spaced evenly along x, and along the rows too, which keeps the steep start of a rare class's curve."""
    even = np.linspace(0, len(x) - 1, min(len(x), _MOST_POINTS)).round().astype(np.intp)
    kept = np.union1d(even, np.searchsorted(x[:-1], np.linspace(0, 1, _MOST_POINTS)))
    return x[kept], y[kept]
