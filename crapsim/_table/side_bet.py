"""`SideBet`, with which users define side bets of their own, and the checks of its arguments."""

from __future__ import annotations

import inspect
import re
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Any

from crapsim._base.checks import one_of, shown
from crapsim._base.purity import Watch
from crapsim._table.bets import keys_of, read_spot
from crapsim._table.dice.model import WAYS
from crapsim._table.rule_text import plain_word, read_pay, written_pay
from crapsim._table.side_rule import Pay, SideRoll, SideRule
from crapsim._table.side_table import SideTable

OPENS = ("any", "come-out", "new-shooter", "after-seven")
_MAX_SIDE_BETS = 100

_NAME = re.compile(r"(?=.{1,60}$)[A-Za-z][A-Za-z0-9]*([-_ ][A-Za-z0-9]+){0,7}")

# The name of every `SideBet` made so far. A `Bet` is read before its table is known, so it accepts
# any of these.
KNOWN_NAMES: dict[str, None] = {}


def _by_total(pays: dict[int, Fraction], roll: SideRoll) -> Pay:
    """Decide a one-roll side bet that was given as a dict of pays. Other totals lose."""
    return pays.get(roll.total, -1)


def _checked_name(name: object) -> str:
    """Check a side bet's name: it must be plain words that do not read as a built-in bet."""
    if not isinstance(name, str):
        raise TypeError(f"a side bet's name must be text, not {shown(name)}")
    if not _NAME.fullmatch(name):
        raise ValueError(
            "a side bet's name must be up to 8 words of letters and digits, 60 characters at most, "
            f"and start with a letter, not {shown(name)}"
        )
    for key in keys_of(name):
        taken = None
        with suppress(ValueError):
            spot, rest = read_spot(key.split("-"))
            taken = None if rest and not rest[0].isdigit() else spot
        if taken:
            raise ValueError(f"the name {name!r} is taken: it reads as {taken}; choose another")
    return name


def _checked_pays(name: str, given: Mapping[Any, Any]) -> dict[int, Fraction]:
    """Check a one-roll bet's dict from totals to pays, and return it sorted, with exact pays."""
    pays: dict[int, Fraction] = {}
    for key, pay in given.items():
        total = next((total for total in WAYS if str(total) == str(key).strip()), None)
        if total is None or total in pays:
            raise ValueError(
                f"side bet {name}: each key must be another total from 2 to 12, not {shown(key)}"
            )
        pays[total] = read_pay(f"side bet {name}: the value for {total}", pay, -1)
    if not pays:
        raise ValueError(f"side bet {name} lists no total, so it could only lose")
    return dict(sorted(pays.items()))


class SideBet:
    """A side bet of your own. Put it on the table with ``Rules(side_bets=[...])``.

    Parameters
    ----------
    name : str
        It then works wherever a bet's name does.
    rule : dict or function
        A dict from totals to pays, "to 1", is a one-roll bet that loses on other totals.
        A function ``rule(roll)`` is called on each roll while the bet is up. It returns None
        while the bet is undecided, and then the pay: 0 is a push, and -1 a loss. It sees
        ``roll.total``, ``roll.dice``, ``roll.point`` (before this roll; None when off) and
        ``roll.memory``, a dict that is empty when the bet goes up.
    opens : {"any", "come-out", "new-shooter", "after-seven"}
        When the bet may go up.

    Examples
    --------
    >>> SideBet("low-dice", {2: 5, 3: 1, 4: 1, 5: 1, 6: 1})
    SideBet('low-dice', {2: 5, 3: 1, 4: 1, 5: 1, 6: 1})
    """

    def __init__(
        self, name: str, rule: Mapping[int, Any] | Callable[[Any], Any], *, opens: str = "any"
    ) -> None:
        self._name = _checked_name(name)
        self._opens: str = plain_word(opens)
        one_of("opens", self._opens, OPENS)
        self._rule = _checked_pays(name, rule) if isinstance(rule, Mapping) else rule
        try:
            inspect.signature(self._function).bind(None)
        except (TypeError, ValueError):
            raise TypeError(
                f"side bet {name}: rule must be a dict from totals to pays, or a function that "
                f"takes one argument, the roll, not {shown(rule)}"
            ) from None
        self._tables: dict[tuple[int, ...], SideTable] = {}
        KNOWN_NAMES[name] = None

    @property
    def name(self) -> str:
        """The bet's name."""
        return self._name

    @property
    def rule(self) -> dict[int, Any] | Callable[[Any], Any]:
        """The pays by total, or the function."""
        if not isinstance(self._rule, dict):
            return self._rule
        return {total: int(x) if x.denominator == 1 else x for total, x in self._rule.items()}

    @property
    def opens(self) -> str:
        """When the bet may go up."""
        return self._opens

    @property
    def _function(self) -> Callable[[Any], Any]:
        return partial(_by_total, self._rule) if isinstance(self._rule, dict) else self._rule

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SideBet) and self.__reduce__() == other.__reduce__()

    def __hash__(self) -> int:
        return hash(self._name)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self._name, self._rule, self._opens)

    def __repr__(self) -> str:
        opens = f", opens={self._opens!r}" * (self._opens != "any")
        return f"SideBet({self._name!r}, {getattr(self._rule, '__name__', self.rule)}{opens})"

    def _table(self, points: tuple[int, ...]) -> SideTable:
        """Return the lookup table that decides this bet, given the totals that can be points.

        It is cached, and rebuilt if a value that the bet's function reads, such as a global, has
        changed since.
        """
        table = self._tables.get(points)
        if not table or (table.watch and table.watch.sees_a_change()):
            name = f"the rule of side bet {self._name}"
            watch = Watch(self._rule, name, "roll.memory") if callable(self._rule) else None
            table = SideTable(SideRule(self._name, self._function, watch), self._opens, points)
            self._tables[points] = table
            if watch and not table.is_cut and all(each.loses_all for each in table.endings):
                warnings.warn(
                    f"side bet {self._name} can only lose; its rule should read roll.total, or "
                    "roll.dice, which is a tuple with the lower face first, as in (3, 5)",
                    stacklevel=2,
                )
        return table

    def _settings(self, table: SideTable) -> dict[str, Any]:
        """Describe the side bet as plain data, with a hash of its behaviour for a function."""
        opens = {"opens": self._opens} if self._opens != "any" else {}
        if isinstance(self._rule, dict):
            return {str(total): written_pay(pay) for total, pay in self._rule.items()} | opens
        return {"digest": table.digest} | opens


def _unpickled(name: str, rule: Any, opens: str) -> SideBet:
    """Rebuild a pickled `SideBet`. Pickles name this function, so it must keep its name."""
    return SideBet(name, rule, opens=opens)


def _from_settings(name: Any, given: object) -> SideBet:
    """Make a one-roll `SideBet` from its entry in a rules file or in a result's settings."""
    if not isinstance(given, Mapping):
        raise TypeError(f"side bet {shown(name)} must list totals and pays, such as 2 = 5")
    if "digest" in given:
        raise ValueError(
            f"the rule of side bet {shown(name)} is a function, which settings do not hold; "
            "give the SideBet itself, in Rules(side_bets=[...])"
        )
    pays = {key: pay for key, pay in given.items() if str(key).lower() != "opens"}
    opens = [value for key, value in given.items() if key not in pays] or ["any"]
    if len(opens) > 1:
        raise ValueError(f"side bet {shown(name)} has opens twice")
    return SideBet(name, pays, opens=opens[0])


def read_side_bets(key: str, value: Any) -> tuple[SideBet, ...]:
    """Check the `side_bets` house rule: a list of `SideBet`, or a rules file's dict by name."""
    if isinstance(value, Mapping):
        value = [_from_settings(name, given) for name, given in value.items()]
    bets = [value] if isinstance(value, SideBet) else value
    if not isinstance(bets, list | tuple) or not all(isinstance(bet, SideBet) for bet in bets):
        raise TypeError(f"{key} must be a list of SideBet, not {shown(value)}")
    if len(bets) > _MAX_SIDE_BETS:
        raise ValueError(f"a table may have {_MAX_SIDE_BETS} side bets, not {len(bets):,}")
    owners: dict[str, int] = {}
    for i, bet in enumerate(bets):
        if any(owners.setdefault(each, i) != i for each in keys_of(bet.name)):
            raise ValueError(f"the name {bet.name!r} is taken by another side bet")
    return tuple(bets)
