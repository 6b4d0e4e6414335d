"""A session's bankroll and limits, when it stops, and what then happens to its bets."""

import math
from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction
from typing import Any, NamedTuple

from crapsim._base.checks import between, flag, whole
from crapsim._base.money import MAX_CENTS, NEVER, money, to_cents, to_dollars
from crapsim._table.bets import DONT, Layout, Spot, layout_of

_MAX_ROLLS = 10**9
_MAX_SHOOTERS = _MAX_ROUNDS = 10**8
DEFAULT_PACE = 100  # rolls an hour
# A session with no limit on rolls, rounds or shooters is stopped here, and reported.
OPEN_ENDED_ROLLS = 10**6
# Stands for an unlimited bankroll: more than a session may ever stake or lose.
_ENDLESS_CASH = 4 * MAX_CENTS


class Stop(IntEnum):
    """Why a session stopped. Pickles hold these numbers, so a new reason goes last."""

    GOAL = 1
    RUIN = 2
    STOP_LOSS = 3
    LEFT = 4
    SHOOTERS = 5
    ROLLS = 6
    TOO_LONG = 7
    ROUNDS = 8

    def __str__(self) -> str:
        return self.name.lower()


class Ends(NamedTuple):
    """The net and the counts at which a session stops. An unused level is `NEVER`."""

    winning_net: int
    ruined_net: int  # less than a chip is left, so no bet can be up either
    losing_net: int
    shooters: int
    rounds: int
    last_roll: int
    last_stop: int  # the `Stop` that is reported at `last_roll`


@dataclass(frozen=True)
class Limits:
    """A session's bankroll and the limits that stop it, with money in cents. None means no limit.

    With `run_out`, the line, come, put and side bets are rolled to their end after the stop.
    """

    bankroll: int | None = None
    rolls: int | None = None
    shooters: int | None = None
    rounds: int | None = None
    goal: int | None = None
    stop_loss: int | None = None
    run_out: bool = True
    hours: float | None = None  # only records how `rolls` was given
    pace: float | None = None  # rolls an hour, for costs per hour
    # Whether only what can be taken home counts towards the goal. If not, all bets count as cash,
    # as they do with no run-out and in the results of releases up to 1.1.0.
    walk_away_goal: bool = False

    @property
    def cash(self) -> int:
        """The cents that a session starts with. A huge sum stands in for an unlimited bankroll."""
        return _ENDLESS_CASH if self.bankroll is None else self.bankroll

    @property
    def has_a_length(self) -> bool:
        """Whether a count of rolls, rounds or shooters ends the session."""
        return bool(self.rolls or self.rounds or self.shooters)

    @property
    def last_roll(self) -> tuple[int, Stop]:
        """The most rolls before a session stops, and the reason that is then reported."""
        if self.rolls:
            return self.rolls, Stop.ROLLS
        return NEVER if self.shooters or self.rounds else OPEN_ENDED_ROLLS, Stop.TOO_LONG

    @property
    def counted_shooters(self) -> int:
        """The session's limit on shooters, or 0 if it has none or can never reach it.

        Each shooter has at least one round and two rolls, so a low limit on those comes first.
        """
        most = min(self.last_roll[0] // 2, self.rounds or NEVER)
        return self.shooters if self.shooters and self.shooters <= most else 0

    def ends(self, chip: int, in_chips: bool = False) -> Ends:
        """Return the nets and the counts that end a session, with money in cents or chips."""
        unit = chip if in_chips else 1
        winning = -((self.cash - self.goal) // unit) if self.goal else NEVER
        ruined = -(self.bankroll // chip) * chip // unit if self.bankroll else -NEVER
        losing = -self.stop_loss // unit if self.stop_loss else -NEVER
        counts = self.shooters or NEVER, self.rounds or NEVER, *map(int, self.last_roll)
        return Ends(winning, ruined, losing, *counts)

    def settings(self) -> dict[str, Any]:
        """Return the limits as plain data for a result's settings, with money in dollars."""
        in_cents = ("bankroll", "goal", "stop_loss")
        used = {k: v for k, v in vars(self).items() if v or k not in ("hours", "pace", "rounds")}
        used.pop("walk_away_goal", None)
        return {k: to_dollars(v) if v and k in in_cents else v for k, v in used.items()}


def _positive(name: str, value: object) -> float | None:
    """Check an optional positive number, and return it as an int if it is whole."""
    if value is None:
        return None
    number = between(name, value, 0.001, _MAX_ROLLS)
    return int(number) if number.is_integer() else number


def _rolls_in(hours: float, pace: float, rolls: int | None) -> int:
    """Convert hours at a pace to the nearest number of rolls, which must agree with any given."""
    count = math.floor(Fraction(str(hours)) * Fraction(str(pace)) + Fraction(1, 2))
    stated = f"hours={hours:g} at {pace:g} rolls an hour is {count:,} rolls"
    if not 1 <= count <= _MAX_ROLLS:
        raise ValueError(f"{stated}, and a session has from 1 to {_MAX_ROLLS:,}")
    if rolls not in (None, count):
        raise ValueError(f"{stated}, not rolls={rolls:,}; give hours or rolls, and not both")
    return count


def check_limits(
    bankroll: object = None,
    rolls: object = None,
    shooters: object = None,
    goal: object = None,
    stop_loss: object = None,
    run_out: object = True,
    hours: object = None,
    pace: object = None,
    rounds: object = None,
) -> Limits:
    """Check a caller's bankroll and limits, given in dollars, and return them as `Limits`."""
    count = None if rolls is None else whole("rolls", rolls, 1, _MAX_ROLLS)
    time, speed = _positive("hours", hours), _positive("pace", pace)
    start = None if bankroll is None else to_cents("bankroll", bankroll)
    target = None if goal is None else to_cents("goal", goal)
    if target and start is None:
        raise ValueError(
            f"goal is a level of wealth, so goal={goal} needs a bankroll to start from"
        )
    if target and start and target <= start:
        raise ValueError(
            f"goal is a level of wealth and must be above the bankroll of {money(start)}, "
            f"not {money(target)}"
        )
    return Limits(
        bankroll=start,
        rolls=_rolls_in(time, speed or DEFAULT_PACE, count) if time else count,
        shooters=None if shooters is None else whole("shooters", shooters, 1, _MAX_SHOOTERS),
        rounds=None if rounds is None else whole("rounds", rounds, 1, _MAX_ROUNDS),
        goal=target,
        stop_loss=None if stop_loss is None else to_cents("stop_loss", stop_loss),
        run_out=flag("run_out", run_out),
        hours=time,
        pace=speed,
        walk_away_goal=bool(target and run_out),
    )


def _is_contract(spot: Spot) -> bool:
    """Say whether a bet that is still up after a roll is a contract bet, which cannot come down."""
    return spot.is_played_out and spot.kind not in DONT


def in_contracts(limits: Limits, layout: Layout) -> int:
    """Return the cents in bets that cannot be taken down, and so do not count for a win goal."""
    cents = 0
    for wager in layout if limits.walk_away_goal else ():
        cents += wager.stake if _is_contract(wager.spot) else 0
    return cents


def stop_rules(
    ends: Ends, net: Any, broke: Any, leaving: Any, counts: tuple[Any, ...]
) -> tuple[tuple[Any, int], ...]:
    """List the conditions that end a session, as (is it met, reason) in order of priority.

    They are tested once the strategy has chosen its bets. A player is `broke` who has nothing up,
    and can pay for none of the bets wanted. `counts` has the seven-outs, rounds and rolls so far.
    The kernel that plays from lookup tables calls this too. Its `_shortcut_limits` must keep short
    of each limit here.
    """
    seven_outs, rounds, rolls = counts
    return (
        (broke, Stop.RUIN),
        (net <= ends.losing_net, Stop.STOP_LOSS),
        (leaving, Stop.LEFT),
        (seven_outs >= ends.shooters, Stop.SHOOTERS),
        (rounds >= ends.rounds, Stop.ROUNDS),
        (rolls >= ends.last_roll, ends.last_stop),
    )


def why_stop(ends: Ends, net: int, broke: bool, leaving: bool, counts: tuple[int, ...]) -> int:
    """Return the reason of the first stop rule that holds, or 0 if play goes on."""
    for holds, stop in stop_rules(ends, net, broke, leaving, counts):
        if holds:
            return stop
    return 0


def left_up(limits: Limits, layout: Layout, at_goal: bool) -> Layout:
    """Return the bets that stay up after a session stops, until the dice decide them.

    If the win goal was reached, odds and don't bets come down too, to risk no money needlessly.
    """
    bets = {}
    for wager in layout:
        if not (limits.run_out and wager.spot.is_played_out):
            wager = wager._replace(stake=0, odds=0)
        elif limits.walk_away_goal and at_goal:
            wager = wager._replace(stake=wager.stake if _is_contract(wager.spot) else 0, odds=0)
        bets[wager.spot] = wager
    return layout_of(bets)
