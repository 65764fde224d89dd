"""Free text as tokens. A saved vocabulary depends on these rules, so changing them changes the model format."""

import re
import unicodedata
from collections import Counter, defaultdict
from itertools import count, pairwise, repeat

import numpy as np

from foldwise.core.table import Bags, Column, Texts

# Han, kana and Thai are written without spaces, so each character is a unit of its own.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0002ffff"
_UNIT = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+|\S")
_TRIPLE = re.compile(rf"(?=([{_UNSPACED}]{{3}}))")
_PIECE = 4


def tokens(text: str) -> list[str]:
    """Words, characters and marks; neighbouring pairs; triples of unspaced characters; four-letter pieces of words."""
    text = unicodedata.normalize("NFKC", text).casefold()
    units = _UNIT.findall(text)
    found = [*units, *map(" ".join, pairwise(units)), *_TRIPLE.findall(text)]
    for unit in units:
        if unit.isdigit():
            found.append(f"<{len(unit)} digits>")
        elif len(unit) > _PIECE:
            found += [f"~{unit[start : start + _PIECE]}" for start in range(len(unit) - _PIECE + 1)]
    return found


def bags(column: Column) -> Bags:
    if isinstance(column, Bags):
        return column
    assert isinstance(column, Texts)
    positions: dict[str, int] = defaultdict(count().__next__)
    starts = [0]
    found: list[int] = []
    counts: list[int] = []
    for text in column.values:
        bag = Counter(tokens(text))
        found += map(positions.__getitem__, bag)
        counts += bag.values()
        starts.append(len(found))
    return Bags(np.array(starts), np.array(found, np.int32), np.array(counts, np.int32), tuple(positions))


def positions_in(known: dict[str, int], text: Bags) -> np.ndarray:
    """For `tf_idf`. Part of a table keeps the whole table's tokens, so only those in use are looked up."""
    positions = np.full(len(text.tokens), -1)
    used = np.flatnonzero(np.bincount(text.found))
    positions[used] = list(map(known.get, map(text.tokens.__getitem__, used.tolist()), repeat(-1)))
    return positions


def tf_idf(text: Bags, positions: np.ndarray, idf: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows, positions and values of (1 + ln count) * idf, with each row scaled to length 1.

    `positions` gives the place in `idf` of each of the text's tokens, or -1 for a token to ignore.
    """
    places = positions[text.found]
    known = places >= 0
    rows, places = text.row_of_entry[known], places[known]
    values = (1.0 + np.log(text.counts[known])) * idf[places]
    return rows, places, values / np.sqrt(np.bincount(rows, values * values))[rows]
