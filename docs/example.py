"""Make the figures and the pictures of example.md: ``python docs/example.py [FOLDER]``."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import crapsim

folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
rules = {"table_min": 15}
ideas = {
    "Across and press": "$96 across, press",
    "Three Point Molly": "$15 3 point molly",
    "Pass with odds": "$15 pass line + max odds",
}

result = crapsim.compare(ideas, 1_000_000, bankroll=300, rules=rules, hours=2, seed=1)
print(result)

across = crapsim.simulate_sessions(
    ideas["Across and press"], 100_000, bankroll=300, rules=rules, hours=2, by_bet=True, seed=1
)
up = sum(row["average_up"] for row in across.by_bet)
print(f"Across and press has ${up:.0f} up, and costs ${across.cost_per_hour:.0f} an hour.")

for label, night in zip(result.labels, result.strategies, strict=True):
    with_rebate = night.mean_of(lambda net: np.where(net < 0, 0.8 * net, net))
    print(f"{label}, with a rebate: {with_rebate}")

trips = crapsim.simulate_trips(
    ideas["Pass with odds"],
    100_000,
    bankroll=900,
    buy_in=300,
    visits=5,
    hours=2,
    rules=rules,
    seed=1,
)
print(f"With $900: {trips.ruined:.0%} are cut short, and {trips.ahead:.0%} go home ahead.")
print(f"In all, {trips.busted:.0%} go home with less than $300.")
print(f"For only 10% to be cut short, bring ${trips.bankroll_needed(0.1):,.0f}.")
trips.report(folder / "example.html")

best = crapsim.exact.best(300, goal=600, rules=rules)
for label, strategy in ideas.items():
    night = crapsim.simulate_sessions(
        strategy, 200_000, bankroll=300, goal=600, rules=rules, seed=1
    )
    print(f"{label} takes home $600 {night.reached_goal:.0%} of the time.")
print(f"Best play does so {best.chance:.2%} of the time: {best.advice(300)}")


def with_the_rebate(net, expected_net):
    return expected_net + 0.2 * np.maximum(-net, 0)


space = {"stake": range(15, 91, 15), "goal": range(500, 3001, 250)}
tuned = crapsim.tune(
    "pass {stake} odds max",
    space,
    bankroll=300,
    hours=2,
    rules=rules,
    rank_by=with_the_rebate,
    seed=1,
)
print(tuned)

pictures = {
    "ranking": result.plot(),
    "survival": result.plot(kind="survival"),
    "by-bet": across.plot(kind="by-bet"),
    "risk": trips.plot(),
    "best": best.plot(),
    "tuning": tuned.plot(),
}
for name, ax in pictures.items():
    plt.figure(ax.figure).savefig(folder / f"example-{name}.png", dpi=100)
