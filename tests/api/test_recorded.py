import re

import pytest

import crapsim
from tests.helpers import DATA

pytestmark = pytest.mark.filterwarnings("ignore:.*skipped line")
LOGS = DATA / "logs"
FACES = [[3, 4], [6, 6], [1, 2]]


@pytest.mark.parametrize(
    "content",
    [
        "3,4\n6,6\n1,2",
        "3 4\r\n6-6\r\n1;2\r\n",
        "3\t4\r6 - 6\r1 , 2\r",
        '"3","4"\n\n"6-6"\n,\n1.0,2.00\n',
        "3,0;4,0\n6,0;6,0\n1,0;2,0\n",
        "3.000000e+00 4.000000e+00\n6e0 6E+00\n1 2\n",
        "Session 2\nTotal rolls\n3 4\n6 6\n1 2\n",
        "Table,4\nroll,d1,d2\n#N/A,3,4\n2,6,6\n3,1,2\n",
        "3,4,7\n6,6,12\n1,2,3\n",
        ",3,4,\n,6,6,\n,1,2,\n",
        "Friday's rolls\nTotal rolls so far\n# 5,5\n3,4 # a natural\n6,6\n# later\n1,2\n",
        "a,b\n3,4\n6,6\n1,2\n",
        "# die1,die2\n3,4\n6,6\n1,2\n",
        "die1,die2\n3,4\n6 6\ndie1,die2\n1,2\n",
        "sep=;\nRoll;Die 1;Die 2;Total\n1;3;4;7\n2;6;6;12\n3;1;2;3\n",
        "#,D2,D1\n1,4,3\n2,6,6\n3,2,1\n",
        'My log,,\n,,\nwho,D1,D2,note\nAnn,3,4,"hot, table #2"\n"B\nob",6,6\nCy,1,2,\n',
        "Roll  Die 1  Die 2\n1  3  4\n2  6  6\n3  1  2\n",
        "\tD1\tD2\n0\t3\t4\n1\t6\t6\n2\t1\t2\n",
        "Roll,Red,Blue\n1,3,4\n2,6,6\n3,1,2\n",
        "3-4 6-6 1-2",
        "3+4=7\nRoll 2: 6 + 6 = 12\n3 (1-2)",
        "Toss,Left Die,Right Die\n1,3,4\n2,6,6\n3,1,2",
        ",0,1\n0,3,4\n1,6,6\n2,1,2",
        "```\n| D1 | D2 |\n|---|---|\n| 3 | 4 |\n| 6 | 6 |\n| 1 | 2 |\n```",
        '{"die1": [3, 6, 1], "die2": ["4", "6", "2"]}',
        "Dice set: 3-3\n3,4\n6,6\n1,2",
        "(3,4), (6,6), (1,2)",
        "34 66 12",
        "Ann: 3+4 6+6\nBo: 1/2",
        "3 4 6 6 1 2",
        "[[3, 4], [6, 6], [1, 2]]",
        '{"die1": 3, "die2": 4}\n{"die1": 6, "die2": 6}\n{"die1": 1, "die2": 2}',
        '{"bets": [5, 10], "rolls": [{"roll": "3-4"}, {"roll": "6-6"}, {"roll": "1-2"}]}',
        "\u2682\u2683\n\u2685\u2685\n\u2680\u2681",
        "20:15 3 4\n20:16 6 6\n3/4/2024 20:17:30, 1, 2",
        "Round 1\nRoll 1 - D1: 3, D2: 4, Total: 7, You win!\nD1: 6, D2: 6\nd1=1 d2=2",
        "who,dice\nAnn,3-4\nBo,6-6\nCy,1-2",
        "dice,note\n34.0,\n66.0,\n12.0,",
        "3-4.\n6-6.\n1-2.",
        "34. 66. 12.",
        "Pair,green,yellow\n1. 3,4\n2. 6,6\n3. 1,2\n4.\n5.",
        "1st die,2nd die\n3,4\n6,6\n1,2\n",
        *(
            "D1,D2\n3,4\n6,6\n1,2\n".encode(code)
            for code in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
        ),
        "Caf\xe9 night\n3,4\n6,6\n1,2\n".encode("cp1252"),
        *(
            "W\xfcrfel \u2013 \u20ac5\n3\u20134\n6\u20136\n1\u20132\n".encode(code)
            for code in ("utf-8", "cp1252", "utf-16-le")
        ),
        "\u2682\u2683\n\u2685\u2685\n\u2680\u2681".encode("utf-16"),
    ],
)
def test_faces_as_people_save_them(write, content):
    assert crapsim.read_dice(write(content)).tolist() == FACES


@pytest.mark.parametrize(
    "content",
    [
        "7\n12\n3\n",
        "total\n7\n12.0\n3",
        "Rolls\n7,,\n12,,\n3,,\n",
        "Roll 1: 7\nRoll 2: 12\nRoll 3: 3",
        "seven out\nboxcars\nthree",
        "[7, 12,\n 3]",
        "7out\n12 boxcars\nace deuce three",
        "1. 7\n2) 12\n3: 3",
        "Dice: 2\n7\n12\n3",
        "Shooter,Roll 1,Roll 2,Roll 3,Total\nAnn,7,12,,2\nBo,3,,,1",
        "Shooter,Rolls,Total\nAnn,7 12 3,3",
        "dice,total\n2,7\n2,12\n2,3",
        "count,total\n1,7\n2,12\n3,3",
        "Bankroll: 5\nAnn: 7 12 3",
        "roll,Total\n1,7\n2,12\n3,3\n",
        "day\tsum\nMon\t7\nMon\t12\nTue\t3\n",
    ],
)
def test_totals(write, content):
    assert crapsim.read_dice(write(content)).tolist() == [7, 12, 3]


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("3,4\n7,1\n", 2),
        ("0,4\n3,4\n", 1),
        ("-3,4\n3,4\n", 1),
        ("3,x\n3,4\n", 1),
        ("x,4\n3,4\n", 1),
        ("3,4\n3,\n", 2),
        ("Roll,Total\n1,7\nMax,7\n", 3),
        ("Die 1: 1 2 3 4\nDie 2: 4 5 6 6", 1),
        ("Ann: 6 8 out\nBo: 5 9 out", 1),
        ("6 8 7 (3)\n5 9 4 7 (4)", 1),
        ("name,total\nAnn,6\nMean,7", 3),
        ("Face,Count\n1,4\n2,6\n3,5", 1),
        ("2+3=6", 1),
        ("11yo\n4\n", 1),
        ("- 3,4\n- 5,5\n", 1),
        ('d1,d2,note\n3,4,"\n5,5,"\n1,1,c\n', 2),
        ("NaN,4\n3,4\n", 1),
        ("about 3,4\n3,4\n", 1),
        ("#DIV/0!,4\n3,4\n", 1),
        ("3,4\n#N/A,4\n", 2),
        ("total\n#VALUE!\n7\n", 2),
        ("total\n7,5\n", 2),
        (",4\n3,4\n", 1),
        ("3,,4\n", 1),
        ("3,4\n\n5\n2,2\n", 3),
        ("7\n3,4\n8\n", 2),
        ("3,4,8\n", 1),
        ("3.5,4\n", 1),
        ("3,4\nthree,4\n", 2),
        ("2024 trip\n3,4\n", 1),
        ("7\n13\n", 2),
        ("Roll,A,B\n1,3,4\n2,1,3\n", 1),
        ("3,4\n5,5\n2,3,4,9\n", 3),
        ("5 9 7 4\nthen 6 and maybe 8\n7\n", 2),
        ("Ann: 6 8 5 4 x 7\n7\n", 1),
        ("[5,9,13,7]\n4\n", 1),
        ("7\n8\nTotal: 2\n", 3),
        ("7\n?\n8\n", 2),
        ("3-4\nH8\n2-2\n", 2),
        ("Die 1: 2, Die 2: 3, Total: 6\n", 1),
        ("d1,d2\n3,4\n,4\n", 3),
        ("d1,d2\n3,4,5\n", 2),
        ("d1,d2,total\n3,4,7\n3,4,9\n", 3),
        ("d1,d2,d1\n3,4,5\n", 1),
        ("roll,result\n21.0,4\n22.0,6\n", 1),
        ("roll,result\n1,4\n2,6\n", 1),
        ('d1,d2,note\n3,4,"oops\n5,5,\n6,6,\n', 2),
    ],
)
def test_a_bad_row_is_named(write, content, line):
    with pytest.raises(ValueError, match=f"line {line}:"):
        crapsim.read_dice(write(content))


@pytest.mark.parametrize("content", ["", "\n\n", "die1,die2\n", "# nothing\nA title\n"])
def test_a_file_with_no_rolls(write, content):
    with pytest.raises(ValueError, match="no rolls"):
        crapsim.read_dice(write(content))


def test_files_that_cannot_be_read(write, tmp_path):
    for path in (tmp_path, tmp_path / "missing"):
        with pytest.raises(ValueError, match="cannot read"):
            crapsim.read_dice(path)
    with pytest.raises(ValueError, match="not text"):
        crapsim.read_dice(write(b"PK\x03\x04\x14\x00\x06\xff" + b"\x81abc" * 40))


@pytest.mark.parametrize(
    ("name", "wins", "losses", "told"),
    [
        ("bracketed.txt", 4, 2, "11 rolls.*as totals; skipped lines 1, 4"),
        ("one-line.txt", 4, 2, "11 rolls.*as totals"),
        ("list-then-rows.txt", 4, 2, "11 rolls.*skipped lines 1, 3"),
        ("a-shooter-a-line.txt", 2, 2, "10 rolls"),
        ("two-digits.txt", 1, 1, "as faces"),
        ("date-and-signs.txt", 2, 0, "as faces; skipped line 1"),
        ("calls.txt", 1, 1, "5 rolls"),
        ("labelled.txt", 0, 1, "as faces"),
        ("value-column.csv", 1, 1, "5 rolls"),
    ],
)
def test_logs_as_people_keep_them(command, name, wins, losses, told):
    column = ["--column", "value"] * name.startswith("value")
    ran = command("rounds", "--dice", LOGS / name, *column, "--json")
    assert (ran.json["wins"], ran.json["losses"]) == (wins, losses) and re.search(told, ran.err)


@pytest.mark.parametrize("name", ["pair-in-a-cell.csv", "roll-1-roll-2.csv", "objects.json"])
def test_faces_are_not_dropped(command, name):
    assert command("replay", "hard 8 5", "--dice", LOGS / name, "--json").json["net"] == 40


def test_what_could_be_read_in_two_ways_names_both_and_the_option(write):
    with pytest.raises(ValueError, match="totals.*faces.*--layout"):
        crapsim.read_dice(path := write("3 4 6 6"))
    assert crapsim.read_dice(path, layout="totals").tolist() == [3, 4, 6, 6]
    assert crapsim.read_dice(path, layout="faces").tolist() == FACES[:2]
    assert crapsim.read_dice(write("3\n4\n6\n6"), layout="faces").tolist() == FACES[:2]
    with pytest.raises(ValueError, match="turn, sequence, value, result.*--column"):
        crapsim.read_dice(LOGS / "value-column.csv")
    with pytest.raises(ValueError, match="did you mean 'value'"):
        crapsim.read_dice(LOGS / "value-column.csv", column="valeu")
    assert crapsim.read_dice(write("n,x,y\n1,3,4\n2,6,6"), column="x,y").tolist() == FACES[:2]


@pytest.mark.parametrize("content", ["we had a 6 and an 8\n7\n", "7\nlost my pen\n8\n"])
def test_a_line_that_may_hold_rolls_is_not_skipped_in_silence(write, content):
    with pytest.warns(UserWarning, match="skipped line"):
        crapsim.read_dice(write(content))


@pytest.mark.parametrize(
    "shape",
    [
        lambda rows: "Total,Count\n" + "\n".join(rows),
        lambda rows: "Total;Seen\n" + "\n".join(rows).replace(",", ";"),
        lambda rows: (
            "Frequency,Sum\n" + "\n".join(",".join(x.split(",")[::-1]) for x in rows[::-1])
        ),
        lambda rows: "\n".join(rows),
        lambda rows: "Sum,Expected,Actual\n" + "\n".join(rows).replace(",", ",9,"),
        lambda rows: "Sum,Amount\n" + "\n".join(sorted(rows, key=lambda row: row[-1])),
        lambda rows: "\n".join(f"{i} {'|' * int(x.split(',')[1])}" for i, x in enumerate(rows, 2)),
        lambda rows: "My tally\n" + "\n".join(rows).replace(",", ": "),
        lambda rows: "\n".join(map(",".join, zip(*(row.split(",") for row in rows), strict=True))),
    ],
)
def test_a_tally_sheet_can_be_tested_and_not_played(write, shape):
    path = write(shape((LOGS / "tally.csv").read_text().split()[1:]))
    assert (crapsim.fairness(path).n, crapsim.fairness(path).sevens) == (360, 48)
    with pytest.raises(ValueError, match="tally sheet"):
        crapsim.read_dice(path)


def test_recorded_rolls_have_the_same_summary_in_python(command):
    path = LOGS / "two-digits.txt"
    played = crapsim.resolve_rounds(crapsim.read_dice(path), by_roll=True)
    assert f"{played}\n" == command("--dice", path, "--show", 0, "--by-roll").out
    assert (played.wins, played["won"].tolist(), played.by_roll[2]["losses"]) == (
        1,
        [False, True],
        1,
    )


def test_a_tally_with_several_counts_asks_which(write):
    path = write("Sum,Class A,Class B\n" + "\n".join(f"{t},{t},9" for t in range(2, 13)))
    with pytest.raises(ValueError, match="Class A, Class B; say which has the counts"):
        crapsim.fairness(path)
    assert crapsim.fairness(path, column="class b").n == 99


def test_rows_that_are_numbered_past_six(write):
    rows = "".join(f"{i},{i % 6 + 1},3\n" for i in range(1, 9))
    assert crapsim.read_dice(write(rows)).tolist() == [[i % 6 + 1, 3] for i in range(1, 9)]
    assert crapsim.read_dice(write("Roll #,Roll\n1,5\n2,8"), column="Roll").tolist() == [5, 8]


@pytest.mark.parametrize(
    ("name", "rolls"),
    [
        ("dice-column-two-digits.csv", [[4, 5], [6, 2], [1, 1], [3, 3], [5, 2]]),
        ("full-stops.txt", [[5, 2], [3, 3], [6, 1], [4, 6]]),
        ("titles-with-numbers.txt", [6, 9, 4, 7, 8, 8, 5, 10, 7, 11, 4, 7]),
    ],
)
def test_logs_that_need_no_option(name, rolls):
    assert crapsim.read_dice(LOGS / name).tolist() == rolls


def test_titles_among_brackets_are_listed(command):
    assert "skipped lines 1, 4, 7" in command("--dice", LOGS / "titles-with-numbers.txt").err


@pytest.mark.parametrize(
    "content",
    [
        (LOGS / "name-on-the-first-roll.txt").read_text(),
        "Mary Lee 5-3\n2-2\n",
        "Lee 53\n22\n62\n",
        "Lee: 8\n5\n7\n",
        "Lee H8\n5\n7\n",
        "New shooter 8\n5\n7\n",
        "Come out seven\neight\n",
        "Shooter 1 5 3\n2 2\n",
        "new shooter 5 3 hard\n2 2\n",
        "Lee [6,9,4,7]\n[8,7]\n",
        "then 8 8 5 7\n[8,7]\n",
    ],
)
def test_a_roll_after_words_is_not_dropped_as_a_title(write, content):
    with pytest.raises(ValueError, match="line 1: this may hold a roll"):
        crapsim.read_dice(write(content))


@pytest.mark.parametrize(
    "title",
    [
        "Trip to Reno, day 2",
        "March 4",
        "The $10 table",
        "Rolls of 2 dice",
        "Log 3/4/2024",
        "Sheet 2",
        "Saturday 5/3",
        "Rolls 1-6",
    ],
)
def test_a_title_may_have_a_number(write, title):
    assert crapsim.read_dice(write(f"{title}\n7\n12\n3")).tolist() == [7, 12, 3]
    assert crapsim.read_dice(write(f"{title}\n3 4\n6 6\n1 2")).tolist() == FACES


@pytest.mark.parametrize(
    "content",
    [
        (LOGS / "one-die-a-row.csv").read_text(),
        "Pips Cube\n4 1\n3 2\n6 3\n1 1\n2 2\n2 3\n",
        "Cube,Pips\n1,4\n1,3\n2,6\n2,1\n3,5\n3,5\n",
        "Cube,Pips,Note\nkept on Friday\n2,4,\n1,3,\n2,6,\n1,1,\n",
        "Time,Cube,Pips\n7:10,1,4\n7:10,2,3\n7:11,1,6\n7:11,2,1\n",
        "Roll,Cube,Pips\n" + "".join(f"{i + 1},{i % 2 + 1},3\n" for i in range(8)),
        "hand,Pips\n1,4\n1,3\n",
    ],
)
def test_a_column_that_counts_is_no_die(write, content):
    with pytest.raises(ValueError, match="the columns are .*Pips.*--column"):
        crapsim.read_dice(write(content))


def test_one_die_a_row_is_read_when_that_is_said(write):
    path = write("Cube,Pips\n1,3\n2,4\n1,6\n2,6\n1,1\n2,2\n")
    with pytest.raises(ValueError, match="one die on each row.*--layout faces"):
        crapsim.read_dice(path, column="pips", skip_invalid=True)
    assert crapsim.read_dice(path, column="pips", layout="faces").tolist() == FACES


@pytest.mark.parametrize(
    "row", ["{} {} {:.1f}%", "{},{},{}%", "{};{};{},0 %", "{} = {} [{}%]", "{0}: {2}% ({1})"]
)
def test_a_tally_with_shares(write, row):
    stored = crapsim.fairness(LOGS / "tally-with-shares.txt")
    assert (stored.n, stored.sevens) == (50, 9)
    rows = [row.format(total, n, 2 * n) for total, n in stored.to_dict()["totals"].items()]
    assert crapsim.fairness(write("\n".join(rows))) == stored


@pytest.mark.parametrize("name", ["%", "Share"])
def test_shares_are_not_counts(write, name):
    with pytest.raises(ValueError, match="which has the counts"):
        crapsim.fairness(write(f"Total,{name}\n" + "".join(f"{t},9\n" for t in range(2, 13))))


@pytest.mark.parametrize(
    ("content", "rolls", "told"),
    [
        ("7\nNR\n12\n0\n3", [7, 12, 3], "2 entries.* lines 2, 4"),
        ("[7,1,12,13]\n[3,x,4,5]", [7, 12, 3, 4, 5], "3 entries.* lines 1, 2"),
        ("7 12 x 3 4", [7, 12, 3, 4], "1 entry.* line 1"),
        ("[7, null, 12, 3]", [7, 12, 3], "1 entry.* item 2"),
        ("3,4\n7,1\n6,6\n3,\n1,2", FACES, "2 entries.* lines 2, 4"),
        ("34\n00\n66\n12", FACES, "1 entry.* line 2"),
        ("34 66 07 NR 12", FACES, "2 entries.* line 1"),
        ("Vegas 3\n7\n12\n3", [7, 12, 3], "1 entry.* line 1"),
        ("3-4 0-0 6-6 1-2", FACES, "1 entry.* line 1"),
        ("d1,d2,sum\n3,4,7\n-,-,\n6,6,12\n1,2,3\n1,2,4", FACES, "2 entries.* lines 3, 6"),
    ],
)
def test_entries_that_are_no_roll_are_left_out_on_request(write, content, rolls, told):
    with pytest.raises(ValueError, match="--skip-invalid"):
        crapsim.read_dice(write(content))
    with pytest.warns(UserWarning, match=f"left out {told}"):
        assert crapsim.read_dice(write(content), skip_invalid=True).tolist() == rolls


@pytest.mark.parametrize(
    ("content", "hint"),
    [
        ("3 4 6 0 1 2 1 1", "a face must be"),
        ("6 8 7\n3 4 7\n5 9 7", "--layout totals"),
        ("3\n1\n4\n6\n1\n2\n", "--layout faces"),
        ("3 4 1 1 2 7 6 1 5 5", "--layout faces"),
        ("Hand,Shooter,Result\n1,Ann,8\n1,Ann,5", "--column"),
        ("who,what\n2,8\n2,5\n4,3", "--column"),
    ],
)
def test_leaving_entries_out_hides_no_doubt_about_the_rest(write, content, hint):
    with pytest.raises(ValueError, match=hint):
        crapsim.read_dice(write(content), skip_invalid=True)


def test_the_flag_that_leaves_entries_out(command):
    arguments = ["--dice", LOGS / "no-roll-marker.csv", "--column", "value", "--json"]
    assert command(*arguments).status == 2 and "--skip-invalid" in command(*arguments).err
    ran = command("replay", "field 5", *arguments, "--skip-invalid")
    assert [roll["total"] for roll in ran.json["rolls"]] == [8, 5, 7] and "line 3" in ran.err
    assert command(*arguments, "--skip-invalid").json["settings"]["skip_invalid"] is True
    assert "none is given" in command("--skip-invalid").err


def test_a_column_that_numbers_pairs_is_not_the_dice(write):
    rows = "".join(f"{i},{i * i % 5 + 1},6\n" for i in range(1, 9))
    found = crapsim.read_dice(write(f"Pair,green,yellow\n{rows}"))
    assert found.tolist() == [[i * i % 5 + 1, 6] for i in range(1, 9)]
    with pytest.raises(ValueError, match="the columns are Cube, Pips"):
        crapsim.read_dice(LOGS / "one-die-a-row.csv", layout="faces")


def test_a_comment_that_may_be_a_numbered_hand_is_refused(write):
    with pytest.raises(ValueError, match="line 2: this may be a shooter's rolls"):
        crapsim.read_dice(write("6 8 7 9\n#2: 5 9 7"))
    assert crapsim.read_dice(write("3 4\n#5 5\n# 2: 5 9 7\n6 6")).tolist() == FACES[:2]
