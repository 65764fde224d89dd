"""Exports."""

from foldwise.messages.message import Template

TEMPLATES: dict[str, Template] = {
    "export_format": "format",
    "sql_dialect": "SQL dialect",
    "a_workbook": "A workbook",
    "export_free_text": "{format} cannot hold this model, which reads {names:list} as free text, which needs "
    "foldwise's tokeniser; score with foldwise predict, or fit again without that input.",
    "export_matrix": "{format} cannot hold this model, which reads {names:list} as a sparse matrix; "
    "score with foldwise predict, or fit again without that input.",
    "export_date_part": "{format} cannot hold this model, which reads {names:list} as dates, to take parts such as "
    "the hour or weekday; score with foldwise predict, or fit again with each part as a column of its own.",
    "sql_table_name": "{table!r} is not a table name; write it as loans or as schema.loans.",
    "sql_same_names": "{dialect} cannot tell the columns {names:list} apart; rename them and fit again.",
    "pmml_control_character": "PMML cannot hold the control character {character!r} in a column name, level or "
    "label; remove it from the data and fit again.",
    "formula_logit": "probability = 1 / (1 + exp(-total)), where total adds the base, each column's weight and the "
    "lines",
    "formula_softmax": "each class adds its base, weights and lines; probabilities are in proportion to exp(total)",
    "formula_ovr": "each class adds its base, weights and lines; probabilities are in proportion to "
    "1 / (1 + exp(-total))",
    "formula_points": "the score adds the base and each column's points; "
    "probability = 1 / (1 + base odds × 2 ^ ((score - base score) / points to double the odds))",
    "formula_line": "(value held between low and high - centre) × slope; a missing value adds 0",
}
