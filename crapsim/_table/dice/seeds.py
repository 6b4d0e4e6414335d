"""Every kind of seed becomes one integer that repeats the run."""

import secrets

import numpy as np

from crapsim._base.checks import whole

Seed = int | np.integer | np.random.SeedSequence | np.random.Generator | None

_PICKED_BITS = 53  # so that a seed survives JSON as a float


def resolve_seed(seed: Seed) -> int:
    if seed is None:
        return secrets.randbelow(10**15)  # spreadsheets keep 15 digits
    if isinstance(seed, np.random.SeedSequence):
        return int(seed.generate_state(1, np.uint64)[0]) >> 64 - _PICKED_BITS
    if isinstance(seed, np.random.Generator):
        return int(seed.bit_generator.random_raw()) % (1 << _PICKED_BITS)
    if isinstance(seed, bool) or not isinstance(seed, int | np.integer):
        raise TypeError(
            f"seed must be None, an int, a SeedSequence or a Generator, not {seed!r:.80}"
        )
    return whole("seed", int(seed), 0, 2**256)
