"""Binning methods. They see counts, never rows, and return only boundaries."""
