"""Repeatable pseudo-random numbers from row keys, so that no choice depends on how rows are divided into blocks."""

import numpy as np

BUCKETS = 40  # sets of rows whose spread gives every interval and comparison


def mix(keys: np.ndarray, salt: int = 0) -> np.ndarray:
    """The SplitMix64 finaliser: uint64 values that look independent for each key and salt."""
    mixed = keys.astype(np.uint64)
    mixed += np.uint64((salt + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    return mixed ^ (mixed >> np.uint64(31))


def uniform(keys: np.ndarray, salt: int = 0) -> np.ndarray:
    """A number in [0, 1) for each key."""
    return (mix(keys, salt) >> np.uint64(11)).view(np.int64) * 2.0**-53


def bucket_of(keys: np.ndarray) -> np.ndarray:
    """Rows with one key share a bucket, so buckets are independent even where rows are not."""
    return (mix(keys, salt=1) % np.uint64(BUCKETS)).astype(np.uint8)
