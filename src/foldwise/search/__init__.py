"""Splits, the grid, and the cross-validated search over it."""
