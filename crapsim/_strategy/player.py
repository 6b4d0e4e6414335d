"""The player that a strategy function is handed before each roll."""

from __future__ import annotations

from typing import Any

from crapsim._base.checks import shown
from crapsim._base.money import Dollars, to_cents, to_dollars
from crapsim._strategy import counters
from crapsim._strategy.amount import Amount, exact
from crapsim._strategy.betlist import read_list, read_odds
from crapsim._table.bets import SIDE, TAKES_ODDS, Mode, Spot, spot_named
from crapsim._table.rules import Rules
from crapsim._table.settle import LOST, WON
from crapsim._table.turn import Odds, Turn
from crapsim._table.view import CASH, NET

MODES = {"off": Mode.OFF, "on": Mode.DEFAULT, "working": Mode.WORKING}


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
        total: int | None = self._turn.recall("total")
        return total

    @property
    def dice(self) -> tuple[int, ...] | None:
        """The faces just rolled, the lower first, or None before the first roll."""
        faces: tuple[int, ...] | None = self._turn.recall("dice")
        if faces and len(faces) == 1:
            raise ValueError("player.dice needs the faces of the dice, and these rolls are totals")
        return faces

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
        return Amount(self._turn.guard, NET, -self._counted(counters.HAND_START))

    def hits(self, name: str) -> int:
        """Return how often a bet, or a kind of bet, has won since this shooter began."""
        return self._counted(f"hits {self._asked(name, 'awaited')}")

    def _counted(self, name: str) -> int:
        count: int = counters.read(self._turn, self._counts, name)
        return count

    def _asked(self, name: str, what: str = "asked") -> Spot:
        spot = spot_named(name)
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
        return Amount(self._turn.guard, NET, 0)

    @property
    def bankroll(self) -> Any:
        """Wealth in dollars: cash, and live bets at face value."""
        return Amount(self._turn.guard, NET, self._start("bankroll"))

    @property
    def cash(self) -> Any:
        """Dollars in the rack, after the bets made so far."""
        self._start("cash")
        return Amount(self._turn.guard, CASH, -self._turn.spent)

    def _start(self, what: str) -> int:
        if self._turn.limits.bankroll is None:
            raise ValueError(
                f"player.{what} has no value when the bankroll is unlimited; "
                "give a session a bankroll, or use player.net"
            )
        return self._turn.limits.bankroll

    @property
    def bets(self) -> dict[str, Dollars]:
        """The flat stake of each bet that is up, by name."""
        return {str(wager.spot): to_dollars(wager.stake) for wager in self._turn.layout}

    def stake(self, name: str) -> Dollars:
        """Return the dollars on a bet, without its odds; 0 if it is not up.

        Only place, place-lose, big and hard bets stay up when they win. To raise another
        bet that has just won, use `press`.
        """
        self._turn.note("stake", spot_named(name))
        return to_dollars(sum(wager.stake for wager in self._turn.matching(self._asked(name))))

    def odds_on(self, name: str) -> Dollars:
        """Return the dollars of odds behind a bet."""
        return to_dollars(sum(wager.odds for wager in self._turn.matching(self._asked(name))))

    def count(self, name: str) -> int:
        """Return how many bets of a kind are up, the one in the come box included."""
        return len(self._turn.matching(self._asked(name)))

    def won(self, name: str | None = None) -> Dollars:
        """Return the dollars that a bet and its odds just won; with no name, all bets."""
        return to_dollars(self._just(WON, name))

    def lost(self, name: str | None = None) -> Dollars:
        """Return the dollars that a bet and its odds just lost; with no name, all bets."""
        return to_dollars(-self._just(LOST, name))

    def _just(self, result: int, name: str | None) -> int:
        spot = None if name is None else self._asked(name, "awaited")
        decisions = [d for d in self._turn.recall("decisions") if d.result == result]
        return sum(d.net for d in decisions if spot is None or spot.includes(d.spot))

    def can_bet(self, name: str) -> bool:
        """Return whether the rules let a bet go up now, whatever the cash."""
        spot = spot_named(name)
        return self._turn.house.offers(spot) and self._turn.why_not(spot) is None

    def bet(self, name: str, amount: Dollars) -> bool:
        """Set a bet's stake: put it up, raise it, reduce it, or with 0 take it down.

        Returns
        -------
        bool
            False if cash did not cover it. The bet is then left as it was, and
            counted as skipped.
        """
        spot, cents = spot_named(name), to_cents("the amount", exact(amount), zero=True)
        self._turn.note("bet" if cents else "bet nothing", spot)
        if not cents:
            self.take_down(name)
            return True
        self._turn.house.check(spot, cents)
        return self._turn.stake(spot, cents)

    def keep(self, bets: str) -> None:
        """Play a list of standing bets on this roll: put up those that are due, with odds.

        Of the progressions it takes only the presses, which raise a bet that has just won.
        """
        if not isinstance(bets, str):
            raise TypeError(f'bets must be text such as "pass 10 odds 2x", not {shown(bets)}')
        for entry in read_list(bets):
            if entry.needs_memory:
                raise ValueError(
                    f"player.keep cannot follow this progression; join crapsim.Bet({str(entry)!r}) "
                    "to the function with +"
                )
            self._turn.note("bet", entry.spot)
            self._turn.house.check(entry.spot, entry.stake)
            entry.act(self._turn, None, remembers=False)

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
            odds = Odds(cents=to_cents("the odds", exact(amount), zero=True))
        spots = [wager.spot for wager in turn.matching(spot) if turn.number_of(wager.spot)]
        if not spots and (spot.number or spot.kind in ("pass", "dont-pass")):
            raise ValueError(
                f"odds need a {spot} bet that is up and has a number; "
                f"test player.point and player.stake({str(spot)!r}) first"
            )
        for flat in spots:
            turn.take_odds(flat, odds)

    def press(self, name: str, amount: Dollars | None = None) -> bool:
        """Add to a bet, by default what it just won, rounded down so that it pays in full.

        Returns
        -------
        bool
            False if cash did not cover it.
        """
        turn, spot = self._turn, spot_named(name)
        wins = [d for d in turn.recall("decisions") if d.spot == spot and d.result == WON]
        if spot not in turn.bets and not wins:
            raise ValueError(
                f"there is no {spot} bet to press; name one, or put it up with player.bet"
            )
        stake = turn.bets[spot].stake if spot in turn.bets else wins[0].stake
        if amount is None:
            stake = turn.house.pressed(spot, stake, sum(win.winnings for win in wins))
        else:
            stake += to_cents("the amount", exact(amount), zero=True)
        turn.house.check(spot, stake)
        return turn.stake(spot, stake)

    def take_down(self, name: str) -> None:
        """Take a bet and its odds back, if it is up."""
        for wager in self._turn.matching(spot_named(name)):
            self._turn.take_down(wager.spot)

    def switch(self, name: str, state: str) -> None:
        """Switch a bet that is up; on a line, come or put bet, its odds.

        Parameters
        ----------
        state : {"off", "on", "working"}
            Off for every roll, back to the table's default, or on even for come-outs.
        """
        spot: Spot = spot_named(name)
        if state not in MODES:
            raise ValueError(f'state must be "off", "on" or "working", not {shown(state)}')
        if spot.kind in SIDE:
            raise ValueError(f"{spot} always works, and cannot be switched")
        for wager in self._turn.matching(spot):
            self._turn.bets[wager.spot] = wager._replace(mode=MODES[state])

    def leave(self) -> None:
        """Stop the session before this roll. No change made in the same call takes effect."""
        self._turn.leaving = True
