"""Sessions against crapssim, and the exact solver against simulation."""

from functools import partial

from crapssim import Table
from crapssim.strategy.examples import ThreePointMolly

import crapsim
from benchmarks.measure import best_of, in_new_process, show, timed
from benchmarks.strategies import CROWDED, MOLLY, molly
from crapsim._strategy.catalogue import CATALOGUE

CASES = {
    "Molly as a list": (MOLLY, 2_000_000, None),
    "Molly as a function": (molly, 2_000_000, None),
    "Molly with $200": (MOLLY, 2_000_000, 200),
    "Molly and 13 more bets": (CROWDED, 500_000, None),
}


def crapssim_rolls(sessions: int) -> int:
    rolls = 0
    for seed in range(sessions):
        table = Table(seed=seed)
        table.add_player(10**6, ThreePointMolly(10, 2))
        table.run(max_rolls=200, verbose=False)
        rolls += table.dice.n_rolls
    return rolls


def our_rolls(strategy: object, n: int, bankroll: int | None) -> int:
    return crapsim.simulate_sessions(
        strategy, n, bankroll=bankroll, rolls=200, seed=1, workers=1
    ).total_rolls


def speed() -> None:
    our_rolls(MOLLY, 1, None)
    works = {name: partial(our_rolls, *case) for name, case in CASES.items()}
    times = best_of(3, {"crapssim, Molly": partial(crapssim_rolls, 60), **works})
    rates = {name: rolls / seconds for name, (seconds, rolls) in times.items()}
    rows = [
        [name, f"{rate / 1e6:.3g}", f"{rate / rates['crapssim, Molly']:,.0f}x"]
        for name, rate in rates.items()
    ]
    show(
        "Sessions of 200 rolls on one core, set-up included",
        ["Strategy", "Million rolls a second", "Times crapssim"],
        rows,
    )

    seconds = {name: timed(partial(our_rolls, name, 100_000, 300))[0] for name in CATALOGUE}
    slowest = max(seconds, key=seconds.__getitem__)
    print(
        f"\nThe slowest catalogue entry, {slowest}, "
        f"takes {seconds[slowest]:.2f} s for 100,000 sessions with $300."
    )

    rows = []
    for name, strategy, n, limits in (
        ("Labouchere, $1,000", "'pass 10 labouchere'", 1_000_000, "bankroll=1000"),
        ("Labouchere, unlimited", "'pass 10 labouchere'", 100_000, "bankroll=None"),
        ("5% of the bankroll, $1,000", "strategies.five_percent", 1_000_000, "bankroll=1000"),
        ("5% of the bankroll, $100,000", "strategies.five_percent", 5000, "bankroll=100_000"),
        ("Molly and 13 more bets, $200", "strategies.CROWDED", 500_000, "bankroll=200"),
    ):
        call = f"crapsim.simulate_sessions({strategy}, {n}, {limits}, rolls=200, seed=1, workers=1)"
        rolls, took, megabytes = in_new_process(f"{call}.total_rolls")
        rows.append([name, f"{n:,}", f"{rolls / took / 1e6:.2g}", f"{megabytes:.0f}"])
    show(
        "Strategies with huge state",
        ["Strategy", "Sessions", "Million rolls a second", "Peak MB"],
        rows,
    )


def solver() -> None:
    problem = {"unit": 15, "bankroll": 300, "rolls": 200}
    solve = partial(crapsim.exact.sessions, "three-point-molly", **problem)
    simulate = partial(crapsim.simulate_sessions, "three-point-molly", 10**7, **problem, seed=1)
    works = {"solve": solve} | {
        f"simulate 10^7 on {k} thread{'s' * (k > 1)}": partial(simulate, workers=k) for k in (1, 2)
    }
    rows = [[name, f"{seconds:.1f}"] for name, (seconds, _) in best_of(3, works).items()]
    show("three-point-molly --unit 15 --bankroll 300 --rolls 200", ["Method", "Seconds"], rows)
    bound, _, megabytes = in_new_process(
        f"crapsim.exact.sessions('three-point-molly', **{problem}).error_bound"
    )
    print(f"\nSolving cuts off {bound:.1e} of the probability, and peaks at {megabytes:.0f} MB.")


def accuracy() -> None:
    rounds = crapsim.simulate_rounds(10**10, seed=1).to_dict()
    worst = max(
        abs(value["z"]) for value in rounds.values() if isinstance(value, dict) and "z" in value
    )
    print(f"\nAt 10^10 rounds, no count is more than {worst:.2f} standard errors from exact.")
    rows = []
    for name in CATALOGUE:
        try:
            result = crapsim.simulate_sessions(
                name, 10**7, bankroll=200, rolls=60, exact=True, seed=1
            )
        except ValueError:
            rows.append([name, "too large to solve", "", ""])
        else:
            rows.append(
                [
                    name,
                    *(f"{each.z:+.2f}" for each in (result.mean_net, result.ahead, result.ruined)),
                ]
            )
    show(
        "Standard errors from exact: 10^7 sessions, $200, 60 rolls",
        ["Strategy", "Mean net", "Ahead", "Ruined"],
        rows,
    )
