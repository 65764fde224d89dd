"""Passes over rows as sums over row blocks: on threads, from disk or on a cluster."""
