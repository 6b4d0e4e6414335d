"""`tune` and its command: the race, what it claims, and what it refuses."""

import functools
import json
import math
import pickle
import re
from concurrent.futures import ProcessPoolExecutor

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy.stats import binom

import crapsim
from crapsim._api import sessions as sessions_api
from crapsim._api.cli.parameters import space_of
from crapsim._engine import stage
from tests.helpers import Z, sized

QUITTING = {"stop_loss": [200, 400, 500, 800], "goal": [1100, 1400, 1900]}
SHORT = {"bankroll": 200, "rolls": 20, "seed": 1}


def rebate(net):
    return np.where(net < 0, 0.8 * net, net)


def comps(net, expected_net):
    return net - 0.3 * expected_net


def chase(player, base, step=0):
    player.bet("field", base + step * bool(player.lost()))


def too_large(setup):
    raise crapsim.TooLarge("too large")


def rows(found):
    table = found.table()
    return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]


@pytest.fixture(scope="module")
def quitting():
    space = QUITTING | {"goal": [900, *QUITTING["goal"]]}
    return crapsim.tune("pass 100", space, 20_000, bankroll=1000, rank_by=rebate, seed=1)


def test_the_contenders_hold_the_true_best_and_the_interval_holds_the_winner():
    @functools.cache
    def truth(**limits):
        return crapsim.exact.sessions("pass 100", bankroll=1000, **limits).mean_of(rebate)

    assert truth(stop_loss=400, goal=1400) == pytest.approx(19.6567, abs=5e-5)
    seeds, held, covered, ruled_out = sized(12, 100), 0, 0, 0
    for seed in range(seeds):
        found = crapsim.tune("pass 100", QUITTING, 12_000, bankroll=1000, rank_by=rebate, seed=seed)
        held += {"stop_loss": 400, "goal": 1400} in found.contenders
        covered += found.estimate.low <= truth(**found.best) <= found.estimate.high
        ruled_out += 12 - len(found.contenders)
    assert min(held, covered) >= binom.ppf(1e-4, seeds, 0.95) and ruled_out > seeds


def test_among_equals_the_estimate_is_not_flattered_though_the_search_is():
    def on_one_roll(player, when):
        player.bet("field", 10 * (player.rolls == when))

    space, options = {"when": range(20)}, {"rolls": 20, "rank_by": "ahead"}
    runs = [crapsim.tune(on_one_roll, space, 400, **options, seed=x) for x in range(sized(8, 100))]
    error = math.sqrt(4 / 9 * 5 / 9 / 400 / len(runs))
    assert abs(np.mean([x.estimate.value for x in runs]) - 4 / 9) < Z * error
    assert np.mean([x.table()["search_value"][0] for x in runs]) > 4 / 9 + 3 * error
    assert np.mean([len(x.contenders) for x in runs]) > 19


@pytest.mark.parametrize("by", ["mean_net", "ahead", "ruined", "median", "rolls", rebate, comps])
def test_every_candidate_and_the_fresh_run_are_those_of_simulate_sessions(by):
    def measure(values, n, seed):
        options = SHORT | {"seed": seed, "keep": True}
        played = crapsim.simulate_sessions("field {a} martingale".format(**values), n, **options)
        name = "expected_net" if by == "mean_net" else by
        return played, played.mean_of(by) if callable(by) else played._measured(name)

    found = crapsim.tune("field {a} martingale", {"a": [5, 10, 40]}, 3000, rank_by=by, **SHORT)
    assert (found.result, found.estimate) == measure(found.best, 3000, found.result.seed)
    assert found.result.seed != 1 and found.contenders[0] == found.best
    for row in rows(found):
        n = row["search_sessions"]
        own, best = (measure(x, n, 1)[1].value for x in (row, found.best))
        assert (row["search_value"], row["search_gap"]) == pytest.approx((own, own - best))
        assert row["search_gap_low"] <= row["search_gap"] <= row["search_gap_high"] and n <= 3000
    if by in ("mean_net", "ruined", "rolls"):
        assert found.best == {"a": 5} and {"a": 40} not in found.contenders
    assert ("least betting will win" in " ".join(str(found).split())) == (by == "mean_net")


def test_workers_do_not_change_the_answer():
    options = {"space": {"base": [5, 9], "step": range(4)}, "n": 2000, "rank_by": comps, **SHORT}
    alone = crapsim.tune(chase, **options, workers=1)
    with ProcessPoolExecutor(2) as pool:
        assert alone == crapsim.tune(chase, **options, workers=pool)
    assert alone == crapsim.tune(chase, **options, workers=3)
    again = crapsim.simulate_sessions(
        functools.partial(chase, **alone.best), 2000, **SHORT | {"seed": alone.result.seed}
    )
    assert again.mean_net == alone.result.mean_net and alone.result.settings["params"] == alone.best


def test_a_heavy_tail_names_no_winner():
    space = {"a": [1, 5, 25]}
    found = crapsim.tune("pass {a} martingale", space, 5000, rolls=60, rank_by="mean_net", seed=1)
    assert not found.estimate.reliable and len(found.contenders) == 3
    assert "No winner" in str(found) and "(!)" in str(found) and "Best" not in str(found)


def test_a_jackpot_that_has_not_come_yet_rules_nobody_out():
    def two_twelves(roll):
        if roll.total != 12:
            return -1
        return 2000 if roll.memory else roll.memory.update(one=True)

    def maybe(player, bets):
        if not player.rolls:
            player.bet("long-shot", bets)

    rules = {"side_bets": [crapsim.SideBet("long-shot", two_twelves)]}
    options = {"rolls": 1, "rules": rules, "rank_by": lambda net: net}
    for seed in range(4):  # the bet wins 2,000 to 1, once in 1,296 tries
        found = crapsim.tune(maybe, {"bets": [1, 2]}, 800, **options, seed=seed)
        assert found.table()["search_sessions"] == [800, 800]


def test_nor_does_a_prize_for_a_net_that_has_not_come_yet():
    def prize(net):
        return net + 100_000 * (net >= 400)

    solved = (crapsim.exact.sessions(f"pass {a}", rounds=20).mean_of(prize) for a in (5, 25))
    assert next(solved) < 0 < next(solved)
    for seed in range(4):  # the prize is won once in 7,000 sessions
        found = crapsim.tune("pass {a}", {"a": [5, 25]}, 8000, rounds=20, rank_by=prize, seed=seed)
        assert {"a": 25} in found.contenders


def test_the_runners_up_have_the_intervals_of_compare(quitting):
    for row in rows(quitting)[1:4]:
        pair = [
            {"strategy": "pass 100", **{k: x[k] for k in QUITTING}} for x in (row, quitting.best)
        ]
        gap = crapsim.compare(pair, row["search_sessions"], bankroll=1000, rank_by=rebate, seed=1)
        own = gap.differences[0].mean_of
        assert row["search_gap"] == pytest.approx(own.value)
        assert row["search_gap_high"] - row["search_gap"] == pytest.approx(
            own.high - own.value, 0.02
        )


def test_a_tie_is_called_one_and_has_no_edge():
    found = crapsim.tune("pass {a}", {"a": [10, 20, 30]}, 900, rolls=9, rank_by="ahead", seed=1)
    assert "2 scored exactly the same" in str(found) and "edge" not in str(found)


def test_what_goes_wrong_with_the_winner_does_not_cost_the_search(monkeypatch):
    options = {"rolls": 30, "rank_by": "ahead", "seed": 1}
    monkeypatch.setattr(sessions_api, "solution_or_mean", too_large)
    with pytest.warns(RuntimeWarning, match="no exact values: too large"):
        assert (
            crapsim.tune("pass {a}", {"a": [5, 9]}, 20, **options, exact=True).estimate.exact
            is None
        )

    def fails_on_new_dice(player, base):
        is_rare = base == 5 and player.rolls == 1 and player.roll == fresh
        player.bet("field", 0.5 if is_rare else base)

    options |= {"rank_by": "mean_net"}
    seed = crapsim.tune(chase, {"base": [5]}, 1, **options).result.seed
    first, fresh = (
        crapsim.replay("pass 5", rolls=1, seed=x).table()["total"][0] for x in (1, seed)
    )
    found = crapsim.tune(fails_on_new_dice, {"base": [5, 10]}, 1, **options)
    assert first != fresh and found.best == {"base": 10} and len(found.left_out) == 1


def test_a_large_space_is_held_to_its_share_of_work():
    space = {"when": range(40), "idle": range(25)}

    def on_one_roll(player, when, idle):
        player.bet("field", 10 * (player.rolls == when))

    found = crapsim.tune(on_one_roll, space, 3200, rolls=40, rank_by="ahead", seed=1)
    table = found.table()
    assert sum(table["search_sessions"]) <= 3200 * 125 and len(found.contenders) > 900
    finished = {x["when"] for x in rows(found) if x["search_sessions"] == 3200}
    assert len(finished) > 20  # copies of the leader do not crowd out the others
    assert "scored exactly the same" in " ".join(str(found).split())
    assert "idle that you gave" not in " ".join(str(found).split())


def test_illegal_candidates_are_left_out_counted_and_named(quitting):
    assert [x["values"]["goal"] for x in quitting.left_out] == [900] * 4
    assert "4 illegal candidates were left out, such as stop_loss=200, goal=900" in str(quitting)
    assert len(rows(quitting)) == 12 and "above the bankroll" in quitting.left_out[0]["reason"]


@pytest.mark.parametrize("by", ["mean_net", "median"])
def test_a_candidate_that_proves_illegal_in_play_is_left_out_even_if_it_led(by):
    def late(player, base):
        is_rare = base == 5 and player.net < -75
        player.bet("field", 1 if is_rare else base)

    options = SHORT | {"rules": {"table_min": 5}, "rank_by": by}
    found = crapsim.tune(late, {"base": [3, 5, 10, 40]}, 30_000, **options)
    assert [x["values"]["base"] for x in found.left_out] == [3, 5] and found.best == {"base": 10}
    assert "below the table minimum" in found.left_out[1]["reason"]


def test_a_name_is_the_functions_before_it_is_a_limit():
    def own(player, goal, **more):
        player.bet("field", goal + more["extra"])

    space = {"goal": np.array([5, 9]), "extra": (x for x in (0, 0, 1)), "rolls": {3, 2}}
    found = crapsim.tune(own, space, 300, rank_by="mean_net", seed=1)
    assert found.best == {"goal": 5, "extra": 0, "rolls": 2} and len(rows(found)) == 8
    assert type(found.best["goal"]) is int and found.result.settings["goal"] is None
    assert "at the lowest goal, the lowest extra and the lowest rolls" in " ".join(
        str(found).split()
    )


def test_a_parameter_that_is_named_like_a_column_keeps_its_values():
    space = {"search_gap": [5, 9]}
    table = crapsim.tune("field {search_gap}", space, 9, rank_by="mean_net", **SHORT).table()
    assert table["search_gap_"] == [5, 9] and table["search_gap"][0] == 0


def test_many_programs_are_explained():
    space = {"a": [5, 10], "k": range(1, 13)}
    with pytest.warns(RuntimeWarning, match="need 12 programs.*changes with k\\."):
        crapsim.tune("pass {a} odds {k}x", space, 10, rank_by="ahead", **SHORT)


def test_an_interrupt_gives_the_standings(monkeypatch, command):
    play = stage.Stage.sums

    def until_the_third_stage(job, *rest):
        if job._blocks[0].start > 1000:
            raise KeyboardInterrupt
        return play(job, *rest)

    monkeypatch.setattr(stage.Stage, "sums", until_the_third_stage)
    with pytest.raises(KeyboardInterrupt) as caught:
        crapsim.tune("pass 100", QUITTING, 16_000, bankroll=1000, rank_by=rebate, seed=1)
    found = caught.value.result
    assert found.partial and found.estimate is found.result is None
    assert max(found.table()["search_sessions"]) == 2000 and json.dumps(found.to_dict())
    flags = "--vary", "goal=1350,1400", "--vary", "stop-loss=500", "--bankroll", 1000
    ran = command("tune", "pass 100", *flags, "--rank-by", "ahead", "-n", 10_000, "--seed", 1)
    assert ran.status == 130 and "Leading so far: goal=1350, stop_loss=500" in ran.out


def test_the_summary_fits_a_screen_and_the_result_is_stored(quitting):
    lines = str(quitting).splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 92
    assert pickle.loads(pickle.dumps(quitting)) == quitting
    data = json.loads(json.dumps(quitting.to_dict(), allow_nan=False))
    assert (data["best"], data["contenders"]) == (quitting.best, quitting.contenders)


def test_pictures_and_reports(quitting, tmp_path):
    (image,) = (ax := quitting.plot()).images
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("stop_loss", "goal")
    assert image.get_array().mask[0].all() and not image.get_array().mask[1:].any()
    space = {"idle": [1], "bet": ["field", "any-seven"], "a": [20, 5, 10]}
    found = crapsim.tune("{bet} {a}, hard 4 {idle}", space, 500, rank_by="mean_net", **SHORT)
    assert [x.get_text() for x in found.plot().get_yticklabels()] == ["5", "10", "20"]
    curve = crapsim.tune("field {a}", {"a": [20, 5, 10]}, 500, rank_by="mean_net", **SHORT).plot()
    assert curve.lines[0].get_xdata().tolist() == [5, 10, 20]
    assert np.all(np.diff(curve.lines[0].get_ydata()) < 0)
    plt.close("all")
    quitting.report(path := tmp_path / "best.md")
    call = re.search(r"crapsim\.tune\(.*\n    \)", path.read_text(), re.DOTALL)[0]
    assert (tmp_path / "best-tuning.png").exists() and eval(call) == quitting


MINE = """
def chase(player, base, step=0):
    player.bet("field", base + step * bool(player.lost()))
"""
FLAGS = "--bankroll", 200, "--rolls", 20, "--seed", 1


def test_the_command_and_playing_its_winner_again(command, write):
    mine, flags = f"{write(MINE, 'mine.py')}:chase", (*FLAGS, "-n", 500, "--json")
    data = command(
        "tune", mine, "--vary", "base=5..15:5", "--param", "step=2", "--rank-by", "ahead", *flags
    ).json
    own = functools.partial(chase, step=2)
    found = crapsim.tune(own, {"base": [5, 10, 15]}, 500, rank_by="ahead", **SHORT)
    assert data["table"] == found.to_dict()["table"] and data["settings"] == found.settings
    assert "functools.partial(chase, step=2)" in found._call()
    params = "--param", f"base={data['best']['base']}", "--param", "step=2"
    again = command("sessions", mine, *params, *flags, "--seed", data["result"]["seed"]).json
    assert again["ahead"] == data["estimate"] and again["settings"]["params"]["step"] == 2


@pytest.mark.parametrize(
    "arguments",
    [
        ("sessions", *FLAGS, "-n", 9),
        ("compare", "pass 10", *FLAGS, "-n", 9),
        ("trips", *FLAGS, "--buy-in", 50, "--visits", 2, "-n", 9),
        ("replay", *FLAGS),
        ("solve", "--rolls", 2),
        ("edge",),
    ],
    ids=lambda arguments: arguments[0],
)
def test_param_works_in_any_command(arguments, command):
    name, *rest = arguments
    given = command(name, "field {a}", *rest, "--param", "a=$1,000", "--json")
    assert given.json == command(name, "field 1000", *rest, "--json").json
    assert "a has no value; give it one (--param a=" in command(name, "field {a}", *rest).err


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1,2, 3,", [1, 2, 3]),
        ("100..400:100,$1e3", [100, 200, 300, 400, 1000]),
        ("5,25,100,250", [5, 25, 100, 250]),
        ("-1..1", [-1, 0, 1]),
        ("0.1..0.35:0.1", [0.1, 0.2, 0.3]),
        ("pass,place 6,True,none", ["pass", "place 6", True, None]),
        ("(6,8),[5, 9],'a,b'", [(6, 8), [5, 9], "a,b"]),
    ],
)
def test_the_values_of_vary(text, values):
    assert repr(space_of([f"stop-loss = {text}"], [])) == repr({"stop_loss": values})


@pytest.mark.parametrize(
    ("strategy", "flags", "message"),
    [
        ("pass {stake}", "--vary stak=5,10", "unknown parameter 'stak'; did you mean 'stake'?"),
        ("pass 10", "--vary x=1,2", "the strategy has none; bankroll, goal"),
        ("pass 10", "--vary goal=900..300", "the range 900..300 is empty"),
        ("pass 10", "--vary goal=300..900:0", "is empty"),
        ("pass 10", "--vary goal=", "goal has no values"),
        ("pass 10", "--vary goal", "needs a name and an ="),
        ("pass 10", "--vary goal=1,000,2,000", "thousands without a comma"),
        ("pass 10", "--vary goal=1,500,2,500", "thousands without a comma"),
        ("pass 10", "--vary goal=$1,500", "thousands without a comma"),
        ("pass 10", "--vary hours=0.5..2", "needs a step"),
        ("pass 10", "--vary goal=1..1e15", "over 100,000 values"),
        ("pass {a}", "--vary a=1..400 --vary goal=1..400", "160,000 candidates"),
        ("pass {a}, field {b}", "--vary a=1,2", "b has no value"),
        ("pass {a}", "--vary a=1,2 --param a=3", "both --vary and --param"),
        ("pass {a}", "--vary a=1 --vary a=2", "gives a twice"),
        ("pass {a}", "--vary a=1 --param goal=500", "use --goal"),
        ("pass 10", "--vary goal=100,200", "no candidate is legal; with goal=100: goal is a level"),
        ("psas {a}", "--vary a=1,2", "no candidate is legal; with a=1"),
        ("pass {a}", "--vary a=1,2 --rank-by reached-goal", "needs a goal"),
    ],
)
def test_bad_input_gets_one_clear_message(strategy, flags, message, command):
    ran = command("tune", strategy, *FLAGS, "--rank-by", "ahead", *flags.split())
    assert (ran.status, ran.out) == (2, "") and message in ran.err and ran.err.count("\n") == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"space": {}}, "nothing to tune"),
        ({"space": [1, 2]}, "must be a dict"),
        ({"space": {"base": 5}}, "must be a list or a range"),
        ({"space": {"base": "56"}}, "must be a list or a range"),
        ({"space": {"base": range(5, 5)}}, "is empty"),
        ({"space": {"base": range(10**18)}}, "over 100,000"),
        ({"space": {"step": [1, 2]}}, "base has no value"),
        ({"space": {"base": [0.5, 1.5]}}, "no candidate is legal.*chip"),
        ({"rank_by": lambda net, wager: net}, "unknown column 'wager'; did you mean 'wagered'"),
        ({"rank_by": lambda net: net - net.mean()}, "each net by itself"),
        ({"rank_by": "best"}, "must be one of"),
        ({"n": 0}, "n must be"),
    ],
)
def test_bad_arguments(changes, message):
    options = {"space": {"base": [5, 10]}, "n": 50, "rank_by": "ahead", **SHORT}
    with pytest.raises((ValueError, TypeError), match=message):
        crapsim.tune(chase, **options | changes)
