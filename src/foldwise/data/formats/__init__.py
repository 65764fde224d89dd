"""Files and frames as named columns and pieces of rows, before any cell is interpreted."""
