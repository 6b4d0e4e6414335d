"""Prints a digest of each of some seeded runs. They must be the same on every processor."""

import hashlib
import math
import os
import platform
import sys
import warnings
from functools import partial

import crapsim

SETTER = crapsim.Bias(srr=7, point_only=True)
LOADED = crapsim.Bias(faces=[1, 1, 1, 1, 1, 2])
NIGHT = {"bankroll": 300, "hours": 1}


def by_the_logarithm(player):
    player.bet("field", 5 + int(math.log(1 + player.rolls) + 3 * abs(math.sin(player.rolls))))


def of_given_dice(resolve, dice, **options):
    return lambda seed: resolve(crapsim.roll(10**5, dice=dice, seed=seed), **options)


GAMES = {
    "rounds": partial(crapsim.simulate_rounds, 10**6),
    "rounds by roll, kept": partial(crapsim.simulate_rounds, 10**5, by_roll=True, keep=True),
    "rounds, unfair": partial(crapsim.simulate_rounds, 10**5, bias=SETTER),
    "rounds, crapless": partial(crapsim.simulate_rounds, 10**5, naturals=(7,), craps=()),
    "walks": partial(crapsim.simulate_walks, 2000, start=20, keep=True),
    "walks, unfair": partial(crapsim.simulate_walks, 2000, start=20, bias=LOADED),
    "three dice": partial(crapsim.simulate_three_dice, 10**5, keep=True),
    "three dice, unfair": partial(crapsim.simulate_three_dice, 10**5, bias=LOADED),
    "four dice": partial(crapsim.simulate_three_dice, 10**4, dice=4, sides=8),
    "given rounds": of_given_dice(crapsim.resolve_rounds, 2),
    "given walks": of_given_dice(crapsim.resolve_walks, 2, start=5),
    "given three dice": of_given_dice(crapsim.resolve_three_dice, 3, numbers=4),
}
CASINO = {
    "molly": partial(crapsim.simulate_sessions, "three-point-molly", 2000, **NIGHT, by_bet=True),
    "press": partial(crapsim.simulate_sessions, "$44 inside press", 2000, **NIGHT, bias=SETTER),
    "function": partial(crapsim.simulate_sessions, by_the_logarithm, 2000, **NIGHT),
    "compare": partial(crapsim.compare, ["pass 10 martingale", "fire 1"], 2000, **NIGHT, goal=400),
    "trips": partial(crapsim.simulate_trips, "pass 25", 1000, **NIGHT, buy_in=100, visits=4),
}


def show(name, run):
    result = run(seed=1)
    figures = {k: x.tolist() for k, x in (result.trials or {}).items()}
    if not name.startswith("given"):  # whole numbers, which no rounding can touch
        for key, total in sorted(result._record.tally.items()):
            figures[f"total {key}"] = total.to_data() if hasattr(total, "to_data") else total
    print(name, hashlib.sha256(repr(figures).encode()).hexdigest()[:16])


if __name__ == "__main__":
    print(f"playing on {platform.machine()}", file=sys.stderr)
    warnings.simplefilter("error", RuntimeWarning)  # such as that machine code failed its check
    for name, run in GAMES.items():
        show(name, run)
    for engine in ("compiled", "tables"):
        os.environ["CRAPSIM_ENGINE"] = engine
        for name, run in CASINO.items():
            show(f"{name}, {engine}", run)
