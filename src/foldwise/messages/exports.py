"""Exports."""

from foldwise.messages.message import Template

TEMPLATES: dict[str, Template] = {}
