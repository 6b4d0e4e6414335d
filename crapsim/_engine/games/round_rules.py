"""One roll of a round, for a vector of rounds. A lane's roll is a byte of its stream."""

from collections.abc import Callable

from crapsim._compiler.codegen.cpu import CpuKernel
from crapsim._compiler.codegen.values import Value
from crapsim._engine.games.blocks import Played
from crapsim._table.dice.model import TOTALS_AS_DRAWN
from crapsim._table.dice.streams import PAIR_OF_BYTE

# Where each run of totals ends among the signed bytes: see `_pair_codes`.
_END_4_10, _END_5_9, _END_6_8, _END_7, _END_11, _END_CRAPS = (
    7 * ways - 128 for ways in (6, 14, 24, 30, 32, 36)
)
# A roll's kind is a tag below 8 for a box number, or one of these.
_SEVEN, _ELEVEN, _CRAPS, _ON = 8, 16, 24, 32
_KINDS = dict(zip(TOTALS_AS_DRAWN, (*range(6), _SEVEN, _ELEVEN), strict=False))
_MADE = _ON  # the case in which the point is on, and its tag is the roll's


def _is_at_once(case: int) -> bool:
    return _SEVEN <= case < _ON


def _is_natural(case: int) -> bool:
    return _SEVEN <= case < _CRAPS


def _wins(case: int) -> bool:
    return _is_natural(case) or case == _MADE


def _ends(case: int) -> bool:
    return _is_at_once(case) or case == _MADE or _SEVEN <= case - _ON < _ELEVEN


def _change(case: int) -> int:
    """Return the bits of the point that change."""
    return _ON | case if case < _SEVEN else _ON * (case >= _ON and _ends(case))


class RoundRules:
    """It counts naturals, rounds that one roll decided, points made, and rolls."""

    counts = 4

    def __init__(self, k: CpuKernel) -> None:
        self._k, self.point = k, k.variable(0, 8, k.target.vector_bits // 8)
        self.net = k.variable(0, 8, self.point.lanes)  # wins less losses

    @property
    def is_off(self) -> Value:
        return (self.point & _ON if self._k.target.permutes_bytes else self.point).eq(0)

    def play(self, code: Value, playing: Value | None) -> Played:
        """Only lanes with no point may be left out of `playing`."""
        rolled = code < _END_CRAPS if playing is None else (code < _END_CRAPS) & playing
        if self._k.target.permutes_bytes:
            return self._by_lookups(code, rolled, playing)
        return self._by_comparisons(code, rolled)

    def _by_comparisons(self, code: Value, rolled: Value) -> Played:
        """`point` has a tag for its number, or 0."""
        point, box, tag = self.point.now(), code < _END_6_8, code | -2
        for end in _END_4_10, _END_5_9:
            tag += (code < end).to(8, signed=True) << 1
        off, tag = point.eq(0), box.choose(tag)
        coming_out = off & rolled
        at_once, made = coming_out & ~box, ~off & point.eq(tag)
        natural, cleared = at_once & (code < _END_11), made | ~off & ~box & (code < _END_7)
        self.point.set(cleared.choose(0, point) | coming_out.choose(tag))
        ended, won = at_once | cleared, natural | made
        self.net.add(ended.to(8, signed=True) - (won.to(8, signed=True) << 1))
        return Played(rolled, ended, won, (ended, natural, at_once, made, rolled))

    def _by_lookups(self, code: Value, rolled: Value, playing: Value | None) -> Played:
        """`point` has `_ON` and a tag. With a roll's kind, that picks one of 64 cases."""
        k = self._k
        # Bytes that differ only in the lowest bit are alike, or are twins such as 4 and 10.
        # So the table cancels a byte's other bits, and puts the kind there.
        kinds = [_KINDS.get(sum(PAIR_OF_BYTE[byte]), _CRAPS) ^ byte for byte in range(0, 256, 2)]
        case = k.lookup((code.view(16) >> 1).view(8), kinds) ^ code ^ self.point

        def looked_up(rule: Callable[[int], int], where: Value | None = rolled) -> Value:
            found = k.lookup(case, [int(rule(each)) for each in range(2 * _ON)])
            return found if where is None else where.choose(found)

        # A byte that is no roll counts as craps, which changes no point.
        self.point.set(self.point ^ looked_up(_change, playing))
        self.net.add(looked_up(lambda x: 2 * _wins(x) - _ends(x)))
        ended, won = looked_up(_ends), looked_up(_wins)
        pairs = (
            looked_up(lambda x: _ends(x) | _is_natural(x) << 4),
            looked_up(lambda x: _is_at_once(x) | (x == _MADE) << 4),
        )
        return Played(rolled, ended, won, (*pairs, rolled))
