"""A record of the training rows that shows how many of them another table holds, but not which.

The inputs of each sampled row set one bit of a table, and then a fifth of all the bits are flipped (randomised
response). So a training row finds its bit set 80% of the time and any other row 22% of the time: one match proves
nothing, but the rate over many rows gives the share. Labels play no part in these bits.

The flips are seeded by a hash of the whole sample, which is not stored. A fit is therefore repeatable, and undoing the
flips takes the inputs of every sampled row. All of this is part of the model format.
"""

import struct
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from foldwise.blocks.store import Blocks
from foldwise.core.hashing import mix, uniform
from foldwise.core.model import RowSketch
from foldwise.core.table import Rows
from foldwise.study.row_keys import LABEL_BITS, Smallest, smallest_keys

_SKETCHED_ROWS, _TESTED_ROWS = 8000, 50_000
_BYTES_PER_ROW = 3
_FLIPPED = 0.2
_LEAST_ROWS, _LEAST_SHARE, _STANDARD_ERRORS = 20, 0.02, 3.5
_MOST_CHANGED_VOTES = 9  # of 64; so many change when a tenth of the labels do
_HEADER = struct.Struct("<QfIQ")  # the cutoff, the share of rows seen once, the checksum and the votes


class _Sample(NamedTuple):
    inputs: np.ndarray  # the distinct hashes of the rows' inputs
    repeats: np.ndarray
    secret: np.uint64
    checksum: int
    votes: int  # 64 bits for all the labels together; each is the majority of one bit of the rows' salted hashes

    @property
    def seen_once(self) -> float:
        """The share of rows whose inputs no other row has."""
        return np.count_nonzero(self.repeats == 1) / max(self.repeats.sum(), 1)

    @classmethod
    def below(cls, cutoff: int, smallest: Smallest) -> "_Sample":
        in_range = smallest.keys < np.uint64(cutoff)
        keys, repeats = smallest.keys[in_range], smallest.repeats[in_range].round()
        inputs, inverse = np.unique(keys >> LABEL_BITS, return_inverse=True)
        secret, checksum = (mix(keys >> LABEL_BITS, salt) @ repeats.astype(np.uint64) for salt in (1, 2))
        ballots = np.unpackbits(mix(keys ^ secret).astype("<u8").view(np.uint8)).reshape(-1, 64)
        votes = int.from_bytes(np.packbits(repeats @ ballots > repeats.sum() / 2).tobytes(), "little")
        return cls(inputs, np.bincount(inverse, repeats), secret, int(checksum) >> 32, votes)


def sketch_rows(blocks: Blocks[Rows], columns: Collection[str], is_counts: bool) -> RowSketch:
    smallest, cutoff = smallest_keys(blocks, columns, is_counts, _SKETCHED_ROWS), 2**64 - 1
    if not smallest.is_complete:  # the last key is a row's hash, so only its first eight bits are kept
        last = int(smallest.keys[-1])
        cutoff = last - last % 2 ** (last.bit_length() - 8)
    sample = _Sample.below(cutoff, smallest)
    bits = np.zeros(8 * 12 * (_BYTES_PER_ROW * len(sample.inputs) // 12 + 10), bool)
    bits[sample.inputs % np.uint64(len(bits))] = True
    bits ^= uniform(np.arange(len(bits), dtype=np.uint64) ^ sample.secret) < _FLIPPED
    content = (
        _HEADER.pack(cutoff, round(sample.seen_once, 3), sample.checksum, sample.votes) + np.packbits(bits).tobytes()
    )
    return RowSketch(content, smallest.is_complete)


def training_share(sketch: RowSketch, blocks: Blocks[Rows], columns: Collection[str], is_counts: bool) -> float | None:
    """The share of these rows that the sketched table also holds: 0 where chance would explain it, None for too few."""
    content = sketch.content
    if not columns or len(content) <= _HEADER.size:
        return 0.0
    cutoff, seen_once, checksum, votes = _HEADER.unpack_from(content)
    sample = _Sample.below(cutoff, smallest_keys(blocks, columns, is_counts, _TESTED_ROWS))
    if sample.checksum == checksum:
        # The very same inputs with many other labels are a designed experiment that was run again.
        return float((sample.votes ^ votes).bit_count() <= _MOST_CHANGED_VOTES)
    if (rows := sample.repeats.sum()) < _LEAST_ROWS:
        return None
    bits = np.unpackbits(np.frombuffer(content, np.uint8, offset=_HEADER.size))
    chance, weights = bits.mean(), sample.repeats / rows
    if not (0 < seen_once <= 1 and chance < 1 - _FLIPPED):
        return 0.0
    known = (weights @ bits[sample.inputs % np.uint64(len(bits))] - chance) / (1 - _FLIPPED - chance)
    # By Good and Turing's estimate, a new row is unlike every training row as often as a training row was seen once.
    share = 1 - max(1 - known, 0) / seen_once
    flip_variance = chance * (1 - chance) * (weights @ weights) / (1 - _FLIPPED - chance) ** 2
    error = np.sqrt(flip_variance + seen_once * (1 - seen_once) / rows) / seen_once
    # Where rows often coincide in either table, a drift towards the common ones adds matches too, so the bar is higher.
    least = max(_LEAST_SHARE, _STANDARD_ERRORS * error, (1 - min(seen_once, sample.seen_once)) / 2)
    return float(share) if share > least else 0.0
