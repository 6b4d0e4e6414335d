"""Side bets as a user writes them, against the built-in ones."""

from functools import partial

import crapsim
from benchmarks.measure import best_of, show, timed
from crapsim import Rules, SideBet
from crapsim._engine.compiled.step_kernel import compile_step

REPLAY_PAYS = {4: (120, 1000), 5: (95, 500), 6: (70, 100)}  # made three times, and more often


def tall(roll):
    seen = roll.memory.setdefault("seen", set())
    if roll.total > 7:
        seen.add(roll.total)
    return -1 if roll.total == 7 else 30 if len(seen) == 5 else None


def replay(roll):
    made = roll.memory
    if roll.total == roll.point:
        made[roll.point] = made.get(roll.point, 0) + 1
    if roll.point and roll.total == 7:
        pays = (REPLAY_PAYS[min(n, 14 - n)][k >= 4] for n, k in made.items() if k >= 3)
        return max(pays, default=-1)
    return None


def _rolls(bets: str, n: int) -> int:
    compile_step.cache_clear()
    rules = Rules(side_bets=[SideBet("my-tall", tall, opens="after-seven")] * ("my-" in bets))
    night = {"bankroll": 1000, "shooters": 10, "seed": 1, "workers": 1}
    return crapsim.simulate_sessions(bets, n, rules=rules, **night).total_rolls


def speed() -> None:
    rows = []
    for bets, n in ("{} 5", 10**7), ("$96 across press, pass 10, {} 5", 10**6):
        works = {name: partial(_rolls, bets.format(name), n) for name in ("tall", "my-tall")}
        built_in, own = (rolls / seconds for seconds, rolls in best_of(5, works).values())
        speeds = f"{built_in / 1e6:.0f}", f"{own / 1e6:.0f}", f"{own / built_in:.2f}"
        rows.append([bets.format("tall"), *speeds])
    header = ["Strategy", "Built-in Tall", "A user's Tall", "Ratio"]
    show("Million rolls a second on one core, set-up included", header, rows)

    rules = Rules(side_bets=[SideBet("replay", replay, opens="new-shooter")])
    listing, _ = timed(partial(crapsim.replay, "replay 1", rules=rules, rolls=1, seed=1))
    solving, edge = timed(partial(crapsim.exact.edge, "replay 1", rules=rules))
    print(
        f"\nReplay's table takes {listing:.1f} s to list, "
        f"and its edge of {edge.edge:.14f} takes {solving:.1f} s to solve."
    )
