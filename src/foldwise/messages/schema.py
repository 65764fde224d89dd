"""Columns, labels, saved models and scoring."""

from foldwise.messages.message import Template

TEMPLATES: dict[str, Template] = {}
