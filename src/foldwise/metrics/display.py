"""An evaluation as text, as HTML and as a figure."""

from __future__ import annotations

import math
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
from rich.cells import cell_len

from foldwise.metrics.plotting import plotting

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from foldwise.metrics.evaluation import Evaluation

Grid = list[list[str]]  # a row of headings, then rows that each start with their name

_MOST_LABELLED = 20  # classes, beyond which a confusion matrix is too wide to read cell by cell
_MOST_POINTS = 4000  # on a curve; more cannot be seen


def text(evaluation: Evaluation) -> str:
    return "\n\n".join(map(_aligned, _grids(evaluation)))


def html(evaluation: Evaluation) -> str:
    def row(cells: list[str], tag: str) -> str:
        name, *values = map(escape, cells)
        return f"<tr><th>{name}</th>{''.join(f'<{tag}>{value}</{tag}>' for value in values)}</tr>"

    return "\n".join(
        f"<table><thead>{row(head, 'th')}</thead><tbody>{''.join(row(cells, 'td') for cells in body)}</tbody></table>"
        for head, *body in _grids(evaluation)
    )


def _metric(value: float) -> str:
    return "undefined" if math.isnan(value) else f"{value:.4f}"


def _count(weight: float) -> str:
    return f"{weight:,.0f}" if weight >= 1e5 else f"{weight:,.6g}"


def _grids(result: Evaluation) -> list[Grid]:
    names = [" ".join(str(label).split()) for label in result.classes]
    report = [["class", "precision", "recall", "specificity", "F1", "support"]]
    for name, (*metrics, support) in zip(names, result.per_class.values(), strict=True):
        report.append([name, *map(_metric, metrics), _count(support)])
    for name, means in (("macro", result.macro), ("micro", result.micro), ("weighted", result.weighted)):
        report.append([f"{name} average", *map(_metric, means), _count(result.confusion_matrix.sum())])

    figures = {"accuracy": result.accuracy}
    if result.rankings:
        figures |= {"ROC AUC": result.roc_auc, "average precision": result.average_precision, "KS": result.ks}
        figures |= {"lift in top 10%": result.lift(), "log loss": result.log_loss, "Brier score": result.brier}
    summary = [["positive class", "none" if result.positive is None else names[result.classes.index(result.positive)]]]
    summary += [[name, _metric(value)] for name, value in figures.items()]
    if len(names) > _MOST_LABELLED:
        return [summary, report]
    matrix = [[name, *map(_count, row)] for name, row in zip(names, result.confusion_matrix, strict=True)]
    return [summary, report, [["truth \\ predicted", *names], *matrix]]


def _aligned(grid: Grid) -> str:
    """Padded by terminal cells, of which a Chinese character takes two."""
    widths = [max(map(cell_len, column)) for column in zip(*grid, strict=True)]
    lines = []
    for name, *values in grid:
        cells = [" " * (width - cell_len(value)) + value for value, width in zip(values, widths[1:], strict=True)]
        lines.append("  ".join([name + " " * (widths[0] - cell_len(name)), *cells]))
    return "\n".join(lines)


def figure(result: Evaluation) -> Figure:
    side = 2 if result.rankings else 1
    with plotting() as pyplot:
        drawing, axes = pyplot.subplots(side, side, figsize=(4.8 * side, 4 * side), layout="constrained", squeeze=False)
        _draw_matrix(axes[0, 0], result)
        if result.rankings:
            _draw_curves(axes.flat[1:], result)
    return drawing


def _draw_matrix(axes: Axes, result: Evaluation) -> None:
    matrix, names = result.confusion_matrix, [str(label) for label in result.classes]
    axes.imshow(matrix, cmap="Blues", vmin=0)
    axes.set(title="Confusion matrix", xlabel="predicted", ylabel="truth")
    if len(names) <= _MOST_LABELLED:
        axes.set_xticks(range(len(names)), names, rotation=45, ha="right")
        axes.set_yticks(range(len(names)), names)
        for (row, column), weight in np.ndenumerate(matrix):
            colour = "white" if weight > matrix.max() / 2 else "black"
            axes.text(
                column, row, _count(weight), ha="center", va="center", color=colour, size=min(10, 60 / len(names))
            )


def _draw_curves(panels: Any, result: Evaluation) -> None:
    roc, precision_recall, lift = panels
    for ranking in result.headline_rankings.values():
        points = ranking.precision_recall_curve
        roc.plot(*_thinned(*ranking.roc_curve[:2]))
        precision_recall.plot(*_thinned(points.recall, points.precision), drawstyle="steps-pre")
        lift.plot(*_thinned(*ranking.lift_curve[:2]))
    if len(result.headline_rankings) <= _MOST_LABELLED:
        roc.legend([str(label) for label in result.headline_rankings], loc="lower right")
    roc.plot([0, 1], [0, 1], ":", color="grey")
    roc.set(title=f"ROC, AUC {_metric(result.roc_auc)}", xlabel="false positive rate", ylabel="recall")
    title = f"Average precision {_metric(result.average_precision)}"
    precision_recall.set(title=title, xlabel="recall", ylabel="precision", ylim=(0, 1.02))
    lift.set(title="Lift", xlabel="share of rows flagged", ylabel="times the base rate")


def _thinned(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Spaced evenly along x, and along the rows too, which keeps the steep start of a rare class's curve."""
    even = np.linspace(0, len(x) - 1, min(len(x), _MOST_POINTS)).round().astype(np.intp)
    kept = np.union1d(even, np.searchsorted(x[:-1], np.linspace(0, 1, _MOST_POINTS)))
    return x[kept], y[kept]
