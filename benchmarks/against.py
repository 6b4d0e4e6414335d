"""The working tree against a commit. They take turns, each turn in a new process on one core."""

import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

from benchmarks.everyday import EVERYDAY
from benchmarks.measure import ENVIRONMENT, show, timed
from benchmarks.strategies import CROWDED, MOLLY
from benchmarks.styles import STYLES

RELEASE = "1063bda"  # 1.2.0
ROOT = Path(__file__).parent.parent

# The same work is done first at a small size, or on another strategy, to load the fixed kernels.
_TIMING = """
import time, warnings, crapsim
from crapsim import *
from benchmarks.everyday import EVERYDAY
from benchmarks.styles import STYLES
assert crapsim.__file__.startswith({root!r})
warnings.simplefilter("ignore")
{warm_up}
began = time.perf_counter()
count = {work}
print(time.perf_counter() - began, count)
"""
_ONE_CORE, _NIGHT = "seed=1, workers=1", "bankroll=1000, shooters=10"
_SET, _POINT_ONLY = "bias=dict(srr=6.5)", "bias=dict(srr=6.5, point_only=True)"


class Case(NamedTuple):
    work: str  # an expression that counts what was played
    warm_up: str


class Timing(NamedTuple):
    seconds: float
    count: int

    @property
    def millions_a_second(self) -> float:
        return self.count / self.seconds / 1e6


def _python(root: Path, *arguments: str, **more: str) -> str:
    """The working directory comes first on the path, so it decides which crapsim is used."""
    environment = ENVIRONMENT | {"PYTHONPATH": str(ROOT)} | more
    command = [sys.executable, *arguments]
    return subprocess.check_output(command, cwd=root, env=environment, text=True)


def _in_turns(roots: list[Path], turns: int, case: Case) -> list[Timing]:
    def turn(root: Path) -> Timing:
        code = _TIMING.format(root=str(root), **case._asdict())
        seconds, count = _python(root, "-c", code).split()
        return Timing(float(seconds), int(count))

    found = [[turn(root) for root in roots] for _ in range(turns)]
    return [min(own) for own in zip(*found, strict=True)]


def _table(title: str, cases: dict[str, Case], roots: list[Path], turns: int) -> list[list[Timing]]:
    timings = [_in_turns(roots, turns, case) for case in cases.values()]
    ratios = [theirs.seconds / ours.seconds for theirs, ours in timings]
    rows = [
        [
            name + (" (the results differ)" if len({x.count for x in both}) > 1 else ""),
            *(f"{each.millions_a_second:,.0f}" for each in both),
            f"{ratio:.2f}",
        ]
        for name, both, ratio in zip(cases, timings, ratios, strict=True)
    ]
    show(title, ["Work", "The commit", "The working tree", "Ratio"], rows)
    print(f"\nThe median is {statistics.median(ratios):.2f}, and the least {min(ratios):.2f}.")
    return timings


def _sessions(strategy: str, n: int, options: str) -> Case:
    others = f"simulate_sessions({{}}, {_NIGHT}, {_ONE_CORE}, {{}})".format
    dice = options[options.index("bias") :] if "bias" in options else ""
    lists = [f"{x!r}, 10" for x in ("field 5", "field 5, come 5", "field 5, come 5, pass 5")]
    warm_up = (others(each, dice) for each in (*lists, "'field 5 fibonacci, come 5', 10**6"))
    work = f"simulate_sessions({strategy}, {n}, {options}, {_ONE_CORE}).total_rolls"
    return Case(work, "\n".join(warm_up))


def _strategies(roots: list[Path], turns: int) -> None:
    names = EVERYDAY | STYLES
    cases = {x: _sessions(f"(EVERYDAY | STYLES)[{x!r}]", 10**7, _NIGHT) for x in names}
    _table("Million rolls a second in 10^7 sessions, compilation included", cases, roots, turns)


def _wait(roots: list[Path], turns: int) -> None:
    cases = {x: _sessions(f"EVERYDAY[{x!r}]", 10**5, _NIGHT) for x in EVERYDAY}
    _table("Million rolls a second in 10^5 sessions, compilation included", cases, roots, turns)


def _tuning(roots: list[Path], turns: int) -> None:
    """`compare` at the commit plays one version in 50, and `tune` here races all 1,000."""
    warm_up = _sessions("'pass 10'", 1, _NIGHT).warm_up + "\nimport benchmarks.tuning as t"
    sample = Case(f"compare(t.versions(50), 10**5, {_NIGHT}, {_ONE_CORE}).n", warm_up)
    seconds = 50 * _in_turns(roots[:1], turns, sample)[0].seconds
    rows = []
    for family, by in product(("regress, t.SPACE", "TEXT, t.IN_DOLLARS"), ("'ahead'", "t.rebate")):
        case = Case(f"tune(t.{family}, {_NIGHT}, rank_by={by}, {_ONE_CORE}).n", warm_up)
        own = _in_turns(roots[1:], turns, case)[0].seconds
        rows.append(
            [family.split(",")[0], by, f"{seconds:.0f}", f"{own:.1f}", f"{seconds / own:.0f}"]
        )
    show("Seconds for 1,000 versions", ["Family", "Measure", "compare", "tune", "Ratio"], rows)


def _lists(roots: list[Path], turns: int) -> None:
    lists = {
        "pass 10": ("pass 10", "shooters=10"),
        "pass 10, two shooters": ("pass 10", "shooters=2"),
        "iron-cross, $300": ("iron-cross", "bankroll=300, shooters=10"),
        "Molly": (MOLLY, "rolls=200"),
        "three-point-molly, $300": ("three-point-molly", "bankroll=300, rolls=200"),
        "Molly and 13 more bets": (CROWDED, "shooters=10"),
        "Molly on set dice": (MOLLY, f"rolls=200, {_SET}"),
        "Molly on set dice, point only": (MOLLY, f"rolls=200, {_POINT_ONLY}"),
    }
    cases = {
        f"{name}, 10^{power} sessions": _sessions(repr(bets), 10**power, options)
        for name, (bets, options) in lists.items()
        for power in (5, 6, 7)
    }
    _table("Million rolls a second of lists of bets, set-up included", cases, roots, turns)


def _games(roots: list[Path], turns: int) -> None:
    def case(call: str, n: int, counted: str = "n") -> Case:
        # A virtual machine can be slow to hand out memory, so kept runs warm up at full size.
        sizes = n, n if "keep" in call else 1
        return Case(*(f"{call.format(size)}, {_ONE_CORE}).{counted}" for size in sizes))

    cases = {
        "rounds": case("simulate_rounds({}", 2 * 10**9),
        "walks from $100": case("simulate_walks({}, start=100", 3 * 10**5, "total_games"),
        "walks from $10": case("simulate_walks({}, start=10", 10**7, "total_games"),
        "three dice": case("simulate_three_dice({}", 10**9),
        "rounds, set dice": case(f"simulate_rounds({{}}, {_SET}", 3 * 10**8),
        "rounds, point only": case(f"simulate_rounds({{}}, {_POINT_ONLY}", 3 * 10**8),
        "walks, set dice": case(f"simulate_walks({{}}, start=100, {_SET}", 20_000, "total_games"),
        "walks, p=0.49": case("simulate_walks({}, start=100, p=0.49", 10**5, "total_games"),
        "three dice, loaded": case("simulate_three_dice({}, bias=dict(faces=[1] * 5 + [2])", 10**8),
        "rounds, by_roll": case("simulate_rounds({}, by_roll=True", 3 * 10**8),
        "rounds, keep": case("simulate_rounds({}, keep=True", 10**7),
        "three dice, keep": case("simulate_three_dice({}, keep=True", 10**7),
        "resolve_rounds, in rolls": Case(
            "resolve_rounds(dice).rolls.sum()",
            "resolve_rounds(dice := roll(10**7, seed=1, dtype='int64'))",
        ),
    }
    _table("Million games a second", cases, roots, turns)


def _start_up(roots: list[Path], turns: int) -> None:
    def cold_and_warm(root: Path, command: str) -> list[float]:
        seed = [] if command.startswith("solve") else ["--seed", "1"]
        with tempfile.TemporaryDirectory() as cache:
            run = partial(
                _python, root, "-m", "crapsim", *command.split(), *seed, NUMBA_CACHE_DIR=cache
            )
            return [seconds for seconds, _ in (timed(run), timed(run))]

    rows = []
    for command in "", "sessions iron-cross --shooters 10", "solve pass-odds --shooters 3":
        found = [[x for root in roots for x in cold_and_warm(root, command)] for _ in range(turns)]
        best = (f"{min(own):.2f}" for own in zip(*found, strict=True))
        rows.append([f"crapsim {command}".strip(), *best])
    columns = [f"{x}, {y}" for x in ("Commit", "Working tree") for y in ("first run", "later")]
    show("Seconds for a command, from an empty cache", ["Command", *columns], rows)
    empty = partial(_python, ROOT, "-c", "import numba; numba.njit(lambda: 1)()")
    seconds = min(timed(empty)[0] for _ in range(turns))
    print(f"\nLoading numba and compiling an empty function takes {seconds:.2f}.")


GROUPS: dict[str, Callable[[list[Path], int], None]] = {
    "games": _games,
    "start-up": _start_up,
    "lists": _lists,
    "wait": _wait,
    "strategies": _strategies,
    "tuning": _tuning,
}


def everything(commit: str = RELEASE, turns: int = 2, only: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", commit, "crapsim"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        roots = [Path(folder).resolve(), ROOT.resolve()]
        for root in roots:
            _python(root, "-m", "compileall", "-q", "crapsim")
        for name in [only] if only else GROUPS:
            GROUPS[name](roots, turns)
