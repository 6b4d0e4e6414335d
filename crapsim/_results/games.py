"""Results of rounds, walks and three-dice games."""

from abc import abstractmethod
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from crapsim._base.checks import one_of
from crapsim._engine.games.jobs import RoundsJob, ThreeDiceJob, WalksJob
from crapsim._exact import games as exact
from crapsim._exact.fractions import readable
from crapsim._exact.lengths import round_endings, round_length
from crapsim._results.base import Simulated
from crapsim._results.estimate import Estimate, mean, mean_of_known_spread, rate, within
from crapsim._results.numbers import UNKNOWN, chance, counted
from crapsim._results.plots.convergence import draw_convergence
from crapsim._results.plots.games import draw_by_roll, draw_lengths, draw_walks
from crapsim._results.report import Block, Table, estimates
from crapsim._run.job import Job
from crapsim._run.tally import Tally
from crapsim._strategy import trials
from crapsim._table.dice.bias import Bias, as_bias, bias_in_words, one_die, two_dice
from crapsim._table.games import LAST_ROLL_COUNTED, TRIES, Round, ThreeDiceGame, Walk, walk_steps

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_REPLAYED_GAMES = 10**7
_REPLOTTED_GAMES = 10**9  # about half a second
_TRACED_POINTS = 200
_SMALLEST_FLOAT = 2.0**-1000  # nearly; a smaller chance comes out as 0.0
_DRAWN_WALKS, _DRAWN_GAMES, _MEASURED_WALKS = 20, 20_000, 100_000
ROUNDS_PLOTS = ("convergence", "by-roll")
WALKS_PLOTS = ("convergence", "paths", "lengths")


def unfinished_round(rolls: int) -> str:
    return f"The last round is unfinished after {counted(rolls, 'roll')}, and is not counted."


def _of_the_first(drawn: int, n: int, title: str) -> str:
    return title if drawn == n else f"The first {drawn:,} of {title}"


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

    @property
    def _bias(self) -> Bias | None:
        return as_bias(self._settings.get("bias"))

    def _origin(self) -> str:
        return ", ".join([super()._origin(), *bias_in_words(self._settings)])

    def _convergence(self, ax: "Axes | None") -> "Axes":
        """The run's first billion games, at most, are played again to trace the curve."""
        job, quick = self._job()
        points = _running_wins(job, self._stream_seed(), min(self.n, quick))
        truth = float(self.win_rate.exact or 0)
        return draw_convergence(
            ax, points, (self.n, self.wins), truth, self._noun, self._won, self._origin()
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
    by_roll : list of dict, or None
        If the run had ``by_roll=True``: the `wins` and `losses` that came on each `roll`
        from 1 to 20, and on 21 or later. `exact_win` and `exact_loss` are their chances.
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
        return rate(self.wins, self.n, self._exact.win)

    @property
    def first_roll_win_rate(self) -> Estimate:
        return rate(self.first_roll_wins, self.n, self._exact.first_roll_win)

    @property
    def first_roll_loss_rate(self) -> Estimate:
        return rate(self.first_roll_losses, self.n, self._exact.first_roll_loss)

    @property
    def point_win_rate(self) -> Estimate:
        return rate(self.point_wins, self.n, self._exact.point_win)

    @property
    def point_loss_rate(self) -> Estimate:
        return rate(self.point_losses, self.n, self._exact.point_loss)

    @property
    def mean_rolls(self) -> Estimate:
        length = round_length(bias=self._bias)
        return within(
            mean_of_known_spread(self.total_rolls, self.n, length.mean, length.variance), 1
        )

    @property
    def _exact(self) -> exact.RoundChances:
        return exact.rounds(bias=self._bias)

    @property
    def by_roll(self) -> list[dict[str, Any]] | None:
        if not self._settings.get("by_roll"):
            return None
        return self._endings(self._record.tally)

    def _endings(self, tally: Tally) -> list[dict[str, Any]]:
        return [
            {
                "roll": roll,
                "wins": tally[f"wins_on_{roll}"],
                "losses": tally[f"losses_on_{roll}"],
                "exact_win": readable(win),
                "exact_loss": readable(loss),
            }
            for roll, (win, loss) in enumerate(
                round_endings(two_dice(self._bias), LAST_ROLL_COUNTED), 1
            )
        ]

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data: what ``--json`` prints."""
        rows = [
            {key: float(value) if "exact" in key else value for key, value in row.items()}
            for row in self.by_roll or ()
        ]
        return super().to_dict() | ({"by_roll": rows} if rows else {})

    def plot(self, ax: "Axes | None" = None, *, kind: str = "convergence") -> "Axes":
        """Draw the rounds, and return the Axes.

        Parameters
        ----------
        kind : {"convergence", "by-roll"}
            The win rate settling on its exact value, or the wins and losses on each roll.
            For the second, a run without ``by_roll=True`` plays its first billion again.
        """
        one_of("kind", kind, ROUNDS_PLOTS)
        if kind == "convergence":
            return self._convergence(ax)
        rows, title = self.by_roll, self._origin()
        if rows is None and self.seed is None:
            rows = self._endings(self._record.tally)
        elif rows is None:
            n = min(self.n, _REPLOTTED_GAMES)
            played = RoundsJob(self._bias, by_roll=True).run(self._stream_seed(), 0, n, keep=False)
            rows, title = self._endings(played.tally), _of_the_first(n, self.n, title)
        return draw_by_roll(ax, rows, title)

    def _by_roll_table(self) -> list[Block]:
        rows = [
            [
                f"{row['roll']}{' or later' * (row['roll'] == LAST_ROLL_COUNTED)}",
                *(
                    cell
                    for count, exact_chance in (("wins", "exact_win"), ("losses", "exact_loss"))
                    for cell in (
                        f"{row[count]:,}",
                        chance(row[count] / self.n, 4) if self.n else UNKNOWN,
                        chance(row[exact_chance], 4),
                    )
                ),
            ]
            for row in self.by_roll or ()
        ]
        header = ["Ended on roll", "wins", "share", "exact", "losses", "share", "exact"]
        return [Table(header, rows)] if rows else []

    def replay(self, index: int) -> Round:
        """Play round `index`, counted from 0, on the reference. It prints roll by roll."""
        return next(trials.rounds(self._stream_seed(), self._trial(index), two_dice(self._bias)))

    def _job(self) -> tuple[Job, int]:
        return RoundsJob(self._bias), _REPLOTTED_GAMES

    def _blocks(self) -> list[Block]:
        rows = [
            ("Won", self.win_rate, "%"),
            ("Won on roll 1", self.first_roll_win_rate, "%"),
            ("Lost on roll 1", self.first_roll_loss_rate, "%"),
            ("Won on the point", self.point_win_rate, "%"),
            ("Lost on the point", self.point_loss_rate, "%"),
            ("Rolls per round", self.mean_rolls, ""),
        ]
        unfinished = self._settings.get("unfinished_rolls")
        return [
            *([unfinished_round(unfinished)] if unfinished else []),
            f"Total wins = {self.wins}\nTotal losses = {self.losses}",
            estimates(rows),
            *self._by_roll_table(),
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
        start, goal, bet = (self._settings[key] for key in ("start", "goal", "bet"))
        games = mean(self.total_games, self._count("games_squared"), self.n, truth)
        return within(games, min(start, goal - start) // bet)

    def replay(self, index: int) -> Walk:
        """Play walk `index`, counted from 0, on the reference. It prints game by game."""
        if self.total_games > MAX_REPLAYED_GAMES * self.n:
            raise ValueError(
                f"these walks are too long to replay: over {MAX_REPLAYED_GAMES:,} games on average"
            )
        return WalksJob(**self.settings).replay(self._stream_seed(), self._trial(index))

    def plot(self, ax: "Axes | None" = None, *, kind: str = "convergence") -> "Axes":
        """Draw the walks, and return the Axes. Some of them are played again for that.

        Parameters
        ----------
        kind : {"convergence", "paths", "lengths"}
            The share that reach the goal, settling on its exact value; the money in the
            first 20 walks, game by game; or how many games the walks lasted.
        """
        one_of("kind", kind, WALKS_PLOTS)
        if kind == "convergence":
            return self._convergence(ax)
        job, seed, title = WalksJob(**self.settings), self._stream_seed(), self._origin()
        if kind == "paths":
            paths = []
            for index in range(min(self.n, _DRAWN_WALKS)):
                rolls = trials.walk_rolls(seed, index, job.dice)
                steps = islice(walk_steps(rolls, job.start, job.goal, job.bet), _DRAWN_GAMES)
                paths.append([job.start, *(balance for _, balance in steps)])
            return draw_walks(ax, paths, job.goal, _of_the_first(len(paths), self.n, title))
        n = max(1, min(self.n, self._job()[1], _MEASURED_WALKS))
        kept = self._columns or job.run(seed, 0, n, keep=True).columns[0]
        title = _of_the_first(len(kept["won"]), self.n, title)
        return draw_lengths(ax, kept["games"], kept["won"], job.mean_games, title)

    def _origin(self) -> str:
        walk = "from ${start:,} to ${goal:,} or broke, at ${bet:,} a game".format(**self._settings)
        odds = f", each won with chance {self._settings['p']}" if "p" in self._settings else ""
        return f"{super()._origin()}, {walk}{odds}"

    def _job(self) -> tuple[Job, int]:
        return WalksJob(**self.settings), _REPLOTTED_GAMES * self.n // max(
            self.total_games, 100 * self.n
        )

    def _blocks(self) -> list[Block]:
        rows = [("Reached the goal", self.win_rate, "%"), ("Games per walk", self.mean_games, "")]
        totals = f"Total wins = {self.wins}\nTotal losses = {self.losses}"
        totals += f"\nTotal games = {self.total_games}"
        cut = _SMALLEST_FLOAT if isinstance(self.win_rate.exact, float) else 0
        return [totals, estimates(rows, cut), self._origin()]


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
        return rate(self.wins, self.n, exact.three_dice(bias=self._bias).win)

    @property
    def mean_rolls(self) -> Estimate:
        truth = exact.three_dice(bias=self._bias)
        known = truth.mean_rolls, truth.variance_rolls
        return within(mean_of_known_spread(self.total_rolls, self.n, *known), 1, TRIES)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the win rate settling on its exact value, and return the Axes."""
        return self._convergence(ax)

    def replay(self, index: int) -> ThreeDiceGame:
        """Play game `index`, counted from 0, on the reference. It prints roll by roll."""
        seed, die = self._stream_seed(), one_die(self._bias)
        return next(trials.three_dice_games(seed, self._trial(index), die))

    def _job(self) -> tuple[Job, int]:
        return ThreeDiceJob(self._bias), _REPLOTTED_GAMES

    def _blocks(self) -> list[Block]:
        rows = [("Won", self.win_rate, "%"), ("Rolls per game", self.mean_rolls, "")]
        totals = f"Total Games won = {self.wins}\nTotal Games lost = {self.losses}"
        return [totals, estimates(rows), self._origin()]
