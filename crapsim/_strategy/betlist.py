"""Reading a list of standing bets."""

import re
from fractions import Fraction
from functools import lru_cache
from typing import Any

from crapsim._base.checks import shown, unknown
from crapsim._base.money import to_cents
from crapsim._strategy.groups import read_stakes
from crapsim._strategy.progressions import MAX_STEPS, PROGRESSIONS, Progression, steps
from crapsim._strategy.standing import Standing
from crapsim._table.bets import (
    COME,
    KINDS,
    ON_A_NUMBER,
    TAKES_ODDS,
    Mode,
    OwnNames,
    Spot,
    words_of,
)
from crapsim._table.turn import Odds

MAX_LENGTH = 100_000

_MULTIPLE = re.compile(r"\d{1,6}(\.\d{1,4})?", re.ASCII)
_ON_A_NUMBER = re.compile(r"(?i)^\s*(\$?[\d.]+) on (?:the )?(?=\d)")
_SMALL_WORDS = re.compile(r"(?i)(?<= )(on the|each|bet)(?= |$)|^all (?=hard)")
_STAKE_FIRST = re.compile(r"(?i)^\s*([a-z][a-z -]*?) +(\$[\d.]+) +(\d\d?(?:-\d)?)(?= |$)(?! odds)")
_SPOKEN_ODDS = {"full": "max", "single": "1x", "double": "2x", "triple": "3x"}
_FIELD_OF = {
    "odds": "odds",
    "limit": "limit",
    "working": "mode",
    "off": "mode",
    "point-on": "point_on",
    "come-out": "come_out",
    "except-point": "except_point",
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
def read_list(text: str, own: OwnNames = ()) -> tuple[Standing, ...]:
    return tuple(bet for entry in split_entries(text) for bet in read_entry(entry, own))


def _plain_words(text: str) -> list[str]:
    """Drop the small words of speech, and put a number before a stake that has a `$`."""
    text = _SMALL_WORDS.sub("", _ON_A_NUMBER.sub(r"\1 place ", text))
    return words_of(_STAKE_FIRST.sub(r"\1 \3 \2", text))


def read_entry(text: str, own: OwnNames) -> tuple[Standing, ...]:
    """Read one entry of a list. A group, such as `$96 across`, is several bets."""
    try:
        stakes, words = read_stakes(_plain_words(text), own)
        return tuple(_read_suffixes(spot, stake, words) for spot, stake in stakes.items())
    except ValueError as error:
        raise ValueError(f"in {shown(text)}: {error}") from None


def read_odds(word: str) -> Odds:
    word = _SPOKEN_ODDS.get(word, word)
    if word == "max":
        return Odds()
    if re.fullmatch("3x?[-/]4x?[-/]5x?", word):
        return Odds(three_four_five=True)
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


def _read_suffixes(spot: Spot, stake: int, words: list[str]) -> Standing:
    words = [word for word in words if word != "with"]
    options: dict[str, Any] = {}
    while words:
        if words[1:2] == ["odds"] and words[0] not in _FIELD_OF:  # as in "2x odds"
            words = ["odds", words[0], *words[2:]]
        length = next((k for k in (3, 2) if "-".join(words[:k]) in _FIELD_OF), 1)
        word, words = "-".join(words[:length]), words[length:]
        if word not in _FIELD_OF:
            may_be_a_bet = any(kind.startswith(word) for kind in KINDS)
            raise unknown("word", word, _FIELD_OF, "bets are separated by commas" * may_be_a_bet)
        if _FIELD_OF[word] in options:
            raise ValueError(f"{word!r} repeats or contradicts an earlier word")
        value = words.pop(0) if words and word in ("odds", "limit", "on-win", "on-loss") else ""
        options[_FIELD_OF[word]] = _read_suffix(spot.kind, word, value)
    if options.keys() >= {"point_on", "come_out"}:
        raise ValueError("'point-on' and 'come-out' contradict each other")
    return Standing(spot, stake, **options)


def _read_suffix(kind: str, word: str, value: str) -> object:
    if word == "odds":
        if kind not in TAKES_ODDS:
            raise ValueError(f"odds go behind {', '.join(TAKES_ODDS)}, not {kind}")
        if not value:
            raise ValueError("odds must say how much, as in 'odds 2x' or 'odds max'")
        return read_odds(value)
    if word == "limit":
        if kind not in COME:
            raise ValueError(f"limit is for come and dont-come, not {kind}")
        if not re.fullmatch("[1-9][0-9]?", value):
            raise ValueError(f"limit must be a whole number from 1 to 99, not {shown(value)}")
        return int(value)
    if word in ("working", "off"):
        if Spot(kind).is_side:
            raise ValueError(f"{kind} always works; leave out {word!r}")
        return Mode.WORKING if word == "working" else Mode.OFF_ON_COME_OUT
    if word == "point-on":
        return True
    if word == "come-out":
        if kind in (*COME, "put"):
            raise ValueError(f"{kind} goes up only while a point is on; leave out 'come-out'")
        return True
    if word == "except-point":
        if kind not in (*ON_A_NUMBER, "hard"):
            raise ValueError(f"except-point is for {', '.join(ON_A_NUMBER)} and hard, not {kind}")
        return True
    return PROGRESSIONS.get(word) or _read_steps(word, value)
