"""Strategies that share one program play just as each does alone."""

import dataclasses
import itertools
import math
from functools import cache, partial

import numpy as np
import pytest

import crapsim
from crapsim._compiler.frontend.values import NotCompilable
from crapsim._compiler.inputs import families_of
from crapsim._compiler.ir.ops import Op
from crapsim._compiler.step import compile_session
from crapsim._engine.compiled import variants
from crapsim._engine.family import SharedEngine
from crapsim._engine.play import SessionEngine
from crapsim._strategy import statistics as s
from crapsim._strategy.session import play_session
from crapsim._strategy.setup import make_setup
from tests.helpers import sized

NIGHT = {"bankroll": 400, "rolls": 30}
FIRST_LIST = [1]


def setups(make, *ranges):
    return [make(*values) for values in itertools.product(*ranges)]


def mixed(player, share, places, numbers, window):
    seen = player.memory["seen"] = [*player.memory.get("seen", []), player.roll][-window:]
    if not player.point:
        player.bet("pass", max(5, int(player.cash * share)))
    for number in numbers if places and 7 not in seen else ():
        player.bet(f"place {number}", 30)
    if player.bankroll > player.goal - 50:
        player.leave()


def climbs(player, ladder):
    line = player.memory["line"] = player.memory.get("line", [])[1:] or ladder
    player.bet("field", line[0] + ladder[-bool(player.lost())])


def sine(player, turn, stake):
    player.bet("field", stake + (math.atan(turn * 1.5) > 1))


FAMILIES = {
    "limits": lambda: setups(
        lambda cash, gain, loss, rolls, rounds: make_setup(
            "pass 30", bankroll=cash, goal=cash + gain, stop_loss=loss, rolls=rolls, rounds=rounds
        ),
        *((60.5, 200.5), (30, 90), (40, 120), (9, 40), (3, 8)),
    ),
    "progressions": lambda: setups(
        lambda a, odds, k: make_setup(
            f"pass {a} on-win 2-3 odds ${odds}, come {a} fibonacci limit {k}", **NIGHT
        ),
        *((5, 10), (10, 25), (1, 2)),
    ),
    "multiples": lambda: setups(
        lambda when, a, b: make_setup(f"field 5 on-{when} {a}-1.5-{b}", **NIGHT),
        *(("win", "loss"), (1, 2), (3, 6)),
    ),
    "lists": lambda: setups(
        lambda *stakes: make_setup(partial(climbs, ladder=list(stakes)), **NIGHT), (5, 7), (9, 30)
    ),
    "steps": lambda: setups(
        lambda a, net, k: make_setup(
            f"place 6 {6 * a} for {k} hits then field {a} once down ${net}, pass 5",
            **NIGHT,
            rules={"chip": 0.25},
            by_bet=True,
        ),
        *((1, 3), (4.9, 20), (1, 2)),
    ),
    "arguments": lambda: setups(
        lambda goal, *own: make_setup(
            partial(mixed, **dict(zip(("share", "places", "numbers", "window"), own, strict=True))),
            **NIGHT,
            goal=goal,
        ),
        *((500, 600), (0.02, 0.05), (True, False), ((6, 8), (5, 9)), (1, 3)),
    ),
    "overflow": lambda: setups(
        lambda a: make_setup(f"field {a} martingale", rolls=30), (1, 50, 2000)
    ),
    "units": lambda: setups(lambda x: make_setup("press-and-regress", unit=x, **NIGHT), (5, 25)),
}


def engine_for(members):
    own = cache(lambda index: SessionEngine(members[index]))
    return SharedEngine(own, lambda _: families_of(enumerate(members))), own


def assert_as_the_reference(engine, members, sessions):
    for index, setup in enumerate(members):
        totals = np.zeros((s.TOTALS, sessions), np.int64)
        engine.play(index, 1, 0, totals, lambda: None, sessions)
        for session, found in enumerate(totals.T.tolist()):
            assert s.totals_of(found) == play_session(setup, setup.session_rolls(1, session))


@pytest.mark.parametrize("name", FAMILIES)
def test_one_program_plays_every_member_as_the_reference_does(name, monkeypatch):
    engine, _ = engine_for(members := FAMILIES[name]())
    assert len(families_of(enumerate(members))) == 1
    monkeypatch.setattr(SessionEngine, "play_some", lambda *_: pytest.fail("it played alone"))
    assert_as_the_reference(engine, members, sized(40, 400) // len(members) + 2)


def test_inputs_reach_the_code_of_each_processor(processor):
    members = FAMILIES["overflow"]()[:2]
    assert_as_the_reference(engine_for(members)[0], members, 3)


@pytest.mark.parametrize(
    "other",
    [
        make_setup("pass 10 odds 3x", **NIGHT),
        make_setup("pass 10 odds 2x paroli", **NIGHT),
        make_setup("pass 10 odds 2x", **NIGHT, goal=500),
        make_setup("pass 10 odds 2x", **NIGHT, run_out=False),
        make_setup("pass 10 odds 2x", **NIGHT, rules={"table_max": 50}),
        make_setup("pass 10 odds 2x", **NIGHT, bias={"srr": 7}),
        make_setup("pass 10 odds 2x", **NIGHT, by_bet=True),
        make_setup("pass 10 odds 2x", bankroll=400.5, rolls=30),
    ],
)
def test_any_other_difference_starts_another_family(other):
    assert len(families_of(enumerate([make_setup("pass 10 odds 2x", **NIGHT), other]))) == 2


def test_arguments_of_other_types_are_kept_apart():
    values = 1, 2, 1.0, True, "1", None, [1], [2], (1,), (2,), (1, 2), math.inf, 10**30
    members = [make_setup(partial(sine, turn=x, stake=5), rolls=1) for x in values]
    shared = [x.members.tolist() for x in families_of(enumerate(members)) if len(x.members) > 1]
    assert shared == [[0, 1], [6, 7], [8, 9]]


@pytest.mark.parametrize("use", [lambda x: x.append(1), lambda x: x is FIRST_LIST])
def test_no_shared_code_changes_a_list_or_asks_which_one_it_is(use):
    def strategy(player, stakes):
        player.bet("field", 5 + bool(player.roll == 12 and use(stakes)))

    members = [make_setup(partial(strategy, stakes=x), rolls=9) for x in (FIRST_LIST, [2])]
    (family,) = families_of(enumerate(members))
    with pytest.raises(NotCompilable):
        compile_session(members[0], 16, family=family)


def test_an_argument_that_cannot_be_an_input_divides_the_family():
    members = setups(
        lambda a, b: make_setup(partial(sine, turn=a, stake=b), rolls=9), (0.5, 2.5), (5, 7, 9)
    )
    engine, _ = engine_for(members)
    assert_as_the_reference(engine, members, 3)
    groups = {tuple(shared.family.members) for shared, _ in engine._places.values()}
    assert groups == {(0, 1, 2), (3, 4, 5)}


def test_a_window_that_outgrows_short_lists_divides_the_family():
    def recent(player, window, stake):
        seen = player.memory["seen"] = [*player.memory.get("seen", []), player.roll == 7][-window:]
        player.bet("field", stake * any(seen))

    members = setups(
        lambda a, b: make_setup(partial(recent, window=a, stake=b), rolls=9), (2, 17), (5, 7)
    )
    engine, _ = engine_for(members)
    assert_as_the_reference(engine, members[:2], 2)
    assert {tuple(x.family.members) for x, _ in engine._places.values()} == {(0, 1), (2, 3)}


def test_code_that_is_wrong_for_one_member_is_not_used(monkeypatch):
    def rare(player, kind):
        player.bet("field", 23 if kind == 5 and player.lost() else 5)

    def with_a_wrong_stake(setup, capacity, check, family):
        made = compile_session(setup, capacity, check, family)
        steps = [
            x._replace(value=25) if family and x.op is Op.CONST and x.value == 23 else x
            for x in made.program.instructions
        ]
        program = dataclasses.replace(made.program, instructions=tuple(steps))
        return dataclasses.replace(made, program=program)

    monkeypatch.setattr(variants, "compile_session", with_a_wrong_stake)
    members = [make_setup(partial(rare, kind=kind), rolls=9) for kind in range(20)]
    assert_as_the_reference(engine := engine_for(members)[0], members, 1)
    assert "failed its check" in engine.notices()[0]


def test_compare_compiles_a_family_once(monkeypatch):
    def scaled(player, stake):
        player.bet("field", stake * (1 + bool(player.lost())))

    compiled = []
    monkeypatch.setattr(
        variants, "compile_session", lambda *x: compiled.append(x) or compile_session(*x)
    )
    strategies = [partial(scaled, stake=stake) for stake in (5, 10, 15)]
    options = {"bankroll": 100, "rolls": 20, "seed": 1, "by_bet": True}
    together = crapsim.compare([*strategies, "pass 5"], 2000, **options)
    assert len(compiled) == 1
    for strategy, result in zip(strategies, together.strategies, strict=False):
        assert result == crapsim.simulate_sessions(strategy, 2000, **options)
