"""Make the figures and the pictures of example.md: ``python docs/example.py [FOLDER]``."""

import sys
from pathlib import Path

import crapsim

folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
table = {"bankroll": 300, "rules": {"table_min": 15}}

result = crapsim.compare(
    {
        "Across and press": "$96 across press",
        "Three Point Molly": "three-point-molly 15",
        "Pass with odds": "pass 15 odds max",
    },
    1_000_000,
    **table,
    hours=2,
    seed=1,
)
print(result, end="\n\n")

best = crapsim.exact.best(goal=600, **table)
across = result.strategies[0]
doubling = {}
for label, night in zip(result.labels, result.strategies, strict=True):
    strategy = night.settings["strategy"]
    doubling[label] = crapsim.simulate_sessions(strategy, 200_000, **table, goal=600, seed=1)
    share = doubling[label].reached_goal
    print(f"{label}: ${night.cost_per_hour:.2f} an hour; takes home $600 {share:.0%} of the time")
print(f"Best play takes home $600 {best.chance:.2%} of the time: {best.advice(300)}")

pictures = {
    "ranking": result.plot(),
    "survival": result.plot(kind="survival"),
    "paths": across.plot(kind="paths"),
    "goal": doubling["Three Point Molly"].plot(),
    "best": best.plot(),
}
for name, ax in pictures.items():
    ax.figure.savefig(folder / f"example-{name}.png", dpi=100)
