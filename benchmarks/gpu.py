"""The GPU against all the cores of the CPU."""

from functools import partial

import crapsim
from benchmarks.everyday import EVERYDAY
from benchmarks.measure import best_of, show
from benchmarks.strategies import MOLLY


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
    molly = partial(crapsim.simulate_trips, MOLLY, bankroll=10**4, buy_in=1000, shooters=10)
    cases["rolls of Molly"] = partial(sessions, MOLLY), "total_rolls", 5 * 10**8
    cases["the same, by bet"] = partial(sessions, MOLLY, by_bet=True), "total_rolls", 5 * 10**8
    cases["the same, in trips"] = partial(molly, visits=5), "total_rolls", 10**8
    for workers in "gpu", None:  # the kernels that all runs share
        for simulate, _, _ in (*list(cases.values())[:3], cases["the same, in trips"]):
            simulate(1, workers=workers)
    rows = []
    for name, (simulate, counted, n) in cases.items():
        works = {
            "gpu": partial(simulate, n, seed=1, workers="gpu"),
            "cpu": partial(simulate, n // 8, seed=1),
        }
        gpu, cpu = (getattr(result, counted) / took for took, result in best_of(1, works).values())
        rows.append([name, f"{gpu / 1e9:,.2f}", f"{cpu / 1e9:,.2f}", f"{gpu / cpu:.1f}"])
    show(
        "Billions a second, with compilation and tallies", ["Counted", "GPU", "CPU", "Ratio"], rows
    )
