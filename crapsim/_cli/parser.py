"""The commands and their flags."""

import argparse
import re
from decimal import Decimal
from typing import NoReturn

import crapsim
from crapsim._api.exact import TOLERANCE
from crapsim._checks import shown, unknown
from crapsim._results import comparison, sessions

_COUNT = re.compile(r"[-+]?(\d{1,3}(,\d{3})+|\d+(_\d+)*)(\.\d*)?([eE][-+]?\d{1,3})?", re.ASCII)
_STRATEGY = "a list of bets in quotes, a catalogue name, or file.py:name"

COMMANDS = {
    "rounds": "play many rounds of craps (the default command)",
    "play": "play one game at a time",
    "double": "bet $1 a game until the money is doubled or gone",
    "walks": "play many such walks",
    "three-dice": "play many three-dice games",
    "sessions": "play many casino sessions of a strategy",
    "compare": "play several strategies on the same dice",
    "replay": "print one session's ledger",
    "solve": "solve a session exactly",
    "edge": "solve the house edge of a strategy, or of every bet",
    "strategies": "list the catalogue and the progressions",
    "verify": "check the kernels against the reference and the exact values",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if re.match(r"unrecognized arguments: [^-]", message):
            message += "; a list of bets goes in quotes"
        raise ValueError(f"{message} (see {self.prog} --help)")


def _whole(text: str) -> int:
    if len(text) < 200 and _COUNT.fullmatch(text.strip()):
        value = Decimal(text.replace(",", ""))
        if value == value.to_integral_value():
            return int(value)
    raise argparse.ArgumentTypeError(
        f"must be a whole number such as 1000, 1,000 or 1e3, not {shown(text)}"
    )


def _dollars(text: str) -> int:
    return _whole(text.strip().removeprefix("$"))


def _add_seed(command: argparse.ArgumentParser) -> None:
    command.add_argument("--seed", type=_whole, help="repeat the run that had this seed")


def _add_json(command: argparse.ArgumentParser) -> None:
    command.add_argument("--json", action="store_true", help="print the result as JSON")


def _add_dice(command: argparse.ArgumentParser) -> None:
    command.add_argument("--dice", metavar="FILE", help="play recorded rolls, one a row")


def _add_workers(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--workers", type=_whole, metavar="K", help="the most threads to use (default: all cores)"
    )


def _add_plot(command: argparse.ArgumentParser, kinds: tuple[str, ...] = ()) -> None:
    command.add_argument("--plot", metavar="FILE", help="draw the result (.png, .svg, .pdf)")
    if kinds:
        command.add_argument(
            "--plot-kind", choices=kinds, help=f"what to draw (default: {kinds[0]})"
        )


def _add_run(
    command: argparse.ArgumentParser, n: int = 100_000, plots: tuple[str, ...] = ()
) -> None:
    command.set_defaults(default_n=n)
    add = command.add_argument
    add("-n", type=_whole, help=f"number of trials (default: {n:,})")
    _add_seed(command)
    _add_workers(command)
    _add_json(command)
    add(
        "--precision", type=float, metavar="H", help="run until the headline rate is known to +/- H"
    )
    add("--checkpoint", metavar="FILE", help="save here as the run goes, and resume from here")
    add("--scheduler", metavar="ADDRESS", help="run on a Dask cluster")
    add("--csv", metavar="FILE", help="write one row a trial")
    _add_plot(command, plots)


def _add_table(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("the table").add_argument
    add("--unit", metavar="$", help="what a catalogue name is scaled by (default: 10)")
    add("--rule", action="append", default=[], metavar="KEY=VALUE", help="a house rule; repeatable")
    add("--rules", metavar="FILE", help="house rules in TOML; --rule overrides them")


def _add_session(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("the session").add_argument
    add("--bankroll", metavar="$", help="starting money (default: unlimited)")
    add("--rolls", type=_whole, metavar="K", help="stop after this many rolls")
    add("--shooters", type=_whole, metavar="K", help="stop after this many shooters")
    add("--goal", metavar="$", help="stop at this wealth")
    add("--stop-loss", metavar="$", help="stop once this much is lost")
    add("--no-run-out", action="store_true", help="at the stop, count live bets at face value")
    _add_table(command)


def build() -> argparse.ArgumentParser:
    parser = _Parser(prog="crapsim", description=crapsim.__doc__, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"crapsim {crapsim.__version__}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND")
    c = {
        name: subparsers.add_parser(name, help=about, description=about, allow_abbrev=False)
        for name, about in COMMANDS.items()
    }

    for name, n, show in ("rounds", 100_000, 10), ("three-dice", 1000, 0):
        _add_run(c[name], n)
        about = f"narrate the first K (default: {show})"
        c[name].add_argument("--show", type=_whole, default=show, metavar="K", help=about)
    c["double"].add_argument(
        "amount", nargs="?", metavar="AMOUNT", help="whole dollars; asked for if omitted"
    )
    for name in ("play", "double", "replay", "verify"):
        _add_seed(c[name])
    for name in ("rounds", "play", "double", "replay"):
        _add_dice(c[name])

    add = c["walks"].add_argument
    add("--start", type=_dollars, required=True, metavar="$", help="starting money")
    add("--goal", type=_dollars, metavar="$", help="stop here (default: twice the start)")
    add("--bet", type=_dollars, default=1, metavar="$", help="the bet on each round (default: 1)")
    _add_run(c["walks"])

    for name, nargs in (
        ("sessions", None),
        ("compare", "+"),
        ("replay", None),
        ("solve", None),
        ("edge", "?"),
    ):
        c[name].add_argument("strategy", nargs=nargs, metavar="STRATEGY", help=_STRATEGY)
        (_add_table if name == "edge" else _add_session)(c[name])
    for name, plots in ("sessions", sessions.PLOTS), ("compare", comparison.PLOTS):
        _add_run(c[name], plots=plots)
        c[name].add_argument(
            "--exact", action="store_true", help="put exact values beside the estimates"
        )
    rankings = [name.replace("_", "-") for name in comparison.RANKINGS]
    c["compare"].add_argument(
        "--rank-by", choices=rankings, default=rankings[0], help="default: mean-net"
    )
    c["replay"].add_argument(
        "--session", type=_whole, metavar="I", help="which session of the seed, from 0"
    )
    c["solve"].add_argument(
        "--tolerance",
        type=float,
        default=TOLERANCE,
        metavar="P",
        help="the most probability to cut off (default: 1e-9)",
    )
    _add_plot(c["solve"])
    c["verify"].add_argument(
        "-n", type=_whole, default=100_000, help="sessions of each strategy (default: 100,000)"
    )
    for name in ("solve", "verify"):
        _add_workers(c[name])
    for name in ("replay", "solve", "edge", "strategies", "verify"):
        _add_json(c[name])
    return parser


def parse(arguments: list[str]) -> argparse.Namespace:
    first = arguments[0] if arguments else "-"
    if first not in COMMANDS and first not in ("-h", "--help", "--version"):
        if not first.startswith("-"):
            raise unknown("command", first, COMMANDS)
        for name in COMMANDS.keys() & set(arguments):
            raise ValueError(
                f"the command comes before its flags, as in: crapsim {name} {first} ..."
            )
        arguments = ["rounds", *arguments]
    return build().parse_args(arguments)
