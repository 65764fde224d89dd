"""A saved model at work on new rows. Imports neither Numba nor scikit-learn."""
