"""More strategies that players post, in other styles of Python than `everyday.py` has."""

import bisect
import enum
import math
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

BOX = (4, 5, 6, 8, 9, 10)
UNIT = {n: 6 if n in (6, 8) else 5 for n in BOX}
LADDER = [10, 15, 25, 40, 65, 105, 170]


def hot_numbers(player):
    """Place the two numbers that have come most often."""
    seen = player.memory.setdefault("seen", dict.fromkeys(BOX, 0))
    if player.roll in seen:
        seen[player.roll] += 1
    if player.point and not player.count("place"):
        for n in sorted(seen, key=seen.get, reverse=True)[:2]:
            player.bet(f"place {n}", 3 * UNIT[n])


def field_after_misses(player):
    """Chase the field once three of the last four rolls have missed it."""
    recent = player.memory.get("recent", [])
    if player.roll is not None:
        recent = [*recent, player.roll][-4:]
    player.memory["recent"] = recent
    misses = sum(1 for total in recent if total in (5, 6, 7, 8))
    if misses >= 3:
        player.bet("field", 5 * 2 ** (misses - 3))


def cancellation(player):
    """Labouchere on the don't, written out with a list."""
    line = player.memory.setdefault("line", [])
    if player.won("dont-pass"):
        del line[:1]
        if line:
            line.pop()
    elif player.lost("dont-pass"):
        line.append(player.lost("dont-pass"))
    if not line:
        line += [5, 5, 10]
    if player.point is None and not player.stake("dont-pass"):
        player.bet("dont-pass", line[0] + line[-1] if len(line) > 1 else line[0])


def ladder(rungs, player):
    """Up a rung on a loss, down two on a win."""
    try:
        rung = player.memory["rung"]
    except KeyError:
        rung = 0
    rung += 1 if player.lost("pass") else -2 if player.won("pass") else 0
    player.memory["rung"] = rung = max(0, min(rung, len(rungs) - 1))
    player.keep(f"pass {rungs[rung]} odds 2x")


def grows_with_the_rack(player):
    """A list of bets whose stakes follow the square root of the bankroll."""
    units = max(1, math.floor(math.sqrt(player.bankroll) / 10))
    player.keep(f"pass {5 * units} odds max, place 6 {6 * units}, place 8 {6 * units}")


def by_level(player):
    """Across, at a level that is looked up from the net."""
    level = 1 + bisect.bisect([100, 300, 700], player.net)
    if player.point:
        player.keep(f"${32 * level} across except-point")


class Phase(enum.Enum):
    WAITING = enum.auto()
    BETTING = enum.auto()
    LOCKED = enum.auto()


def five_count(player):
    """Wait five rolls, bet, and lock up $150 from a shooter."""
    phase = Phase.WAITING if player.new_shooter else player.memory["phase"]
    match phase:
        case Phase.WAITING if player.hand_rolls >= 5:
            phase = Phase.BETTING
        case Phase.BETTING if player.hand_net >= 150:
            phase = Phase.LOCKED
            player.take_down("place")
        case Phase.BETTING:
            player.keep("come 10 odds 2x limit 2, place 6 and 8 18")
    player.memory["phase"] = phase


@dataclass(frozen=True)
class PressEveryOther:
    """Press each number on every second hit, up to a cap."""

    numbers: tuple
    units: int = 2
    cap: int = 120

    def base(self, n):
        return self.units * UNIT[n]

    def __call__(self, player):
        for n in self.numbers:
            name, key = f"place {n}", f"hits on {n}"
            if not player.stake(name):
                player.memory[key] = 0
                if player.point:
                    player.bet(name, self.base(n))
                continue
            if player.won(name):
                player.memory[key] += 1
                if player.memory[key] % 2 == 0:
                    player.bet(name, min(self.cap, 2 * player.stake(name)))


def kelly(share):
    def bet_a_share(player):
        """A share of the cash on the don't, rounded to $5, with laid odds."""
        if player.can_bet("dont-pass") and "dont-pass" not in player.bets:
            player.bet("dont-pass", max(5, 5 * round(player.cash * share / 5)))
        elif player.point and player.stake("dont-pass"):
            player.odds("dont-pass", min(player.cash, 2 * player.stake("dont-pass")) // 6 * 6)

    return bet_a_share


def fills_the_gaps(player):
    """Spend each win on the box numbers that are still open, then on the smallest bet."""
    if not player.point:
        return
    budget = player.won("place") or (0 if player.count("place") else 24)
    open_numbers = [n for n in (6, 8, 5, 9, 4, 10) if not player.stake(f"place {n}")]
    while open_numbers and budget >= 2 * UNIT[open_numbers[0]]:
        n = open_numbers.pop(0)
        player.bet(f"place {n}", 2 * UNIT[n])
        budget -= 2 * UNIT[n]
    if budget >= 6 and not open_numbers and player.count("place") == 6:
        n = min(BOX, key=lambda number: player.stake(f"place {number}"))
        player.press(f"place {n}", UNIT[n])


def hardway_parlay(player):
    """Parlay each hardway once, and hop the dice that were just thrown."""
    for n in (4, 6, 8, 10):
        name = "hard %d" % n  # noqa: UP031
        if (won := player.won(name)) and player.stake(name) == 2:
            player.press(name, won)
        elif won or not player.stake(name):
            player.bet(name, 2)
    if player.dice and player.dice[0] == player.dice[1]:
        player.bet("hop {}-{}".format(*player.dice), 1)


class Streak(NamedTuple):
    wins: int = 0
    losses: int = 0


def follows_the_table(player):
    """Change sides after two losses, and raise by half on each win in a row."""
    side, streak = player.memory.get("side", "pass"), player.memory.get("streak", Streak())
    if player.won(side):
        streak = Streak(streak.wins + 1)
    elif player.lost(side):
        streak = Streak(losses=streak.losses + 1)
    if streak.losses == 2:
        side, streak = {"pass": "dont-pass", "dont-pass": "pass"}[side], Streak()
    if not player.point and not player.stake(side):
        player.bet(side, int(10 * 1.5 ** min(streak.wins, 6)))
    player.memory.update(side=side, streak=streak)


def lays_the_repeats(player):
    """Lay any number that this shooter has thrown twice."""
    once = frozenset() if player.new_shooter else player.memory["once"]
    if player.roll in BOX and not player.new_shooter:
        if player.roll in once and not any(player.stake(f"lay {n}") for n in BOX):
            player.bet(f"lay {player.roll}", 60)
        once |= {player.roll}
    player.memory["once"] = once


STYLES = {
    "hot_numbers": hot_numbers,
    "field_after_misses": field_after_misses,
    "cancellation": cancellation,
    "ladder": partial(ladder, LADDER),
    "grows_with_the_rack": grows_with_the_rack,
    "by_level": by_level,
    "five_count": five_count,
    "press_every_other": PressEveryOther(BOX),
    "kelly": kelly(0.02),
    "fills_the_gaps": fills_the_gaps,
    "hardway_parlay": hardway_parlay,
    "follows_the_table": follows_the_table,
    "lays_the_repeats": lays_the_repeats,
}
