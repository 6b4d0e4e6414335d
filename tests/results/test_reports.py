import html
import re
import shlex
import sys
from html.parser import HTMLParser

import markdown
import numpy as np
import pytest

import crapsim
from crapsim import Bias, SideBet
from crapsim._results.page import _as_markdown_text
from tests.side_bets import long_hand

LABELS = ["<b>x</b>", "=1+1", "a|b *c* [d](e) $f$ `g`"]
MINE = SideBet("mine", long_hand)
TRIP = {"bankroll": 90, "buy_in": 50, "visits": 3, "rolls": 9}


def my_way(player):
    player.keep("field 5")


def rebate(net):
    return np.maximum(net, 0.8 * net)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.texts = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.texts += [text.strip()] * bool(text.strip())


@pytest.fixture
def no_matplotlib(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)


RESULTS = {
    "sessions": lambda: crapsim.simulate_sessions(
        ["pass 10, across", my_way, "mine 1"],
        50,
        hours=0.1,
        run_out=False,
        unit=5,
        rules={"side_bets": [MINE], "field_12": 3},
        bias=Bias(srr=6.5),
        by_bet=True,
    ),
    "trips": lambda: crapsim.simulate_trips(
        "field 5", 900, **TRIP, exact=True, by_bet=True, seed=0
    ),
    "compare": lambda: crapsim.compare(
        ["iron-cross", {"strategy": my_way, "bankroll": 30}, "iron-cross"],
        50,
        rolls=5,
        rank_by=rebate,
    ),
    "solve": lambda: crapsim.exact.sessions("pass 10", shooters=1, tolerance=1e-4),
    "best": lambda: crapsim.exact.best(10, 20, rules={"odds": 2}),
}


@pytest.mark.parametrize("kind", RESULTS)
def test_a_page_is_whole_and_its_call_repeats_the_run(kind, tmp_path):
    result = RESULTS[kind]()
    result.report(tmp_path / "r.html")
    page = Page(tmp_path / "r.html")
    assert [file.name for file in tmp_path.iterdir()] == ["r.html"]
    assert page.sources and all(x.startswith("data:image/png;base64,") for x in page.sources)
    assert "table" in page.tags and page.texts[0].endswith("?")
    code = page.texts[page.texts.index("To repeat this") + 1].removeprefix("import crapsim\n\n")
    assert eval(code, globals() | {"mine": MINE}) == result


def test_labels_stay_text_and_the_command_repeats_the_run(command, tmp_path, no_matplotlib):
    entries = [f"{label}=field {stake}" for stake, label in enumerate(LABELS, 1)] + ["place 6 8"]
    ran = command("compare", *entries, "--rolls", 3, "-n", 50, "--report", tmp_path / "r.html")
    page = Page(tmp_path / "r.html")
    assert "b" not in page.tags and not page.sources and "pip install matplotlib" in page.texts
    assert all(any(text[3:] == label for text in page.texts) for label in LABELS)
    assert any(text.startswith("Warning: 'place 6 8' was read as") for text in page.texts)
    _, *again = shlex.split(page.texts[page.texts.index("To repeat this") + 1])
    assert command(*again).out == ran.out and ran.status == 0


def test_markdown_has_its_pictures_beside_it(tmp_path):
    result = crapsim.compare(dict.fromkeys(LABELS, "field 5"), 50, rolls=3, seed=1)
    result.report(tmp_path / "my (trip).md")
    text = (tmp_path / "my (trip).md").read_text(encoding="utf-8")
    assert "![The strategies, ranked](my%20%28trip%29-ranking.png)" in text
    assert (tmp_path / "my (trip)-ranking.png").read_bytes().startswith(b"\x89PNG")
    page = markdown.markdown(text, extensions=["tables"])
    cells = [html.unescape(cell) for cell in re.findall("<td[^>]*>(.*?)</td>", page)]
    assert all(any(" ".join(label.split()) in cell for cell in cells) for label in LABELS)
    assert not re.search(r"<(b|em|a|script)\b", page)
    for each in ("1. a", "- a", "===", "-$5", "1.5", "$300 to $600", "> a ~~b~~ &amp;", "# c"):
        shown = markdown.markdown(_as_markdown_text(each))
        assert html.unescape(shown) == f"<p>{each}</p>" and "$" not in shown


def test_the_other_commands_write_reports(command, tmp_path, no_matplotlib):
    for arguments in "solve pass-odds --rolls 2", "best --bankroll 5 --goal 9":
        assert command(*arguments.split(), "--report", tmp_path / "r.md").status == 0
        assert f"    crapsim {arguments} --report" in (tmp_path / "r.md").read_text()


@pytest.mark.parametrize(
    ("name", "message"), [("r.pdf", ".html or .md"), ("no/r.md", "cannot write")]
)
def test_a_bad_path_is_refused_before_the_run(name, message, command, tmp_path):
    ran = command("sessions", "pass 10", "--rolls", 9, "-n", 1e14, "--report", tmp_path / name)
    assert (ran.status, ran.out) == (2, "") and message in ran.err


def test_an_argument_with_an_equals_sign_may_be_a_file(command, write):
    file = write("def f(player):\n    player.keep('field 5')", "a=b.py")
    flags = "--rolls", 2, "-n", 5, "--json"
    ran = command("compare", f"{file}:f", f"x=y={file}:f", "Same=pass 5", "Same=pass 6", *flags)
    assert ran.json["labels"] == ["f", "x=y", "Same", "Same"]
    assert "put a label" in command("compare", "=pass 5", *flags).err
