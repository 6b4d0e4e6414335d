"""Results of rounds, walks and three-dice games."""

from abc import abstractmethod
from typing import TYPE_CHECKING

import numpy as np

from crapsim._dice.streams import Purpose
from crapsim._exact import games as exact
from crapsim._exact.lengths import round_length
from crapsim._jobs.games import RoundsJob, ThreeDiceJob, WalksJob
from crapsim._plots.convergence import draw_convergence
from crapsim._reference import trials
from crapsim._reference.games import Round, ThreeDiceGame, Walk, play_walk
from crapsim._results.base import Simulated
from crapsim._results.estimate import Estimate, mean, mean_of_known_spread, rate
from crapsim._results.report import Block, estimates
from crapsim._run.job import Job

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_REPLAYED_GAMES = 10**7
_REPLOTTED_GAMES = 10**9  # about half a second
_TRACED_POINTS = 200


def _running_wins(job: Job, seed: int, n: int) -> list[tuple[int, int]]:
    """Play the first `n` trials again, and return (trials, wins) at geometric steps."""
    points, done, wins = [], 0, 0
    for stop in (
        np.unique(np.geomspace(min(n // 100 + 1, 1000), n, _TRACED_POINTS).round()) if n else ()
    ):
        wins += job.run(seed, done, int(stop), keep=False).tally["wins"]
        done = int(stop)
        points.append((done, wins))
    return points


class _WinsAndLosses(Simulated):
    _won = "won"

    @property
    def wins(self) -> int:
        return self._count("wins")

    @property
    def losses(self) -> int:
        return self.n - self.wins

    @property
    @abstractmethod
    def win_rate(self) -> Estimate:
        """The share of wins, beside its exact value."""

    @abstractmethod
    def _job(self) -> tuple[Job, int]:
        """Return the job that made this result, and how many of its trials are quick to redo."""

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the win rate converging to its exact value, and return the Axes.

        The run's first billion games, at most, are played again to trace the curve.
        """
        job, quick = self._job()
        points = _running_wins(job, self._stream_seed(), min(self.n, quick))
        chance = float(self.win_rate.exact or 0)
        return draw_convergence(
            ax, points, (self.n, self.wins), chance, self._noun, self._won, self._origin()
        )


class RoundsResult(_WinsAndLosses):
    """Rounds of craps.

    Attributes
    ----------
    wins, losses, total_rolls : int
    first_roll_wins, first_roll_losses, point_wins, point_losses : int
    win_rate, mean_rolls : Estimate
    first_roll_win_rate, first_roll_loss_rate, point_win_rate, point_loss_rate : Estimate
        Each is a share of all rounds.
    """

    _noun = "round"
    _reported = (
        "wins",
        "losses",
        "first_roll_wins",
        "first_roll_losses",
        "point_wins",
        "point_losses",
        "total_rolls",
        "win_rate",
        "first_roll_win_rate",
        "first_roll_loss_rate",
        "point_win_rate",
        "point_loss_rate",
        "mean_rolls",
    )

    @property
    def first_roll_wins(self) -> int:
        return self._count("first_roll_wins")

    @property
    def first_roll_losses(self) -> int:
        return self._count("first_roll_losses")

    @property
    def point_wins(self) -> int:
        return self.wins - self.first_roll_wins

    @property
    def point_losses(self) -> int:
        return self.losses - self.first_roll_losses

    @property
    def total_rolls(self) -> int:
        return self._count("rolls")

    @property
    def win_rate(self) -> Estimate:
        return rate(self.wins, self.n, exact.rounds().win)

    @property
    def first_roll_win_rate(self) -> Estimate:
        return rate(self.first_roll_wins, self.n, exact.rounds().first_roll_win)

    @property
    def first_roll_loss_rate(self) -> Estimate:
        return rate(self.first_roll_losses, self.n, exact.rounds().first_roll_loss)

    @property
    def point_win_rate(self) -> Estimate:
        return rate(self.point_wins, self.n, exact.rounds().point_win)

    @property
    def point_loss_rate(self) -> Estimate:
        return rate(self.point_losses, self.n, exact.rounds().point_loss)

    @property
    def mean_rolls(self) -> Estimate:
        return mean_of_known_spread(
            self.total_rolls, self.n, round_length().mean, round_length().variance
        )

    def replay(self, index: int) -> Round:
        """Play round `index`, counted from 0, on the reference. It prints roll by roll."""
        return next(trials.rounds(self._stream_seed(), self._trial(index)))

    def _job(self) -> tuple[Job, int]:
        return RoundsJob(), _REPLOTTED_GAMES

    def _blocks(self) -> list[Block]:
        rows = [
            ("Won", self.win_rate, "%"),
            ("Won on roll 1", self.first_roll_win_rate, "%"),
            ("Lost on roll 1", self.first_roll_loss_rate, "%"),
            ("Won on the point", self.point_win_rate, "%"),
            ("Lost on the point", self.point_loss_rate, "%"),
            ("Rolls per round", self.mean_rolls, ""),
        ]
        return [
            f"Total wins = {self.wins}\nTotal losses = {self.losses}",
            estimates(rows),
            self._origin(),
        ]


class WalksResult(_WinsAndLosses):
    """Bankroll walks. A walk is won at its goal.

    Attributes
    ----------
    wins, losses, total_games : int
    win_rate, mean_games : Estimate
    """

    _noun = "walk"
    _won = "that reached the goal"
    _reported = ("wins", "losses", "total_games", "win_rate", "mean_games")

    @property
    def total_games(self) -> int:
        return self._count("games")

    @property
    def win_rate(self) -> Estimate:
        return rate(self.wins, self.n, exact.walks(**self.settings).win)

    @property
    def mean_games(self) -> Estimate:
        truth = exact.walks(**self.settings).mean_games
        return mean(self.total_games, self._count("games_squared"), self.n, truth)

    def replay(self, index: int) -> Walk:
        """Play walk `index`, counted from 0, on the reference. It prints game by game."""
        if self.total_games > MAX_REPLAYED_GAMES * self.n:
            raise ValueError(
                f"these walks are too long to replay: over {MAX_REPLAYED_GAMES:,} games on average"
            )
        return play_walk(
            trials.own_dice(self._stream_seed(), Purpose.WALKS, self._trial(index)), **self.settings
        )

    def _job(self) -> tuple[Job, int]:
        return WalksJob(**self.settings), _REPLOTTED_GAMES * self.n // max(
            self.total_games, 100 * self.n
        )

    def _blocks(self) -> list[Block]:
        rows = [("Reached the goal", self.win_rate, "%"), ("Games per walk", self.mean_games, "")]
        totals = f"Total wins = {self.wins}\nTotal losses = {self.losses}"
        totals += f"\nTotal games = {self.total_games}"
        walk = "from ${start:,} to ${goal:,} or broke, at ${bet:,} a game".format(**self.settings)
        return [totals, estimates(rows), f"{self._origin()}, {walk}"]


class ThreeDiceResult(_WinsAndLosses):
    """Three-dice games.

    Attributes
    ----------
    wins, losses, total_rolls : int
    win_rate, mean_rolls : Estimate
    """

    _noun = "game"
    _reported = ("wins", "losses", "total_rolls", "win_rate", "mean_rolls")

    @property
    def total_rolls(self) -> int:
        return self._count("rolls")

    @property
    def win_rate(self) -> Estimate:
        return rate(self.wins, self.n, exact.three_dice().win)

    @property
    def mean_rolls(self) -> Estimate:
        truth = exact.three_dice()
        return mean_of_known_spread(
            self.total_rolls, self.n, truth.mean_rolls, truth.variance_rolls
        )

    def replay(self, index: int) -> ThreeDiceGame:
        """Play game `index`, counted from 0, on the reference. It prints roll by roll."""
        return next(trials.three_dice_games(self._stream_seed(), self._trial(index)))

    def _job(self) -> tuple[Job, int]:
        return ThreeDiceJob(), _REPLOTTED_GAMES

    def _blocks(self) -> list[Block]:
        rows = [("Won", self.win_rate, "%"), ("Rolls per game", self.mean_rolls, "")]
        totals = f"Total Games won = {self.wins}\nTotal Games lost = {self.losses}"
        return [totals, estimates(rows), self._origin()]
