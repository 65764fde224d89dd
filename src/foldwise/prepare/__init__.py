"""What is learned about each column: scales, bins, encodings and vocabularies."""
