"""Parts of sentences that every area uses."""

from foldwise.messages.message import Template

TEMPLATES: dict[str, Template] = {
    "and_more": "{shown} and {more:,} more",
    "did_you_mean": "did you mean {name!r}?",
    "choose_from": "choose from {names:list12}.",
    "as_written": "{text}",
    "name_recall": "recall",
    "name_precision": "precision",
    "unknown_choice": "Unknown {what} {given!r}; {suggestion}",
}
