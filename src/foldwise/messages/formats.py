"""Opening and writing files."""

from foldwise.messages.message import Template

TEMPLATES: dict[str, Template] = {}
