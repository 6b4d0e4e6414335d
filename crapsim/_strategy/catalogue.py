"""The catalogue of named strategies, each written as a user would: as a list or a function.

Each is scaled by a *unit*, its basic stake in dollars. Pickles name the functions here.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from crapsim._base.money import Dollars, plain, to_cents, to_dollars
from crapsim._strategy.player import Player

DEFAULT_UNIT = 10

_INSIDE = (5, 6, 8, 9)
_ACROSS = (4, 5, 6, 8, 9, 10)


def _placed(number: int, amount: Dollars) -> int:
    """Round an amount up to a stake that a place bet on the number pays in whole dollars."""
    step = 6 if number in (6, 8) else 5
    return math.ceil(amount / step) * step


def _place_only(player: Player, stakes: dict[int, int]) -> None:
    """Set the place bets to these stakes, and take the rest down.

    Bets are reduced first, so that their cash can pay for the others.
    """
    for number in _ACROSS:
        if player.stake(f"place {number}") > stakes.get(number, 0):
            player.bet(f"place {number}", stakes.get(number, 0))
    for number, stake in stakes.items():
        player.bet(f"place {number}", stake)


def _place_beside_point(player: Player, numbers: tuple[int, ...], amount: Dollars) -> None:
    """While a point is on, place each of the numbers that is not the point."""
    if player.point:
        _place_only(player, {n: _placed(n, amount) for n in numbers if n != player.point})


def _press_and_regress(unit: Dollars, player: Player) -> None:
    for number in (6, 8):
        name, base = f"place {number}", _placed(number, unit)
        if player.won(name):
            player.bet(name, 2 * base if player.stake(name) == base else base)
        elif player.point and not player.stake(name):
            player.bet(name, base)


def _bold_play(unit: Dollars, player: Player) -> None:
    """Bet on the pass line just what would reach the goal, or everything if that is less."""
    if player.point:
        return
    start = to_cents("bankroll", player.buy_in or 10 * unit)
    goal = to_cents("goal", player.goal) if player.goal else 2 * start
    chip = to_cents("chip", player.rules.chip)
    least = to_cents("table_min", player.rules.table_min or player.rules.chip)
    wealth = start + round(100 * player.net)
    if wealth >= goal or (wealth < least and not player.buy_in):
        player.leave()
        return
    chips = min(wealth // chip, -((wealth - goal) // chip))
    player.bet("pass", to_dollars(max(least, chips * chip)))


def _pass_place_6_8(unit: Dollars, player: Player) -> None:
    player.keep(f"pass {unit}")
    _place_beside_point(player, (6, 8), unit)


def _place_6_8_move(unit: Dollars, player: Player) -> None:
    """Place the first two of 6, 8, 5 and 9 that are neither the point nor under a come bet."""
    if player.point:
        free = [n for n in (6, 8, 5, 9) if n != player.point and not player.stake(f"come {n}")]
        _place_only(player, {number: _placed(number, unit) for number in free[:2]})


def _pass_place_6_8_move(unit: Dollars, player: Player) -> None:
    player.keep(f"pass {unit}")
    _place_6_8_move(unit, player)


def _place_6_8_2_come(unit: Dollars, player: Player) -> None:
    if player.count("pass") + player.count("come") < 2:
        player.keep(f"pass {unit}, come {unit}")
    _place_6_8_move(unit, player)


def _iron_cross_pass(unit: Dollars, player: Player) -> None:
    player.keep(f"pass {unit} odds 2x")
    _place_beside_point(player, (5, 6, 8), 2 * unit)
    player.keep(f"field {unit} point-on")


def _hammerlock(unit: Dollars, player: Player) -> None:
    hits = min(2, player.hits("place"))
    if not player.point or hits == 2:
        player.take_down("place")
    player.keep(f"pass {unit}, dont-pass {unit} odds max")
    if player.point and hits == 0:
        _place_only(player, {number: 2 * _placed(number, unit) for number in (6, 8)})
    elif player.point and hits == 1:
        _place_only(player, {number: _placed(number, unit) for number in _INSIDE})


def _risk_12(unit: Dollars, player: Player) -> None:
    stake = _placed(6, unit)
    # Each shooter gets two place bets' worth. Wins refill it, and the rest is locked up.
    left = player.memory.get("left", 0) + player.won() - player.lost()
    left = 2 * stake if player.new_shooter else round(min(left, 4 * stake), 2)
    player.memory["left"] = left
    if player.point:
        room = int((left - player.stake("pass")) // stake)
        numbers = [n for n in (6, 8) if n != player.point]
        _place_only(player, dict.fromkeys(numbers[: max(room, 0)], stake))
        return
    player.take_down("place")
    for name in ("pass", "field")[: int(left // unit)]:
        player.bet(name, unit)


def _squeeze_play(unit: Dollars, player: Player) -> None:
    hits = min(3, player.hits("place"))
    inside = {number: _placed(number, unit * (1.5, 1.5, 2, 1)[hits]) for number in _INSIDE}
    outside = {number: _placed(number, unit) for number in (4, 10) if hits}
    _place_only(player, inside | outside if player.point else {})


class Entry(NamedTuple):
    """A strategy of the catalogue: a one-line summary, and how it is played."""

    summary: str
    # A function of the unit and the player, or a list in which {U} is the unit and
    # {P5} and {P6} are the unit rounded up for placing the 5 and the 6.
    play: str | Callable[[Dollars, Player], None]

    def scaled(self, unit: int) -> str | Callable[[Player], None]:
        """Return the strategy's list of bets or its function, for a unit in cents."""
        dollars = to_dollars(unit)
        if isinstance(self.play, str):
            return self.play.format(U=plain(unit), P5=_placed(5, dollars), P6=_placed(6, dollars))
        return partial(self.play, dollars)


def _places(numbers: tuple[int, ...], suffix: str = "") -> str:
    """Write the text of place bets on some numbers, with `{P5}` or `{P6}` for stakes to fill in."""
    return ", ".join(f"place {n} {'{P6}' if n in (6, 8) else '{P5}'}{suffix}" for n in numbers)


CATALOGUE = {
    "pass-odds": Entry("pass with full odds", "pass {U} odds max"),
    "dont-pass-odds": Entry("don't pass with full odds", "dont-pass {U} odds max"),
    "three-point-molly": Entry(
        "pass and two come bets, all with full odds", "pass {U} odds max, come {U} odds max limit 2"
    ),
    "three-point-dolly": Entry(
        "don't pass and two don't come bets, all with full odds",
        "dont-pass {U} odds max, dont-come {U} odds max limit 2",
    ),
    "pass-2-come": Entry("pass and two come bets, no odds", "pass {U}, come {U} limit 2"),
    "knockout": Entry(
        "pass and don't pass together, full odds on the pass", "pass {U} odds max, dont-pass {U}"
    ),
    "put-6-odds": Entry("put the 6 with double odds, always working", "put 6 {U} odds 2x working"),
    "iron-cross": Entry(
        "the field while a point is on, and place 5, 6 and 8",
        "field {U} point-on, " + _places((5, 6, 8)),
    ),
    "iron-cross-pass": Entry(
        "pass with double odds, the field, and two units on 5, 6 and 8", _iron_cross_pass
    ),
    "place-6-8": Entry("place the 6 and 8", _places((6, 8))),
    "inside": Entry("place 5, 6, 8 and 9", _places(_INSIDE)),
    "across": Entry("place all six numbers", _places(_ACROSS)),
    "pass-place-6-8": Entry("pass, and place the 6 and 8 unless it is the point", _pass_place_6_8),
    "place-6-8-move": Entry("place the 6 and 8, moving off the point to the 5", _place_6_8_move),
    "pass-place-6-8-move": Entry("pass, and place-6-8-move", _pass_place_6_8_move),
    "place-6-8-2-come": Entry(
        "two pass or come bets, and two place bets on 6, 8, 5 or 9 beside them", _place_6_8_2_come
    ),
    "place-6-8-dont-come": Entry(
        "place the 6 and 8, and one don't come with double odds",
        _places((6, 8)) + ", dont-come {U} odds 2x limit 1",
    ),
    "press-and-regress": Entry(
        "place the 6 and 8; double on a hit, go back on the next", _press_and_regress
    ),
    "double-tap": Entry(
        "place all six; double each twice, then go back", _places(_ACROSS, " point-on on-win 1-2-4")
    ),
    "squeeze-play": Entry(
        "inside; on hits add 4 and 10, press, then regress across", _squeeze_play
    ),
    "hammerlock": Entry(
        "both lines, full lay odds, and place bets for two hits a shooter", _hammerlock
    ),
    "risk-12": Entry("pass and field, then 6 and 8, risking two place bets a shooter", _risk_12),
    "dice-doctor": Entry(
        "the field, up and down a ladder while it wins",
        "field {U} on-win 1-2-1.5-3-2.5-5-3.5-7-5-10-7.5-15",
    ),
    "bold-play": Entry(
        "all that the goal needs on the pass line (by default, to double)", _bold_play
    ),
}
