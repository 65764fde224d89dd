"""A model as SQL, PMML or a workbook."""
