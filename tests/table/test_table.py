import json
from fractions import Fraction

import pytest

import crapsim
from crapsim import Bet, Rules
from tests.helpers import DATA, faces, layouts, ledger

CASES = [json.loads(line) for line in (DATA / "ledger.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("case", CASES, ids=[case["why"] for case in CASES])
def test_ledger_cases(case):
    options = {key: value for key, value in case.items() if key not in ("why", "net")}
    assert ledger(**options)["net"] == case["net"]


@pytest.mark.parametrize(
    ("strategy", "dice", "rules", "net"),
    [
        ("place-lose 5 8", "3-4", {}, 5),
        ("place-lose 6 5", "3-3", {}, -5),
        ("place 6 12 working", "3-3", {}, 14),
        ("lay 4 40 off", "3-4", {}, 0),
        ("hard 8 5", "4-4", {}, 0),
        ("hard 8 5", "4-4", {"hardways_work": True}, 45),
        ("hard 8 5 off", "4-4", {"hardways_work": True}, 0),
        ("come 10 odds 20 limit 1 working", "1-3 2-4 1-3 3-4", {}, -30),
        ("dont-come 10 odds 12 limit 1 off", "1-3 2-4 1-3 3-4", {}, 10),
        ("dont-pass 10 odds 2x", "2-3 3-4", {}, 30),
        ("dont-pass 10 odds max", "2-4 3-4", {"odds": 10}, 110),
        ("pass 5 odds 1x", "2-3 2-3", {}, 12),
        ("pass 10 odds max", "2-3 2-3", {"table_max": 10}, 70),
        ("pass 10 odds max", "2-3 2-3", {"odds": 0}, 10),
        ("buy 4 30 working", "2-2", {}, 58),
        ("buy 4 29 working", "2-2", {}, 57),
        ("buy 4 5 working", "2-2", {}, 9),
        ("buy 4 25 working", "2-2", {"chip": 0.25}, 48.75),
        ("lay 4 40", "2-2", {"commission": "on-win"}, -40),
        ("horn 5", "6-6", {}, 33),
        ("horn 1", "1-2", {"chip": 0.25}, 3),
        ("world 5", "3-4", {}, 0),
        ("world 5", "3-4", {"any_seven": 3}, -1),
        ("c-and-e 3", "5-6 1-1", {}, 30),
        ("hop 3-2 1", "2-3 1-4", {}, 14),
        ("hop 2-2 1", "2-2", {"hop_pair": 33}, 33),
        ("any-craps 2", "1-1", {"any_craps": 7.5}, 15),
        ("horn 4, field 10", "5-6", {"table_min": 10}, 22),
        ("fire 1", "2-2 2-2 2-3 2-3 3-3 3-3 4-4 4-4 4-5 4-5 5-5 5-5 2-2 3-4", {}, 999),
        ("fire 1", "1-1 1-1 2-2 2-2 2-3 2-3 3-3 3-3 4-4 3-4", {"crapless": True}, -1),
        ("all 1", "1-1 1-2 2-2 2-3 3-3 4-4 4-5 5-5 5-6 6-6", {"all": 175}, 175),
        ("place 2 2, place 3 4", "2-2 1-1 1-2", {"crapless": True}, 22),
        ("pass 10 odds max", "6-6 6-6", {"crapless": True}, 70),
        ("dont-pass 10", "1-1 6-6 6-6", {"bar": 2}, 20),
        ("dont-come 10", "2-2 1-1 6-6 6-6", {"bar": 2}, 20),
        ("buy 4 20, lay 10 40", "3-3 2-2 5-5 3-4", {"commission": "buy-on-win"}, -3),
        ("pass 10 odds max", "2-2 2-2 2-3 2-3 3-3 3-3", {"odds": "2-2-2.5"}, 130),
        ("dont-pass 10 odds max", "3-3 3-4", {"odds": "2x-2x-2.5x"}, 35),
        ("hard 10 2 working, hard 8 2 working", "5-5 4-4", {"hard_4": 7.5, "hard_6": 10}, 35),
        ("place 10 10 working", "5-5", {"place_4": 1.9}, 19),
        (
            "place 9 10 working, place 8 10 working",
            "4-5 4-4",
            {"place_5": "3/2", "place_6": 1.1},
            26,
        ),
    ],
)
def test_payouts(strategy, dice, rules, net):
    assert ledger(strategy, dice, rules=rules)["net"] == net


@pytest.mark.parametrize(
    ("bet", "rules", "edge"),
    [
        ("dont-pass 10", {"bar": 2}, "3/220"),
        ("buy 4 20", {"commission": "buy-on-win"}, "1/60"),
        ("lay 4 40", {"commission": "buy-on-win"}, "1/41"),
        ("pass 10 odds max", {"odds": "2-2-2.5"}, "14/2447.5"),
        ("hard 10 2", {"hard_4": 7.5}, "1/18"),
        ("hard 6 1", {"hard_6": 8}, "2/11"),
        ("place 4 10", {"place_4": 1.9}, "1/30"),
        ("place 8 6", {"place_6": 7 / 6}, "1/66"),
    ],
)
def test_edges_under_house_rules(bet, rules, edge):
    lost, wagered = map(Fraction, edge.split("/"))
    assert crapsim.exact.edge(bet, rules=rules).edge == lost / wagered


WIN, LOSE = "3-4 ", "1-1 "


@pytest.mark.parametrize(
    ("progression", "results", "stakes"),
    [
        ("martingale", "LLWL", [10, 20, 40, 10, 20]),
        ("grand-martingale", "LLW", [10, 30, 70, 10]),
        ("paroli", "WWWWL", [10, 20, 40, 10, 20, 10]),
        ("1-3-2-6", "WWWWWL", [10, 30, 20, 60, 10, 30, 10]),
        ("dalembert", "WLLW", [10, 10, 20, 30, 20]),
        ("reverse-dalembert", "LWWL", [10, 10, 20, 30, 20]),
        ("fibonacci", "LLLLWWW", [10, 10, 20, 30, 50, 20, 10, 10]),
        ("labouchere", "LWWWW", [40, 50, 50, 40, 20, 40]),
        ("oscars-grind", "LLLWWWL", [10, 10, 10, 10, 20, 10, 10, 10]),
        ("full-press", "WWL", [10, 20, 40, 10]),
        ("half-press", "WWL", [10, 15, 22, 10]),
        ("press-and-pull", "WWWWLW", [10, 20, 20, 40, 40, 10, 20]),
        ("on-win 1-1.5-4", "WWWWL", [10, 15, 40, 10, 15, 10]),
        ("on-loss 2-3", "LLLW", [20, 30, 20, 30, 20]),
    ],
)
def test_progressions(progression, results, stakes):
    dice = "".join(WIN if result == "W" else LOSE for result in results) + WIN
    assert [up["pass"] for up in layouts(f"pass 10 {progression}", dice)] == stakes


def test_a_press_is_rounded_to_pay_in_full():
    assert [up["place 6"] for up in layouts("place 6 12 full-press working", "3-3 " * 4)] == [
        12,
        24,
        48,
        102,
    ]


def test_a_push_changes_nothing():
    assert [up["dont-pass"] for up in layouts("dont-pass 10 martingale", "3-4 6-6 3-4 3-4")] == [
        10,
        20,
        20,
        40,
    ]


def test_a_clipped_step_count_stops_rising():
    played = layouts("pass 10 fibonacci", LOSE * 8 + WIN * 2, rules={"table_max": 25})
    assert [up["pass"] for up in played] == [10, 10, 20, 25, 25, 25, 25, 25, 25, 10]


def test_come_bets_share_a_progression_and_odds_follow_the_raised_bet():
    rolls = ledger("come 10 odds 1x martingale", "2-2 1-1 3-3 4-4")["rolls"]
    assert rolls[3]["bets"] == [
        {"bet": "come", "stake": 20, "odds": 0},
        {"bet": "come 6", "stake": 20, "odds": 20},
    ]


def test_a_raised_stake_falls_to_the_cash_left_but_not_below_its_base():
    played = ledger("pass 10 martingale", LOSE * 4, bankroll=55)
    assert [roll["bets"][0]["stake"] for roll in played["rolls"]] == [10, 20, 25]
    assert (played["reduced"], played["stop"]) == (1, "ruin")
    assert ledger("pass 10 martingale", LOSE * 4, bankroll=39)["net"] == -30


def test_bets_are_funded_in_order_and_odds_are_topped_up():
    played = ledger("pass 10 odds 3x, field 10, place 6 6", "2-2 4-5 4-5 4-5", bankroll=25)
    assert [roll["bets"][0]["odds"] for roll in played["rolls"]] == [0, 20, 20, 20]
    played = ledger("field 10, pass 10 odds 3x", "2-2 4-5 4-5 4-5", bankroll=25)
    assert [roll["bets"][1]["odds"] for roll in played["rolls"]] == [0, 10, 20, 30]
    assert (played["reduced"], played["skipped"]) == (2, 0)


def test_clips_are_counted():
    assert ledger("pass 10 odds 5x", "2-2 4-5 4-5")["clipped"] == 1
    assert ledger("field 50", "2-2 4-5", rules={"table_max": 20}, rolls=2)["clipped"] == 2


@pytest.mark.parametrize(
    ("dice", "limits", "stop", "rolls", "net"),
    [
        (WIN * 3, {"bankroll": 50, "goal": 70, "rolls": 2}, "goal", 2, 20),
        (LOSE * 3, {"bankroll": 20, "stop_loss": 20, "rolls": 2}, "ruin", 2, -20),
        (LOSE * 3, {"stop_loss": 15, "rolls": 2}, "stop_loss", 2, -20),
        ("3-4 2-2 3-4 3-4", {"shooters": 1, "rolls": 3}, "shooters", 3, 0),
        ("2-2 4-5 2-2 3-4", {"rolls": 1}, "rolls", 3, 10),
        ("2-2 4-5 2-2 3-4", {"rolls": 1, "run_out": False}, "rolls", 1, 0),
        ("2-2 4-5", {"bankroll": 10}, None, 2, 0),
    ],
)
def test_stop_rules_in_their_order(dice, limits, stop, rolls, net):
    played = ledger("pass 10", dice, **limits)
    assert (played["stop"], played["total_rolls"], played["net"]) == (stop, rolls, net)


def test_the_run_out_adds_no_money_and_refunds_commission():
    played = ledger("pass 10 odds 2x, buy 10 20", "2-2 5-5 2-2", rolls=1, bankroll=100)
    assert played["rolls"][1]["bets"] == [{"bet": "pass", "stake": 10, "odds": 0}]
    assert played["rolls"][-1]["cash"] == 110


def test_no_bet_is_counted_for_a_roll_that_never_comes():
    played = ledger("pass 10 martingale, place 6 12", LOSE, bankroll=30, rules={"table_max": 15})
    assert [played[name] for name in ("outlay", "skipped", "reduced", "clipped")] == [22, 0, 0, 0]


def test_a_point_on_winner_waits_for_the_next_point():
    played = layouts("big 6 10 point-on reverse-dalembert", "3-3 3-3 3-4 2-2 2-2")
    assert [up.get("big 6") for up in played] == [None, 10, None, None, 20]


def test_statistics_of_a_session():
    played = ledger("pass 10 odds 2x", "3-4 2-2 3-4 1-1 3-4", rolls=5)
    assert [played[name] for name in ("net", "wagered", "drawdown", "outlay")] == [-20, 60, 40, 40]


def test_totals_serve_every_bet_but_those_on_faces():
    assert crapsim.replay("field 5, horn 4", dice=[12]).net == 37
    for bet in ("hard 8 5", "hop 2-3 1"):
        with pytest.raises(ValueError, match="needs the faces"):
            crapsim.replay(bet, dice=[8])


def test_the_ledger_reads():
    text = str(crapsim.replay("pass 10 odds 1x", dice=faces("1-3 1-3 6-6"), bankroll=50, rolls=2))
    assert "2 1-3 4 $80 +$30 pass $10 odds $10 pass wins $30" in " ".join(text.split())
    assert "1 recorded roll went unused" in text


@pytest.mark.parametrize(
    ("strategy", "text"),
    [
        ("  Don't  Pass $10 ODDS 2X ,place 6 $1,200,", "dont-pass 10 odds 2x, place 6 1200"),
        (
            "any seven 1; C and E 2 + don\u2019t come 5.00 limit 1",
            "any-seven 1, c-and-e 2, dont-come 5 limit 1",
        ),
        ("place 6 8, field 5 point on d'Alembert", "place 6 8, field 5 point-on dalembert"),
        ("Iron Cross, place-6-8-move 15", "iron-cross, place-6-8-move 15"),
        (
            "field 5" + Bet("come", 5, odds=7, limit=2, working=True),
            "field 5, come 5 odds 7 limit 2 working",
        ),
        (Bet("hop 3-2", 1, point_on=True, progression=[1, 2.5]), "hop 2-3 1 point-on on-win 1-2.5"),
    ],
)
def test_ways_to_write_a_strategy(strategy, text):
    assert ledger(strategy, "3-4")["settings"]["strategy"] == text


@pytest.mark.parametrize(
    ("name", "bets"),
    [
        ("three-point-molly", "pass 15 odds max, come 15 odds max limit 2"),
        ("three-point-dolly", "dont-pass 15 odds max, dont-come 15 odds max limit 2"),
        ("iron-cross", "field 15 point-on, place 5 15, place 6 18, place 8 18"),
    ],
)
def test_the_fixed_catalogue_names(name, bets):
    options = {"seed": 1, "rolls": 300, "bankroll": 900}
    assert (
        crapsim.replay(name, unit=15, **options).to_dict()["rolls"]
        == crapsim.replay(bets, **options).to_dict()["rolls"]
    )


@pytest.mark.parametrize(
    ("strategy", "options", "hint"),
    [
        ("", {}, "must name a bet"),
        ("plaec 6 12", {}, "'place'"),
        ("pass", {}, "stake is missing"),
        ("place 12", {}, "stake is missing"),
        ("place 7 12", {}, "one of"),
        ("pass 0", {}, "stake"),
        ("pass 10.5", {}, "chip"),
        ("pass 1.001", {}, "whole cents"),
        ("pass 10 martingael", {}, "'martingale'"),
        ("pass 10 paroli fibonacci", {}, "repeats"),
        ("pass 10 odds", {}, "odds must"),
        ("field 5 odds 2x", {}, "odds go behind"),
        ("pass 10 limit 2", {}, "limit is for"),
        ("pass 10 point-on", {}, "point is off"),
        ("pass 10, pass 5", {}, "twice"),
        ("place 2 10", {}, "crapless=true"),
        ("dont-pass 10", {"rules": {"crapless": True}}, "crapless=false"),
        ("pass 10", {"rules": {"table_min": 15}}, "minimum"),
        ("pass 10", {"unit": 5}, "unit"),
        ("pass 10", {"goal": 50}, "bankroll"),
        ("pass 10", {"bankroll": 50, "goal": 50}, "above the bankroll"),
        ("pass 10", {"bankroll": float("inf")}, "bankroll"),
        ("pass 10", {"rules": {"odds": -1}}, "odds"),
        ("pass 10", {"rules": {"odds": 345}}, "3-4-5"),
        ("pass 10", {"rules": {"field_12": 2.5}}, "2 or 3"),
        ("pass 10", {"rules": {"crapless": 2}}, "true or false"),
        ("pass 10", {"rules": {"table_min": 9, "table_max": 5}}, "at least"),
        (10, {}, "strategy must"),
    ],
)
def test_what_the_table_refuses(strategy, options, hint):
    with pytest.raises((ValueError, TypeError), match=hint):
        crapsim.simulate_sessions(strategy, 1, rolls=1, **options)


def test_rules_from_keywords_and_a_file_of_format_1(write):
    rules = Rules(
        odds="10x", field_12=3, commission="On Win", table_min="$15", hardways_work="true"
    )
    assert ledger("pass 15", "3-4", rules=DATA / "rules-1.toml") == ledger(
        "pass 15", "3-4", rules=rules
    )
    with pytest.raises(ValueError, match="did you mean 'table_max'"):
        Rules(tablemax=5)
    for content, hint in (
        ("format = 2", "format 2"),
        ("odds = 3-4-5", "line 1"),
        ("chip = []", "chip"),
    ):
        with pytest.raises(ValueError, match=hint):
            ledger("pass 15", "3-4", rules=write(content))
