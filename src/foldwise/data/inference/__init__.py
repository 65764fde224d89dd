"""From the evidence of the training rows to a schema, and to each column's role."""
