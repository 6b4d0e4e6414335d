"""The exact solvers: their speed, and simulation against them."""

from functools import partial

import crapsim
from benchmarks.everyday import EVERYDAY
from benchmarks.measure import best_of, in_new_process, show
from benchmarks.strategies import MOLLY
from crapsim import Bias
from crapsim._strategy.catalogue import CATALOGUE

_EDGE = """
try:
    found = crapsim.exact.edge({strategy}, rules={rules})
except crapsim.TooLarge:
    found = None
"""


def slices() -> None:
    rows = []
    cases = [("$96 across press", None), ("loaded_table", 500), *((x, None) for x in EVERYDAY)]
    for name, most in cases:
        strategy, rules = EVERYDAY.get(name, name), {"table_max": most}
        code = _EDGE.format(strategy=f"everyday.EVERYDAY.get({name!r}, {name!r})", rules=rules)
        loss, seconds, megabytes = in_new_process(
            "float(found and found.loss_per_shooter or 0)", code
        )
        row = [
            f"`{name}`" + f", `table_max={most}`" * bool(most),
            f"{seconds:.1f}",
            f"{megabytes:.0f}",
        ]
        if not loss:
            rows.append([*row, "refused", ""])
            continue
        run = crapsim.simulate_sessions(strategy, 10**6, shooters=10, rules=rules, seed=1)
        z = (run.expected_net + 10 * loss) / run.expected_net.stderr
        rows.append([*row, f"${loss:.6f}", f"{z:+.1f}" + " (!)" * (not run.expected_net.reliable)])
    header = ["Strategy", "Seconds", "Peak MB", "Loss per shooter", "Standard errors"]
    show("The exact edge, against the expected net of 10^6 sessions of ten shooters", header, rows)


def best_play() -> None:
    rows = []
    for bankroll in (300, 1000):
        call = f"crapsim.exact.best({bankroll}, {2 * bankroll}, rules={{'table_min': 15}})"
        bound, seconds, megabytes = in_new_process(f"{call}.error_bound")
        rows.append([f"${bankroll:,}", f"{seconds:.1f}", f"{megabytes:.0f}", f"{bound:.0e}"])
    show("Best play to double, at a $15 table", ["Bankroll", "Seconds", "Peak MB", "Error"], rows)


def solver() -> None:
    problem = {"unit": 15, "bankroll": 300, "rolls": 200}
    solve = partial(crapsim.exact.sessions, "three-point-molly", **problem)
    simulate = partial(crapsim.simulate_sessions, "three-point-molly", 10**7, **problem, seed=1)
    works = {"solve": solve} | {
        f"simulate 10^7 on {k} thread{'s' * (k > 1)}": partial(simulate, workers=k) for k in (1, 2)
    }
    rows = [[name, f"{seconds:.1f}"] for name, (seconds, _) in best_of(2, works).items()]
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
            rows.append([name, "too large to solve", "", "", ""])
        else:
            rows.append(
                [
                    name,
                    *(
                        f"{each.z:+.2f}"
                        for each in (
                            result.mean_net,
                            result.expected_net,
                            result.ahead,
                            result.ruined,
                        )
                    ),
                ]
            )
    show(
        "Standard errors from exact: 10^7 sessions, $200, 60 rolls",
        ["Strategy", "Mean net", "Expected net", "Ahead", "Ruined"],
        rows,
    )


def unfair_accuracy() -> None:
    biases = {
        "srr": Bias(srr=6.5),
        "faces": Bias(faces=[1, 1, 1, 1, 1, 2]),
        "pairs": Bias(pairs=[[1 + (a * b) % 4 for b in range(6)] for a in range(6)]),
        "rolls": Bias(rolls=crapsim.roll(200, seed=1).sum(axis=1)),
        "point_only": Bias(srr=7, point_only=True),
    }
    rows = []
    for name, bias in biases.items():
        rounds = crapsim.simulate_rounds(10**9, bias=bias, seed=1)
        played = crapsim.simulate_sessions(
            f"{MOLLY}, hard 6 2", 10**7, bankroll=200, rolls=40, bias=bias, exact=True, seed=1
        )
        found = (
            rounds.win_rate,
            rounds.mean_rolls,
            played.mean_net,
            played.expected_net,
            played.ahead,
        )
        rows.append([name, *(f"{each.z:+.2f}" for each in found)])
    show(
        "Standard errors from exact, on unfair dice: 10^9 rounds, and 10^7 sessions",
        ["Form", "Wins", "Rolls a round", "Mean net", "Expected net", "Ahead"],
        rows,
    )
