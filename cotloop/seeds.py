"""Randomness keyed by where it is used, so that the order of events changes nothing."""

from hashlib import blake2b
from random import Random


def keyed_seed(*key: object) -> int:
    return int.from_bytes(blake2b(repr(key).encode(), digest_size=7).digest())


def keyed_uniform(*key: object) -> float:
    """From 0 up to 1, for a single draw: seeding a generator takes five times as long."""
    return (keyed_seed(*key) >> 3) / 2**53


def keyed_random(*key: object) -> Random:
    return Random(keyed_seed(*key))
