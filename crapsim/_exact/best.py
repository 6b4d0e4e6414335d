"""The highest chance of reaching a goal, by policy iteration.

Between bets the state is the wealth alone, so this is a Markov decision process. Each round
solves for the chances under the current policy, then takes the best action given those chances.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from crapsim._exact.bellman_kernel import Choices, Floats, Menu, Words, choose_odds, improve
from crapsim._exact.menus import Option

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
