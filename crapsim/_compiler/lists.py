"""Lists of bets in compiled code: their amounts in chips, and calculated where the text's are."""

import operator
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from fractions import Fraction
from typing import cast

from crapsim._base.money import to_dollars
from crapsim._compiler.frontend.constants import each_constant
from crapsim._compiler.frontend.seq import make_tuple
from crapsim._compiler.frontend.trusted import Object, TrustingInterpreter
from crapsim._compiler.frontend.values import NotCompilable, Text, Value, is_constant
from crapsim._compiler.ir.node import Node
from crapsim._compiler.ir.ops import Op
from crapsim._compiler.rack import ChipRack
from crapsim._strategy.setup import Setup
from crapsim._strategy.standing import Standing
from crapsim._table.bets import OwnNames, unit_of
from crapsim._table.turn import Odds

# Dollars that stand in for calculated amounts while a list of bets is read. Each is a multiple
# of every group's total, and no share of one equals a share of another.
_PRIMES = (1009, 1013, 1019, 1021, 1031, 1033, 1039, 1049, 1051, 1061, 1063, 1069)


def _placeholders(text: Text) -> list[int]:
    """Leave out those that an amount in the text could be taken for a share of."""
    words = " ".join(piece for piece in text.pieces if isinstance(piece, str))
    written = [int(x[:30]) for x in re.findall("[0-9]+", f"{words} {words.replace(',', '')}")]
    return [1760 * prime for prime in _PRIMES if all(x % prime or not x for x in written)]


class ListReader:
    def __init__(self, context: TrustingInterpreter, setup: Setup) -> None:
        self._context, self._chip = context, setup.house.chip
        self._rack = ChipRack(context, setup, 0)
        self._amounts: dict[int, Node] = {}  # by placeholder, in the text that is being read

    def each_text(self, text: Value, action: Callable[[Value], Value]) -> Value:
        """Act on each text that a list can be, with a placeholder for an amount of many values."""
        if not isinstance(text, Text):
            return each_constant(self._context, text, action)
        parts, free = list(text.pieces), _placeholders(text)
        for i, part in enumerate(parts):
            if isinstance(part, Node) and not 0 < len(part.domain.values or ()) <= 12 and free:
                before, after = (
                    str(parts[j]) if 0 <= j < len(parts) else "" for j in (i - 1, i + 1)
                )
                if before[-1:] in " $" and re.match(r"[ ;+\n]|,[^0-9]|$", after):
                    parts[i] = str(number := free.pop(0))
                    self._amounts[number] = part
        try:
            return each_constant(self._context, Text(tuple(parts)), action)
        finally:
            self._amounts = {}

    def entries(
        self, read_list: Callable[[str, OwnNames], Iterable[Standing]], text: str, own: OwnNames
    ) -> Value:
        context = self._context
        try:
            entries = read_list(text, own)
        except ValueError:
            if self._amounts:
                raise NotCompilable(
                    "a bet's number or limit in a list is calculated", "use player.bet"
                ) from None
            context.abandon()
        for x in self._amounts.values():
            if x.type == "float":  # text is read exactly, and 0.1 + 0.2 prints many digits
                in_cents = (context.graph.call(Op.RINT, x * 100.0) / 100.0).eq(x)
                context.abandon_if(~(in_cents & (x > 0.0)))
        return make_tuple(context, map(self.in_chips, entries))

    def odds(self, read_odds: Callable[[str], Odds | None], word: str) -> Value:
        return self._odds_in_chips(cast("Odds | None", self._context.in_python(read_odds, word)))

    def _odds_in_chips(self, odds: Odds | None) -> Value:
        if odds is None or odds.cents is None:
            return odds
        for placeholder, amount in self._amounts.items():
            if odds.cents == 100 * placeholder:
                fields = odds._asdict() | {"cents": self._rack.odds_of(amount)}
                return make_tuple(self._context, fields.values(), Odds)
        return odds._replace(cents=odds.cents // self._chip)

    def in_chips(self, entry: Standing) -> Value:
        context = self._context
        stake: Value = to_dollars(entry.stake)
        for placeholder, amount in self._amounts.items():
            share = Fraction(entry.stake, 100 * placeholder)
            if share == 1:
                stake = amount
            elif share.denominator <= 32 and share < 1:  # a share of a total, as in "$96 across"
                unit = unit_of(entry.spot) // 100
                total = int(unit / share)
                context.abandon_if(context.truth(context.call(operator.mod, amount, total)))
                stake = amount // total * unit if amount.type == "int" else amount / total * unit
        amounts = {"stake": self._rack.stake_of(stake), "odds": self._odds_in_chips(entry.odds)}
        if all(map(is_constant, amounts.values())):
            return replace(entry, **amounts)  # type: ignore[arg-type]
        return Object(Standing, context.guard, **vars(entry) | amounts | {"mode": int(entry.mode)})
