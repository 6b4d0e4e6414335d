"""Reading a list of standing bets."""

import re
from fractions import Fraction
from functools import lru_cache
from typing import Any

from crapsim._checks import shown, unknown
from crapsim._money import to_cents
from crapsim._strategy.progressions import MAX_STEPS, PROGRESSIONS, Progression, steps
from crapsim._strategy.standing import Standing
from crapsim._table.bets import COME, LINE, NUMBERS, SIDE, TAKES_ODDS, Mode, read_spot, words_of
from crapsim._table.turn import Odds

MAX_LENGTH = 100_000

_MULTIPLE = re.compile(r"\d{1,6}(\.\d{1,4})?", re.ASCII)
_FIELD_OF = {
    "odds": "odds",
    "limit": "limit",
    "working": "mode",
    "off": "mode",
    "point-on": "point_on",
} | dict.fromkeys(("on-win", "on-loss", *PROGRESSIONS), "progression")


def split_entries(text: str) -> list[str]:
    if len(text) > MAX_LENGTH:
        raise ValueError(f"a list of bets may have {MAX_LENGTH:,} characters, not {len(text):,}")
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)  # as in $1,000
    entries = [entry.strip() for entry in re.split(r"[,;+\n]", text) if entry.strip()]
    if not entries:
        raise ValueError(f'strategy must name a bet, as in "pass 10", not {shown(text)}')
    return entries


@lru_cache(maxsize=4096)
def read_list(text: str) -> tuple[Standing, ...]:
    return tuple(map(read_entry, split_entries(text)))


def read_entry(text: str) -> Standing:
    try:
        return _read(words_of(text))
    except ValueError as error:
        raise ValueError(f"in {shown(text)}: {error}") from None


def read_odds(word: str) -> Odds:
    if word == "max":
        return Odds()
    if not word.endswith("x") and word[:1].isdigit():
        return Odds(cents=to_cents("odds", word, zero=True))
    if not _MULTIPLE.fullmatch(word.removesuffix("x")):
        raise ValueError(f"odds must be max, a multiple such as 2x, or dollars, not {shown(word)}")
    times = Fraction(word[:-1])
    return Odds(times=int(times) if times.denominator == 1 else times)


def _read_steps(trigger: str, word: str) -> Progression:
    multiples = word.split("-")
    if len(multiples) > MAX_STEPS or not all(
        _MULTIPLE.fullmatch(m) and float(m) for m in multiples
    ):
        raise ValueError(
            f"{trigger} must be followed by up to {MAX_STEPS:,} positive multiples, "
            f"such as 1-2-4, not {shown(word)}"
        )
    return steps(f"{trigger} {word}", tuple(map(Fraction, multiples)), on_win=trigger == "on-win")


def _read(words: list[str]) -> Standing:
    spot, words = read_spot(words)
    if not words:
        example = (
            f"{spot.kind} {'2-3' if spot.kind == 'hop' else 6}" if spot.kind in NUMBERS else spot
        )
        raise ValueError(f"the stake is missing; write a bet like '{example} 30'")
    stake, words = to_cents("the stake", words[0]), words[1:]
    options: dict[str, Any] = {}
    while words:
        length = 2 if "-".join(words[:2]) in _FIELD_OF else 1
        word, words = "-".join(words[:length]), words[length:]
        if word not in _FIELD_OF:
            raise unknown("word", word, _FIELD_OF)
        if _FIELD_OF[word] in options:
            raise ValueError(f"{word!r} repeats or contradicts an earlier word")
        value = words.pop(0) if words and word in ("odds", "limit", "on-win", "on-loss") else ""
        options[_FIELD_OF[word]] = _read_suffix(spot.kind, word, value)
    return Standing(spot, stake, **options)


def _read_suffix(kind: str, word: str, value: str) -> object:
    if word == "odds":
        if kind not in TAKES_ODDS:
            raise ValueError(f"odds go behind {', '.join(TAKES_ODDS)}, not {kind}")
        return read_odds(value)
    if word == "limit":
        if kind not in COME:
            raise ValueError(f"limit is for come and dont-come, not {kind}")
        if not re.fullmatch("[1-9][0-9]?", value):
            raise ValueError(f"limit must be a whole number from 1 to 99, not {shown(value)}")
        return int(value)
    if word in ("working", "off"):
        if kind in SIDE:
            raise ValueError(f"{kind} always works; leave out {word!r}")
        return Mode.WORKING if word == "working" else Mode.OFF_ON_COME_OUT
    if word == "point-on":
        if kind in LINE or kind == "fire":
            raise ValueError(f"{kind} goes up only while the point is off; leave out 'point-on'")
        return True
    return PROGRESSIONS.get(word) or _read_steps(word, value)
