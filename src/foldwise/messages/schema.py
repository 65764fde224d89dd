"""Columns, labels, saved models and scoring."""

from foldwise.messages.message import Template

TEMPLATES: dict[str, Template] = {
    "matrix_width": "The matrix has {given:,} columns; the model needs {needed:,}.",
    "row_for_sparse_model": "The model was fitted on a sparse matrix; call predict_proba on one row of such a matrix.",
}
