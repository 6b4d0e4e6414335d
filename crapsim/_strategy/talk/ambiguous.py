"""Entries of a list that a player could well have meant in another way."""

import re
from collections.abc import Sequence

from crapsim._base.money import money, plain
from crapsim._strategy.standing import Standing
from crapsim._table.bets import BOX_NUMBERS, COME, NUMBERS, ON_A_NUMBER, unit_of

_MOST_COME_BETS = 4  # in "5 come", 5 is a usual stake, so it gets no warning


def other_reading(entry: str, own: Standing, beside: Sequence[Standing]) -> str | None:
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
