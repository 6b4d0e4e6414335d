"""The commands `rounds`, `walks` and `three-dice`."""

from argparse import Namespace
from functools import partial
from itertools import islice
from typing import Any

import crapsim
from crapsim._checks import whole
from crapsim._cli.output import check_files, deliver, tell
from crapsim._cli.simulate import simulate
from crapsim._dice.arrays import each_roll
from crapsim._errors import Disagreement
from crapsim._jobs.games import RoundsJob, ThreeDiceJob, round_tally
from crapsim._reference import trials
from crapsim._reference.games import Round, play_round
from crapsim._results.games import RoundsResult
from crapsim._results.report import counted
from crapsim._run.job import Job, Record
from crapsim._verify.reference import first_difference, round_row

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
        return _story(list(islice(trials.rounds(result.seed), _shown(args, RoundsJob(), result))))

    whole("--show", args.show, 0, MAX_SHOWN)
    if args.dice is None:
        simulate(args, crapsim.simulate_rounds, narrate)
    else:
        _recorded_rounds(args)


def _recorded_rounds(args: Namespace) -> None:
    for name in ("n", "seed", "precision", "checkpoint", "scheduler", "plot"):
        if getattr(args, name) is not None:
            raise ValueError(
                f"--dice plays the whole file, so it cannot go with {'-' * min(2, len(name))}{name}"
            )
    check_files(args)
    dice = crapsim.read_dice(args.dice)
    played = crapsim.resolve_rounds(dice)
    won, at_once = played.won, played.point == 0
    counts = (won & at_once, ~won & at_once, won & ~at_once, played.rolls)
    tally = round_tally(*(int(each.sum()) for each in counts))
    unfinished = len(dice) - tally["rolls"]
    rolls = each_roll(dice)
    shown = [play_round(rolls) for _ in range(min(args.show, len(won)))]
    for index, game in enumerate(shown):
        if round_row(game) != tuple(column[index] for column in played.values()):
            raise Disagreement(f"recorded round {index + 1} differs")
    record = Record(
        "rounds", None, {"dice": args.dice, "unfinished_rolls": unfinished}, len(won), tally
    )
    story = _story(shown)
    if unfinished:
        note = (
            f"The last round is unfinished after {counted(unfinished, 'roll')}, and is not counted."
        )
        story += f"{note}\n\n"
        if args.json:
            tell(note)
    deliver(RoundsResult(record, dict(played)), args, story)


def walks(args: Namespace) -> None:
    simulate(args, partial(crapsim.simulate_walks, start=args.start, goal=args.goal, bet=args.bet))


def three_dice(args: Namespace) -> None:
    def narrate(result: Any) -> str:
        games = islice(trials.three_dice_games(result.seed), _shown(args, ThreeDiceJob(), result))
        return "".join(f"{game}\n" for game in games)

    whole("--show", args.show, 0, MAX_SHOWN)
    simulate(args, crapsim.simulate_three_dice, narrate)
