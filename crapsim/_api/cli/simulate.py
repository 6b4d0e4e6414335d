"""The commands `rounds`, `walks` and `three-dice`, and the running of any simulation."""

import contextlib
import logging
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import crapsim
from crapsim._api.cli.dice import bias_of, recorded_rolls
from crapsim._api.cli.output import check_files, deliver, tell, tell_seed
from crapsim._base.checks import whole
from crapsim._base.errors import ClusterError
from crapsim._games.results import MAX_NARRATED

_CONNECT_SECONDS = 5


@contextlib.contextmanager
def _workers(args: Namespace) -> Iterator[Any]:
    """Give a run its `workers=`: the value of `--workers`, or a Dask client for `--scheduler`."""
    if args.scheduler is None:
        yield args.workers
        return
    if args.workers is not None:
        raise ValueError("--workers is for this machine, so it cannot go with --scheduler")
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise ImportError(
            '--scheduler needs Dask: run pip install "dask[distributed]" '
            '(or pip install ".[cluster]" in a clone of crapsim)'
        ) from None
    for name in ("asyncio", "tornado", "distributed", *logging.root.manager.loggerDict):
        if name.startswith(("asyncio", "tornado", "distributed")):  # they log tracebacks
            logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    try:
        client: Any = Client(args.scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"cannot reach a Dask scheduler at {args.scheduler!r}: {error}") from None
    with client:
        if not client.nthreads():
            tell("the cluster has no workers yet; waiting for one")
        try:
            yield client
        except KilledWorker:
            raise OSError("workers keep dying on it; see their logs") from None


def simulate(
    args: Namespace, play: Callable[..., Any], narrate: Callable[[Any], str] | None = None
) -> None:
    """Call a simulation, `play`, with the flags that all simulations share, and print its result.

    An interrupted run prints the result so far. `narrate` gives the text that goes above a result.
    """

    def finish(result: Any) -> None:
        tell_seed(args, result.seed)
        try:
            story = narrate(result) if narrate and not args.json else ""
        except ValueError:  # a story that is too long must not cost the run
            deliver(result, args)
            raise
        deliver(result, args, story)

    more = {name: getattr(args, name) for name in ("precision", "checkpoint") if name in args}
    more |= {"keep": args.csv is not None} if "csv" in args else {}
    n = args.default_n if args.n is None and more.get("precision") is None else args.n
    check_files(args)
    with _workers(args) as workers:
        try:
            result = play(
                n=n, seed=args.seed, workers=workers, progress=sys.stderr.isatty(), **more
            )
        except (KeyboardInterrupt, ClusterError) as stop:
            if so_far := getattr(stop, "result", None):
                finish(so_far)
            raise
        finish(result)


def _simulate_game(args: Namespace, play: Callable[..., Any], **options: Any) -> None:
    """Simulate one of the three games with `--bias`, and narrate as many as `--show` asks for."""
    whole("--show", args.show, 0, MAX_NARRATED)
    play = partial(play, **options, bias=bias_of(args))
    simulate(args, play, lambda result: result.narrate(args.show))


def rounds(args: Namespace) -> None:
    rules = {"naturals": args.naturals, "craps": args.craps}
    if args.dice is None:
        _simulate_game(args, crapsim.simulate_rounds, **rules, by_roll=args.by_roll)
        return
    # With --dice, the rolls are given, and nothing is simulated.
    whole("--show", args.show, 0, MAX_NARRATED)
    for name in ("n", "seed", "precision", "checkpoint", "scheduler"):
        if getattr(args, name) is not None:
            flag = "-n" if name == "n" else f"--{name}"
            raise ValueError(f"--dice plays the whole file, so it cannot go with {flag}")
    check_files(args)
    dice, by_roll = recorded_rolls(args), args.by_roll or args.plot_kind == "by-roll"
    played = crapsim.resolve_rounds(dice, **rules, by_roll=by_roll)
    source = {"dice": args.dice} | ({"skip_invalid": True} if args.skip_invalid else {})
    result = crapsim.RecordedRounds(played, source | played.settings, dice).summary
    for notice in result._unfinished() if args.json else ():
        tell(notice)
    deliver(result, args, result.narrate(args.show))


def walks(args: Namespace) -> None:
    money = {"start": args.start, "goal": args.goal, "bet": args.bet}
    _simulate_game(args, crapsim.simulate_walks, **money, p=args.p)


def three_dice(args: Namespace) -> None:
    rules = {"sides": args.sides, "tries": args.tries, "matches": args.matches}
    _simulate_game(args, crapsim.simulate_three_dice, dice=args.dice_count, **rules)
