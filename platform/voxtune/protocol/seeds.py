"""Seeds that follow what is being computed, never when or where."""

from voxtune.hashing import digest


def derive_seed(seed: int, *identity: object) -> int:
    """A 32-bit seed for one named part of whatever `seed` belongs to."""
    return int(digest(seed, *identity)[:8], 16)
