"""Entries of a list that a player could well have meant in another way."""

import re
from collections.abc import Iterator, Sequence

from crapsim._base.money import money, plain
from crapsim._strategy.standing import Standing
from crapsim._strategy.talk.grammar import ListEntry
from crapsim._strategy.talk.groups import SHARED, least_total
from crapsim._table.bets import BOX_NUMBERS, COME, NUMBERS, ON_A_NUMBER, TAKES_ODDS, unit_of

_MOST_COME_BETS = 4  # in "5 come", 5 is a usual stake, so it gets no warning


def other_readings(entry: ListEntry, beside: Sequence[Standing]) -> Iterator[str | None]:
    """Releases have read these texts in this way, so they warn where new ones are refused."""
    text, bets, read = entry.text, entry.bets, f"{entry.text!r} was read as"
    words = re.findall(r"[\w-]+", text.lower())
    if len(bets) == 1:
        yield _other_stake(text, bets[0], beside)
    if (
        entry.name in SHARED
        and entry.unit
        and "$" in text
        and not entry.unit % least_total(entry.name)
    ):
        name, unit = entry.name, money(entry.unit)
        yield (
            f"{read} {unit} on each bet; for {unit} in all, write '{unit} {name}', "
            f"or to be sure of this one, '{name} {plain(entry.unit)}'"
        )
    if "each" in words and {"across", "inside", "outside"} & set(words):
        yield f"{read} a total; for that stake on each, name the numbers, as in '$25 5 and 9'"
    if re.search(r"(?i)\b(working|off) on (the )?come[ -]out", text):
        yield (
            f"{read} a bet that goes up only on a come-out; if it should go up at any time, "
            "write just 'working' or 'off'"
        )
    if (odds := entry.suffixes.get("odds")) and "$" in text:
        if odds.value.removesuffix("x") == "345":
            yield f"{read} odds of {odds.value}; for 3, 4 and 5 times, write '3-4-5x odds'"
        elif words[-2:] == ["odds", "each"] and sum(x.spot.kind in TAKES_ODDS for x in beside) > 1:
            yield f"{read} odds on that bet alone; put the odds after each bet that has them"


def _other_stake(entry: str, own: Standing, beside: Sequence[Standing]) -> str | None:
    """Say how an entry of one bet was read. `beside` are the bets of the whole list."""
    spot, stake, dollars = own.spot, own.stake, own.stake / 100
    if "$" in entry:
        return None
    read = f"{entry!r} was read as {money(stake)} on {spot}"
    if spot.kind in COME and re.match(r"\d", entry) and dollars in range(2, _MOST_COME_BETS + 1):
        return (
            f"{read}; for {plain(stake)} such bets, write '{spot} $10 limit {plain(stake)}', "
            f"or to be sure of this one, '{spot} {money(stake)}'"
        )
    if spot.kind not in (*ON_A_NUMBER, "hard") or re.match(r"\d", entry):
        return None
    # Numbers are named in pairs, such as 6 and 8, or else upwards.
    odd_stake = dollars > spot.number and stake % 500 and stake % unit_of(spot)
    is_a_number = dollars in set(NUMBERS[spot.kind]) & set(BOX_NUMBERS)
    if not is_a_number or not (spot.number + dollars == 14 or odd_stake):
        return None
    alike = (bet for bet in beside if bet.spot.kind == spot.kind and bet.spot != spot)
    if any(bet.spot.number == dollars or bet.stake == stake for bet in alike):
        return None
    return (
        f"{read}; for both numbers, write '{spot} and {plain(stake)} {money(2 * unit_of(spot))}', "
        f"or to be sure of this one, '{spot} {money(stake)}'"
    )
