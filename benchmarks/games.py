"""The three games against the baselines."""

from functools import partial

import numpy as np

import crapsim
from benchmarks.baselines import GAMES, bytes_per_game, engines, random_bytes, trials_for
from benchmarks.measure import best_of, show, timed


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


def options() -> None:
    rounds, n = partial(crapsim.simulate_rounds, seed=1, workers=1), 5 * 10**7
    (in_c, _), size = engines()["C"], 15 * 10**6
    cases = {
        "by_roll=True": {"by_roll": True},
        "srr=6.5": {"bias": {"srr": 6.5}},
        "faces=1,1,1,1,1,2": {"bias": {"faces": [1, 1, 1, 1, 1, 2]}},
        "srr=7, point only": {"bias": {"srr": 7, "point_only": True}},
    }
    works = {name: partial(rounds, n, **each) for name, each in cases.items()}
    times = best_of(10, works | ({"C, fair dice": partial(in_c["rounds"], size)} if in_c else {}))
    rates = {name: getattr(result, "n", size) / took for name, (took, result) in times.items()}
    rows = [
        [name, f"{rate / 1e6:,.0f}", f"{rate / rates['C, fair dice']:.1f}x" if in_c else ""]
        for name, rate in rates.items()
    ]
    show("Rounds with options, on one core", ["Option", "Million a second", "Times C"], rows)


def arrays() -> None:
    """Time the work on arrays of dice, and the variants, which are played on such arrays."""
    n, one_core = 10**7, {"seed": 1, "workers": 1}
    pairs, triples = crapsim.roll(n, seed=1), crapsim.roll(n, dice=3, seed=1)
    works = {
        "`roll`, two dice": partial(crapsim.roll, n, seed=1),
        "NumPy's `Generator.integers`, two dice": lambda: np.random.default_rng(1).integers(
            1, 7, (n, 2)
        ),
        "`resolve_rounds`": partial(crapsim.resolve_rounds, pairs),
        "`resolve_walks`, from $10": partial(crapsim.resolve_walks, pairs, start=10),
        "`resolve_three_dice`": partial(crapsim.resolve_three_dice, triples, 4),
        "`kernels.rounds`, on totals": partial(crapsim.kernels.rounds, pairs.sum(axis=1)),
    }
    rows = []
    for name, work in works.items():
        # Each is repeated at once and its arrays dropped, so that memory is at hand.
        rows.append([name, f"{n / min(timed(work)[0] for _ in range(7)) / 1e6:,.0f}"])
    show("Arrays of 10^7 int64 rolls", ["Call", "Million rolls a second"], rows)

    def played(simulate, n: int, **rules) -> int:
        return rules.get("dice", 2) * simulate(n, **rules, **one_core).total_rolls

    rounds, games = crapsim.simulate_rounds, crapsim.simulate_three_dice
    works = {
        ", ".join(f"{name}={value}" for name, value in rules.items()): partial(
            played, simulate, n, **rules
        )
        for simulate, n, rules in (
            (rounds, 10**7, {"naturals": [7], "craps": []}),
            (games, 10**7, {"dice": 1, "tries": 4, "matches": 1}),
            (games, 10**6, {"dice": 2, "tries": 24}),
            (games, 5 * 10**6, {"dice": 12, "tries": 1}),
            (games, 10**4, {"dice": 100, "sides": 100, "tries": 1000, "matches": 5}),
        )
    }
    rows = [
        [f"`{x}`", f"{dice / took / 1e6:,.0f}"] for x, (took, dice) in best_of(5, works).items()
    ]
    show("Variants, on one core", ["Rules", "Million dice a second"], rows)
