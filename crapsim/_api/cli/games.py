"""The commands `rounds`, `walks` and `three-dice`."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial
from typing import Any

import crapsim
from crapsim._api.cli.dice import bias_of, recorded_rolls
from crapsim._api.cli.output import check_files, deliver, tell
from crapsim._api.cli.simulate import simulate
from crapsim._base.checks import whole
from crapsim._games.results import MAX_NARRATED


def _given(args: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names}


def _simulate(args: Namespace, play: Callable[..., Any], **options: Any) -> None:
    whole("--show", args.show, 0, MAX_NARRATED)
    play = partial(play, **options, bias=bias_of(args))
    simulate(args, play, lambda result: result.narrate(args.show))


def rounds(args: Namespace) -> None:
    if args.dice is None:
        _simulate(args, crapsim.simulate_rounds, **_given(args, "naturals", "craps", "by_roll"))
    else:
        _recorded_rounds(args)


def _recorded_rounds(args: Namespace) -> None:
    whole("--show", args.show, 0, MAX_NARRATED)
    for name in ("n", "seed", "precision", "checkpoint", "scheduler"):
        if getattr(args, name) is not None:
            raise ValueError(
                f"--dice plays the whole file, so it cannot go with {'-' * min(2, len(name))}{name}"
            )
    check_files(args)
    dice, by_roll = recorded_rolls(args), args.by_roll or args.plot_kind == "by-roll"
    played = crapsim.resolve_rounds(dice, **_given(args, "naturals", "craps"), by_roll=by_roll)
    source = {"dice": args.dice} | ({"skip_invalid": True} if args.skip_invalid else {})
    result = crapsim.RecordedRounds(played, source | played.settings, dice).summary
    for notice in result._unfinished() if args.json else ():
        tell(notice)
    deliver(result, args, result.narrate(args.show))


def walks(args: Namespace) -> None:
    _simulate(args, crapsim.simulate_walks, **_given(args, "start", "goal", "bet", "p"))


def three_dice(args: Namespace) -> None:
    rules = _given(args, "sides", "tries", "matches")
    _simulate(args, crapsim.simulate_three_dice, dice=args.dice_count, **rules)
