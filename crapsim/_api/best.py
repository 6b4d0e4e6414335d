"""The best way to a goal."""

from __future__ import annotations

from collections.abc import Iterable

from crapsim._base.checks import shown
from crapsim._base.errors import TooLarge
from crapsim._base.money import Dollars, money, plain, to_dollars
from crapsim._results.best import BestPlay
from crapsim._strategy.setup import house_for
from crapsim._table.bets import LINE, NUMBERS, PROPS, Spot, spot_named
from crapsim._table.dice.bias import BiasLike, bias_setting, two_dice
from crapsim._table.house import House
from crapsim._table.limits import check_limits
from crapsim._table.rules import RulesLike

MAX_CHIPS = 4000  # in the goal. The work grows with its cube.
_KINDS = (*LINE, "place", "buy", "lay", "place-lose", "field", "hop", *PROPS)
_CHIPS = (5, 25, 50, 100, 500, 2500, 10_000, 50_000, *(10**power for power in range(5, 16)))


def _spots(bets: object, house: House) -> list[Spot]:
    if bets is LINE:
        return [spot for spot in map(Spot, LINE) if house.offers(spot)]
    names = bets.split(",") if isinstance(bets, str) else bets
    if not isinstance(names, Iterable) or not (names := list(names)):
        raise ValueError(f'bets must name at least one bet, as in ["pass"], not {shown(bets)}')
    spots: list[Spot] = []
    for spot in (spot_named(name, house.own_names) for name in names):
        if spot.kind not in _KINDS:
            raise ValueError(
                f"best play cannot use {spot}; it chooses among pass, dont-pass, and place, "
                "buy, lay, place-lose, field and one-roll centre bets"
            )
        if spot.kind in NUMBERS and not spot.number:
            spots += filter(house.offers, (Spot(spot.kind, n) for n in NUMBERS[spot.kind]))
        else:
            house.check(spot, house.least(spot))
            spots.append(spot)
    return list(dict.fromkeys(spots))


def best(
    bankroll: Dollars,
    goal: Dollars,
    *,
    bets: Iterable[str] = LINE,
    rules: RulesLike = None,
    bias: BiasLike = None,
) -> BestPlay:
    """Find the highest chance of turning a bankroll into a goal, with no limit on time.

    It is the best of all ways to play one bet at a time. The bet may have any stake that
    the table and the cash allow, and stays up until it is decided. A line bet may have any
    odds that they allow, chosen once the point is known.

    Parameters
    ----------
    bankroll, goal : dollars
        The goal may be up to 4,000 chips.
    bets : list of str
        The bets to choose from: ``"pass"``, ``"dont-pass"``, and any place, buy, lay,
        place-lose, field or one-roll bet. A kind alone, such as ``"place"``, means all.
    rules, bias
        As in `simulate_sessions`.

    Returns
    -------
    BestPlay

    Raises
    ------
    TooLarge
        If the goal is too many chips. The message suggests a larger `chip` rule.

    Examples
    --------
    >>> play = best(100, 200, rules={"table_min": 5, "odds": 0})
    >>> round(play.chance, 6)
    0.492987
    >>> print(play.advice(100))
    bet $100 on dont-pass
    """
    limits, dice = check_limits(bankroll=bankroll, goal=goal), two_dice(bias)
    if not limits.bankroll or not limits.goal:
        raise TypeError("best needs a bankroll and a goal, in dollars")
    house = house_for(rules, dice)
    spots, chip = _spots(bets, house), house.chip
    chips = limits.bankroll // chip - (limits.bankroll - limits.goal) // chip
    if chips > MAX_CHIPS:
        coarser = next(each for each in _CHIPS if limits.goal <= each * MAX_CHIPS // 2)
        raise TooLarge(
            f"a goal of {money(limits.goal)} is {chips:,} chips of {money(chip)}, and the limit is "
            f"{MAX_CHIPS:,}; use a coarser chip, with the rule chip={plain(coarser)}"
        )
    from crapsim._exact.best import Problem
    from crapsim._exact.menus import options

    if not (choices := list(options(house.in_chips(), dice, spots, chips))):
        raise ValueError(
            "none of these bets can be made below the goal and then win; "
            "check the table minimum, the bets and the dice"
        )
    settings = {
        "bankroll": to_dollars(limits.bankroll),
        "goal": to_dollars(limits.goal),
        "bets": list(map(str, spots)),
        "rules": house.settings(),
    }
    return BestPlay(Problem(choices, chips), chip, settings | bias_setting(bias))
