"""Free text as tokens. A saved vocabulary depends on these rules, so changing them changes the model format."""

import re
import unicodedata
from itertools import pairwise

# Han, kana and Thai are written without spaces, so each character is a unit of its own.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0002ffff"
_UNIT = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+|\S")
_PIECE = 4


def tokens(text: str) -> list[str]:
    """Words, characters and marks; each pair of neighbours; and the four-letter pieces of longer words."""
    units = _UNIT.findall(unicodedata.normalize("NFKC", text).casefold())
    found = units + [f"{first} {second}" for first, second in pairwise(units)]
    for unit in units:
        if unit.isdigit():
            found.append(f"<{len(unit)} digits>")
        elif len(unit) > _PIECE:
            found += [f"~{unit[start : start + _PIECE]}" for start in range(len(unit) - _PIECE + 1)]
    return found
