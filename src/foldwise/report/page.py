"""report.html."""

from typing import Any

from foldwise.core.model import Model


def render(result: dict[str, Any], model: Model) -> str:
    from html import escape

    from foldwise.report.summary import summary_text

    return f'<!doctype html><meta charset="utf-8"><pre>{escape(summary_text(result))}</pre>'
