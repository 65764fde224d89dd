"""What the checks of the training rows find."""

from foldwise.messages.message import Template

TEMPLATES: dict[str, Template] = {
    "made_up_rows": "Left out {rows:,} rows that lie on straight lines between others, as oversampling makes them; "
    "--independent overrides.",
    "year_is_date": "{names:list} holds calendar years, along which the label's rate changes. The future has other "
    "years, so it is no input; --keep overrides.",
    "codes_as_categories": (
        "Column {names:list} is read as categories, as the rate at one number says nothing about the next; "
        'kind = "numeric" in --config overrides.',
        "Columns {names:list} are read as categories, as the rate at one number says nothing about the next; "
        'kind = "numeric" in --config overrides.',
    ),
}
