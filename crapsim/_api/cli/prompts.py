"""The commands that talk with a player: `play` and `double`. Neither loads numba."""

import contextlib
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator

from crapsim._api.cli.dice import bias_of, recorded_rolls
from crapsim._api.cli.output import tell, tell_seed
from crapsim._base.checks import shown
from crapsim._base.money import to_cents
from crapsim._games import seeded
from crapsim._table.dice.arrays import each_roll
from crapsim._table.dice.bias import two_dice
from crapsim._table.dice.streams import Faces, resolve_seed
from crapsim._table.game_rules import MAX_WALK
from crapsim.reference import Round, game_lines, play_round, walk_ending, walk_steps

Outcomes = Counter[tuple[bool, bool]]  # by (won, on the first roll)


def _recorded(args: Namespace, prompts: bool) -> Iterator[Faces] | None:
    """Return the recorded rolls that `--dice` gives, or None if the flag is absent.

    With `prompts`, the player answers on standard input, so the rolls cannot come from there.
    """
    if args.dice is None:
        return None
    if args.seed is not None:
        raise ValueError("--dice gives the rolls, so it cannot go with --seed")
    if args.dice == "-" and prompts:
        raise ValueError("standard input is for your answers here, so --dice needs a file's name")
    return each_roll(recorded_rolls(args))


def _seed(args: Namespace) -> int:
    seed = resolve_seed(args.seed)
    tell_seed(args, seed)
    return seed


def _answer() -> str | None:
    """Read the player's answer from standard input, or return None at the end of input."""
    sys.stdout.flush()
    line = sys.stdin.buffer.readline() if sys.stdin else b""
    return line.decode(errors="replace").strip("\ufeff \t\r\n") if line else None


def _recorded_games(rolls: Iterator[Faces]) -> Iterator[Round]:
    """Yield rounds of craps played with recorded rolls, until the rolls run out."""
    with contextlib.suppress(StopIteration):
        while True:
            yield play_round(rolls)


def _statistics(outcomes: Outcomes) -> str:
    """Return the summary of wins and losses with which `crapsim play` says goodbye."""
    played = outcomes.total()
    naturals, craps = outcomes[True, True], outcomes[False, True]
    made, missed = outcomes[True, False], outcomes[False, False]

    def games(count: int) -> str:
        return f"{count} game{'s' * (count != 1)}"

    def share(count: int) -> str:
        return f"({round(100 * count / played) if played else 0}%)"

    return (
        f"You played {games(played)}.\n"
        f"You won {games(naturals + made)} {share(naturals + made)}\n"
        f"You lost {games(craps + missed)} {share(craps + missed)}\n"
        f"You won {games(naturals)} on the first roll {share(naturals)}\n"
        f"You lost {games(craps)} on the first roll {share(craps)}\n"
        f"You played {games(made + missed)} in which a point was set\n"
        f"You won {games(made)} in which a point was set\n"
        f"You lost {games(missed)} in which a point was set"
    )


def play(args: Namespace) -> None:
    """Run `crapsim play`: narrate one round of craps at a time, until the player says no."""
    rolls = _recorded(args, prompts=True)
    dice = two_dice(bias_of(args))
    games = _recorded_games(rolls) if rolls else seeded.rounds(_seed(args), 0, dice)
    outcomes: Outcomes = Counter()
    try:
        print("Welcome to the craps table!")
        for number, game in enumerate(games, 1):
            outcomes[game.won, game.point is None] += 1
            print(f"Starting game {number}\n{game}")
            print("Do you wish to play another game? (y/n): ", end="")
            answer = _answer()
            if answer is None or not sys.stdin.isatty():  # no echo has ended the line
                print()
            if answer is None or answer.lower() in ("n", "no"):
                break
        else:
            print("The recorded dice ran out before another game could finish.")
    except KeyboardInterrupt:
        print()
    print(f"{_statistics(outcomes)}\nThank you for playing!\nGoodbye")


def _whole_dollars(text: str) -> int:
    with contextlib.suppress(ValueError):
        dollars, cents = divmod(to_cents("amount", text), 100)
        if not cents and dollars <= MAX_WALK:
            return dollars
    raise ValueError(f"the amount must be whole dollars, from 1 to {MAX_WALK:,}, not {shown(text)}")


def _ask_amount() -> int:
    while True:
        print("How much money are you betting?")
        answer = _answer()
        if answer is None:
            raise ValueError("the input ended before an amount was given")
        try:
            return _whole_dollars(answer)
        except ValueError as error:
            tell(error)


def double(args: Namespace) -> None:
    """Run `crapsim double`: bet $1 a round, and narrate, until the money is doubled or gone."""
    rolls = _recorded(args, prompts=args.amount is None)
    dice = two_dice(bias_of(args))
    if args.seed is not None:
        resolve_seed(args.seed)  # refuse a bad one before asking anything
    start = balance = _ask_amount() if args.amount is None else _whole_dollars(args.amount)
    rolls = rolls or seeded.walk_rolls(_seed(args), 0, dice)
    for number, (won, balance) in enumerate(walk_steps(rolls, start, 2 * start, 1), 1):
        print(game_lines(number, won, balance))
    if 0 < balance < 2 * start:
        raise ValueError(f"the recorded dice ran out at a balance of ${balance}")
    print(walk_ending(start, 2 * start, balance))
