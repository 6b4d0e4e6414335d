"""The commands `rounds`, `walks` and `three-dice`."""

from argparse import Namespace
from functools import partial
from itertools import islice
from typing import Any

import crapsim
from crapsim._api.cli.dice import bias_of, recorded_rolls
from crapsim._api.cli.output import check_files, deliver, tell
from crapsim._api.cli.simulate import simulate
from crapsim._api.verify.reference import first_difference, round_row
from crapsim._base.checks import whole
from crapsim._base.errors import Disagreement
from crapsim._engine.games.jobs import RoundsJob, ThreeDiceJob
from crapsim._results.games import unfinished_round
from crapsim._results.recorded import RecordedRounds
from crapsim._run.job import Job
from crapsim._strategy import trials
from crapsim._table.dice.arrays import each_roll
from crapsim._table.games import Round, play_round

MAX_SHOWN = 10**6


def _shown(args: Namespace, job: Job, result: Any) -> int:
    """Check the trials to be shown against the reference, and return how many they are."""
    count = int(min(args.show, result.n))
    if count and (difference := first_difference(job, result.seed, 0, count)):
        raise Disagreement(difference)
    return count


def _story(rounds: list[Round]) -> str:
    return "".join(f"Round {number}\n{game}\n\n" for number, game in enumerate(rounds, 1))


def rounds(args: Namespace) -> None:
    def narrate(result: Any) -> str:
        job = RoundsJob(bias)
        games = trials.rounds(result.seed, 0, job.dice)
        return _story(list(islice(games, _shown(args, job, result))))

    whole("--show", args.show, 0, MAX_SHOWN)
    bias = bias_of(args)
    if args.dice is None:
        simulate(args, partial(crapsim.simulate_rounds, by_roll=args.by_roll, bias=bias), narrate)
    else:
        _recorded_rounds(args)


def _recorded_rounds(args: Namespace) -> None:
    if args.plot is not None and args.plot_kind != "by-roll":
        raise ValueError("--dice can go with --plot only for --plot-kind by-roll")
    for name in ("n", "seed", "precision", "checkpoint", "scheduler"):
        if getattr(args, name) is not None:
            raise ValueError(
                f"--dice plays the whole file, so it cannot go with {'-' * min(2, len(name))}{name}"
            )
    check_files(args)
    dice = recorded_rolls(args)
    played = crapsim.resolve_rounds(dice, by_roll=args.by_roll or args.plot is not None)
    rolls = each_roll(dice)
    shown = [play_round(rolls) for _ in range(min(args.show, len(played.won)))]
    for index, game in enumerate(shown):
        if round_row(game) != tuple(column[index] for column in played.values()):
            raise Disagreement(f"recorded round {index + 1} differs")
    source = {"dice": args.dice} | ({"skip_invalid": True} if args.skip_invalid else {})
    result = RecordedRounds(played, source | played.settings).summary
    if args.json and (unfinished := result.settings["unfinished_rolls"]):
        tell(unfinished_round(unfinished))
    deliver(result, args, _story(shown))


def walks(args: Namespace) -> None:
    walk = {name: getattr(args, name) for name in ("start", "goal", "bet", "p")}
    simulate(args, partial(crapsim.simulate_walks, **walk, bias=bias_of(args)))


def three_dice(args: Namespace) -> None:
    def narrate(result: Any) -> str:
        job = ThreeDiceJob(bias)
        games = islice(trials.three_dice_games(result.seed, 0, job.die), _shown(args, job, result))
        return "".join(f"{game}\n" for game in games)

    whole("--show", args.show, 0, MAX_SHOWN)
    bias = bias_of(args)
    simulate(args, partial(crapsim.simulate_three_dice, bias=bias), narrate)
