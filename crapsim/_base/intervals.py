"""Confidence intervals that both the runner and the results need."""

import math
from statistics import NormalDist


def normal_z(level: float) -> float:
    return -NormalDist().inv_cdf((1 - level) / 2)


def wilson(hits: int, n: int, level: float = 0.95) -> tuple[float, float]:
    """Return Wilson's confidence interval for a rate, which is sound even with no hits at all."""
    z = normal_z(level)
    centre = (hits + z * z / 2) / (n + z * z)
    half = z * math.sqrt(hits * (n - hits) / n + z * z / 4) / (n + z * z)
    return centre - half if hits else 0.0, centre + half if hits < n else 1.0
