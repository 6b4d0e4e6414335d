"""Makes strategies out of snippets of Python, and holds their machine code to the reference.

A snippet is an expression, or statements that end in one. Its value becomes a stake, so that any
difference in the value, its type or its order changes the session.
"""

import ast
import bisect
import collections
import copy
import dataclasses
import enum
import functools
import itertools
import math
import operator
import os
import statistics
import textwrap
import types
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pytest

from crapsim._api.verify import compiled_difference
from crapsim._base.money import to_cents
from crapsim._strategy.setup import make_setup
from tests.helpers import sized

BOX = (4, 5, 6, 8, 9, 10)
UNITS = {4: 5, 5: 5, 6: 6, 8: 6}
LADDER = [5, 10, 20, 40]
HORN = {2, 3, 11, 12}
FIELD = np.isin(np.arange(13), [2, 3, 4, 9, 10, 11, 12])
WHOLES, REALS = np.arange(13) * 3, np.arange(13) * 0.145
BYTES, SINGLES = np.arange(13, dtype=np.int8) * 9, np.arange(13, dtype=np.float32) / 100
GRID = np.arange(39).reshape(13, 3)
DEFAULTS = collections.defaultdict(lambda: 7, {4: 1, 6: 2})
ONLY_READ = collections.defaultdict(int, {4: 1, 6: 2})
QUEUE, ORDERED = collections.deque([3, 4, 5]), collections.OrderedDict(b=1, a=2)
COUNTS, DOUBLE = collections.Counter("abb"), functools.partial(operator.mul, 2)
SETTINGS = types.SimpleNamespace(stake=5)
Pair = NamedTuple("Pair", [("low", int), ("high", int)])  # noqa: UP014
Phase = enum.Enum("Phase", "COLD WARM HOT")
Level = enum.IntEnum("Level", "LOW MID HIGH")
Sides = enum.Flag("Sides", "DO DONT FIELD")
Word = enum.StrEnum("Word", "field horn")


class Plain:
    k = 3


class Tray:
    def __init__(self, *chips):
        self.chips = list(chips)

    def __len__(self):
        return len(self.chips)

    def __iter__(self):
        return (chip for chip in self.chips)

    def __contains__(self, chip):
        return chip + 1 in self.chips

    def __getitem__(self, i):
        return 2 * self.chips[i]

    def __setitem__(self, i, chip):
        self.chips[i] = chip + 1

    def __delitem__(self, i):
        self.chips[i] = 0


class Rack(Tray):
    def __init__(self, *chips):
        super().__init__(9, *chips)


@dataclasses.dataclass(frozen=True)
class Stake:
    amount: int
    times: int = 2


class Chips:
    """It has some operators, and Python reflects the others."""

    def __init__(self, count):
        self.count = count

    def __eq__(self, other):
        return self.count == getattr(other, "count", other)

    def __lt__(self, other):
        return self.count < other.count if isinstance(other, Chips) else self.count + 1 < other

    def __gt__(self, other):
        return NotImplemented if isinstance(other, Chips) else self.count > other

    def __le__(self, other):
        return self < other

    __ge__ = __gt__

    def __add__(self, other):
        return self.count + 2 * other

    __sub__ = __mul__ = __radd__ = __rsub__ = __rmul__ = __add__


class Stop(ValueError):
    def __init__(self, at):
        super().__init__(at + 1)
        self.at = at


@functools.cache
def cached(k):
    return k * k + 1


def digest(value):
    """Sum a value up as a small number. Both engines run this, as part of the strategy."""
    cls = type(value)
    if cls is bool:
        return 3 + value
    if cls is int:
        return 5 + value % 1009
    if cls is float:
        return 7 + int(value * 1e3) % 1009 if abs(value) < 1e6 else 8 + (value > 0) - (value < 0)
    if cls is str:
        return sum((i + 11) * ord(letter) for i, letter in enumerate(value)) % 1009
    if value is None:
        return 2
    if isinstance(value, np.generic):
        return 13 + len(cls.__name__) + digest(float(value))
    if isinstance(value, set | frozenset):
        return 17 + (cls is set) + digest(sorted(value))
    if isinstance(value, dict):
        return 19 + digest(tuple(value.items()))
    if not isinstance(value, tuple | list):
        return digest(cls.__name__)
    total = len(cls.__name__)
    for item in value:
        total = (31 * total + digest(item)) % 1009
    return total


# What every snippet can use.
START = """
m, r, n = p.memory, p.roll or 1, 3 * p.rolls - 20
x, b = n / 4, p.point is None
h = [r % 3, p.rolls % 3, r // 5][: 1 + (r + p.rolls // 2) % 3]
"""


def as_function(snippet, name="value"):
    *statements, last = ast.parse(textwrap.dedent(snippet)).body
    body = ast.unparse(ast.Module([*statements, ast.Return(last.value)], []))
    return f"def {name}(p, m, r, n, x, b, h):\n{textwrap.indent(body, '    ')}\n"


def define(source):
    """Run source with no file, as a prompt does, among this module's names."""
    names = dict(globals())
    exec(compile(source, "<probe>", "exec"), names)
    return names["strategy"]


def strategy_of(snippets, classes=""):
    """Make a function whose stake depends on the value of a snippet, or of each of a list."""
    snippets = [snippets] if isinstance(snippets, str) else snippets
    functions = [as_function(snippet, f"value{i}") for i, snippet in enumerate(snippets)]
    digests = (f"{2 * i + 1} * digest(value{i}(p, m, r, n, x, b, h))" for i in range(len(snippets)))
    play = f"{START}p.bet('field', 1 + ({' + '.join(digests)}) % 499)"
    start = "\n".join([textwrap.dedent(classes), *functions])
    return define(f"{start}def strategy(p):{textwrap.indent(play, '    ')}")


def in_batches(name, cases, label=str):
    """Give a test a few cases at a time, since most of a compilation is the same for them all."""
    cases, size = list(cases), sized(8, 1)
    batches = [cases[at : at + size] for at in range(0, len(cases), size)]
    return pytest.mark.parametrize(name, batches, ids=lambda batch: "; ".join(map(label, batch)))


def sessions_played(strategy, sessions=6, **options):
    """Count the sessions that machine code finishes, all of which must equal the reference's."""
    setup = make_setup(strategy, **{"rolls": 14, "bankroll": 10**5} | options)
    difference, played = compiled_difference(setup, 1, sessions)
    assert difference is None, difference
    return played


# For the snippets.
assert all((bisect, copy, itertools, math, operator, os, statistics, Decimal, Fraction, to_cents))
