"""Confusion counts, curves, intervals, thresholds and drift."""
