"""The coefficient table of a scorecard: one coefficient on each column's weight of evidence."""

import numpy as np
from scipy.special import ndtr

from foldwise.core.model import Model
from foldwise.messages.message import Message
from foldwise.prepare.block import BlockLayout, Packed
from foldwise.prepare.packed import PackedTable
from foldwise.study.result import Coefficient, CoefficientTable


def coefficients(data: PackedTable, model: Model, squared_weights: np.ndarray) -> CoefficientTable:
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
        rows.append(Coefficient(term.name, slope, error, p_value, inflation))
    return CoefficientTable(rows, Message("coefficient_caveat"))


def _products(
    block: Packed, layout: BlockLayout, model: Model, woes: dict[str, np.ndarray], draw_weights: np.ndarray
) -> list[np.ndarray]:
    """`draw_weights` is the weight of one draw from each class, by Kish's formula."""
    table = layout.table(block)
    inputs = [woes[term.name][term.partition.assign(table.columns[term.name])] for term in model.terms]  # type: ignore[union-attr]
    x = np.array([np.ones(table.rows), *inputs])
    probabilities = model.probabilities(table)
    curvature = block.weights * probabilities.prod(axis=1)
    noise = curvature * ((1 - probabilities) @ draw_weights)
    return [(x * weights) @ x.T for weights in (curvature, noise, block.weights)]
