"""Trips and the account by bet, against the plain sessions that they are made of."""

from functools import partial

import crapsim
from benchmarks.everyday import EVERYDAY
from benchmarks.measure import best_of, in_new_process, show
from benchmarks.strategies import MOLLY
from crapsim._engine.compiled.step_kernel import compile_step

SESSIONS, VISITS = 5 * 10**6, 5
LISTS = ("pass 10", "iron-cross", MOLLY, "$96 across press")
FUNCTIONS = ("press_a_unit", "regress_440", "five_percent", "loaded_table")


def _afresh(simulate: object, *arguments: object, **options: object) -> None:
    compile_step.cache_clear()
    simulate(*arguments, **options, shooters=10, seed=1, workers=1)


def speed() -> None:
    trip = {"bankroll": 3000, "buy_in": 1000, "visits": VISITS}
    crapsim.simulate_trips("pass 10", 1, **trip, rolls=1, by_bet=True)
    rows = []
    for name, strategy in ({x: x for x in LISTS} | {x: EVERYDAY[x] for x in FUNCTIONS}).items():
        sessions = partial(_afresh, crapsim.simulate_sessions, strategy, SESSIONS, bankroll=1000)
        works = {
            "sessions": sessions,
            "trips": partial(_afresh, crapsim.simulate_trips, strategy, SESSIONS // VISITS, **trip),
            "by bet": partial(sessions, by_bet=True),
        }
        plain, *others = (seconds for seconds, _ in best_of(4, works).values())
        rows.append([name, *(f"{plain / seconds:.2f}" for seconds in others)])
    title = f"Speed as a share of that of {SESSIONS:,} sessions, on one core, compilation included"
    show(title, ["Strategy", f"Trips of {VISITS} visits", "By bet"], rows)

    rows = []
    for n in 10**6, 10**7:
        call = f"crapsim.simulate_trips('three-point-molly', {n}, **{trip}, shooters=10, seed=1).n"
        _, seconds, megabytes = in_new_process(call)
        rows.append([f"{n:,} trips", f"{seconds:.1f}", f"{megabytes:.0f}"])
    show("Memory", ["Work", "Seconds", "Peak MB"], rows)
