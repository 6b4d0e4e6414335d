"""Random strategies, rules and short bankrolls."""

from collections import Counter
from fractions import Fraction
from functools import partial, reduce

import pytest
from hypothesis import given, settings, strategies as st

import crapsim
from crapsim._api.verify import first_difference
from crapsim._engine.jobs import SessionsJob
from crapsim._strategy.progressions import PROGRESSIONS
from crapsim._strategy.session import play_session
from crapsim._strategy.setup import make_setup
from crapsim._table import bets
from crapsim._table.dice.model import next_point
from crapsim._table.limits import Stop
from tests.helpers import sized
from tests.side_bets import side_bets
from tests.strategy.test_player import by_thresholds, five_percent

pytestmark = pytest.mark.filterwarnings("ignore:No session of|.* was read as")
BIASES = [None, None, None, {"faces": [1, 2, 0, 1, 3, 1]}, {"srr": 7.5, "point_only": True}]
SPOTS = [bets.Spot(kind, number) for kind in bets.KINDS for number in bets.NUMBERS.get(kind, (0,))]


def maybe(values):
    return st.none() | values


@st.composite
def entries(draw, house, spot):
    kind = spot.kind
    words = [str(spot), draw(st.integers(5, 30))]
    if kind in bets.TAKES_ODDS:
        words.append(
            draw(
                st.sampled_from(
                    ["odds max", "odds 2x", "odds 7x", "odds 25", "1.5x odds", "odds 3-4-5x", ""]
                )
            )
        )
    if kind in bets.COME:
        words.append(draw(st.sampled_from(["", "limit 1", "limit 2"])))
    if not spot.is_side:
        words.append(draw(st.sampled_from(["", "", "working", "off"])))
    if house.opens(spot) in ("any", "after-seven"):
        timings = ["", "", "point-on", *["come-out"] * (kind not in (*bets.COME, "put"))]
        words.append(draw(st.sampled_from(timings)))
    if kind in (*bets.ON_A_NUMBER, "hard"):
        words.append(draw(st.sampled_from(["", "", "except-point"])))
    words.append(draw(st.just("") | st.sampled_from([*PROGRESSIONS, "on-loss 1-2-5"])))
    return " ".join(map(str, words))


@st.composite
def limits_and_rules(draw, offers_all=False):
    rules = {
        "odds": draw(st.sampled_from(["3-4-5", 2, 10, "2-2-2.5"])),
        "field_12": draw(st.sampled_from([2, 3])),
        "commission": draw(st.sampled_from(["up-front", "on-win", "buy-on-win"])),
        "chip": draw(st.sampled_from([1, 0.25, 0.01])),
        "table_min": draw(maybe(st.just(5))),
        "table_max": draw(maybe(st.integers(20, 90))),
        "hardways_work": draw(st.booleans()),
        "crapless": not offers_all and draw(st.booleans()),
        "commission_rounding": draw(st.sampled_from(["nearest", "down", "up"])),
        "proper_odds": draw(st.booleans()),
        "fire_3": draw(maybe(st.just(6))),
        "bar": draw(st.sampled_from([12, 2])),
        **draw(st.sampled_from([{}, {"hard_4": 7.5, "hard_6": 10}])),
        **draw(st.sampled_from([{}, {"place_4": 1.9, "place_5": "3/2", "place_6": "8/7"}])),
        "side_bets": [draw(side_bets)],
    }
    return {
        "rules": rules,
        "bias": draw(st.sampled_from(BIASES)),
        "bankroll": draw(st.integers(100, 25_000)) / 100,
        "rolls": draw(st.integers(1, 60)),
        "shooters": draw(maybe(st.integers(1, 5))),
        "goal": draw(maybe(st.integers(260, 400))),
        "stop_loss": draw(maybe(st.integers(10, 150))),
        "run_out": draw(st.booleans()),
    }


@st.composite
def sessions(draw):
    options = draw(limits_and_rules())
    house = make_setup("pass 10", rules=options["rules"]).house
    offered = {
        kind: [spot for spot in SPOTS if spot.kind == kind and house.offers(spot)]
        for kind in bets.KINDS
    }
    kinds = [kind for kind in (*bets.TAKES_ODDS, *bets.KINDS) if offered[kind]]
    a_spot = st.sampled_from(kinds).flatmap(lambda kind: st.sampled_from(offered[kind]))
    spots = draw(st.lists(a_spot, min_size=1, max_size=5, unique=True))
    spots += [bets.Spot("mine")] * draw(st.booleans())
    return options | {"strategy": ", ".join(draw(entries(house, spot)) for spot in spots)}


@settings(max_examples=sized(30, 120))
@given(sessions(), st.integers(0, 2**32))
def test_the_kernel_equals_the_reference_on_every_statistic(session, seed):
    assert first_difference(SessionsJob([make_setup(**session)]), seed, 0, 12) is None


@settings(max_examples=sized(25, 100))
@given(sessions(), st.integers(0, 2**32))
def test_cash_is_never_negative_and_the_ledger_balances(session, seed):
    setup, lines = make_setup(**session), []
    totals = play_session(setup, map(tuple, crapsim.roll(2000, seed=seed).tolist()), lines.append)
    net, start = 0, setup.limits.bankroll
    for line in lines:
        cash_at_the_roll = start + net - setup.house.value(line.bets)
        assert 0 <= cash_at_the_roll <= line.cash
        net += sum(decision.net for decision in line.decisions)
        assert net == line.net and net % setup.house.chip == 0
    assert totals["net"] == net and totals["rolls"] == len(lines) and totals["outlay"] <= start
    if lines and lines[-1].running_out:
        assert lines[-1].cash == start + net


def enumerate_dice(setup):
    """Play every sequence of dice on the reference, and return the chance of each ending."""
    by_faces = any(word in setup.strategy.text for word in ("hard", "hop", "mine"))
    endings, sequences = Counter(), [((), Fraction(1))]
    while sequences:
        rolls, chance = sequences.pop()
        totals = play_session(setup, iter(rolls))
        if totals["stop"]:
            endings[totals["net"], Stop(totals["stop"]), totals["rolls"]] += chance
        else:
            point = reduce(partial(next_point, setup.house.points), map(sum, rolls), 0)
            kinds = setup.dice.kinds(point, by_faces).items()
            sequences += [((*rolls, roll), chance * share) for roll, share in kinds if share]
    return endings


def assert_solver_equals_enumeration(session):
    solution, nets, stops, rolls = crapsim.exact.sessions(**session), Counter(), Counter(), 0
    for (net, stop, length), chance in enumerate_dice(make_setup(**session)).items():
        nets[net / 100] += chance
        stops[str(stop)] += chance
        rolls += length * chance
    assert dict(zip(solution.net, solution.probability, strict=True)) == pytest.approx(
        nets, abs=1e-13
    )
    assert {k: p for k, p in solution.stop_reasons.items() if p} == pytest.approx(stops, abs=1e-13)
    assert solution.mean_rolls == pytest.approx(rolls, abs=1e-12)


@settings(max_examples=sized(15, 40))
@given(sessions(), st.integers(1, 2))
def test_the_solver_equals_enumeration_for_random_sessions(session, rolls):
    assert_solver_equals_enumeration(session | {"rolls": rolls, "run_out": False})


@pytest.mark.parametrize(
    ("strategy", "limits"),
    [
        ("three-point-molly", {"bankroll": 47, "rolls": sized(3, 4)}),
        (
            "pass 5 labouchere, field 5 martingale",
            {"bankroll": 40, "rolls": sized(3, 4), "goal": 75, "shooters": 1},
        ),
        (
            "dont-pass 10 odds 2x, hard 6 3, buy 4 20",
            {"bankroll": 45, "rolls": sized(2, 3), "stop_loss": 25},
        ),
        (
            crapsim.Bet("place 6", 6) + five_percent + by_thresholds,
            {"bankroll": 100, "rolls": sized(2, 3)},
        ),
    ],
)
def test_the_solver_equals_enumeration_up_to_four_rolls(strategy, limits):
    assert_solver_equals_enumeration({"strategy": strategy, **limits, "run_out": False})
