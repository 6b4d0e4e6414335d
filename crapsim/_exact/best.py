"""Finds the way of betting that reaches a goal most often, by policy iteration.

Between bets the state is the wealth alone, so this is a Markov decision process. A *policy* gives a
bet for each wealth. Each round solves for the chances under the current policy, and then takes the
best bets given those chances. Money is counted in chips.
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

_STAKES_PER_CALL = 64  # of the kernel, so that Ctrl-C is seen soon
_ROUNDING = 4e-15  # more than rounding can add to one weighted sum of chances
_REWARD = 2e-14  # for each bet, in the search for an upper bound
_ROUNDS_PER_REWARD = 30  # of policy iteration, before a larger reward is tried
NO_BET = -1


class Option(NamedTuple):
    """A bet that the optimizer may choose, with what each of its stakes can win and lose."""

    spot: Spot
    point_on: bool | None  # whether it works only with a point on, only with none, or always
    least: int  # the first stake; the others follow chip by chip
    places: dict[int, int]  # each point's index in the menu; alike points share one
    menu: Menu


def _endings(house: House, dice: Dice, spot: Spot, point: int) -> dict[Ending, Fraction]:
    """Return the chance of each way in which the next roll can win or lose a bet."""
    chances: defaultdict[Ending, Fraction] = defaultdict(Fraction)
    for roll, chance in dice.kinds(point, house.needs_faces(spot)).items():
        ending = judge(house, point, spot, throw_of(roll))
        if ending and ending.result != PUSHED and chance:
            chances[ending] += chance
    return chances


class _Point(NamedTuple):
    """A line bet's chances of winning and losing on one point, and the odds bet's pay and limit."""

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
    """Tabulate one bet at all its stakes. Return None if no stake below the goal can win."""
    # Find how the bet can end. Points with the same chances and odds are worked out once.
    endings = _endings(house, dice, spot, house.points[0] if point_on else 0)
    points = _points(house, dice, spot.kind) if spot.kind in LINE else {}
    alike = list(dict.fromkeys(points.values()))
    decided = sum(endings.values()) + sum(each.win + each.loss for each in points.values())
    # List the stakes that the table allows and that cost less than the goal.
    least = house.least(spot)
    stakes = range(least, min(house.maximum or goal, goal) + 1)
    stakes = range(least, least + sum(house.price(spot, stake) < goal for stake in stakes))
    if not stakes or not (any(e.pay > 0 for e in endings) or any(each.win for each in alike)):
        return None
    # Tabulate the stakes. Pushes are left out, so chances are shares of those of a decision.
    nets = np.array([[net_of(house, spot, x, e) for e in endings] for x in stakes], np.int64)
    wins = nets[:, [ending.pay > 0 for ending in endings]]
    smallest_win = np.array(stakes) if points else wins.min(axis=1)
    most = [[each.limit.behind(stake) for each in alike] for stake in stakes]
    share = [Fraction(list(points.values()).count(each)) / decided for each in alike]
    pays = [np.arange(goal) * each.pay.numerator // each.pay.denominator for each in alike]
    menu = Menu(
        price=np.array([house.price(spot, stake) for stake in stakes]),
        until=np.append(goal, goal - smallest_win[:-1].clip(0, goal)),
        nets=nets,
        chances=np.array([chance / decided for chance in endings.values()], float),
        wins=np.array([each.win * times for each, times in zip(alike, share, strict=True)], float),
        losses=np.array([each.loss * k for each, k in zip(alike, share, strict=True)], float),
        steps=np.array([each.limit.step for each in alike], np.int64),
        pays=np.array(pays, np.int64).reshape(-1, goal),
        most=np.array(most, np.int64).clip(0, goal - 1),
    )
    return Option(spot, point_on, least, {n: alike.index(x) for n, x in points.items()}, menu)


def options(house: House, dice: Dice, spots: list[Spot], goal: int) -> Iterator[Option]:
    """Yield the payout tables of the bets in `spots`, for the optimizer to choose among.

    `house` must count in chips. Where the dice change with the point, a bet other than a line bet
    is offered twice: working only with a point on, and only on the come-out.
    """
    for spot in spots:
        picks = dice.follow_point and spot.kind not in LINE
        for point_on in (True, False) if picks else (None,):
            if option := _option(house, dice, spot, point_on, goal):
                yield option


class Policy(NamedTuple):
    """The bet to make at each wealth in chips, from 0 to just below the goal."""

    option: Words  # the bet's index among the options, or NO_BET
    stake: Words  # its place in the option's menu
    odds: Words  # by wealth, and by the point's index in the menu


class Problem:
    """The problem of reaching a goal of so many chips, with one or more bets to choose from."""

    def __init__(self, options: list[Option], goal: int) -> None:
        self.options, self.goal = options, goal

    def _blank(self) -> Policy:
        """Return the policy that makes no bet at any wealth."""
        places = max(len(option.menu.wins) for option in self.options)
        option, stake = np.full(self.goal, NO_BET), np.zeros(self.goal, np.int64)
        return Policy(option, stake, np.zeros((self.goal, places), np.int64))

    def _transitions(self, policy: Policy) -> Iterator[tuple[Words, Words, Floats]]:
        """Yield a policy's transitions in batches: the wealths before and after, and chances."""
        for number, (*_, menu) in enumerate(self.options):
            wealths = np.flatnonzero(policy.option == number)
            stakes, each = policy.stake[wealths], np.ones(len(wealths))
            for outcome, chance in enumerate(menu.chances):
                yield wealths, wealths + menu.nets[stakes, outcome], chance * each
            for point, (win, loss) in enumerate(zip(menu.wins, menu.losses, strict=True)):
                flat, odds = menu.price[stakes], policy.odds[wealths, point]
                yield wealths, wealths + flat + menu.pays[point, odds], win * each
                yield wealths, wealths - flat - odds, loss * each

    def evaluate(self, policy: Policy) -> tuple[Floats, Floats, float]:
        """Return a policy's chance of the goal and mean number of bets, from each wealth.

        The third result is the largest residual of the equations for the chances.
        """
        from scipy.sparse import coo_array, eye_array, linalg

        goal = self.goal
        source, target, chance = map(np.concatenate, zip(*self._transitions(policy), strict=True))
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
        """Find each wealth's best bet, given the value of each wealth. Return its value too."""
        goal, policy = self.goal, self._blank()
        padded = np.concatenate([values, np.ones(goal + 1)])
        choices = Choices(np.full(goal, -1.0), policy.option, policy.stake)
        scratch = np.empty((2, goal))
        for number, (*_, menu) in enumerate(self.options):
            useful = np.flatnonzero((menu.price < menu.until) & _can_gain(menu))
            for first in range(0, len(useful), _STAKES_PER_CALL):
                stakes = useful[first : first + _STAKES_PER_CALL]
                improve(padded, menu, number, stakes, choices, scratch)
        for number, (*_, menu) in enumerate(self.options):
            wealths = np.flatnonzero(policy.option == number)
            choose_odds(padded, menu, wealths, policy.stake[wealths], policy.odds)
        return choices.value, policy

    def _improved(self, policy: Policy, values: Floats, least: Floats) -> Policy | None:
        """Switch a policy to the best bet wherever that bet's value is above `least`.

        It returns None if no wealth has such a bet.
        """
        best, greedy = self._greedy(values)
        better = (greedy.option != NO_BET) & ((best > least) | (policy.option == NO_BET))
        if not better.any():
            return None
        return Policy(
            *(np.where(better, new.T, old.T).T for new, old in zip(greedy, policy, strict=True))
        )

    def _upper_bound(self, policy: Policy) -> Floats:
        """Find, for each wealth, a chance of the goal that no way of playing can beat.

        Values that no bet can improve on are such a bound. These are the optimum of the same
        problem with a tiny reward for each bet, which leaves a margin for rounding.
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

    def solve(self) -> tuple[Policy, Floats, Floats]:
        """Return the best policy, and by wealth its chance and a bound on that chance's error."""
        policy, chances = self._blank(), np.arange(self.goal) / self.goal
        least, bets, residual = chances, np.zeros(self.goal), 0.0
        while better := self._improved(policy, chances, least):
            policy = better
            chances, bets, residual = self.evaluate(policy)
            least = chances * (1 + 1e-13) + 2 * residual
        chances = np.where(policy.option == NO_BET, 0, chances)
        errors = self._upper_bound(policy) - chances + (residual + _ROUNDING) * bets
        return policy, chances, errors.clip(0, 1)

    def plain_play(self, bold: bool) -> Floats:
        """Return each wealth's chance of the goal, making only the first allowed bet, with no odds.

        Bold play stakes all that the goal needs. Otherwise each stake is the least that is allowed.
        """
        policy, menu = self._blank(), self.options[0].menu
        for stake in np.flatnonzero(_can_gain(menu))[: None if bold else 1]:
            span = slice(menu.price[stake], menu.until[stake] if bold else self.goal)
            policy.option[span], policy.stake[span] = 0, stake
        return self.evaluate(policy)[0]


def _can_gain(menu: Menu) -> Any:
    """Mark the stakes that can win something. Breakage and commission may eat a tiny win."""
    return (menu.nets > 0).any(axis=1) | bool(len(menu.wins))
