"""The GPU against all the cores of the CPU."""

from functools import partial

import crapsim
from benchmarks.everyday import EVERYDAY
from benchmarks.measure import best_of, show


def speed() -> None:
    try:
        crapsim.simulate_rounds(1, workers="gpu")
    except ValueError as problem:
        print(f"\nThe GPU part was skipped: {problem}")
        return
    sessions = partial(crapsim.simulate_sessions, bankroll=1000, shooters=10)
    cases = {  # a simulation, what is counted, and the trials on a GPU
        "rounds": (crapsim.simulate_rounds, "n", 2 * 10**12),
        "three-dice games": (crapsim.simulate_three_dice, "n", 10**12),
        "rounds in walks": (partial(crapsim.simulate_walks, start=100), "total_games", 5 * 10**7),
    }
    for name, strategy in EVERYDAY.items():
        cases[f"rolls of {name}"] = partial(sessions, strategy), "total_rolls", 5 * 10**8
    rows = []
    for name, (simulate, counted, n) in cases.items():
        works = {
            "gpu": partial(simulate, n, seed=1, workers="gpu"),
            "cpu": partial(simulate, n // 100, seed=1),
        }
        rates = (getattr(result, counted) / took for took, result in best_of(2, works).values())
        rows.append([name, *(f"{rate / 1e9:,.2f}" for rate in rates)])
    show("Billions a second, with compilation and tallies", ["Counted", "GPU", "CPU"], rows)
