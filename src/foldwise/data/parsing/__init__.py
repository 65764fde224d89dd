"""Cells as numbers, dates and levels, by a schema that is already known."""
