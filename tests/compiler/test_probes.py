"""The corners of Python: machine code is right, or leaves the session, or there is none."""

import pytest

from crapsim._compiler.frontend.values import NotCompilable
from crapsim._compiler.step import compile_session
from crapsim._strategy.setup import make_setup
from tests.compiler.probes import ABANDONED, CLASSES, COMPILED, REFUSED
from tests.compiler.probing import in_batches, sessions_played, strategy_of


@in_batches("names", COMPILED)
def test_a_probe_that_compiles_gives_what_python_does(names):
    assert sessions_played(strategy_of([COMPILED[name] for name in names], CLASSES)) == 6


@pytest.mark.parametrize("name", ABANDONED)
def test_a_probe_leaves_the_sessions_that_it_is_not_sure_of(name):
    assert 0 < sessions_played(strategy_of(ABANDONED[name], CLASSES), 20, rolls=4) < 20


@pytest.mark.parametrize("name", REFUSED)
def test_a_probe_is_refused_with_its_line(name):
    with pytest.raises(NotCompilable, match=r"\(<probe>, line \d+\): "):
        compile_session(make_setup(strategy_of(REFUSED[name], CLASSES), rolls=5), 16)
