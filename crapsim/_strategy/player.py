"""The player that a strategy function is handed before each roll."""

from __future__ import annotations

from typing import Any

from crapsim._base.checks import shown
from crapsim._base.errors import NeedsBankroll
from crapsim._base.money import Dollars, to_dollars
from crapsim._strategy import counters
from crapsim._strategy.talk.grammar import read_list
from crapsim._strategy.talk.suffixes import read_odds
from crapsim._table.bets import LINE, TAKES_ODDS, Mode, Spot, spot_named
from crapsim._table.endings import LOST, WON, Throw
from crapsim._table.rules import Rules
from crapsim._table.turn import Odds, Turn

_MODES = {"off": Mode.OFF, "on": Mode.DEFAULT, "working": Mode.WORKING}


class Player:
    """What a strategy function sees and does. crapsim makes one before each roll.

    Bets are named as in a list, without the stake: ``"pass"``, ``"place 6"``,
    ``"hop 2-3"``. A come bet that has travelled is ``"come 6"``. Where several bets
    can be meant, a kind alone (``"place"``, ``"come"``) means all of that kind.
    Amounts are dollars. Bets are funded in the order of the calls.

    Attributes
    ----------
    memory : dict
        All that the function remembers from one roll to the next. It starts each
        session empty. Its keys are text or numbers. Its values are numbers, text,
        booleans and None, and lists, tuples, sets and dicts of those. Every dict
        comes back with its keys in sorted order.

    Examples
    --------
    >>> def press_twice(player):
    ...     player.bet("place 6", 12 * 2 ** (player.hits("place 6") % 3))
    """

    __slots__ = ("_counts", "_turn", "memory")

    def __init__(self, turn: Turn, memory: dict[Any, Any], counts: dict[str, int]) -> None:
        self._turn, self._counts = turn, counts
        self.memory = memory

    def __setattr__(self, name: str, value: object) -> None:
        if name not in self.__slots__:
            raise ValueError(f"player.{name} cannot be set; remember it as player.memory[{name!r}]")
        object.__setattr__(self, name, value)

    @property
    def point(self) -> int | None:
        """The point, or None before a come-out roll."""
        return self._turn.point or None

    @property
    def roll(self) -> int | None:
        """The total just rolled, or None before the first roll."""
        total: int = self._turn.recall("total")
        return total or None

    @property
    def dice(self) -> tuple[int, ...] | None:
        """The faces just rolled, the lower first, or None before the first roll."""
        throw: Throw = self._turn.recall("dice")
        if throw.total and not throw.low:
            raise ValueError("player.dice needs the faces of the dice, and these rolls are totals")
        return (throw.low, throw.high) if throw.total else None

    @property
    def new_shooter(self) -> bool:
        """Whether the next roll is a shooter's first."""
        return bool(self._turn.recall("new_shooter"))

    @property
    def rolls(self) -> int:
        """The number of rolls so far in this session."""
        return self._counted("rolls")

    @property
    def shooters(self) -> int:
        """The number of shooters who have sevened out in this session."""
        return self._counted("shooters")

    @property
    def hand_rolls(self) -> int:
        """The number of rolls since this shooter began."""
        return self._counted("hand_rolls")

    @property
    def hand_net(self) -> Any:
        """Dollars won since this shooter began, with live bets at face value."""
        return self._turn.rack.net_in_dollars(self._counted(counters.HAND_START))

    def hits(self, name: str) -> int:
        """Return how often a bet, or a kind of bet, has won since this shooter began."""
        return self._counted(counters.hits_of(self._asked(name, "awaited"))[0])

    def _counted(self, name: str) -> int:
        count: int = counters.read(self._turn, self._counts, name)
        return count

    def _spot(self, name: str) -> Spot:
        return spot_named(name, self._turn.house.own_names)

    def _asked(self, name: str, what: str = "asked") -> Spot:
        """Parse the name of a bet that the strategy asks about, and note it for later warnings."""
        spot = self._spot(name)
        self._turn.note(what, spot)
        return spot

    @property
    def rules(self) -> Rules:
        """The house rules."""
        return self._turn.house.rules

    @property
    def buy_in(self) -> Dollars | None:
        """The bankroll at the start of the session, or None if it is unlimited."""
        start = self._turn.limits.bankroll
        return to_dollars(start) if start else None

    @property
    def goal(self) -> Dollars | None:
        """The money that the player means to take home, if there is a goal."""
        goal = self._turn.limits.goal
        return to_dollars(goal) if goal else None

    @property
    def net(self) -> Any:
        """Dollars won so far, with live bets at face value."""
        return self._turn.rack.net_in_dollars(0)

    @property
    def bankroll(self) -> Any:
        """Wealth in dollars: cash, and live bets at face value."""
        self._require_a_bankroll("bankroll")
        return self._turn.rack.wealth_in_dollars()

    @property
    def cash(self) -> Any:
        """Dollars in the rack, after the bets made so far."""
        self._require_a_bankroll("cash")
        return self._turn.rack.cash_in_dollars(self._turn.outlay)

    def _require_a_bankroll(self, what: str) -> None:
        if self._turn.limits.bankroll is None:
            raise NeedsBankroll(
                f"player.{what} has no value when the bankroll is unlimited; "
                "give a session a bankroll, or use player.net"
            )

    @property
    def bets(self) -> dict[str, Dollars]:
        """The flat stake of each bet that is up, by name."""
        turn, stakes = self._turn, {}
        for wager in turn.layout:
            if wager.stake:
                stakes[str(wager.spot)] = turn.rack.dollars(turn.bet_on(wager.spot).stake)
        return stakes

    def stake(self, name: str) -> Dollars:
        """Return the dollars on a bet, without its odds; 0 if it is not up.

        Only place, place-lose, big and hard bets stay up when they win. To raise another
        bet that has just won, use `press`.
        """
        self._turn.note("stake", spot := self._asked(name))
        return self._sum(spot, "stake")

    def odds_on(self, name: str) -> Dollars:
        """Return the dollars of odds behind a bet."""
        return self._sum(self._asked(name), "odds")

    def _sum(self, spot: Spot, field: str) -> Dollars:
        """Add up the "stake" or the "odds" of the bets that a name covers, in dollars."""
        turn, cents = self._turn, 0
        for each in turn.matching(spot):
            cents += getattr(turn.bet_on(each), field)
        return turn.rack.dollars(cents)

    def count(self, name: str) -> int:
        """Return how many bets of a kind are up, the one in the come box included."""
        return self._turn.count(self._asked(name))

    def won(self, name: str | None = None) -> Dollars:
        """Return the dollars that a bet and its odds just won; with no name, all bets."""
        return self._just_decided(WON, name)

    def lost(self, name: str | None = None) -> Dollars:
        """Return the dollars that a bet and its odds just lost; with no name, all bets."""
        return self._just_decided(LOST, name)

    def _just_decided(self, result: int, name: str | None) -> Dollars:
        """Return the dollars that the last roll won, or lost, on a bet or on all bets."""
        spot, cents = None if name is None else self._asked(name, "awaited"), 0
        for decision in self._turn.decided(spot):
            if decision.result == result:
                cents += decision.net * result
        return self._turn.rack.dollars(cents)

    def can_bet(self, name: str) -> bool:
        """Return whether the rules let a bet go up now, whatever the cash."""
        spot = self._spot(name)
        return self._turn.house.offers(spot) and self._turn.why_not(spot) is None

    def bet(self, name: str, amount: Dollars) -> bool:
        """Set a bet's stake: put it up, raise it, reduce it, or with 0 take it down.

        Returns
        -------
        bool
            False if cash did not cover it. The bet is then left as it was, and
            counted as skipped.
        """
        spot, cents = self._spot(name), self._turn.rack.stake_of(amount)
        if not cents:
            self._turn.note("bet nothing", spot)
            self.take_down(name)
            return True
        self._turn.note("bet", spot)
        self._turn.house.check(spot, cents)
        return self._turn.stake(spot, cents)

    def keep(self, bets: str) -> None:
        """Play a list of standing bets on this roll: put up those that are due, with odds.

        Of the progressions it takes only the presses, which raise a bet that has just won.
        """
        if not isinstance(bets, str):
            raise TypeError(f'bets must be text such as "pass 10 odds 2x", not {shown(bets)}')
        for entry in read_list(bets, self._turn.house.own_names):
            if entry.needs_memory:
                raise ValueError(
                    f"player.keep cannot follow this progression; join crapsim.Bet({str(entry)!r}) "
                    "to the function with +"
                )
            self._turn.note("bet", entry.spot)
            entry.check(self._turn.house)
            entry.act(self._turn, None)

    def odds(self, name: str, amount: Dollars | str) -> None:
        """Set the odds behind a bet to dollars, a multiple (``"2x"``) or ``"max"``.

        ``"come"`` and ``"dont-come"`` mean each such bet that has a number, if any has.
        """
        turn, spot = self._turn, self._asked(name)
        if spot.kind not in TAKES_ODDS:
            raise ValueError(f"odds go behind {', '.join(TAKES_ODDS)}, not {spot}")
        if isinstance(amount, str):
            odds = read_odds(amount.strip().lower().lstrip("$"))
        else:
            odds = Odds(cents=turn.rack.odds_of(amount))
        taken = False
        for flat in turn.matching(spot):
            if turn.can_take_odds(flat):
                turn.take_odds(flat, odds)
                taken = True
        if (spot.number or spot.kind in LINE) and not taken:
            raise ValueError(
                f"odds need a {spot} bet that is up and has a number; "
                f"test player.point and player.stake({str(spot)!r}) first"
            )

    def press(self, name: str, amount: Dollars | None = None) -> bool:
        """Add to a bet, by default what it just won, rounded down so that it pays in full.

        Returns
        -------
        bool
            False if cash did not cover it.
        """
        turn, spot = self._turn, self._spot(name)
        stake, winnings = turn.bet_on(spot).stake, 0
        for decision in turn.decided(spot):
            if decision.spot == spot and decision.result == WON:
                stake, winnings = stake or decision.stake, decision.winnings
        if not stake:
            raise ValueError(
                f"there is no {spot} bet to press; name one, or put it up with player.bet"
            )
        if amount is None:
            stake = turn.house.pressed(spot, stake, winnings)
        else:
            stake += turn.rack.stake_of(amount)
        turn.house.check(spot, stake)
        return turn.stake(spot, stake)

    def take_down(self, name: str) -> None:
        """Take a bet and its odds back, if it is up."""
        for spot in self._turn.matching(self._spot(name)):
            self._turn.take_down(spot)

    def switch(self, name: str, state: str) -> None:
        """Switch a bet that is up; on a line, come or put bet, its odds.

        Parameters
        ----------
        state : {"off", "on", "working"}
            Off for every roll, back to the table's default, or on even for come-outs.
        """
        spot = self._spot(name)
        if state not in _MODES:
            raise ValueError(f'state must be "off", "on" or "working", not {shown(state)}')
        if spot.is_side:
            raise ValueError(f"{spot} always works, and cannot be switched")
        for each in self._turn.matching(spot):
            self._turn.switch(each, _MODES[state])

    def leave(self) -> None:
        """Stop the session before this roll. No change made in the same call takes effect."""
        self._turn.leaving = True
