import pytest

import crapsim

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
        "1st die,2nd die\n3,4\n6,6\n1,2\n",
        *(
            "D1,D2\n3,4\n6,6\n1,2\n".encode(code)
            for code in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
        ),
        "Caf\xe9 night\n3,4\n6,6\n1,2\n".encode("cp1252"),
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
        ("Roll,Red,Blue\n1,3,4\n2,1,3\n", 1),
        ("Roll,Total\n1,7\nMax,7\n", 3),
        ("1. 5\n2. 4\n", 1),
        ("11yo\n4\n", 1),
        ("Roll 1: 7\n4\n", 1),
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
        ("1,2,3,4\n", 1),
        ("7\n13\n", 2),
        ("d1,d2\n3,4\n,4\n", 3),
        ("d1,d2\n3,4,5\n", 2),
        ("d1,d2,total\n3,4,7\n3,4,9\n", 3),
        ("d1,d2,d1\n3,4,5\n", 1),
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
