"""Make the table and the pictures of example.md: ``python docs/example.py [FOLDER]``."""

import sys
from pathlib import Path

import crapsim

folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent

result = crapsim.compare(
    {
        "Iron Cross": "iron-cross",
        "Three Point Molly": "three-point-molly",
        "Pass with odds": "pass-odds",
    },
    1_000_000,
    bankroll=300,
    shooters=10,
    unit=15,
    rules={"table_min": 15},
    exact=True,
    seed=1,
)
print(result)

iron_cross, molly, pass_odds = result.strategies
pictures = {
    "ranking": result.plot(),
    "survival": result.plot(kind="survival"),
    "net": pass_odds.plot(),
    "paths": molly.plot(kind="paths"),
}
for name, ax in pictures.items():
    ax.figure.savefig(folder / f"example-{name}.png", dpi=100)
