"""Every row of the front end's list, against Python."""

import dis
import inspect
import warnings
from types import CodeType

import pytest

import crapsim
from crapsim._compiler.frontend.bytecode import _SAME_AS, decode
from crapsim._compiler.frontend.calls import Interpreter
from crapsim._compiler.frontend.frame import Frame
from crapsim._compiler.frontend.instructions import Instructions
from crapsim._compiler.frontend.kinds import Kind
from crapsim._compiler.frontend.modelled import ROWS, key_of
from crapsim._compiler.frontend.values import DeadPath
from tests.compiler import probing
from tests.compiler.examples import EXAMPLES, PLAYER
from tests.compiler.probes import ABANDONED, CLASSES, COMPILED
from tests.compiler.probing import as_function, in_batches, sessions_played, strategy_of


@pytest.fixture
def applied(monkeypatch):
    """The rows that have given a result or raised the user's error, with their functions."""
    used, apply = set(), Interpreter.apply

    def noting(self, row, function, *rest):
        try:
            result = apply(self, row, function, *rest)
        except DeadPath:
            used.add((row.name, key_of(function)))
            raise
        used.add((row.name, key_of(function)))
        return result

    monkeypatch.setattr(Interpreter, "apply", noting)
    return used


def test_every_row_and_every_member_of_the_player_has_an_example():
    assert sorted(row.name for row in ROWS) == sorted(EXAMPLES)
    members = {name.partition(".")[0].partition("(")[0] for name in PLAYER}
    assert members == {name for name in dir(crapsim.Player) if not name.startswith("_")}


@in_batches("rows", ROWS, lambda row: row.name)
def test_a_row_gives_what_python_does(rows, applied):
    assert sessions_played(strategy_of([EXAMPLES[row.name] for row in rows])) == 6
    for row in rows:
        unused = [each for each in row.functions if (row.name, key_of(each)) not in applied]
        assert not unused if row.model else len(unused) < len(row.functions), row.name


@pytest.mark.parametrize("name", PLAYER)
def test_the_player_gives_what_the_reference_does(name):
    assert sessions_played(strategy_of(PLAYER[name]), rules={"chip": 0.25}, rolls=25) == 6


def test_every_kind_of_value_is_taken_by_some_row():
    taken = {kind for row in ROWS for kinds in row.takes if kinds is not Kind.ANY for kind in kinds}
    # These are only looked into, by `getattr`.
    assert set(Kind) - taken == {Kind.MODULE, Kind.ERROR, Kind.UNKNOWN}


def test_every_instruction_that_this_python_has_is_in_some_example():
    def instructions(code):
        inner = (each for each in code.co_consts if isinstance(each, CodeType))
        return {op.name for op in decode(code, "").ops}.union(*map(instructions, inner))

    snippets = (*EXAMPLES.values(), *COMPILED.values(), *ABANDONED.values())
    sources = [CLASSES, inspect.getsource(probing), *map(as_function, snippets)]
    with warnings.catch_warnings(action="ignore"):
        used = set().union(*(instructions(compile(source, "", "exec")) for source in sources))
    modelled = {name.upper().lstrip("_") for name in (*vars(Instructions), *vars(Frame))}
    assert not modelled.intersection(dis.opmap) - used - set(_SAME_AS) - {"JUMP"}
