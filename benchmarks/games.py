"""The three small games against the baselines."""

from functools import partial

import numpy as np

import crapsim
from benchmarks.baselines import GAMES, bytes_per_game, engines, random_bytes, trials_for
from benchmarks.measure import best_of, show


def _check(game: str, counted: int, n: int) -> None:
    """Make sure that an engine plays the right game."""
    truth = {"rounds": crapsim.exact.rounds().win, "three_dice": crapsim.exact.three_dice().win}
    mean = float(truth.get(game) or crapsim.exact.walks(100).mean_games)
    assert abs(counted / n - mean) < 6 * mean / np.sqrt(n) * 1.5, game


def speed() -> None:
    rates: dict[str, dict[str, float]] = {}
    for game in GAMES:
        sizes = {name: trials_for(game, size) for name, (games, size) in engines().items() if games}
        works = {name: partial(engines()[name][0][game], n) for name, n in sizes.items()}
        times = best_of(5, works | {"bytes": partial(random_bytes, 10**10)})
        for name, n in sizes.items():
            seconds, counted = times[name]
            _check(game, counted, n)
            rates.setdefault(name, {})[game] = (counted if game == "walks" else n) / seconds
        ceiling = 10**10 / times["bytes"][0] / bytes_per_game()[game]
        rates.setdefault("random bytes alone", {})[game] = ceiling
    in_c = rates.get("C")
    rows = [
        [
            name,
            *(
                f"{rate[g] / 1e6:,.1f}" + (f" ({rate[g] / in_c[g]:.3g}x)" if in_c else "")
                for g in GAMES
            ),
        ]
        for name, rate in rates.items()
    ]
    show(
        "Million games a second (times C)",
        ["Engine", "Rounds", "Walks from $100", "Three dice"],
        rows,
    )
    if not in_c:
        print("\nThere is no gcc here, so the C loop was skipped.")
    gains = (f"{rates['crapsim, 2 threads'][g] / rates['crapsim'][g]:.2f}x" for g in GAMES)
    print(f"\nTwo threads give {', '.join(gains)}.")


def variants() -> None:
    rounds, n = partial(crapsim.simulate_rounds, seed=1, workers=1), 5 * 10**7
    (in_c, _), size = engines()["C"], 15 * 10**6
    options = {
        "by_roll=True": {"by_roll": True},
        "srr=6.5": {"bias": {"srr": 6.5}},
        "faces=1,1,1,1,1,2": {"bias": {"faces": [1, 1, 1, 1, 1, 2]}},
        "srr=7, point only": {"bias": {"srr": 7, "point_only": True}},
    }
    works = {name: partial(rounds, n, **each) for name, each in options.items()}
    times = best_of(20, works | ({"C, fair dice": partial(in_c["rounds"], size)} if in_c else {}))
    rates = {name: (n if name in options else size) / took for name, (took, _) in times.items()}
    rows = [
        [name, f"{rate / 1e6:,.0f}", f"{rate / rates['C, fair dice']:.1f}x" if in_c else ""]
        for name, rate in rates.items()
    ]
    show("Rounds with options, on one core", ["Option", "Million a second", "Times C"], rows)
