"""Options, findings and the wording of results."""

from foldwise.messages.message import Template

TEMPLATES: dict[str, Template] = {}
