import csv
import json

import pandas
import pytest

import crapsim

COUNTS = """
def counts(player):
    memory = player.memory
    memory["hits"] = memory.get("hits", 0) + bool(player.won())
    if player.roll == 7:
        del memory["=last"]
    elif player.roll:
        memory["=last"], memory["note"] = [player.roll], "=1+1"
    player.keep("$12 6 and 8")
"""


def test_rolls_on_the_command_line(command, write, monkeypatch, tmp_path):
    def replay(dice):
        return command("replay", "pass 10", "--dice", dice, "--json")

    assert replay("6,8, 6").json == crapsim.replay("pass 10", dice=[6, 8, 6]).to_dict()
    assert replay("3-3,4-2").json == crapsim.replay("pass 10", dice=[(3, 3), (4, 2)]).to_dict()
    assert command("rounds", "--dice", "7,4,4,2", "--json").json["wins"] == 2
    for dice, message in ("3-3,8", "all totals"), ("6,13", "from 2 to 12"), ("3-7", "from 1 to 6"):
        assert replay(dice).status == 2 and message in replay(dice).err
    monkeypatch.chdir(tmp_path)
    write("11\n11\n", "7")  # a file comes first
    assert replay("7").json["net"] == 20


def test_the_memory_and_a_row_for_each_roll(command, write, tmp_path):
    strategy = f"{write(COUNTS, 'mine.py')}:counts"
    ledger = crapsim.replay(strategy, dice=[6, 8, 8, 7], memory=True)
    data = json.loads(json.dumps(ledger.to_dict()))
    assert data["first_memory"] == [{"key": "hits", "value": 0}]
    assert [roll["memory"] for roll in data["rolls"][2:]] == [
        [{"key": "hits", "value": 2}],
        [{"key": "=last", "deleted": True}],
    ]
    frame = pandas.DataFrame(ledger.table())
    assert frame["memory['hits']"].tolist() == [0, 1, 2, 2]
    assert frame[["total", "point", "up", "net"]].to_numpy().tolist()[1] == [8, 6, 24, 14]
    ran = command("replay", strategy, "--dice", "6,8,8,7", "--memory", "--csv", tmp_path / "l.csv")
    assert ran.out == f"{ledger}\n" and "=last = [8], hits = 1" in ran.out
    with (tmp_path / "l.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [row["net"] for row in rows] == ["0", "14", "28", "4"] and rows[0]["cash"] == "-24"
    assert rows[0]["memory['note']"] == "'=1+1"
    assert "memory" not in str(crapsim.replay(strategy, dice=[6]).to_dict())
    with pytest.raises(ValueError, match="only a function has a memory"):
        crapsim.replay("pass 10", dice=[6], memory=True)
