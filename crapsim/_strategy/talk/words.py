"""The words of a list of bets, and a place among them."""

import re
from collections.abc import Callable, Container
from typing import NamedTuple

from crapsim._table.bets import words_of

MAX_LENGTH = 100_000

SEPARATOR = ","  # however it was written
AND = ("and", "&", "/", "plus")
WITH = ("with", "w/")
# These are passed over, unless they are part of a phrase such as "point on".
_SMALL = frozenset(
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


class Word(NamedTuple):
    text: str  # empty at the end of the list
    is_money: bool  # it has a dollar sign, or words to that effect
    start: int
    end: int

    @property
    def is_amount(self) -> bool:
        return self.text.lstrip(".")[:1].isdigit()


def _cut(text: str) -> list[Word]:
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
        if len(text) > MAX_LENGTH:
            raise ValueError(
                f"a list of bets may have {MAX_LENGTH:,} characters, not {len(text):,}"
            )
        self._text, self._words = text, [*_cut(text), Word("", False, len(text), len(text))]
        self._texts = [word.text for word in self._words]
        self.at = 0

    def _next_place(self) -> int:
        at = self.at
        while self._texts[at] in _SMALL:
            at += 1
        return at

    @property
    def next(self) -> Word:
        return self._words[self._next_place()]

    @property
    def previous(self) -> Word:
        return self._words[self.at - 1]

    @property
    def at_a_break(self) -> bool:
        return self.next.text in ("", SEPARATOR)

    def pop(self) -> Word:
        word = self.next
        self.at = self._next_place() + bool(word.text)
        return word

    def passes(self, small_word: str) -> bool:
        """Say whether a small word comes before the next word."""
        return small_word in self._texts[self.at : self._next_place()]

    def said(self, start: int) -> list[str]:
        """Return every word from a place up to the next word, the small ones too."""
        return self._texts[start : self._next_place()]

    def take(self, phrases: Container[str]) -> str | None:
        """Take the longest phrase that comes next. A phrase has hyphens between its words."""
        found, first = None, self._next_place()
        for start in range(max(self.at, first - _LONGEST_PHRASE), first + 1):
            whole = short = ""
            for at, word in enumerate(self._texts[start : start + _LONGEST_PHRASE], start):
                if word in ("", SEPARATOR):
                    break
                whole += f"-{word}"
                short += "" if word in _SMALL else f"-{word}"
                for phrase in (whole[1:],) if word in _SMALL else (whole[1:], short[1:]):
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
