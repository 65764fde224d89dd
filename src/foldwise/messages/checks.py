"""What the checks of the training rows find."""

from foldwise.messages.message import Template

TEMPLATES: dict[str, Template] = {}
