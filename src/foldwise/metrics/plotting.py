"""matplotlib, set up for users' labels."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from foldwise.errors import FoldwiseError

_CHINESE_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "PingFang SC", "WenQuanYi Zen Hei")


@contextmanager
def plotting() -> Iterator[Any]:
    """pyplot, with a Chinese font where one is installed, and with dollar signs as text."""
    try:
        from matplotlib import font_manager, pyplot
    except ImportError as error:
        raise FoldwiseError("needs_matplotlib") from error
    installed = font_manager.get_font_names()
    fonts = [*pyplot.rcParams["font.family"], *(font for font in _CHINESE_FONTS if font in installed)]
    with pyplot.rc_context({"font.family": fonts, "text.parse_math": False}):
        yield pyplot
