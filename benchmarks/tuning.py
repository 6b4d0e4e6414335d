"""How long `tune` takes on large families, and how often its claims hold."""

import functools
import itertools
import warnings

import numpy as np

import crapsim
from benchmarks.measure import in_new_process, show

NIGHT = {"bankroll": 1000, "shooters": 10}
SPACE = {"first": range(1, 6), "then": range(1, 6), "big": range(3, 11), "small": range(1, 6)}
TEXT = "${big} inside then ${small} inside after {first} hits then down after {then} more hits"
IN_DOLLARS = SPACE | {name: [22 * units for units in SPACE[name]] for name in ("big", "small")}


def regress(player, first, then, big, small):
    hits = player.hits("place")
    units = big if hits < first else small if hits < first + then else 0
    for number in (5, 6, 8, 9):
        player.bet(f"place {number}", units * (6 if number in (6, 8) else 5))


def rebate(net):
    return np.where(net < 0, 0.8 * net, net)


def versions(every: int = 1) -> list:
    values = list(itertools.product(*SPACE.values()))[::every]
    return [functools.partial(regress, **dict(zip(SPACE, own, strict=True))) for own in values]


def shortfall(by: str) -> float:
    """Return the standard errors by which the winner trails the best of a full grid on its dice."""
    rank_by = rebate if by == "rebate" else by
    found = crapsim.tune(regress, SPACE, **NIGHT, rank_by=rank_by, seed=1)
    grid = crapsim.compare(versions(), 10**5, **NIGHT, seed=1)
    values = [x.mean_of(rebate) if by == "rebate" else x.ahead for x in grid.strategies]
    own = values[[each.keywords for each in versions()].index(found.best)]
    return (max(values) - own) / own.stderr


def speed() -> None:
    cases = {
        "a function, by `ahead`": ("regress, t.SPACE", "'ahead'"),
        "a function, by a rebate": ("regress, t.SPACE", "t.rebate"),
        "text with steps, by `ahead`": ("TEXT, t.IN_DOLLARS", "'ahead'"),
        "text with steps, by a rebate": ("TEXT, t.IN_DOLLARS", "t.rebate"),
        "the function with ten goals, by a rebate": (
            "regress, t.SPACE | {'goal': range(1100, 2100, 100)}",
            "t.rebate",
        ),
    }
    rows = []
    for name, (family, by) in cases.items():
        call = f"crapsim.tune(t.{family}, **{NIGHT}, rank_by={by}, seed=1, workers=1)"
        first = "import benchmarks.tuning as t"
        count, seconds, megabytes = in_new_process(f"len({call}.table()['big'])", first)
        rows.append([name, f"{count:,.0f}", f"{seconds:.1f}", f"{megabytes:.0f}"])
    show("Tuning with n=100,000, on one core", ["Family", "Candidates", "Seconds", "Peak MB"], rows)
    for by in "ahead", "rebate":
        print(f"\nBy {by}, the winner trails a full grid's best by {shortfall(by):.2f} s.e.")


def claims(seeds: int = 100) -> None:
    space = {"stop_loss": range(100, 1000, 100), "goal": range(1100, 2000, 100)}
    truth = {
        own: crapsim.exact.sessions("pass 100", bankroll=1000, stop_loss=own[0], goal=own[1])
        for own in itertools.product(*space.values())
    }
    truth = {own: solved.mean_of(rebate) for own, solved in truth.items()}
    best, rows = dict(zip(space, max(truth, key=truth.get), strict=True)), []
    for n in 10**4, 10**5:
        tune = functools.partial(crapsim.tune, "pass 100", space, n, bankroll=1000, rank_by=rebate)
        runs = [tune(seed=seed) for seed in range(seeds)]
        held = sum(best in x.contenders for x in runs)
        covered = sum(x.estimate.low <= truth[*x.best.values()] <= x.estimate.high for x in runs)
        contenders = np.mean([len(x.contenders) for x in runs])
        rows.append([f"{n:,}", str(held), str(covered), f"{contenders:.0f}"])
    header = ["n", "The true best is a contender", "The interval holds", "Contenders, of 81"]
    show(f"The rebate's quit points, in {seeds} runs", header, rows)


def everything() -> None:
    with warnings.catch_warnings(action="ignore"):
        speed()
        claims()
