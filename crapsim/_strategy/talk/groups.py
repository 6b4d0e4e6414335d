"""What players call the bets, and the names that stand for several: `hardways`, `across`."""

from dataclasses import replace
from functools import lru_cache

from crapsim._base.checks import shown
from crapsim._base.money import money, plain
from crapsim._strategy.standing import Standing
from crapsim._table.bets import (
    ALIASES,
    BOX_NUMBERS,
    KINDS,
    NUMBERS,
    OwnNames,
    Spot,
    keys_of,
    unit_of,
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
