"""Whatever a reader is given, it returns a value or raises one clear ValueError."""

import random

import pytest
from hypothesis import given, settings, strategies as st

import crapsim
from crapsim._strategy.catalogue import CATALOGUE
from crapsim._strategy.progressions import PROGRESSIONS
from crapsim._table.bets import KINDS
from crapsim._table.rules import Rules, as_rules
from tests.helpers import DATA, sized

NUMBERS = ["0", "1", "3", "6", "7", "12", "2.5", "-4", "1e9", "9" * 5000, "\u0663", "\u00b2", "nan"]
STORED = (DATA / "checkpoint-1-compare.json").read_bytes()
thorough = settings(max_examples=sized(100, 300))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "file"


def soup(words, glue=""):
    return st.lists(st.sampled_from(words + NUMBERS) | st.text(max_size=2), max_size=14).map(
        glue.join
    )


def value_or_error(read):
    try:
        return read()
    except ValueError as error:
        message, kind = str(error), type(error)
    assert kind is ValueError and 10 < len(message) < 700 and "\n" not in message
    return None


SUFFIXES = [
    "odds",
    "max",
    "2x",
    "0x",
    "x",
    "limit",
    "working",
    "off",
    "point-on",
    "on-win",
    "1-2",
    "and",
    "across",
    "except-point",
    "come-out",
    ",",
    "$",
]


def replayed(text):
    return crapsim.replay(text, seed=1, rolls=8, bankroll=500)


@thorough
@given(st.sampled_from([*KINDS, *CATALOGUE, ""]), soup(SUFFIXES + list(PROGRESSIONS), " "))
def test_stray_words_after_a_bet(start, rest):
    if played := value_or_error(lambda: replayed(f"{start} {rest}")):
        assert played.settings["strategy"]


LINE_BETS = ["pass", "dont-pass", "come", "don't come", "put 6"]
OTHER_BETS = ["place 5", "place 6 and 8", "buy 4", "lay 10", "hard 8", "field", "horn", "hop 2-3"]
ODDS = ["odds 2x", "with max odds", "odds 25", "3-4-5x odds"]
TIMINGS = ["working", "off", "point-on", "come-out", "except-point", "limit 2"]


def random_list(pick):
    """Write entries as players do. One list in four then gets a stray word."""
    entries = []
    for bet in pick.sample(LINE_BETS + OTHER_BETS, pick.randint(1, 3)):
        stake = pick.choice([12, 20, 60])
        words = [pick.choice([f"{bet} {stake}", f"${stake} {bet}", f"{bet} for ${stake}"])]
        words += pick.sample(ODDS, bet in LINE_BETS and pick.random() < 0.7)
        words += pick.sample(TIMINGS, pick.random() < 0.4)
        words += pick.sample([*PROGRESSIONS, "on-win 1-2-4", "on-loss 1-3"], pick.random() < 0.5)
        entries.append(" ".join(words))
    words = ", ".join(entries).split()
    if pick.random() < 0.25:
        words.insert(pick.randint(0, len(words)), pick.choice(SUFFIXES + NUMBERS))
    return " ".join(words)


@pytest.mark.filterwarnings("ignore:.* was read as")
def test_bet_lists():
    """A list that is understood has a heading, which can be typed back for the same session."""
    pick, headings = random.Random(1), []
    for text in (random_list(pick) for _ in range(300)):
        if played := value_or_error(lambda text=text: replayed(text)):
            headings.append(played.settings["strategy"])
            assert replayed(headings[-1]) == played, text
    assert len(headings) >= 150
    for word in (",", "odds", "working", "point-on", "limit", "on-win", *PROGRESSIONS):
        assert any(word in heading for heading in headings), word


@thorough
@given(
    st.binary(max_size=40)
    | soup(["d1", "d2", "total", "count", "dice", "H8", *',;\t -\n\n\r"#[]{}:/']).map(str.encode)
)
def test_dice_files(path, content):
    path.write_bytes(content)
    dice = value_or_error(lambda: crapsim.read_dice(path))
    if dice is not None:
        assert len(dice) > 0 and crapsim.resolve_rounds(dice).rolls.sum() <= len(dice)


@thorough
@given(
    st.lists(st.tuples(*[st.integers(1, 6)] * 2), min_size=1),
    st.sampled_from(",; -\t"),
    st.sampled_from(["\n", "\r", "\r\n"]),
)
def test_dice_files_give_back_what_was_written(path, rolls, gap, end):
    path.write_bytes(end.join(f"{a}{gap}{b}" for a, b in rolls).encode("utf-16"))
    assert list(map(tuple, crapsim.read_dice(path).tolist())) == rolls


VALUES = [
    *NUMBERS,
    "true",
    '"on-win"',
    '"3-4-5"',
    "[1]",
    "{a=1}",
    "inf",
    "2020-01-01",
    '"\\n"',
    "[" * 2000,
]
RULES = st.tuples(
    st.sampled_from([*Rules.__dataclass_fields__, "format", "rules", "x"]), st.sampled_from(VALUES)
)


@thorough
@given(
    st.binary(max_size=30)
    | st.lists(RULES.map(" = ".join), max_size=3).map("\n".join).map(str.encode)
)
def test_rules_files(path, content):
    path.write_bytes(content)
    if rules := value_or_error(lambda: as_rules(path)):
        assert Rules(**vars(rules)) == rules


@thorough
@given(
    st.integers(0, len(STORED)),
    st.integers(0, 30),
    st.binary(max_size=4) | soup(list('[]{}",:')).map(str.encode),
)
def test_checkpoints(path, at, cut, patch):
    path.write_bytes(STORED[:at] + patch + STORED[at + cut :])
    if result := value_or_error(lambda: crapsim.load(path)):
        assert result == crapsim.load(DATA / "checkpoint-1-compare.json")
