"""The commands about casino strategies. Each is the function that has the command's name."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from typing import Any

import crapsim
from crapsim._api.cli.dice import bias_of, recorded_rolls
from crapsim._api.cli.output import check_files, deliver, tell, tell_seed
from crapsim._api.cli.parameters import space_of, with_params
from crapsim._api.cli.simulate import simulate
from crapsim._api.edge import edge_or_estimate
from crapsim._base.checks import one_of, shown
from crapsim._base.files import as_path
from crapsim._base.usercode import load_from_file
from crapsim._results.edge import Edge
from crapsim._results.measures import RANK_BY
from crapsim._results.report import Table, as_text
from crapsim._run.workers import check_workers, is_gpu
from crapsim._strategy.catalogue import CATALOGUE
from crapsim._strategy.progressions import PROGRESSIONS
from crapsim._strategy.setup import lone_setup
from crapsim._table.rules import Rules, as_rules, rule_keys, with_changes
from crapsim._table.side_bet import SideBet


def _from_file(text: str, flag: str, what: str) -> tuple[str, Any]:
    """Load the object that a flag names as `FILE.py:NAME`, and return its name and the object."""
    file, _, name = text.strip().rpartition(":")
    if not file.lower().endswith(".py") or not name.isidentifier():
        raise ValueError(f"{flag} must be FILE.py:NAME, as in bets.py:mine, not {shown(text)}")
    return name, load_from_file(as_path(flag, file), name, what)


def _side_bet(text: str) -> SideBet:
    """Load the side bet that `--side-bet FILE.py:NAME` names.

    If that is just the function that decides the bet, the bet is named after it, and may be made at
    any time.
    """
    name, found = _from_file(text, "--side-bet", "side bet")
    return found if isinstance(found, SideBet) else SideBet(name, found)


def _rules(args: Namespace) -> Rules:
    """Return the house rules: those of `--rules`, changed by each `--rule` and `--side-bet`."""
    pairs = []
    for rule in args.rule:
        key, equals, value = rule.partition("=")
        if not equals:
            raise ValueError(f"--rule must be KEY=VALUE, such as field_12=3, not {shown(rule)}")
        pairs.append((key, value.strip(" \"'")))
    rules = with_changes(as_rules(args.rules), rule_keys(pairs))
    return with_changes(rules, {"side_bets": list(map(_side_bet, args.side_bet))})


def _settings(args: Namespace) -> dict[str, Any]:
    """Return the keyword arguments for a session that the command's flags give."""
    names = (
        "bankroll",
        "rolls",
        "hours",
        "pace",
        "rounds",
        "shooters",
        "goal",
        "stop_loss",
        "unit",
    )
    return {name: getattr(args, name) for name in names} | {
        "run_out": not args.no_run_out,
        "rules": _rules(args),
        "bias": bias_of(args),
    }


def _strategy(args: Namespace) -> Any:
    return with_params([args.strategy], args.param)[0]


def _play(args: Namespace, play: Callable[..., Any], strategy: object, **more: object) -> None:
    if getattr(args, "plot_kind", None) == "by-bet" and not args.by_bet:
        raise ValueError("--plot-kind by-bet needs --by-bet")
    options = {"exact": args.exact, "by_bet": args.by_bet} | _settings(args)
    simulate(args, partial(play, strategy, **options, **more))


def sessions(args: Namespace) -> None:
    _play(args, crapsim.simulate_sessions, _strategy(args))


def trips(args: Namespace) -> None:
    _play(args, crapsim.simulate_trips, _strategy(args), buy_in=args.buy_in, visits=args.visits)


def _labelled(text: str) -> dict[str, Any]:
    """Split an argument of `compare` that has the form `LABEL=STRATEGY`, or has no label.

    A label or a file's name may itself have an equals sign. So the strategy starts at the first
    place that names an existing file, or else after the last equals sign.
    """
    starts = [0, *(at + 1 for at, sign in enumerate(text) if sign == "=")]
    file_names = {at: os.path.expanduser(text[at:].strip().rpartition(":")[0]) for at in starts}
    start = next((at for at in starts if os.path.isfile(file_names[at])), starts[-1])
    if not start:
        return {"strategy": text}
    if not (label := text[: start - 1].strip()):
        raise ValueError(f"in {shown(text)}: put a label before the =, or leave it out")
    return {"label": label, "strategy": text[start:]}


def _rank_by(args: Namespace) -> Any:
    if ".py" in args.rank_by.lower():
        return _from_file(args.rank_by, "--rank-by", "function")[1]
    one_of("--rank-by", args.rank_by, RANK_BY)
    return args.rank_by.replace("-", "_")


def compare(args: Namespace) -> None:
    entries = list(map(_labelled, args.strategy))
    given = with_params([each["strategy"] for each in entries], args.param)
    entries = [each | {"strategy": own} for each, own in zip(entries, given, strict=True)]
    _play(args, crapsim.compare, entries, rank_by=_rank_by(args))


def tune(args: Namespace) -> None:
    space = space_of(args.vary, args.param)
    _play(args, crapsim.tune, _strategy(args), space=space, rank_by=_rank_by(args))


def replay(args: Namespace) -> None:
    if args.session is not None and args.seed is None:
        raise ValueError("--session needs the --seed of its run")
    check_files(args)
    dice = None if args.dice is None else recorded_rolls(args)
    ledger = crapsim.replay(
        _strategy(args),
        dice=dice,
        seed=args.seed,
        session=args.session or 0,
        memory=args.memory,
        **_settings(args),
    )
    if dice is None:
        tell_seed(args, ledger.seed)
    deliver(ledger, args)


def solve(args: Namespace) -> None:
    if is_gpu(args.workers):
        raise ValueError("the solver does not run on a GPU; leave out --workers gpu")
    check_workers(args.workers)  # the solver has one thread, which is within any count
    check_files(args)
    solution = crapsim.exact.sessions(_strategy(args), tolerance=args.tolerance, **_settings(args))
    deliver(solution, args)


def edge(args: Namespace) -> None:
    table: dict[str, Any] = {"rules": _rules(args), "pace": args.pace, "bias": bias_of(args)}
    if args.strategy is not None:
        setup = lone_setup(_strategy(args), unit=args.unit, **table)
        found = edge_or_estimate(setup, args.n, args.seed, args.bankroll, sys.stderr.isatty())
        if args.bankroll is not None and isinstance(found, Edge):
            tell("this edge is solved with ample cash; to see what a bankroll does, use sessions")
        deliver(found, args)
    elif args.bankroll is not None:
        raise ValueError("--bankroll is for the sessions of a strategy, and none is given")
    elif args.param:
        raise ValueError("--param is for a strategy, and none is given")
    elif args.unit is not None:
        raise ValueError("--unit scales a catalogue name, and none is given")
    else:
        deliver(crapsim.exact.edges(**table), args)


def best(args: Namespace) -> None:
    check_files(args)
    bets = {} if args.bets is None else {"bets": args.bets}
    table: dict[str, Any] = {"rules": _rules(args), "bias": bias_of(args), **bets}
    deliver(crapsim.exact.best(args.bankroll, args.goal, **table), args)


def strategies(args: Namespace) -> None:
    catalogue = {name: entry.summary for name, entry in CATALOGUE.items()}
    progressions = {name: progression.summary for name, progression in PROGRESSIONS.items()}
    progressions["on-win 1-2-4"] = "your own multiples of the base, moving on after each win"
    progressions["on-loss 1-2-4"] = "the same, moving on after each loss"
    if args.json:
        print(json.dumps({"strategies": catalogue, "progressions": progressions}))
        return
    first = "Strategies", "(scaled by --unit, $10 by default)"
    second = "Progressions", '(follow a bet, as in "pass 10 paroli")'
    tables = (first, catalogue), (second, progressions)
    print(as_text([Table(header, list(rows.items()), "<<") for header, rows in tables]))
