import functools
import itertools
import math
import random
from dataclasses import dataclass

import numpy as np
import pytest

import crapsim
from crapsim import Bet
from crapsim._api.verify import first_difference
from crapsim._engine.jobs import SessionsJob
from crapsim._strategy.setup import make_setup
from tests.helpers import MOLLY, layouts, ledger, sized


def test_what_the_player_sees():
    seen = []

    def watch(p):
        p.keep("pass 10 odds 1x, field 5")
        seen.append(
            (
                p.point,
                p.roll,
                p.dice,
                p.new_shooter,
                p.won(),
                p.lost("field"),
                p.cash + 0,
                p.bankroll + 0,
                p.net + 0,
            )
        )
        assert (p.buy_in, p.goal, p.rules.chip, p.bets) == (100, 500, 1, {"field": 5, "pass": 10})
        assert p.odds_on("pass") == (10 if p.point else 0)

    ledger(watch, "3-1 4-3", bankroll=100, goal=500)
    assert seen == [
        (None, None, None, True, 0, 0, 85, 100, 0),
        (4, 4, (1, 3), False, 5, 0, 80, 105, 5),
        (None, 7, (3, 4), True, 0, 5, 65, 80, -20),
    ]


def test_press_reduce_switch_take_down_and_leave():
    def fiddle(p):
        step = p.memory["step"] = p.memory.get("step", 0) + 1
        [
            lambda: p.bet("place 6", 12),
            lambda: p.switch("place", "working"),
            lambda: p.press("place 6"),
            lambda: p.press("place 6", 6),
            lambda: p.switch("place 6", "off"),
            lambda: (p.switch("place 6", "on"), p.bet("place 6", 6)),
            lambda: p.take_down("place"),
            p.leave,
        ][step - 1]()

    dice = "1-1 3-3 3-3 2-2 3-3 3-3 3-3 3-3"
    assert [up.get("place 6") for up in layouts(fiddle, dice)] == [12, 12, 24, 30, 30, 6, None]
    played = ledger(fiddle, dice)
    assert (played["net"], played["stop"]) == (14 + 28 + 7, "left")


def test_reducing_a_dont_bet_reduces_its_odds():
    def shrink(p):
        p.keep("dont-pass 10 odds max")
        if p.roll == 9:
            p.bet("dont-pass", 5)

    assert ledger(shrink, "2-2 4-5 3-4")["rolls"][2]["bets"] == [
        {"bet": "dont-pass", "stake": 5, "odds": 30}
    ]


def molly(p):
    if p.can_bet("pass"):
        p.bet("pass", 10)
    elif p.stake("pass"):
        p.odds("pass", "2x")
    if p.point and p.count("come") < 2:
        p.bet("come", 10)
    p.odds("come", "2x")


def test_a_function_plays_as_its_list_does():
    by_function, by_list = (
        crapsim.simulate_sessions(s, sized(300, 3000), bankroll=120, rolls=50, seed=1, keep=True)
        for s in (molly, MOLLY)
    )
    assert all(
        np.array_equal(by_function.trials[name], column) for name, column in by_list.trials.items()
    )


def five_percent(p):
    if not p.point:
        p.bet("pass", max(1, math.floor(0.05 * p.bankroll)))


def by_thresholds(p):
    p.bet("field", 15 if p.cash >= 90.5 else 10 if p.net < -20 else 5)
    if p.net == 35 or 150 < p.bankroll:  # noqa: SIM300
        p.leave()


def remembers_money(p):
    p.memory["best"] = max(p.memory.get("best", 0), p.net)
    p.memory["rolls"] = (*p.memory.get("rolls", ()), p.dice)[-1:]
    p.bet("place 8", 6 if p.net > p.memory["best"] - 10 else 12)


def tells_true_from_one(p):
    if p.roll in (6, 7):
        p.memory["last"] = True if p.roll == 7 else 1
    p.bet("field", 10 if p.memory.get("last") is True else 5)


def swallows_everything(p):
    try:
        p.bet("hard 6" if p.roll == 6 else "field", 5)
    except:  # noqa: E722
        p.bet("field", 50)


@dataclass(frozen=True)
class Configured:
    stake: int

    def __call__(self, p):
        p.bet("small", self.stake) if p.can_bet("small") else p.take_down("big")


@pytest.mark.parametrize(
    "strategy",
    [
        five_percent,
        by_thresholds,
        remembers_money,
        tells_true_from_one,
        swallows_everything,
        Configured(2),
        Bet("lay 4", 20) + by_thresholds + five_percent + functools.partial(molly),
    ],
)
def test_functions_run_on_the_kernel_as_on_the_reference(strategy):
    job = SessionsJob([make_setup(strategy, bankroll=100, rolls=40)])
    assert first_difference(job, 1, 0, sized(30, 100)) is None


def test_comparing_money_costs_no_states():
    def cautious(p):
        p.keep("pass 10" if p.net > -50 else "pass 5")

    job = SessionsJob([make_setup(cautious, rolls=300)])
    job.run(1, 0, 2000, keep=False)
    assert job.engines[0].tables.fills < 200


def counts_out_of_sight(stakes, p):
    p.bet("field", next(stakes))


def counts_in_a_closure(limit):
    calls = []

    def strategy(p):
        calls.append(1)
        p.bet("field", 5 if len(calls) < limit else 10)

    return strategy


@pytest.mark.parametrize("solve", [False, True])
@pytest.mark.parametrize(
    "make",
    [
        lambda: counts_in_a_closure(3),
        lambda: counts_in_a_closure(10**9),
        lambda: lambda p: p.bet("field", 5 if random.random() < 0.999999 else 10),
        lambda: lambda p: p.bet("field", 5 if np.random.default_rng().random() < 0.999999 else 10),
        lambda: lambda p, draw=random.random: p.bet("field", 5 if draw() < 0.999999 else 10),
        lambda: functools.partial(counts_out_of_sight, itertools.cycle([5, 5, 5, 10])),
    ],
)
def test_an_impure_function_is_refused(make, solve):
    play = (
        crapsim.exact.sessions
        if solve
        else functools.partial(crapsim.simulate_sessions, n=100, seed=1)
    )
    with pytest.raises(ValueError, match="not a pure function.*player.memory"):
        play(make(), rolls=20)


@pytest.mark.parametrize(
    ("strategy", "hint"),
    [
        (lambda p: p.bet("come", 10), "only while a point is on; ask player.can_bet"),
        (lambda p: p.bet("pass", 20 if p.point else 10), "only while the point is off"),
        (lambda p: p.bet("dont-pass", 20 if p.point else 10), "only while the point is off"),
        (lambda p: p.bet("pass", 0 if p.point else 10), "contract"),
        (lambda p: p.bet("fire", 1 if p.new_shooter else 0), "contract"),
        (lambda p: p.bet("come 6", 10), "in the box"),
        (lambda p: p.bet("place", 10), "needs a number"),
        (lambda p: p.bet("plaice 6", 12), "did you mean 'place'"),
        (lambda p: p.bet("field", 2.5), "round it"),
        (lambda p: p.bet("field", -5), "amount must be"),
        (lambda p: p.odds("pass", "2x"), "has a number"),
        (lambda p: p.press("place 6"), "no place 6 bet"),
        (lambda p: p.keep("pass 10 paroli"), "with \\+"),
        (lambda p: p.bankroll > 5, "unlimited"),
        (lambda p: p.memory.update(seen=object()), "tuples"),
        (lambda p: "pass 10", "return nothing"),
        (lambda p: 1 / 0, r"test_player.py, line \d+\): ZeroDivisionError"),
        (lambda p: setattr(p, "hits", 1), "player.memory"),
        (lambda: None, "one argument"),
    ],
)
def test_an_illegal_move_says_what_to_change(strategy, hint):
    with pytest.raises((ValueError, TypeError), match=hint):
        crapsim.simulate_sessions(strategy, 50, rolls=20, seed=1)


@pytest.mark.parametrize(
    ("name", "dice", "last"),
    [
        ("press-and-regress", "2-2 3-3 4-5", {"place 6": 24, "place 8": 12}),
        ("press-and-regress", "2-2 3-3 3-3 4-5", {"place 6": 12, "place 8": 12}),
        ("pass-place-6-8", "3-3 4-5", {"pass": 10, "place 8": 12}),
        ("pass-place-6-8-move", "3-3 4-5", {"pass": 10, "place 5": 10, "place 8": 12}),
        (
            "place-6-8-2-come",
            "3-3 4-4 1-1",
            {"pass": 10, "come 8": 10, "place 5": 10, "place 9": 10},
        ),
        ("iron-cross-pass", "2-3 1-1", {"pass": 10, "field": 10, "place 6": 24, "place 8": 24}),
        ("hammerlock", "2-2 1-1", {"pass": 10, "dont-pass": 10, "place 6": 24, "place 8": 24}),
        ("hammerlock", "2-2 3-3 2-3 1-1", {"pass": 10, "dont-pass": 10}),
        ("risk-12", "2-2 1-1", {"pass": 10, "place 6": 12, "place 8": 12}),
        ("risk-12", "3-3 1-1", {"pass": 10}),
        ("squeeze-play", "2-2 1-1", {"place 5": 15, "place 6": 18, "place 8": 18, "place 9": 15}),
        (
            "squeeze-play",
            "2-2 3-3 3-3 1-1",
            {
                f"place {n}": s
                for n, s in zip((4, 5, 6, 8, 9, 10), (10, 20, 24, 24, 20, 10), strict=True)
            },
        ),
        ("dice-doctor", "2-2 2-2 2-2", {"field": 15}),
        ("bold-play", "1-1", {"pass": 100}),
    ],
)
def test_catalogue_strategies_do_what_they_say(name, dice, last):
    assert layouts(name, dice)[-1] == last


def test_bold_play_stakes_what_the_goal_needs():
    assert [
        up["pass"] for up in layouts("bold-play", "3-4 1-1 3-4 3-4", bankroll=30, goal=100)
    ] == [30, 40, 20, 40]
