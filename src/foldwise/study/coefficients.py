"""The coefficient table of a scorecard: one coefficient on each column's weight of evidence."""

from typing import Any

import numpy as np
from scipy.special import ndtr

from foldwise.core.model import Model
from foldwise.prepare.block import Layout, Packed
from foldwise.prepare.packed import PackedTable

CAVEAT = (
    "A coefficient is the slope of the column's log-odds on its weight of evidence. "
    "Standard errors and p-values are those of an unpenalised regression on fixed inputs. These bins and columns were "
    "chosen with the target, which makes p-values too small, and the penalty pulls coefficients towards 0. Use them to "
    "compare columns, not as tests. VIF is not affected: above 5, a column largely repeats others."
)


def coefficients(data: PackedTable, model: Model, squared_weights: np.ndarray) -> dict[str, Any]:
    """Standard errors are those of a sandwich estimate, in which a weighted row is one draw."""
    assert model.positive is not None and model.baseline is not None
    counts = model.baseline.columns
    draw_weights = np.ones(2) if model.baseline.from_counts else squared_weights / data.part_weights.sum(axis=0)
    woes = {term.name: counts[term.name].woe(model.positive) for term in model.terms}
    information, noise, moments = data.blocks.sum(_products, data.layout, model, woes, draw_weights)
    inverse = np.linalg.pinv(information, hermitian=True)
    errors = np.sqrt((inverse @ noise @ inverse).diagonal())[1:]
    covariance = moments[1:, 1:] - np.outer(moments[0, 1:], moments[0, 1:]) / moments[0, 0]
    inflations = np.linalg.pinv(covariance, hermitian=True).diagonal() * covariance.diagonal()
    rows = []
    for term, error, inflation in zip(model.terms, errors, inflations, strict=True):
        # Read off the card itself, so that it describes the whole points that are in use.
        totals, woe = counts[term.name].totals, woes[term.name]
        centred = woe - np.average(woe, weights=totals)
        slope = float((totals * centred) @ term.weights[:, 0] / (totals @ centred**2))
        p_value = 2 * ndtr(-abs(slope) / error)
        rows.append(
            {"column": term.name, "coefficient": slope, "standard_error": error, "p_value": p_value, "vif": inflation}
        )
    return {"rows": rows, "caveat": CAVEAT}


def _products(
    block: Packed, layout: Layout, model: Model, woes: dict[str, np.ndarray], draw_weights: np.ndarray
) -> list[np.ndarray]:
    """`draw_weights` is the weight of one draw from each class, by Kish's formula."""
    table = layout.table(block)
    inputs = [woes[term.name][term.partition.assign(table.columns[term.name])] for term in model.terms]  # type: ignore[union-attr]
    x = np.array([np.ones(table.rows), *inputs])
    probabilities = model.probabilities(table)
    curvature = block.weights * probabilities.prod(axis=1)
    noise = curvature * ((1 - probabilities) @ draw_weights)
    return [(x * weights) @ x.T for weights in (curvature, noise, block.weights)]
