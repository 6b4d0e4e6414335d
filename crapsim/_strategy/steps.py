"""An entry whose bets change during a shooter's hand: "$66 inside then $22 inside after 1 hit".

Such an entry has several *stages*, each a list of standing bets. A *step* leads from one stage to
the next once its *trigger* holds. Each new shooter starts at the first stage.
"""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import combinations
from typing import Any, NamedTuple

from crapsim._base.checks import shown
from crapsim._base.money import money
from crapsim._strategy.standing import Standing
from crapsim._table.bets import CONTRACTS, Mode
from crapsim._table.dice.model import BOX_NUMBERS
from crapsim._table.endings import WON
from crapsim._table.house import House
from crapsim._table.turn import Turn

_MAX_STEPS = 50
EXAMPLE = "'$66 inside then $22 inside after 1 hit'"
# What a trigger measures.
HITS, ROLLS, POINTS, FIVE, NET = "hit", "roll", "point", "5-count", "net"
# From when it counts: the start of the hand, the step before, or the time that the bets went up.
AFTER, MORE, FOR = "after", "more", "for"
_NOT_UP = -1  # the count of a `FOR` trigger whose bets have yet to go up


class Trigger(NamedTuple):
    """When a step is taken. `amount` is a count, or cents of net, which are negative for a loss."""

    measure: str
    amount: int
    start: str = AFTER

    def __str__(self) -> str:
        if self.measure == NET:
            return f"once {'up' if self.amount > 0 else 'down'} {money(abs(self.amount))}"
        if self.measure == FIVE:
            return "after the 5-count"
        noun = "more " * (self.start == MORE) + self.measure + "s" * (self.amount != 1)
        return f"{FOR if self.start == FOR else AFTER} {self.amount} {noun}"


class _Tally(NamedTuple):
    """A count that an entry keeps from the start of each hand, for triggers that have yet to hold.

    It stops at `most`, and is forgotten from stage `until` on, so that the states are few.
    """

    measure: str
    most: int
    until: int


class _Hand(NamedTuple):
    """What an entry with steps remembers between rolls."""

    stage: int
    since: int  # the count of a `MORE` or `FOR` trigger that is next
    counts: tuple[int, ...]  # one for each `_Tally`
    series: tuple[Any, ...]  # what each bet's progression remembers


@lru_cache(maxsize=256)
def _tallies(triggers: tuple[Trigger, ...]) -> tuple[_Tally, ...]:
    found: dict[str, _Tally] = {}
    for stage, (measure, amount, start) in enumerate(triggers, 1):
        if start == AFTER:
            most = max(amount, found[measure].most if measure in found else 0)
            found[measure] = _Tally(measure, most, stage)
    return tuple(found.values())


def _place_of(triggers: tuple[Trigger, ...], measure: str) -> int:
    return [tally.measure for tally in _tallies(triggers)].index(measure)


def check_steps(count: int) -> None:
    """Refuse more steps than a strategy may have."""
    if count > _MAX_STEPS:
        raise ValueError(f"a strategy may have {_MAX_STEPS} steps, not {count:,}")


def has_steps(text: str) -> bool:
    """Say whether the text of a strategy, as crapsim writes it, has steps."""
    return bool(re.search(r"(\)|then down) (after|for|once) ", text))


def _listed(bets: tuple[Standing, ...]) -> str:
    return f"({', '.join(map(str, bets))})" if bets else "down"


def _advanced(turn: Turn, measure: str, count: int) -> int:
    """Return a count of hits, rolls or points, the 5-count or the net, after the roll just made."""
    if measure == ROLLS:
        return count + 1
    if measure == POINTS:
        return count + (1 if turn.recall("made_point") else 0)
    if measure == FIVE:  # its first and last rolls must be box numbers
        return count + (1 if 0 < count < 4 or turn.recall("total") in BOX_NUMBERS else 0)
    for decision in turn.decided(None):
        count += decision.net if measure == NET else 1 if decision.result == WON else 0
    return count


@dataclass(frozen=True)
class Stepped:
    """Standing bets that change during a hand. Trigger i leads from stage i to the next.

    A stage with no bets is a wait, or is "down". An entry that `is_alone` in its strategy adds up
    the hand's net from its own bets. It then has few states, since it never reads the session's.
    """

    stages: tuple[tuple[Standing, ...], ...]
    triggers: tuple[Trigger, ...]
    is_alone: bool = False

    def __str__(self) -> str:
        words = [_listed(self.stages[0])] if self.stages[0] else []
        for trigger, bets in zip(self.triggers, self.stages[1:], strict=True):
            step = ["then"] * bool(words) + [_listed(bets)]
            words += [str(trigger), *step] if trigger.start == FOR else [*step, str(trigger)]
        return " ".join(words)

    @property
    def bets(self) -> tuple[Standing, ...]:
        """The bets of all the stages."""
        return sum(self.stages, ())

    @property
    def steps_in_words(self) -> list[str]:
        """Each step's trigger and what follows it, for a ledger."""
        return [f"{x}: {_listed(to)}" for x, to in zip(self.triggers, self.stages[1:], strict=True)]

    def check(self, house: House) -> None:
        """Refuse a bet that could never go up at this table, or a trigger that could never hold."""
        for bet in self.bets:
            bet.check(house)
        for bet in sum(self.stages[1:], ()):
            if house.opens(bet.spot) == "new-shooter" and bet not in self.stages[0]:
                raise ValueError(f"{bet.spot} goes up only before a new shooter's first roll")
        self.check_triggers()

    def check_triggers(self) -> None:
        """Refuse a trigger that could never hold."""
        for index, trigger in enumerate(self.triggers):
            if reason := self._why_never(index, trigger):
                raise ValueError(f"in {shown(str(self))}: '{trigger}' can never hold, as {reason}")

    def _why_never(self, index: int, trigger: Trigger) -> str | None:
        so_far, before = sum(self.stages[: index + 1], ()), self.triggers[:index]
        if trigger.measure != HITS and not (trigger.measure == NET and self.is_alone):
            return None
        if not so_far:
            return f"nothing is bet before it; for a change of bets, write {EXAMPLE}"
        are_placed = all(bet.spot.kind == "place" for bet in so_far)
        if trigger.amount < 0 and are_placed and all(x.mode != Mode.WORKING for x in so_far):
            return "place bets lose only when the hand ends"
        if self.stages[index] or any(x.spot.kind in CONTRACTS or x.spot.is_side for x in so_far):
            return None
        # One place bet wins at a time, so triggers that count only those hits tell their number.
        is_known = are_placed and all(x.measure == HITS for x in (*before, trigger))
        hits = reduce(lambda n, x: max(n, x.amount + n * (x.start != AFTER)), before, 0)
        is_past = is_known and trigger.amount > hits
        return "the bets are down by then" if is_past or trigger.start != AFTER else None

    @property
    def remark(self) -> str | None:
        """A warning if a count is no more than an earlier one, so that its stage is skipped."""
        counts = [
            x for x in self.triggers if x.start == AFTER and x.measure in (HITS, ROLLS, POINTS)
        ]
        for first, later in combinations(counts, 2):
            if later.measure == first.measure and later.amount <= first.amount:
                return (
                    f"'{later}' counts from the start of the hand, so it holds as soon as "
                    f"'{first}' does; to count from the step before, write "
                    f"'{later._replace(start=MORE)}'"
                )
        return None

    def ignores_point(self, house: House) -> bool:
        """Say whether the point never affects the bets. It does, as a seven-out ends the hand."""
        return False

    def start(self, house: House) -> _Hand:
        """Return what is remembered at the start of a hand."""
        series = tuple(bet.start(house, is_new=True) for bet in self.bets)
        return _Hand(0, self._first_since(0), (0,) * len(_tallies(self.triggers)), series)

    def _first_since(self, stage: int) -> int:
        return _NOT_UP if any(x.start == FOR for x in self.triggers[stage : stage + 1]) else 0

    def act(self, turn: Turn, hand: Any) -> Hashable:
        """Before a roll, take the steps that are due, and play the stage's bets. Return `hand`."""
        is_changed = turn.recall("new_shooter")
        now = self.start(turn.house) if is_changed else self._after_roll(turn, hand)
        stage, since, counts, series = now
        for index, trigger in enumerate(self.triggers):
            if stage == index and self._holds(turn, trigger, since, counts):
                stage, since, is_changed = index + 1, self._first_since(index + 1), True
        if is_changed:
            series = self.start(turn.house).series
            for wager in turn.at_first:
                if not turn.is_contract(wager.spot):
                    turn.take_down(wager.spot)
        following: tuple[Any, ...] = ()
        for index, bets in enumerate(self.stages):
            for bet in bets:
                own = series[len(following)]
                if stage == index:
                    own = bet.act(turn, own)
                following += (own,)
            if stage == index and self._first_since(index) == _NOT_UP:
                for bet in bets:
                    since = max(since, 0) if turn.count(bet.spot) else since
        turn.memory = stage  # for the ledger
        return _Hand(stage, since, self._kept(turn, stage, counts), following)

    def _after_roll(self, turn: Turn, hand: _Hand) -> _Hand:
        """Add the roll just made to the counts."""
        since, counts = hand.since, hand.counts[:0]
        for index, trigger in enumerate(self.triggers):
            if trigger.start != AFTER and hand.stage == index and since != _NOT_UP:
                since = _advanced(turn, trigger.measure, since)
        for place, (measure, _, _) in enumerate(_tallies(self.triggers)):
            count = hand.counts[place]
            # Beside other entries, what is kept is the session's net when the hand began.
            is_start = measure == NET and not self.is_alone
            counts += (count if is_start else _advanced(turn, measure, count),)
        return _Hand(hand.stage, since, counts, hand.series)

    def _kept(self, turn: Turn, stage: int, counts: tuple[int, ...]) -> tuple[int, ...]:
        """Return as much of the counts as a later trigger can need."""
        kept = counts[:0]
        for place, (measure, most, until) in enumerate(_tallies(self.triggers)):
            count = counts[place] if measure == NET else min(counts[place], most)
            if measure == NET and not self.is_alone and turn.recall("new_shooter"):
                count = turn.rack.net()
            kept += (count if stage < until else 0,)
        return kept

    def _holds(self, turn: Turn, trigger: Trigger, since: int, counts: tuple[int, ...]) -> bool:
        if trigger.start != AFTER:
            return since >= trigger.amount
        count = counts[_place_of(self.triggers, trigger.measure)]
        if trigger.measure != NET:
            return count >= trigger.amount
        is_up = trigger.amount > 0  # "down $70" is the opposite of "-$69.99 or more"
        level = trigger.amount + (0 if is_up else 1)
        if self.is_alone:
            return (count >= level) == is_up
        return not turn.recall("new_shooter") and turn.rack.has_won(count + level) == is_up
