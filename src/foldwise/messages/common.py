"""Parts of sentences that every area uses."""

from foldwise.messages.message import Template

TEMPLATES: dict[str, Template] = {
    "and_more": "{shown} and {more:,} more",
    "did_you_mean": "did you mean {name!r}?",
    "choose_from": "choose from {names:list12}.",
    "unknown_choice": "Unknown {what} {given!r}; {suggestion}",
}
