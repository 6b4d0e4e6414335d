"""The bets that best play may choose from, with what each stake can win and lose."""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from crapsim._exact.bellman_kernel import Menu
from crapsim._table.bets import DONT, LINE, Spot
from crapsim._table.dice.model import Dice
from crapsim._table.endings import PUSHED, Ending, throw_of
from crapsim._table.house import House, OddsSize
from crapsim._table.pays import odds_pay
from crapsim._table.settle import judge, net_of


class Option(NamedTuple):
    spot: Spot
    point_on: bool | None  # whether it works only with a point on, only with none, or always
    least: int  # the first stake; the others follow chip by chip
    places: dict[int, int]  # of each point in the menu, where alike points share a place
    menu: Menu


def _endings(house: House, dice: Dice, spot: Spot, point: int) -> dict[Ending, Fraction]:
    chances: defaultdict[Ending, Fraction] = defaultdict(Fraction)
    for roll, chance in dice.kinds(point, house.needs_faces(spot)).items():
        ending = judge(house, point, spot, throw_of(roll))
        if ending and ending.result != PUSHED and chance:
            chances[ending] += chance
    return chances


class _Point(NamedTuple):
    win: Fraction
    loss: Fraction
    pay: Fraction
    limit: OddsSize


def _points(house: House, dice: Dice, kind: str) -> dict[int, _Point]:
    off, on = dice.totals(0), dice.totals(1)
    points = {}
    for point in filter(off.get, house.points):
        made = off[point] * on[point] / (on[point] + on[7])
        win = off[point] - made if kind in DONT else made
        odds = odds_pay(kind, point), house.odds_size(kind, point, None)
        points[point] = _Point(win, off[point] - win, *odds)
    return points


def _option(
    house: House, dice: Dice, spot: Spot, point_on: bool | None, goal: int
) -> Option | None:
    endings = _endings(house, dice, spot, house.points[0] if point_on else 0)
    points = _points(house, dice, spot.kind) if spot.kind in LINE else {}
    alike = list(dict.fromkeys(points.values()))
    decided = sum(endings.values()) + sum(each.win + each.loss for each in points.values())
    least = house.least(spot)
    stakes = range(least, min(house.maximum or goal, goal) + 1)
    stakes = range(least, least + sum(house.price(spot, stake) < goal for stake in stakes))
    if not stakes or not (any(e.pay > 0 for e in endings) or any(each.win for each in alike)):
        return None
    nets = np.array(
        [[net_of(house, spot, stake, e) for e in endings] for stake in stakes], np.int64
    )
    wins = nets[:, [ending.pay > 0 for ending in endings]]
    smallest_win = np.array(stakes) if points else wins.min(axis=1)
    most = [[each.limit.behind(stake) for each in alike] for stake in stakes]
    share = [Fraction(list(points.values()).count(each)) / decided for each in alike]
    menu = Menu(
        price=np.array([house.price(spot, stake) for stake in stakes]),
        until=np.append(goal, goal - smallest_win[:-1].clip(0, goal)),
        nets=nets,
        chances=np.array([chance / decided for chance in endings.values()], float),
        wins=np.array([each.win * times for each, times in zip(alike, share, strict=True)], float),
        losses=np.array([each.loss * k for each, k in zip(alike, share, strict=True)], float),
        steps=np.array([each.limit.step for each in alike], np.int64),
        pays=np.array(
            [np.arange(goal) * each.pay.numerator // each.pay.denominator for each in alike],
            np.int64,
        ).reshape(-1, goal),
        most=np.array(most, np.int64).clip(0, goal - 1),
    )
    return Option(spot, point_on, least, {n: alike.index(x) for n, x in points.items()}, menu)


def options(house: House, dice: Dice, spots: list[Spot], goal: int) -> Iterator[Option]:
    """`house` counts in chips. Where the dice follow the point, a bet can pick its dice."""
    for spot in spots:
        picks = dice.follow_point and spot.kind not in LINE
        for point_on in (True, False) if picks else (None,):
            if option := _option(house, dice, spot, point_on, goal):
                yield option
