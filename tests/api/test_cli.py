import csv
import re
import signal
import subprocess
import sys

import pytest

import crapsim
from crapsim._api.cli import prompts
from tests.helpers import python, start_python

AGAIN = "Do you wish to play another game? (y/n): "
PLAY = f"""\
Starting game 1
Roll 1 - D1: 2, D2: 5, Total: 7, You win!
{AGAIN}
Starting game 2
Roll 1 - D1: 2, D2: 1, Total: 3, You lose!
{AGAIN}
Starting game 3
Roll 1 - D1: 2, D2: 4, Total: 6, The point is 6
Roll 2 - D1: 4, D2: 5, Total: 9, Keep Rolling
Roll 3 - D1: 3, D2: 3, Total: 6, You rolled the point and won!
{AGAIN}
Starting game 4
Roll 1 - D1: 5, D2: 4, Total: 9, The point is 9
Roll 2 - D1: 1, D2: 6, Total: 7, You rolled a 7 and lost!
{AGAIN}
You played 4 games.
You won 2 games (50%)
You lost 2 games (50%)
You won 1 game on the first roll (25%)
You lost 1 game on the first roll (25%)
You played 2 games in which a point was set
You won 1 game in which a point was set
You lost 1 game in which a point was set
"""


def test_the_play_transcript(command, write):
    dice = write("2,5\n2,1\n2,4\n4,5\n3,3\n5,4\n1,6\n3,4\n")
    ran = command("play", "--dice", dice, typed="y\nsure thing\n\nNo\ny\n")
    assert ran.out == f"Welcome to the craps table!\n{PLAY}Thank you for playing!\nGoodbye\n"


def test_play_ends_with_the_input_the_dice_or_an_interrupt(command, write, monkeypatch):
    assert "You played 2 games." in command("play", "--seed", 1, typed="y\n").out
    out = command("play", "--dice", write("7\n4\n"), typed="y\ny\n").out
    assert "Roll 1 - Total: 7, You win!" in out and "ran out" in out and "You played 1 game." in out
    monkeypatch.setattr(prompts, "_answer", lambda: signal.raise_signal(signal.SIGINT))
    assert "You played 1 game." in command("play").out


def test_the_double_transcript(command, write):
    ran = command("double", "--dice", write("7\n"), typed="1\n")
    lines = ["How much money are you betting?", "Start of Game#1", "Game Won!", "End of Game#1"]
    assert ran.out.splitlines() == [*lines, "Balance = $2", "MONEY DOUBLED"]
    ran = command("double", "--dice", write("2\n3\n"), typed="lots\n0\n2.50\n-1\n$2.00\n")
    assert ran.out.count("How much") == 5 and ran.out.endswith(
        "Game Lost!\nEnd of Game#2\nBalance = $0\nBROKE\n"
    )


def test_double_is_the_first_walk_of_its_seed(command):
    assert (
        command("double", 5, "--seed", 8).out
        == f"{crapsim.simulate_walks(1, start=5, seed=8).replay(0)}\n"
    )


def test_bare_crapsim_narrates_the_first_ten_rounds_counted(command):
    ran = command()
    seed = int(re.search(r"--seed (\d+)", ran.err)[1])
    assert command("rounds", "--seed", seed, "-n", "1e5") == (0, ran.out, "")
    result = crapsim.simulate_rounds(100_000, seed=seed)
    story = "".join(f"Round {i + 1}\n{result.replay(i)}\n\n" for i in range(10))
    assert ran.out.startswith(
        f"{story}Total wins = {result.wins}\nTotal losses = {result.losses}\n"
    )
    assert "244/495" in ran.out


def test_the_three_dice_transcript(command):
    out = command("three-dice", "--show", 3, "--seed", 1).out
    roll = r"Roll #\d: Dice1 = \d Dice2 = \d Dice3 = \d \(.+\)\n"
    totals = re.match(
        rf"(?:N = \d\n(?:{roll}){{1,5}}){{3}}Total Games won = (\d+)\nTotal Games lost = (\d+)\n",
        out,
    )
    assert int(totals[1]) + int(totals[2]) == 1000


@pytest.mark.parametrize("n", ["1000", "1_000", "1,000", "1e3"])
def test_ways_to_write_n(command, n):
    expected = crapsim.simulate_walks(1000, start=4, goal=10, bet=2, seed=1).to_dict()
    assert (
        command(
            "walks", "--start", 4, "--goal", 10, "--bet", 2, "-n", n, "--seed", 1, "--json"
        ).json
        == expected
    )


def test_recorded_rounds_report_an_unfinished_one(command):
    typed = "7\n4\n4\n2\n6\n5\n"
    counts = command("rounds", "--dice", "-", "--json", typed=typed).json
    assert (counts["n"], counts["wins"], counts["point_wins"], counts["total_rolls"]) == (
        3,
        2,
        1,
        4,
    )
    assert "unfinished after 2 rolls" in command("rounds", "--dice", "-", typed=typed).out
    assert command("rounds", "--dice", "-", "--json", typed="4\n").json["n"] == 0
    assert "Total wins = 0" in command("rounds", "--dice", "-", typed="4\n").out


def test_session_flags_reach_the_library(command, write):
    rules = write("odds = 2\nfield_12 = 3\n", "rules.toml")
    flags = "--bankroll $1,000 --rolls 40 --shooters 3 --goal 1100"
    flags += " --stop-loss 90 --no-run-out --unit 15"
    ran = command(
        "sessions",
        "pass-odds",
        *flags.split(),
        "--rules",
        rules,
        "--rule",
        "odds=5",
        "--seed",
        1,
        "-n",
        99,
        "--json",
    )
    limits = {
        "bankroll": 1000,
        "rolls": 40,
        "shooters": 3,
        "goal": 1100,
        "stop_loss": 90,
        "run_out": False,
    }
    expected = crapsim.simulate_sessions(
        "pass-odds", 99, **limits, unit=15, rules={"odds": 5, "field_12": 3}, seed=1
    )
    assert ran.json == expected.to_dict()
    replayed = command(
        "replay",
        "pass-odds",
        *flags.split(),
        "--rule",
        "odds=5",
        "--seed",
        1,
        "--session",
        7,
        "--json",
    )
    assert replayed.json["net"] == expected.replay(7).net


def test_a_strategy_from_a_file(command, write):
    write("STAKE = 7\n", "stakes_for_test.py")
    code = "from stakes_for_test import STAKE\ndef mine(player):\n"
    code += "    player.bet('field', STAKE)\nlisted = 'field 7'\n"
    file = write(code, "mine.py")
    for name in ("mine", "listed"):
        assert (
            command("replay", f"{file}:{name}", "--dice", "-", "--json", typed="4\n").json["net"]
            == 7
        )
    assert "did you mean 'mine'" in command("edge", f"{file}:mien").err
    assert "line 1" in command("edge", f"{write('1 / 0', 'bad.py')}:x").err


def test_csv_has_a_row_a_trial(command, tmp_path):
    path = tmp_path / "out.csv"
    result = command(
        "sessions", "field 5", "--rolls", 9, "-n", 40, "--seed", 1, "--csv", path, "--json"
    ).json
    with path.open() as file:
        rows = list(csv.DictReader(file))
    assert [row["trial"] for row in rows] == list(map(str, range(40))) and rows[0][
        "stop"
    ] == "rolls"
    assert sum(float(row["net"]) for row in rows) / 40 == result["mean_net"]["value"]


def test_strategies_lists_the_catalogue_and_progressions(command):
    names = [line.split()[0] for line in command("strategies").out.splitlines() if line]
    assert {"iron-cross", "three-point-dolly", "bold-play", "oscars-grind", "1-3-2-6"} <= set(names)


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ("-n 1e30", "1,000,000,000,000,000"),
        ("-n 1e999999", "whole number"),
        ("-n 1,00", "whole number"),
        ("-n 0", "n must"),
        ("--seed -1", "seed"),
        ("--workers 0", "workers"),
        ("--show -1", "--show"),
        ("--bogus", "--bogus"),
        ("--seed 1 walks", "comes before"),
        ("sesions", "'sessions'"),
        ("walks", "--start"),
        ("walks --start 5 --bet 2", "multiple"),
        ("double 1.5", "whole dollars"),
        ("double", "input ended"),
        ("play --dice -", "standard input"),
        ("rounds --dice missing.txt", "missing.txt"),
        ("rounds --dice x -n 5", "-n"),
        ("rounds -n 1e14 --csv out.csv", "memory"),
        ("rounds --plot out.txt", ".png"),
        ("rounds --csv same --checkpoint same", "different files"),
        ("sessions iron-cross", "for ever"),
        ("sessions iron-cros --rolls 5", "'iron-cross'"),
        ("sessions iron-cross --rolls 5 --rule feild_12=3", "'field_12'"),
        ("sessions iron-cross --rolls 5 --rule odds", "KEY=VALUE"),
        ("sessions iron-cross --rolls 5 --plot-kind paths", "--plot"),
        ("replay iron-cross --rolls 5 --session 3", "--seed"),
        ("sessions pass 10 --rolls 5", "in quotes"),
        ("compare inside across --rolls 5 --rank-by reached-goal", "needs a goal"),
        ("edge iron-cross -n 0", "n must be"),
    ],
)
def test_bad_input_gets_one_message(command, arguments, hint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ran = command(*arguments.split())
    assert ran.status == 2 and len(ran.err.splitlines()) == 1 and hint in ran.err
    assert not list(tmp_path.iterdir())


def test_a_failure_without_a_message_is_named(command, monkeypatch):
    def out_of_memory(**_):
        raise MemoryError

    monkeypatch.setattr(crapsim, "simulate_rounds", out_of_memory)
    assert command() == (1, "", "crapsim: error: the run could not finish: MemoryError\n")


def test_light_commands_load_no_heavy_library():
    code = """
import contextlib, sys
from crapsim._api.cli.main import main
for arguments in ["--help"], ["play"], ["double", "2"], ["strategies"]:
    with contextlib.suppress(SystemExit):
        main(arguments)
print(sorted({"numba", "scipy", "matplotlib", "tqdm", "cloudpickle"} & set(sys.modules)))
"""
    assert python(code, stdin=subprocess.DEVNULL).endswith("[]\n")


def test_the_casino_does_not_wait_for_numba():
    code = """
import sys
from crapsim._api.cli.main import main
for arguments in "sessions iron-cross", "compare pass-odds iron-cross --bias srr=7":
    assert not main([*arguments.split(), "--shooters", "10", "-n", "100"])
print("numba" in sys.modules)
"""
    assert python(code).endswith("False\n")


def test_the_three_games_load_nothing_of_the_casinos_compiler():
    code = """
import sys, crapsim
from crapsim._api.cli.main import main
for arguments in "rounds", "three-dice", "walks --start 9 --bias srr=7", "rounds --dice 7,4,4":
    assert not main(arguments.split())
crapsim.resolve_rounds(crapsim.roll(9, bias=crapsim.Bias(srr=7))).win_rate, crapsim.exact.rounds()
print([name in sys.modules for name in ("numba", "crapsim._compiler")])
"""
    assert python(code).endswith("[True, False]\n")


def test_a_closed_pipe_ends_quietly():
    with start_python("-m", "crapsim", "double", "100000", "--seed", "1") as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == ""
    assert process.returncode == 0


def test_the_progress_bar_appears_only_on_a_terminal(command, monkeypatch):
    monkeypatch.setattr("crapsim._run.runner._BAR_DELAY", 0)
    assert command("-n", "1e7", "--seed", 1).err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert " rounds/s" in command("-n", "1e7", "--seed", 1).err
