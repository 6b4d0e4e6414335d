"""Print the tables of docs/performance.md: ``python -m benchmarks [PART ...]``."""

import argparse
from functools import partial

from benchmarks import (
    against,
    faults,
    games,
    gpu,
    questions,
    runs,
    sessions,
    side_bets,
    solvers,
    tuning,
)

PARTS = {
    "games": games.speed,
    "options": games.options,
    "arrays": games.arrays,
    "sessions": sessions.speed,
    "everyday": sessions.everyday,
    "steps": sessions.steps,
    "side-bets": side_bets.speed,
    "questions": questions.speed,
    "threads": sessions.threads,
    "sweeps": sessions.sweeps,
    "tuning": tuning.everything,
    "faults": faults.caught,
    "solver": solvers.solver,
    "slices": solvers.slices,
    "best": solvers.best_play,
    "accuracy": solvers.accuracy,
    "unfair": solvers.unfair_accuracy,
    "gpu": gpu.speed,
    "overheads": runs.overheads,
    "cluster": runs.cluster,
    "against": against.everything,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} or all (default: games)"
    )
    parser.add_argument("--commit", default=against.RELEASE, help="for the part `against`")
    parser.add_argument("--turns", type=int, default=2, help="for `against` and `threads`")
    parser.add_argument("--only", choices=against.GROUPS, help="one table of the part `against`")
    given = parser.parse_args()
    chosen = given.parts or ["games"]
    PARTS["against"] = partial(against.everything, given.commit, given.turns, given.only)
    PARTS["threads"] = partial(sessions.threads, given.turns)
    if unknown := set(chosen) - {"all", *PARTS}:
        parser.error(f"there is no part named {unknown.pop()}")
    for name in PARTS if "all" in chosen else chosen:
        PARTS[name]()
