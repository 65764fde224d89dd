"""Binning, the search, metrics and the estimators."""

from foldwise.messages.message import Template

TEMPLATES: dict[str, Template] = {}
