"""Warnings about strategies that run, and do not do what their writer meant.

A few short sessions on the reference show which bets each part makes and asks about.
"""

import contextlib
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any

from crapsim._chain.purity import StateMonitor
from crapsim._dice.streams import Faces, Purpose, Stream, stream_key
from crapsim._reference.session import play_session
from crapsim._results.ledger import Ledger
from crapsim._strategy.compose import Part
from crapsim._strategy.function import Function
from crapsim._strategy.setup import Setup
from crapsim._table.bets import COME, Spot
from crapsim._table.settle import STAYS_UP, WON
from crapsim._table.turn import Turn

_ROLLS, _SESSIONS = 240, 12


class Notes:
    def __init__(self, parts: int) -> None:
        self.made: list[set[Spot]] = [set() for _ in range(parts)]
        self.asked: list[set[Spot]] = [set() for _ in range(parts)]
        self.lost_presses: set[tuple[int, Spot]] = set()

    def take(self, turns: list[Turn]) -> None:
        for index, turn in enumerate(turns):
            notes = turn.notes or set()
            made = {*turn.bets, *(spot for what, spot in notes if what == "bet")}
            self.made[index] |= {Spot(s.kind) if s.kind in COME else s for s in made}
            self.asked[index] |= {spot for what, spot in notes if what == "asked"}
            for spot in (d.spot for d in turn.recall("decisions") if d.result == WON):
                if spot.kind not in STAYS_UP and {("stake", spot), ("bet nothing", spot)} <= notes:
                    self.lost_presses.add((index, spot))


def _doubts(setup: Setup) -> list[str]:
    parts = setup.strategy.parts
    monitor = StateMonitor(parts)
    notes, rolls = Notes(len(parts)), _ROLLS

    def watch(turns: list[Turn]) -> None:
        notes.take(turns)
        for part in parts:
            monitor.check(part)

    with contextlib.suppress(ValueError):  # the run itself reports an error
        for session in range(_SESSIONS):
            dice = setup.rolls(Stream(stream_key(0, Purpose.SESSIONS), session))
            rolls -= play_session(setup, islice(dice, max(rolls, 0)), watch=watch).rolls
    monitor.check_all()
    return _doubts_in(notes, parts)


def _doubts_in(notes: Notes, parts: tuple[Part, ...]) -> list[str]:
    doubts = [
        f"strategy {parts[index]} bets nothing on {spot} after it wins, because a winning "
        f"{spot.kind} bet comes down and its stake is then 0; use player.press({str(spot)!r})"
        for index, spot in sorted(notes.lost_presses)
    ]
    for i, part in enumerate(parts):
        for j, other in enumerate(parts):
            both = notes.made[i] & notes.made[j] if i < j else set()
            doubts += [
                f"{part} and {other} both bet {spot}, so the table sees two separate bets, each "
                "with its own table_max; make it one bet, in one of them"
                for spot in sorted(both)
            ]
            unseen = {
                spot
                for asked in notes.asked[i]
                for spot in notes.made[j]
                if asked.includes(spot) and not any(map(asked.includes, notes.made[i]))
            }
            doubts += [
                f"{part} asks about {spot}, but sees only its own bets and not that of {other}; "
                "make the bet inside the function, with player.keep"
                for spot in sorted(unseen)
            ]
    return doubts


def warn_about(setups: list[Setup]) -> None:
    doubts: list[str] = []
    for setup in setups:
        parts = setup.strategy.parts
        if setup.user_code() or (len(parts) > 1 and any(isinstance(p, Function) for p in parts)):
            doubts += _doubts(setup)
    for doubt in dict.fromkeys(doubts):
        warnings.warn(doubt, UserWarning, stacklevel=3)


def replayed(setup: Setup, dice: Iterator[Faces], **origin: Any) -> Ledger:
    """Make a ledger, and warn from its own rolls: a function that prints is called no more."""
    notes = Notes(len(setup.strategy.parts))
    ledger = Ledger(setup, dice, watch=notes.take, **origin)
    for doubt in _doubts_in(notes, setup.strategy.parts):
        warnings.warn(doubt, UserWarning, stacklevel=3)
    return ledger
