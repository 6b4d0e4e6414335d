"""Turns any way of stating a strategy into a list of *parts*.

A part is a standing bet, an entry with steps, or a function. The parts share the dice and the cash,
and each sees only its own bets. A *term* is one thing that the user gave: a text or a function.
"""

from __future__ import annotations

import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, cast

from crapsim._base.checks import flag, shown
from crapsim._base.files import as_path
from crapsim._base.money import Dollars, plain, to_cents
from crapsim._base.usercode import load_from_file
from crapsim._strategy.catalogue import CATALOGUE, DEFAULT_UNIT
from crapsim._strategy.function import Function, from_callable, no_value, require_one_argument
from crapsim._strategy.player import Player
from crapsim._strategy.standing import Standing
from crapsim._strategy.steps import Stepped, check_steps
from crapsim._strategy.talk.ambiguous import second_number
from crapsim._strategy.talk.grammar import ListEntry, read_entries, read_list
from crapsim._strategy.talk.steps import Staged, readings
from crapsim._strategy.talk.suffixes import with_suffix
from crapsim._table.bets import OwnNames, Spot, keys_of
from crapsim._table.side_bet import KNOWN_NAMES

MAX_PARTS = 100
_MAX_NESTING = 20

Part = Standing | Stepped | Function
Term = str | Function
BLANK = re.compile(r"\{\s*(\w+)\s*\}")  # a parameter in a text
_Reader = Callable[[str], list[ListEntry]]


class _Unambiguous(str):
    """A bet's text as `Bet` wrote it, so that no warning about a second reading is needed."""


class Joined:
    """Several strategies joined with ``+``, which play side by side on the same dice and cash."""

    def __init__(self, *terms: Any) -> None:
        self._terms = terms

    def __add__(self, other: StrategyLike) -> Joined:
        return Joined(*self._terms, *_terms(other))

    def __radd__(self, other: StrategyLike) -> Joined:
        return Joined(*_terms(other), *self._terms)

    def __repr__(self) -> str:
        return " + ".join(
            f"Bet({term!r})" if isinstance(term, str) else repr(term) for term in self._terms
        )


StrategyLike = str | Joined | Callable[[Player], object] | Sequence["StrategyLike"]


class Bet(Joined):
    """A standing bet. Join bets, lists, catalogue names and functions with ``+``.

    Parameters
    ----------
    name : str
        Such as ``"pass"`` or ``"place 6"``; or a whole entry, such as ``"pass 10 paroli"``.
    stake : dollars
    odds : dollars, a multiple such as "2x", or "max", optional
    limit : int, optional
        The most come or don't come bets to have at once.
    working : bool, optional
        Whether the bet, or a line bet's odds, works on the come-out.
    point_on : bool
        Put the bet up only while a point is on.
    progression : str or list of numbers, optional
        A progression's name, or multiples of the stake to step through on wins.

    Examples
    --------
    >>> Bet("pass", 10, odds="2x") + Bet("place 6", 12, progression="full-press")
    Bet('pass 10 odds 2x') + Bet('place 6 12 full-press')
    """

    def __init__(
        self,
        name: str,
        stake: Dollars | None = None,
        *,
        odds: Dollars | str | None = None,
        limit: int | None = None,
        working: bool | None = None,
        point_on: bool = False,
        progression: str | Iterable[float] | None = None,
    ) -> None:
        if not isinstance(name, str):
            raise TypeError(f'name must be text such as "place 6", not {shown(name)}')
        if progression is not None and not isinstance(progression, str):
            progression = "on-win " + "-".join(map(str, progression))
        words = [
            name,
            None if stake is None else plain(to_cents("stake", stake)),
            None if odds is None else f"odds {'$' * (not isinstance(odds, str))}{odds}",
            None if limit is None else f"limit {limit}",
            None if working is None else "working" if flag("working", working) else "off",
            "point-on" if flag("point_on", point_on) else None,
            progression,
        ]
        read = partial(read_entries, own=tuple(KNOWN_NAMES))
        found = _from_text(" ".join(filter(None, words)), 0, read)
        for remark in found.remarks if stake is None else ():
            warnings.warn(remark, UserWarning, stacklevel=2)
        super().__init__(*map(_Unambiguous, found.parts))


def _terms(strategy: object, depth: int = 0) -> tuple[Any, ...]:
    """Flatten a strategy's nested lists and sums into its texts and functions."""
    if isinstance(strategy, Joined):
        return strategy._terms
    if isinstance(strategy, str | Function) or callable(strategy):
        return (strategy,)
    if isinstance(strategy, list | tuple) and strategy and depth < _MAX_NESTING:
        return tuple(term for each in strategy for term in _terms(each, depth + 1))
    raise TypeError(
        "strategy must be a list of bets as text, a catalogue name, a function, "
        f"a Bet, or several of these in a list or joined with +, not {shown(strategy)}"
    )


class Strategy(NamedTuple):
    """A parsed strategy: its standard text, and the listed bets and functions that make it up."""

    text: str
    parts: tuple[Part, ...]
    uses_unit: bool = False  # whether the `unit` argument scales a catalogue name in it
    remarks: tuple[str, ...] = ()  # warnings about entries that could be read in another way

    @property
    def bets(self) -> list[Standing]:
        """The bets that it lists, in any stage. A function lists none."""
        return [bet for part in self.parts for bet in part.bets]


def _join(strategies: list[Strategy]) -> Strategy:
    """Combine strategies into one that plays all their bets and functions, in order."""
    return Strategy(
        ", ".join(strategy.text for strategy in strategies),
        tuple(part for strategy in strategies for part in strategy.parts),
        any(strategy.uses_unit for strategy in strategies),
        tuple(remark for strategy in strategies for remark in strategy.remarks),
    )


def _listed(bets: tuple[Standing, ...]) -> Strategy:
    """Make a strategy from parsed bets that are put up whenever they may be, and write its text."""
    return Strategy(", ".join(map(str, bets)), bets)


def _from_entry(entry: ListEntry, unit: int) -> Strategy:
    """Make a strategy from one entry of a bet list: some bets, or a built-in strategy's name.

    A built-in strategy is scaled by the entry's own base stake, or else by `unit`.
    """
    if not (name := entry.name):
        return _listed(entry.bets)
    play = CATALOGUE[name].scaled(entry.unit or unit)
    bets = read_list(play) if isinstance(play, str) else ()
    if odds := entry.suffixes.get("odds"):
        if not any(bet.odds for bet in bets):
            raise ValueError(f"the odds of {name} cannot be changed; write its bets out")
        if not entry.unit:
            raise ValueError(f"with other odds, {name} needs its stake, as in '{name} $10'")
        return _listed(tuple(with_suffix(bet, odds) if bet.odds else bet for bet in bets))
    parts = bets if isinstance(play, str) else (Function(play, name, False),)
    return Strategy(f"{name} {plain(entry.unit)}" if entry.unit else name, parts, not entry.unit)


def _from_stages(staged: Staged, unit: int) -> Strategy:
    """Make a strategy of plain entries, or of one entry with steps."""
    stages = [_join([_from_entry(entry, unit) for entry in stage]) for stage in staged.stages]
    joined = _join(stages)
    if not staged.triggers:
        return joined
    for part in joined.parts:
        if isinstance(part, Function):
            raise ValueError(f"{part} changes its own bets, and so takes no steps")
    for stage in stages:
        _check_spots(stage.parts)
    part = Stepped(tuple(cast("Any", stage.parts) for stage in stages), tuple(staged.triggers))
    part.check_triggers()
    return Strategy(str(part), (part,), joined.uses_unit, (part.remark,) if part.remark else ())


def _check_spots(parts: tuple[Part, ...]) -> None:
    """Refuse a bet that is in two entries."""
    spots = Counter(x for part in parts for x in dict.fromkeys(bet.spot for bet in part.bets))
    for spot, count in spots.items():
        if count > 1:
            raise ValueError(f"{spot} is in the strategy twice; make it one bet")


def _from_text(text: str, unit: int, read: _Reader) -> Strategy:
    """Make a strategy of a list. Just one of the ways to read it must be playable."""
    found, errors = {}, []
    for reading in readings(text, read):
        try:
            strategy = _join([_from_stages(staged, unit) for staged in reading])
            _check_spots(strategy.parts)
            found[strategy.text] = strategy, reading
        except ValueError as error:
            errors.append(error)
    if len(found) > 1:
        meanings = " or ".join(f"'{meaning}'" for meaning in list(found)[:3])
        raise ValueError(f"{shown(text)} could mean {meanings}; write one of those")
    if not found:
        raise errors[0]
    ((strategy, reading),) = found.values()
    bets = strategy.bets
    entries = (entry for staged in reading for stage in staged.stages for entry in stage)
    remarks = (*strategy.remarks, *(second_number(x.text, x.bets, bets) for x in entries))
    spoken = () if isinstance(text, _Unambiguous) else remarks
    return strategy._replace(remarks=tuple(filter(None, spoken)))


def terms_of(strategy: object, name: str | None = None) -> list[Term]:
    """List a strategy's texts and functions, and load any that "file.py:name" stands for.

    `name` is given for what was loaded from a file, and becomes a function's name.
    """
    terms: list[Term] = []
    for term in _terms(strategy):
        if not isinstance(term, str):
            terms.append(term if isinstance(term, Function) else from_callable(term, name))
        elif not (in_file := re.fullmatch(r"(?i)(.+\.py)(?::(\w*))?", term.strip())):
            terms.append(term)
        elif not in_file[2] or name:
            raise ValueError(
                f"name a function or a list of bets in the file, as in {in_file[1]}:my_strategy"
            )
        else:
            found = _terms(load_from_file(as_path("strategy", in_file[1]), in_file[2], "strategy"))
            terms += terms_of(found, in_file[2] if len(found) == 1 else "")
    return terms


def require_values(term: Term) -> None:
    """Refuse a text or a function that has a parameter with no value."""
    if isinstance(term, Function):
        require_one_argument(term)
    elif blank := BLANK.search(term):
        raise ValueError(f"in {shown(term)}: {no_value(blank[1])}")


def _from_term(term: Term, unit: int, read: _Reader) -> Strategy:
    require_values(term)
    return _from_text(term, unit, read) if isinstance(term, str) else Strategy(term.name, (term,))


def _require_free(name: str, own: OwnNames) -> None:
    """Refuse a user's side bet if a list of bets would read its name as something else."""
    try:
        is_free = read_list(f"{name} 10", own) == (Standing(Spot(name), 1000),)
    except ValueError:
        is_free = False
    if not is_free or not keys_of(name).isdisjoint(CATALOGUE):
        raise ValueError(f"the name {name!r} is taken: a list gives it a meaning; choose another")


def as_strategy(
    strategy: object, unit: int | None, own: OwnNames, crapless: bool = False
) -> Strategy:
    """Read and check a caller's strategy.

    `unit` scales catalogue names and is in cents. `own` has the names of the user's side bets.
    """
    for name in own:
        _require_free(name, own)
    read = partial(read_entries, own=own, catalogue=tuple(CATALOGUE), places_horn=crapless)
    unit = unit or 100 * DEFAULT_UNIT
    joined = _join([_from_term(term, unit, read) for term in terms_of(strategy)])
    if len(parts := joined.parts) > MAX_PARTS:
        raise ValueError(f"a strategy may have {MAX_PARTS} bets and functions, not {len(parts)}")
    _check_spots(parts)
    if not (stepped := [part for part in parts if isinstance(part, Stepped)]):
        return joined
    check_steps(sum(len(part.triggers) for part in stepped))
    # With its units written out, the text needs no note in a heading, and so can be typed back.
    entries = (f"{x} {plain(unit)}" if x in CATALOGUE else x for x in joined.text.split(", "))
    return joined._replace(
        text=", ".join(entries) if joined.uses_unit else joined.text,
        parts=parts if parts[1:] else (replace(stepped[0], is_alone=True),),
    )
