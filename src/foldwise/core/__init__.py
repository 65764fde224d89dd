"""Plain immutable values that every other layer shares. NumPy only."""
