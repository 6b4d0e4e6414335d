"""The highest chance of reaching a goal, by policy iteration.

Between bets the state is the wealth alone, so this is a Markov decision process. Each round
solves for the chances under the current policy, then takes the best action given those chances.

The bets that best play may choose from, with what each stake can win and lose.
"""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from crapsim._exact.bellman_kernel import Choices, Floats, Menu, Words, choose_odds, improve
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


_STAKES_PER_CALL = 64  # so that Ctrl-C is seen soon
_ROUNDING = 4e-15  # more than rounding can add to one weighted sum of chances
_REWARD = 2e-14
_ROUNDS_PER_REWARD = 30
NO_BET = -1


class Policy(NamedTuple):
    """By wealth in chips, up to just below the goal."""

    option: Words  # or NO_BET
    stake: Words  # its place in the option's menu
    odds: Words  # by place of the point


class Optimum(NamedTuple):
    policy: Policy
    chances: Floats  # by wealth
    error_bounds: Floats


class Problem:
    def __init__(self, options: list[Option], goal: int) -> None:
        self.options, self.goal = options, goal

    def _blank(self) -> Policy:
        places = max((len(option.menu.wins) for option in self.options), default=0)
        option, stake = np.full(self.goal, NO_BET), np.zeros(self.goal, np.int64)
        return Policy(option, stake, np.zeros((self.goal, places), np.int64))

    def _transitions(self, policy: Policy) -> Iterator[tuple[Words, Words, float]]:
        """Yield wealths, where an outcome takes each, and the outcome's chance."""
        for number, (*_, menu) in enumerate(self.options):
            wealths = np.flatnonzero(policy.option == number)
            stakes = policy.stake[wealths]
            for outcome, chance in enumerate(menu.chances):
                yield wealths, wealths + menu.nets[stakes, outcome], chance
            for point, (win, loss) in enumerate(zip(menu.wins, menu.losses, strict=True)):
                flat, odds = menu.price[stakes], policy.odds[wealths, point]
                yield wealths, wealths + flat + menu.pays[point, odds], win
                yield wealths, wealths - flat - odds, loss

    def evaluate(self, policy: Policy) -> tuple[Floats, Floats, float]:
        """Return the chances, the mean number of bets, and the largest residual of the chances."""
        from scipy.sparse import coo_array, eye_array, linalg

        goal, steps = self.goal, list(self._transitions(policy))
        if not steps:
            return np.zeros(goal), np.zeros(goal), 0.0
        source, target = (np.concatenate(each) for each in list(zip(*steps, strict=True))[:2])
        chance = np.concatenate([np.full(len(wealths), p) for wealths, _, p in steps])
        matrix: Any = coo_array((chance, (source, target.clip(0, goal))), shape=(goal, goal + 1))
        system = (eye_array(goal) - matrix.tocsc()[:, :goal]).tocsc()
        arrives = matrix.tocsc()[:, [goal]].toarray().ravel()
        known = np.column_stack([arrives, policy.option != NO_BET])
        solver = linalg.splu(system)
        found = solver.solve(known)
        found += solver.solve(known - system @ found)  # iterative refinement
        chances, bets = found.T
        return chances.clip(0, 1), bets, float(abs(system @ chances - arrives).max())

    def _greedy(self, values: Floats) -> tuple[Floats, Policy]:
        goal, policy = self.goal, self._blank()
        padded = np.concatenate([values, np.ones(goal + 1)])
        choices = Choices(np.full(goal, -1.0), policy.option, policy.stake)
        total, best = np.empty((2, goal))
        for number, (*_, menu) in enumerate(self.options):
            useful = np.flatnonzero((menu.price < menu.until) & _can_gain(menu))
            for first in range(0, len(useful), _STAKES_PER_CALL):
                stakes = useful[first : first + _STAKES_PER_CALL]
                improve(padded, goal, menu, number, stakes, choices, total, best)
        for number, (*_, menu) in enumerate(self.options):
            wealths = np.flatnonzero(policy.option == number)
            choose_odds(padded, menu, wealths, policy.stake[wealths], policy.odds)
        return choices.value, policy

    def _improved(self, policy: Policy, values: Floats, least: Floats) -> Policy | None:
        """Change the action wherever one is worth more than `least`. None if there is none."""
        best, greedy = self._greedy(values)
        better = (greedy.option != NO_BET) & ((best > least) | (policy.option == NO_BET))
        if not better.any():
            return None
        return Policy(
            *(np.where(better, new.T, old.T).T for new, old in zip(greedy, policy, strict=True))
        )

    def _upper_bound(self, policy: Policy) -> Floats:
        """Find values that no action can improve on. No way of playing can then beat them.

        They are the optimum of the same problem with a tiny reward for each bet, which leaves
        a margin for rounding.
        """
        reward = _REWARD
        while True:
            for _ in range(_ROUNDS_PER_REWARD):
                chances, bets, _ = self.evaluate(policy)
                bound = chances + reward * bets
                better = self._improved(policy, bound, bound - _ROUNDING)
                if better is None:
                    return bound
                if all(map(np.array_equal, better, policy)):
                    break
                policy = better
            reward *= 10

    def solve(self) -> Optimum:
        policy, chances = self._blank(), np.arange(self.goal) / self.goal
        least, bets, residual = chances, np.zeros(self.goal), 0.0
        while better := self._improved(policy, chances, least):
            policy = better
            chances, bets, residual = self.evaluate(policy)
            least = chances * (1 + 1e-13) + 2 * residual
        chances = np.where(policy.option == NO_BET, 0, chances)
        errors = self._upper_bound(policy) - chances + (residual + _ROUNDING) * bets
        return Optimum(policy, chances, errors.clip(0, 1))

    def plain_play(self, bold: bool) -> Floats:
        """Return the chances of the first option with no odds: all that is needed, or the least."""
        policy = self._blank()
        for menu in (option.menu for option in self.options[:1]):
            for stake in np.flatnonzero(_can_gain(menu))[: None if bold else 1]:
                span = slice(menu.price[stake], menu.until[stake] if bold else self.goal)
                policy.option[span], policy.stake[span] = 0, stake
        return self.evaluate(policy)[0]


def _can_gain(menu: Menu) -> Any:
    """A tiny stake may win nothing, after breakage and commission."""
    return (menu.nets > 0).any(axis=1) | bool(len(menu.wins))
