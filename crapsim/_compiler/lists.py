"""Compiles a list of bets, such as ``f"pass {stake}, field 5"``, whose amounts may depend on play.

The ordinary reader of lists needs real text. So each calculated amount is replaced by a
*placeholder*, a large number that appears nowhere else in the text. The list is read once, and the
amount is put back wherever the placeholder, or a share of it, turns up in the bets. A number that
may mean something other than an amount, as in ``f"place {n} 30"``, is spelled out for each of its
values instead.
"""

import math
import operator
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import cast

from crapsim._base.money import to_dollars
from crapsim._compiler.frontend.folding import each_constant
from crapsim._compiler.frontend.seq import make_tuple
from crapsim._compiler.frontend.trusted import Object, TrustingInterpreter
from crapsim._compiler.frontend.values import NotCompilable, Spelled, Text, Value, is_constant
from crapsim._compiler.ir.node import Node
from crapsim._compiler.ir.ops import Op
from crapsim._compiler.rack import ChipRack
from crapsim._strategy.setup import Setup
from crapsim._strategy.standing import Standing
from crapsim._strategy.talk.ambiguous import READ_BY_SIZE
from crapsim._strategy.talk.grammar import read_list
from crapsim._table.bets import OwnNames, unit_of
from crapsim._table.turn import Odds

# A placeholder is 1,760 times one of these, in dollars. So it divides evenly among the bets of any
# group, such as "across", and no share of one equals a share of another.
_PRIMES = (1009, 1013, 1019, 1021, 1031, 1033, 1039, 1049, 1051, 1061, 1063, 1069)
_FEW = 12  # a number with more values is not tried with each

_Piece = str | Node | Spelled


def _placeholders(text: Text) -> list[int]:
    """List dummy amounts to write for those computed in play, so that bet text can be parsed.

    A dummy is left out if a number already in the text could be mistaken for a fraction of it.
    """
    words = " ".join(piece for piece in text.pieces if isinstance(piece, str))
    written = [int(x[:30]) for x in re.findall("[0-9]+", f"{words} {words.replace(',', '')}")]
    written += [value for piece in text.pieces for value in _few_values(piece)]
    return [1760 * prime for prime in _PRIMES if all(x % prime or not x for x in written)]


def _few_values(piece: object) -> list[int]:
    """List the values that an f-string's number can take in play, or none if they are too many."""
    values = sorted(piece.domain.values or ()) if isinstance(piece, Node) else []
    return values if len(values) <= _FEW else []


def _is_a_word(pieces: Sequence[_Piece], at: int) -> bool:
    """Say whether the number at index `at` of a text stands alone, as a word of its own."""
    before, after = (str(pieces[i]) if 0 <= i < len(pieces) else "" for i in (at - 1, at + 1))
    return before[-1:] in " $" and bool(re.match(r"[ ;+\n]|,[^0-9]|$", after))


def _share_of(entry: Standing, placeholder: int) -> Fraction | None:
    """Return a parsed bet's stake as a fraction of a dummy amount, or None if unrelated.

    With the dummy 96, the fraction is 1 for "field $96", and less for each bet of "$96 across".
    """
    share = Fraction(entry.stake, 100 * placeholder)
    return share if share <= 1 and share.denominator <= 32 else None


def _with_amount(entry: Standing, placeholder: int, dollars: int) -> Standing | None:
    """Return a bet that was parsed with a dummy amount, as it would be with `dollars` instead.

    None means that the dollars do not divide into proper bets. This mirrors `ListReader.in_chips`.
    """
    if entry.odds and entry.odds.cents == 100 * placeholder:
        entry = replace(entry, odds=entry.odds._replace(cents=100 * dollars))
    if not (share := _share_of(entry, placeholder)):
        return entry
    stake = 100 * dollars * share
    if share != 1 and stake % unit_of(entry.spot):
        return None
    return replace(entry, stake=int(stake))


def _reads_as_amount(pieces: Sequence[_Piece], at: int, placeholder: int, own: OwnNames) -> bool:
    """Say whether a number in an f-string of bets is parsed as dollars, whichever value it has.

    Each of its few values is tried, since one might be read as a box number or a limit.
    """

    def tried(i: int) -> Sequence[object]:
        """List the values to try for piece `i` of the f-string, while another piece is tested.

        One value is enough if the two pieces belong to different bets.
        """
        between = pieces[min(i, at) : max(i, at)]
        is_apart = any(isinstance(x, str) and re.search("[,;+\n]", x) for x in between)
        values = [pieces[i]] if isinstance(pieces[i], str) else _few_values(pieces[i])
        return values[-1:] if is_apart else values

    around = [tried(i) if i != at else [None] for i in range(len(pieces))]
    if not 0 < math.prod(map(len, around)) <= _FEW:
        return False

    def read(words: Sequence[object], amount: int) -> list[Standing]:
        return list(read_list("".join(str(amount if x is None else x) for x in words), own))

    try:
        return all(
            read(words, x)
            == [_with_amount(bet, placeholder, x) for bet in read(words, placeholder)]
            for words in product(*around)
            for x in _few_values(pieces[at])
            if x > 0
        )
    except ValueError:
        return False


def _is_read_by_size(text: str, placeholder: int, own: OwnNames) -> bool:
    """Say whether the meaning of an amount in a list of bets depends on its size.

    In "$41 no 10", for example, 41 is read as a stake of 40 with its commission.
    """
    bets = read_list(text, own)
    if any(_share_of(bet, placeholder) not in (None, 1) for bet in bets):  # a group's total
        return False
    try:
        return any(
            list(read_list(text.replace(str(placeholder), str(x)), own))
            != [_with_amount(bet, placeholder, x) for bet in bets]
            for x in READ_BY_SIZE
        )
    except ValueError:
        return True


class ListReader:
    """Parses bet text such as `f"pass {x}, field 5"` for the compiler, with amounts in chips."""

    def __init__(self, context: TrustingInterpreter, setup: Setup) -> None:
        self._context, self._chip, self._own = context, setup.house.chip, setup.house.own_names
        self._rack = ChipRack(context, setup, 0, 0)
        self._amounts: dict[int, Node] = {}  # by placeholder, in the text that is being read

    def each_text(self, text: Value, action: Callable[[Value], Value]) -> Value:
        """Call `action` with each string that an f-string of bets can be, and merge the results.

        Amounts that are computed in play are written as dummy numbers, so that each of their values
        does not need a string of its own.
        """
        if not isinstance(text, Text):
            return each_constant(self._context, text, action)
        parts, free = list(text.pieces), _placeholders(text)
        # Numbers with many values get placeholders first, since they cannot be spelled out.
        for i in sorted(range(len(parts)), key=lambda i: bool(_few_values(parts[i]))):
            if not (isinstance(part := parts[i], Node) and free and _is_a_word(parts, i)):
                continue
            if not _few_values(part) or _reads_as_amount(parts, i, free[0], self._own):
                parts[i] = str(number := free.pop(0))
                self._amounts[number] = part
        try:
            return each_constant(self._context, Text(tuple(parts)), action)
        finally:
            self._amounts = {}

    def entries(
        self, read: Callable[[str, OwnNames], Iterable[Standing]], text: str, own: OwnNames
    ) -> Value:
        """Stand in for `read_list`: read a list of bets, with their amounts in chips."""
        context = self._context
        try:
            entries = read(text, own)
        except ValueError:
            if not all(map(_few_values, self._amounts.values())):
                raise NotCompilable(
                    "a bet's number or limit in a list is calculated", "use player.bet"
                ) from None
            context.abandon()
        for placeholder, x in self._amounts.items():
            if not _few_values(x) and _is_read_by_size(text, placeholder, own):
                raise NotCompilable(
                    "a calculated amount in a list could be read in two ways",
                    "write the bet, its stake and then its odds, as in f'come {x} odds {y}'",
                )
            if x.type == "float":  # text is read exactly, and 0.1 + 0.2 prints many digits
                in_cents = (context.graph.call(Op.RINT, x * 100.0) / 100.0).eq(x)
                context.abandon_if(~(in_cents & (x > 0.0)))
        return make_tuple(context, map(self.in_chips, entries))

    def odds(self, read_odds: Callable[[str], Odds | None], word: str) -> Value:
        """Stand in for `read_odds`: read odds such as "2x" or "25", with any amount in chips."""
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
        """Convert a parsed bet's stake and odds to chips, and restore amounts computed in play.

        Those amounts were written as dummy numbers so that the text could be parsed.
        """
        context = self._context
        stake: Value = to_dollars(entry.stake)
        for placeholder, amount in self._amounts.items():
            if (share := _share_of(entry, placeholder)) == 1:
                stake = amount
            elif share:
                unit = unit_of(entry.spot) // 100
                total = int(unit / share)
                context.abandon_if(context.truth(context.call(operator.mod, amount, total)))
                stake = amount // total * unit if amount.type == "int" else amount / total * unit
        amounts = {"stake": self._rack.stake_of(stake), "odds": self._odds_in_chips(entry.odds)}
        if all(map(is_constant, amounts.values())):
            return replace(entry, **amounts)  # type: ignore[arg-type]
        return Object(Standing, context.guard, **vars(entry) | amounts | {"mode": int(entry.mode)})
