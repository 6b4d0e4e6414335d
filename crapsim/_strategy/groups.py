"""Table talk that stands for several bets: `$96 across`, `hardways 5`, `place 6 and 8 18`."""

from crapsim._base.checks import shown
from crapsim._base.money import money, to_cents
from crapsim._table.bets import BOX_NUMBERS, KINDS, NUMBERS, OwnNames, Spot, read_spot, unit_of

TOTALS = {"across": BOX_NUMBERS, "inside": (5, 6, 8, 9), "outside": (4, 5, 9, 10)}
GROUPS = {
    "hardways": tuple(Spot("hard", number) for number in NUMBERS["hard"]),
    "ats": tuple(map(Spot, ("small", "tall", "all"))),
}

_HORN_NUMBERS = {"2": "aces", "3": "ace-deuce", "11": "yo", "12": "twelve"}

Stakes = dict[Spot, int]


def _is_amount(word: str) -> bool:
    return word.lstrip(".")[:1].isdigit()


def _shared_out(total: int, name: str) -> Stakes:
    units = {spot: unit_of(spot) for spot in (Spot("place", number) for number in TOTALS[name])}
    step = sum(units.values())
    if total % step:
        below = max(total // step, 1) * step
        raise ValueError(
            f"{money(total)} {name} does not divide into equal units; "
            f"the nearest totals that do are {money(below)} and {money(below + step)}"
        )
    return {spot: unit * (total // step) for spot, unit in units.items()}


def _read_spots(words: list[str], own: OwnNames) -> tuple[tuple[Spot, ...], list[str]]:
    if words[:2] == ["hard", "ways"]:
        words = ["hardways", *words[2:]]
    if words and words[0] in GROUPS:
        return GROUPS[words[0]], words[1:]
    spot, rest = read_spot(words, own)
    joins = [
        i for i, word in enumerate(rest[:-1]) if word in ("and", "&") and _is_amount(rest[i + 1])
    ]
    if not spot.number or not joins:
        return (spot,), rest
    numbers = [word for word in rest[: joins[-1] + 2] if word not in ("and", "&")]
    spots = (spot, *(read_spot([spot.kind, number])[0] for number in numbers))
    if len(set(spots)) < len(spots):
        raise ValueError("a number is named twice")
    return spots, rest[joins[-1] + 2 :]


def read_stakes(words: list[str], own: OwnNames) -> tuple[Stakes, list[str]]:
    """Take the bets and their stakes from the front of an entry, and return the rest."""
    stake = None
    if "odds" in words[:2] and not any(word in KINDS for word in words[:1]):
        raise ValueError("odds follow their bet with no comma, as in 'pass 10 odds 2x'")
    if words[:2] == ["horn", "high"] and words[2:3] and words[2] in _HORN_NUMBERS:
        words = [f"horn-high-{_HORN_NUMBERS[words[2]]}", *words[3:]]
    if len(words) > 1 and _is_amount(words[0]):
        stake, words = to_cents("the stake", words[0]), words[1:]
    if words and words[0] in TOTALS:
        if stake is None:
            example = money(3 * sum(unit_of(Spot("place", n)) for n in TOTALS[words[0]]))
            raise ValueError(f"put the total first, as in '{example} {words[0]}'")
        return _shared_out(stake, words[0]), words[1:]
    spots, rest = _read_spots(words, own)
    if stake is None:
        if len(rest) > 1 and _is_amount(rest[1]) and not _is_amount(rest[0]) and rest[0] != "odds":
            raise ValueError(f"the stake must come straight after the bet, not {shown(rest[0])}")
        if not rest or not (_is_amount(rest[0]) or rest[0][0] in "-+"):
            named = " ".join(words[: len(words) - len(rest)])
            number = "" if spots[0].number or spots[0].kind not in NUMBERS else " 6"
            number = " 2-3" if number and spots[0].kind == "hop" else number
            raise ValueError(f"the stake is missing; write a bet like '{named}{number} 30'")
        stake, rest = to_cents("the stake", rest[0]), rest[1:]
    if (
        rest
        and _is_amount(rest[0])
        and spots[0].number
        and rest[0].isdigit()
        and rest[1:2] != ["odds"]
    ):
        raise ValueError(
            f"there is a number too many; for several bets write '{spots[0].kind} 6 and 8 12'"
        )
    return dict.fromkeys(spots, stake), rest
