"""The words of a list of bets, and a place among them.

What players call the bets, and the names that stand for several: `hardways`, `across`.
"""

import re
from collections.abc import Callable, Container
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from crapsim._base.checks import shown
from crapsim._base.money import money, plain
from crapsim._strategy.standing import Standing
from crapsim._table.bets import ALIASES, KINDS, NUMBERS, OwnNames, Spot, keys_of, unit_of, words_of
from crapsim._table.dice.model import BOX_NUMBERS

_MAX_LENGTH = 100_000

SEPARATOR = ","  # however it was written
AND = ("and", "&", "/", "plus")
WITH = ("with", "w/")
# These are passed over, unless they are part of a phrase such as "point on".
_FILLERS = frozenset(
    "the a an for on each of at in bet bets both dollar dollars bucks @ : ( ) -".split()  # noqa: SIM905
)
_BEFORE_MONEY, _AFTER_MONEY = ("for", "at", "@"), ("dollar", "dollars", "bucks")
_LONGEST_PHRASE = 9
_IN_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
FIGURES = {word: str(number) for number, word in enumerate(_IN_WORDS, 1)}

_TOKEN = re.compile(
    r"""(?P<separator> [,;+\n] | [.!](?!\S) )
    | w/(?!o\b) | [&@:()]
    | (?:\$[^\S\n]+)? (?:
        (?<=\d) , (?=\d{3}\b)  # as in $1,000
        | (?<=\d) [^\S\n]* [-\u2013] [^\S\n]* (?=\$?\d)  # as in 2 - 3
        | (?![.!](?!\S)) [^\s,;+&@:()]
    )+""",
    re.VERBOSE | re.IGNORECASE,
)

IRON_CROSS, HORN_HIGH = "iron-cross", "horn-high"
_HORN_NUMBERS = {"2": "aces", "3": "ace-deuce", "11": "yo", "12": "twelve"}


def _units(*numbers: int) -> tuple[Standing, ...]:
    return tuple(Standing(spot, unit_of(spot)) for spot in (Spot("place", n) for n in numbers))


# A stake on one of these is a total. Each is listed at the least total that it can have.
SHARED = {
    "across": _units(*BOX_NUMBERS),
    "inside": _units(5, 6, 8, 9),
    "outside": _units(4, 5, 9, 10),
    IRON_CROSS: (Standing(Spot("field"), 500, point_on=True), *_units(5, 6, 8)),
    "three-way-craps": tuple(Standing(Spot(kind), 100) for kind in ("two", "three", "twelve")),
    "three-way-seven": tuple(Standing(Spot("hop", faces), 100) for faces in (16, 25, 34)),
}
SCALED = ("across", "inside", IRON_CROSS)  # in the catalogue, these take a unit as well
# A stake on one of these goes on each of its bets.
EACH = {
    "hardways": tuple(Spot("hard", number) for number in NUMBERS["hard"]),
    "ats": tuple(map(Spot, ("small", "tall", "all"))),
}
_SPOKEN = {
    "pass": "line passline pl",
    "dont-pass": "dont dontpass dont-pass-line dont-line dp",
    "dont-come": "dc",
    "lay": "no",
    "hard": "hard-way",
    "any-seven": "big-red",
    "any-craps": "craps",
    "eleven": "yo-eleven yo-leven",
    "hi-lo": "hi/lo high/low hilo",
    "hardways": "hard-ways all-hardways all-hard-ways each-hardway each-hard-way",
    "ats": "all-tall-small all-small-tall small-tall-all all/tall/small",
    "three-way-craps": "3-way-craps",
    "three-way-seven": "3-way-seven three-way-7 3-way-7 three-way-red 3-way-red",
    "across": "across-board",
    "inside": "inside-numbers",
    "outside": "outside-numbers",
}


@lru_cache(maxsize=64)
def bet_names(own: OwnNames) -> dict[str, str]:
    """Map each phrase to a kind of bet, or to a name in `SHARED` or `EACH`."""
    return (
        {phrase: name for name, phrases in _SPOKEN.items() for phrase in phrases.split()}
        | {name: name for name in KINDS}
        | ALIASES
        | {key: name for name in own for key in keys_of(name)}
        | {name: name for name in (*SHARED, *EACH, HORN_HIGH)}
    )


def horn_high(number: str) -> str:
    if number not in _HORN_NUMBERS:
        raise ValueError(f"horn high must be followed by 2, 3, yo or 12, not {shown(number)}")
    return f"{HORN_HIGH}-{_HORN_NUMBERS[number]}"


def least_total(name: str) -> int:
    return sum(bet.stake for bet in SHARED[name])


def may_be_a_total(name: str, cents: int) -> bool:
    """Say whether an amount is enough for a group's bets, or for all but the point's."""
    return name in SHARED and cents >= least_total(name) - max(x.stake for x in SHARED[name])


def _beside_the_point(total: int, name: str) -> list[int]:
    """Find the totals that come to this one when the point's bet is left off."""
    step = least_total(name)
    without = sorted({step - bet.stake for bet in SHARED[name]})
    return [total // each * step for each in without if not total % each]


def shared_out(total: int, name: str) -> tuple[Standing, ...]:
    step = least_total(name)
    if not total % step:
        return tuple(replace(bet, stake=bet.stake * (total // step)) for bet in SHARED[name])
    whole = _beside_the_point(total, name) if name in ("across", "inside") else []
    if len(whole) == 1 and name == "across":
        return tuple(replace(bet, except_point=True) for bet in shared_out(whole[0], name))
    said, below = f"{money(total)} {name.replace('-', ' ')}", max(total // step, 1) * step
    readings = " or ".join(f"'{money(each)} {name} except-point'" for each in whole)
    if whole[1:]:
        raise ValueError(f"{said} could mean {readings}; write one of those")
    raise ValueError(
        f"{said} does not divide into equal units; "
        f"the nearest totals that do are {money(below)} and {money(below + step)}, "
        f"as in '{money(below)} {name.replace('-', ' ')}'"
        + f", and for that much on each bet, write '{name} {plain(total)}'" * (name in SCALED)
        + f", and to leave out the point, write {readings}" * bool(whole)
    )


class Word(NamedTuple):
    text: str  # empty at the end of the list
    is_money: bool  # it has a dollar sign, or words to that effect
    start: int
    end: int

    @property
    def is_amount(self) -> bool:
        return self.text.lstrip(".")[:1].isdigit()


def _tokenize(text: str) -> list[Word]:
    found = [
        (SEPARATOR if x["separator"] else "".join(words_of(x[0].replace(",", ""))), x)
        for x in _TOKEN.finditer(text)
    ]
    found = [("each" if word in ("ea", "apiece") else word, match) for word, match in found if word]
    around = ["", *(word for word, _ in found), ""]
    return [
        Word(
            FIGURES.get(word, word) if after in _AFTER_MONEY else word,
            "$" in match[0] or before in _BEFORE_MONEY or after in _AFTER_MONEY,
            *match.span(),
        )
        for before, (word, match), after in zip(around, found, around[2:], strict=False)
    ]


class WordCursor:
    def __init__(self, text: str) -> None:
        if len(text) > _MAX_LENGTH:
            raise ValueError(
                f"a list of bets may have {_MAX_LENGTH:,} characters, not {len(text):,}"
            )
        self._text, self._words = text, [*_tokenize(text), Word("", False, len(text), len(text))]
        self._texts = [word.text for word in self._words]
        self.at = 0

    def _next_index(self) -> int:
        at = self.at
        while self._texts[at] in _FILLERS:
            at += 1
        return at

    @property
    def next(self) -> Word:
        return self._words[self._next_index()]

    @property
    def previous(self) -> Word:
        return self._words[self.at - 1]

    @property
    def at_a_break(self) -> bool:
        return self.next.text in ("", SEPARATOR)

    def pop(self) -> Word:
        word = self.next
        self.at = self._next_index() + bool(word.text)
        return word

    def passes(self, filler: str) -> bool:
        """Say whether a small word comes before the next word."""
        return filler in self._texts[self.at : self._next_index()]

    def said(self, start: int) -> list[str]:
        """Return every word from a place up to the next word, the small ones too."""
        return self._texts[start : self._next_index()]

    def take(self, phrases: Container[str]) -> str | None:
        """Take the longest phrase that comes next. A phrase has hyphens between its words."""
        found, first = None, self._next_index()
        for start in range(max(self.at, first - _LONGEST_PHRASE), first + 1):
            whole = short = ""
            for at, word in enumerate(self._texts[start : start + _LONGEST_PHRASE], start):
                if word in ("", SEPARATOR):
                    break
                whole += f"-{word}"
                short += "" if word in _FILLERS else f"-{word}"
                for phrase in (whole[1:],) if word in _FILLERS else (whole[1:], short[1:]):
                    if phrase in phrases and at >= self.at:
                        found, self.at = phrase, at + 1
        return found

    def sees(self, read: Callable[[], object]) -> bool:
        """Say whether `read` finds something here, and stay in place."""
        at = self.at
        try:
            return bool(read())
        finally:
            self.at = at

    def text_from(self, start: int, to_a_break: bool = False) -> str:
        """Quote the text from a place up to here, or on to the next separator."""
        end = max(self.at, start + 1)
        while to_a_break and end < len(self._texts) and self._texts[end] not in ("", SEPARATOR):
            end += 1
        return self._text[self._words[start].start : self._words[end - 1].end]
