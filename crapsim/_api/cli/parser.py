"""The command line's commands and their flags, defined with argparse."""

import argparse
import re
from decimal import Decimal
from typing import NoReturn

import crapsim
from crapsim._base.checks import shown, unknown
from crapsim._games.results import ROUNDS_PLOTS, WALKS_PLOTS
from crapsim._table import game_rules
from crapsim._table.dice.logs.rolls import LAYOUTS

_COUNT = re.compile(r"[-+]?(\d{1,3}(,\d{3})+|\d+(_\d+)*)(\.\d*)?([eE][-+]?\d{1,3})?", re.ASCII)
_STRATEGY = "a list of bets in quotes, a catalogue name, or file.py:name"

_GAMES = ("rounds", "play", "double", "walks", "three-dice")
COMMANDS = {  # what each does, and an example
    "rounds": ("play many rounds of craps (the default command)", "-n 1e8 --by-roll --seed 1"),
    "play": ("play one game at a time", "--seed 1"),
    "double": ("bet $1 a game until the money is doubled or gone", "5 --seed 1"),
    "walks": ("play many such walks", "--start 20 --goal 40 --p 18/38"),
    "three-dice": ("play many three-dice games", "-n 1000 --show 2"),
    "sessions": (
        "play many casino sessions of a strategy",
        "'$96 across press' --bankroll 1000 --hours 2",
    ),
    "trips": (
        "play many trips, each of several visits to the table",
        "'pass 15 odds 2x' --bankroll 1000 --buy-in 300 --visits 5 --hours 2",
    ),
    "compare": (
        "play several strategies on the same dice",
        "iron-cross 'pass 10 odds max' --bankroll 300 --shooters 10",
    ),
    "tune": (
        "find the best version of a strategy",
        "'$66 inside then $22 inside after {a} hits' --vary a=1,2,3 --hours 2 --rank-by ahead",
    ),
    "replay": ("print one session, roll by roll", "'pass 10 odds 2x' --rolls 10 --seed 1"),
    "solve": ("solve a session exactly", "'pass 10' --bankroll 100 --rolls 50"),
    "edge": ("find the house edge of a strategy, or of every bet", "'place 6 12' --bias srr=6.5"),
    "best": ("find the best way to reach a goal", "--bankroll 300 --goal 600 --rule table_min=15"),
    "fairness": ("test whether recorded rolls look fair", "rolls.csv --plot rolls.png"),
    "strategies": ("list the catalogue and the progressions", "--json"),
    "verify": ("check the fast engines against the rules and the exact values", "--seed 1"),
}


class _Parser(argparse.ArgumentParser):
    """An argument parser that raises `ValueError` for bad arguments, where argparse would exit."""

    def error(self, message: str) -> NoReturn:
        if re.match(r"unrecognized arguments: [^-]", message):
            message += "; a list of bets goes in quotes"
        raise ValueError(f"{message} (see {self.prog} --help)")


def _whole(text: str) -> int:
    """Read a flag's value as a whole number, which may be written as `1,000` or `1e3`."""
    if len(text) < 200 and _COUNT.fullmatch(text.strip()):
        value = Decimal(text.replace(",", ""))
        if value == value.to_integral_value():
            return int(value)
    raise argparse.ArgumentTypeError(
        f"must be a whole number such as 1000, 1,000 or 1e3, not {shown(text)}"
    )


def _dollars(text: str) -> int:
    return _whole(text.strip().removeprefix("$"))


def _totals(text: str) -> list[int]:
    if text.strip().lower() == "none":
        return []
    if not re.fullmatch(r"\s*\d{1,9}([,\s]+\d{1,9})*[,\s]*", text, re.ASCII):
        raise argparse.ArgumentTypeError(f"must be totals such as 7,11, or none, not {shown(text)}")
    return [int(total) for total in text.replace(",", " ").split()]


def _workers(text: str) -> int | str:
    return "gpu" if text.strip().lower() == "gpu" else _whole(text)


def _add_seed(command: argparse.ArgumentParser) -> None:
    command.add_argument("--seed", type=_whole, help="repeat the run that had this seed")


def _add_json(command: argparse.ArgumentParser) -> None:
    command.add_argument("--json", action="store_true", help="print the result as JSON")


def _add_dice(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--dice", metavar="ROLLS", help="play these rolls: a file, or such as 6,8,5 or 3-3,4-4"
    )


def _add_log(command: argparse.ArgumentParser) -> None:
    """Add the flags that say how to read a file of recorded rolls."""
    add = command.add_argument_group("reading a file of rolls").add_argument
    add("--layout", choices=LAYOUTS, help="what its numbers are, if they could be either")
    add("--column", metavar="NAME", help="the column that has the rolls")
    add("--skip-invalid", action="store_true", help="leave out entries that are no roll")


def _add_bias(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("dice that are not fair").add_argument
    add("--bias", metavar="HOW", help="srr=6.5, faces=1,1,1,1,1,2, or a file of recorded rolls")
    add("--point-only", action="store_true", help="use fair dice on come-out rolls")
    _add_log(command)


def _add_workers(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--workers", type=_workers, metavar="K", help="a number of threads (default: all), or gpu"
    )


def _add_plot(command: argparse.ArgumentParser, kinds: tuple[str, ...] = ()) -> None:
    command.add_argument("--plot", metavar="FILE", help="draw the result (.png, .svg, .pdf)")
    if kinds:
        command.add_argument(
            "--plot-kind", choices=kinds, help=f"what to draw (default: {kinds[0]})"
        )


def _add_trials(command: argparse.ArgumentParser, n: int, about: str) -> None:
    """Add the flags that every simulation has. `n` is the default number of trials."""
    command.set_defaults(default_n=n)
    command.add_argument("-n", type=_whole, help=f"{about} (default: {n:,})")
    _add_seed(command)
    _add_workers(command)
    command.add_argument("--scheduler", metavar="ADDRESS", help="run on a Dask cluster")
    _add_json(command)


def _add_run(
    command: argparse.ArgumentParser, n: int = 100_000, plots: tuple[str, ...] = ()
) -> None:
    """Add the flags of a simulation that plays many trials of the same kind."""
    _add_trials(command, n, "number of trials")
    add = command.add_argument
    add(
        "--precision", type=float, metavar="H", help="run until the headline rate is known to +/- H"
    )
    add("--checkpoint", metavar="FILE", help="save here as the run goes, and resume from here")
    add("--csv", metavar="FILE", help="write one row a trial")
    _add_plot(command, plots)


def _add_table(command: argparse.ArgumentParser, for_strategy: bool = True) -> None:
    """Add the flags for house rules, and with `for_strategy` those that only a strategy needs."""
    add = command.add_argument_group("the table").add_argument
    if for_strategy:
        add("--unit", metavar="$", help="what a catalogue name is scaled by (default: 10)")
        add("--pace", type=float, metavar="K", help="rolls an hour (default: 100)")
    add("--rule", action="append", default=[], metavar="KEY=VALUE", help="a house rule; repeatable")
    add("--rules", metavar="FILE", help="house rules in TOML; --rule overrides them")
    command.set_defaults(side_bet=[])
    if for_strategy:
        about = "a SideBet of your own, or its rule; repeatable"
        add("--side-bet", action="append", metavar="FILE.py:NAME", help=about)


def _add_session(command: argparse.ArgumentParser, in_trips: bool = False) -> None:
    """Add the flags for a session's money, its stopping rules and its table."""
    add = command.add_argument_group("the trip" if in_trips else "the session").add_argument
    if in_trips:
        add("--bankroll", required=True, metavar="$", help="the money that is brought")
        add("--buy-in", required=True, metavar="$", help="the money that each visit starts with")
        add("--visits", required=True, type=_whole, metavar="K", help="the visits to the table")
        add = command.add_argument_group("each visit").add_argument
    else:
        add("--bankroll", metavar="$", help="starting money (default: unlimited)")
    add("--rolls", type=_whole, metavar="K", help="stop after this many rolls")
    add("--hours", type=float, metavar="H", help="stop after this many hours")
    add("--rounds", type=_whole, metavar="K", help="stop after this many pass line decisions")
    add("--shooters", type=_whole, metavar="K", help="stop after this many shooters")
    add("--goal", metavar="$", help="stop once this much can be taken home")
    add("--stop-loss", metavar="$", help="stop once this much is lost")
    add("--no-run-out", action="store_true", help="at the stop, count live bets at face value")
    _add_table(command)


def _add_games(commands: dict[str, _Parser]) -> None:
    """Give their flags to the commands of the three games."""
    for name, n, plots, show in (
        ("rounds", 100_000, ROUNDS_PLOTS, 10),
        ("walks", 100_000, WALKS_PLOTS, 0),
        ("three-dice", 1000, (), 0),
    ):
        _add_run(commands[name], n, plots)
        about = f"narrate the first K (default: {show})"
        commands[name].add_argument("--show", type=_whole, default=show, metavar="K", help=about)

    add = commands["rounds"].add_argument
    add(
        "--by-roll", action="store_true", help="count wins and losses by the roll that decided them"
    )
    add = commands["double"].add_argument
    add("amount", nargs="?", metavar="AMOUNT", help="whole dollars; asked for if omitted")
    for name in ("play", "double"):
        _add_seed(commands[name])
    for name in ("rounds", "play", "double"):
        _add_dice(commands[name])

    add = commands["rounds"].add_argument_group("other rules").add_argument
    for flag, totals, verb in (
        ("--naturals", game_rules.NATURALS, "win"),
        ("--craps", game_rules.CRAPS, "lose"),
    ):
        about = f"totals that {verb} on roll 1, or none (default: {','.join(map(str, totals))})"
        add(flag, type=_totals, default=totals, metavar="TOTALS", help=about)
    add = commands["three-dice"].add_argument_group("other rules").add_argument
    for flag, default, about in (
        ("--dice-count", game_rules.DICE, "dice in a roll"),
        ("--sides", game_rules.SIDES, "sides of each die"),
        ("--tries", game_rules.TRIES, "most rolls in a game"),
        ("--matches", game_rules.MATCHES, "dice of one roll that must show the number"),
    ):
        add(flag, type=_whole, default=default, metavar="K", help=f"{about} (default: {default})")
    add = commands["walks"].add_argument_group("the walk").add_argument
    add("--start", type=_dollars, required=True, metavar="$", help="starting money")
    add("--goal", type=_dollars, metavar="$", help="stop here (default: twice the start)")
    add("--bet", type=_dollars, default=1, metavar="$", help="the bet on each round (default: 1)")
    add("--p", metavar="P", help="win each game with this chance, such as 0.48 or 18/38")
    for name in _GAMES:
        _add_bias(commands[name])


def _add_strategy(command: argparse.ArgumentParser, nargs: str | None = None) -> None:
    about = _STRATEGY + "; LABEL=STRATEGY names it" * (nargs == "+")
    command.add_argument("strategy", nargs=nargs, metavar="STRATEGY", help=about)
    about = "a value for a function's parameter, or for a {name} in the text; repeatable"
    command.add_argument("--param", action="append", default=[], metavar="NAME=VALUE", help=about)


def _add_report(command: argparse.ArgumentParser) -> None:
    command.add_argument("--report", metavar="FILE", help="write a page to share (.html, .md)")


def _add_others(commands: dict[str, _Parser]) -> None:
    """Give their flags to the commands about casino strategies, and to `fairness` and `verify`."""
    from crapsim._api.edge import SESSIONS
    from crapsim._results import comparison, sessions, trips
    from crapsim._results.measures import RANK_BY
    from crapsim._results.solution import TOLERANCE

    for name, results in ("sessions", sessions), ("trips", trips), ("compare", comparison):
        _add_strategy(command := commands[name], "+" if name == "compare" else None)
        _add_session(command, in_trips=name == "trips")
        _add_run(command, plots=results.PLOTS)

    _add_strategy(command := commands["tune"])
    about = "the values to try, such as a=1,2,3 or goal=400..900:100; repeatable"
    command.add_argument(
        "--vary", action="append", required=True, metavar="NAME=VALUES", help=about
    )
    _add_session(command)
    _add_trials(command, 100_000, "the most sessions of a candidate, and the number of fresh ones")
    _add_plot(command)

    about = f"{', '.join(RANK_BY)}, or file.py:name of a function of the net"
    add = commands["compare"].add_argument
    add("--rank-by", default=RANK_BY[0], metavar="WHAT", help=f"{about} (default: mean-net)")
    command.add_argument("--rank-by", required=True, metavar="WHAT", help=about)
    for name in ("sessions", "trips", "compare", "tune"):
        add = commands[name].add_argument
        add("--by-bet", action="store_true", help="show what each bet costs")
        add("--exact", action="store_true", help="put exact values beside the estimates")
        _add_report(commands[name])

    _add_strategy(command := commands["replay"])
    _add_session(command)
    _add_seed(command)
    _add_dice(command)
    add = command.add_argument
    add("--memory", action="store_true", help="show a function's changes to player.memory")
    add("--csv", metavar="FILE", help="write one row a roll")
    add("--session", type=_whole, metavar="I", help="which session of the seed, from 0")

    _add_strategy(command := commands["solve"])
    _add_session(command)
    _add_report(command)
    about = "the most probability to cut off (default: 1e-9)"
    command.add_argument("--tolerance", type=float, default=TOLERANCE, metavar="P", help=about)
    _add_plot(command)

    _add_strategy(command := commands["edge"], "?")
    _add_table(command)
    add = command.add_argument_group("where the edge must be estimated").add_argument
    add("-n", type=_whole, help=f"number of sessions (default: {SESSIONS:,} at most)")
    add("--seed", type=_whole, default=1, help="their seed (default: 1)")
    add("--bankroll", metavar="$", help="their money (default: plenty for the stakes)")

    _add_report(command := commands["best"])
    add = command.add_argument
    add("--bankroll", required=True, metavar="$", help="starting money")
    add("--goal", required=True, metavar="$", help="the wealth to reach")
    add("--bets", metavar="NAMES", help="the bets to choose from (default: pass,dont-pass)")
    _add_table(command, for_strategy=False)
    _add_plot(command)

    command = commands["fairness"]
    command.add_argument("dice", metavar="FILE", help="recorded rolls, or a tally sheet")
    _add_log(command)
    _add_plot(command)

    _add_seed(command := commands["verify"])
    about = "sessions of each strategy (default: 100,000)"
    command.add_argument("-n", type=_whole, default=100_000, help=about)

    for name in ("sessions", "trips", "compare", "tune", "replay", "solve", "edge", "best"):
        _add_bias(commands[name])
    for name in ("solve", "verify"):
        _add_workers(commands[name])
    for name in ("replay", "solve", "edge", "best", "fairness", "strategies", "verify"):
        _add_json(commands[name])


def build(games_only: bool = False) -> argparse.ArgumentParser:
    """Build the parser of the command line.

    With `games_only`, only the three games' commands get flags, so the casino is not imported.
    """
    parser = _Parser(
        prog="crapsim",
        description=crapsim.__doc__,
        epilog=f"example: crapsim sessions {COMMANDS['sessions'][1]}",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"crapsim {crapsim.__version__}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND")
    commands = {
        name: subparsers.add_parser(
            name,
            help=about,
            description=about,
            epilog=f"example:\n  crapsim {name} {example}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        for name, (about, example) in COMMANDS.items()
    }
    _add_games(commands)
    if not games_only:
        _add_others(commands)
    return parser


def parse(arguments: list[str]) -> argparse.Namespace:
    """Parse a command line. The command defaults to `rounds`, and `help X` means `X --help`.

    The arguments themselves are kept as `typed`, for a report to show.
    """
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:2], "--help"]
    first = arguments[0] if arguments else "-"
    if first not in COMMANDS and first not in ("-h", "--help", "--version"):
        if not first.startswith("-"):
            raise unknown("command", first, COMMANDS, "crapsim --help lists the commands")
        for name in COMMANDS.keys() & set(arguments):
            raise ValueError(
                f"the command comes before its flags, as in: crapsim {name} {first} ..."
            )
        arguments = ["rounds", *arguments]
    games_only = arguments[0] in _GAMES or arguments[0] not in COMMANDS
    return build(games_only).parse_args(arguments, argparse.Namespace(typed=arguments))
