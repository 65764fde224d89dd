"""Penalised logistic regression on bin codes."""
