"""The results of the three games: rounds of craps, bankroll walks and three-dice games."""

from abc import abstractmethod
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from crapsim._base.checks import one_of, whole
from crapsim._base.errors import Disagreement
from crapsim._exact.distribution import readable
from crapsim._exact.lengths import round_endings, round_moments
from crapsim._games import seeded
from crapsim._games.jobs import GameJob, RoundsJob, ThreeDiceJob, WalksJob, rolls_in_rounds
from crapsim._games.plots import draw_by_roll, draw_convergence, draw_lengths, draw_walks
from crapsim._games.seeded import Game
from crapsim._results.base import Simulated
from crapsim._results.estimate import Estimate, MaybeNone, mean, mean_of_known_spread, rate, within
from crapsim._results.numbers import UNKNOWN, chance, counted
from crapsim._results.plots.style import Axes
from crapsim._results.report import Block, Table, estimates
from crapsim._run.job import Columns, Record
from crapsim._run.tally import Tally
from crapsim._table import game_rules
from crapsim._table.dice.arrays import each_roll
from crapsim._table.dice.bias import bias_in_words
from crapsim._table.dice.streams import Faces
from crapsim.reference import (
    Round,
    ThreeDiceGame,
    Walk,
    play_round,
    play_three_dice,
    play_walk,
    walk_steps,
)

ROUNDS_PLOTS = ("convergence", "by-roll")
WALKS_PLOTS = ("convergence", "paths", "lengths")
MAX_NARRATED = 10**6
_MAX_REPLAYED_GAMES = 10**7
# What a picture may play again, in about half a second: usual games, or batches of other rules.
_REPLOTTED_GAMES = 10**9
_REPLOTTED_BATCHES = 200
_CHECKED_SINGLY = 100  # narrated games that are compared with the kernel one by one
_TRACED_POINTS = 200
_SMALLEST_FLOAT = 2.0**-1000  # nearly; a smaller chance comes out as 0.0
_DRAWN_WALKS, _DRAWN_GAMES, _MEASURED_WALKS = 20, 20_000, 100_000

ItsJob = TypeVar("ItsJob", bound=GameJob[Any])


def _of_the_first(drawn: int, n: int, title: str) -> str:
    """Return a picture's title, prefixed with "The first ... of" if not all trials are drawn."""
    return title if drawn == n else f"The first {drawn:,} of {title}"


class _WinsAndLosses(Simulated, Generic[Game, ItsJob]):
    """The result of a game that is won or lost, played from a seed or with a user's rolls."""

    _job_type: type[ItsJob]
    _won = "won"  # what a picture calls the trials that were won
    _story: str  # how `narrate` lays out one game
    _dice: NDArray[np.uint8] | None = None  # the caller's rolls, where those were played

    def __init__(
        self, record: Record, columns: Columns | None = None, dice: NDArray[np.uint8] | None = None
    ) -> None:
        super().__init__(record, columns)
        self._set(_dice=dice)

    @property
    def wins(self) -> int:
        return self._count("wins")

    @property
    def losses(self) -> int:
        return self.n - self.wins

    @property
    def win_rate(self) -> Estimate:
        """The share of wins, beside its exact value."""
        return rate(self.wins, self.n, self._job.exact.win)

    def replay(self, index: int) -> Game:
        """Return game number `index`, counted from 0, played again. It prints step by step."""
        return next(self._games(self._trial(index)))

    def narrate(self, k: int = 10) -> str:
        """Return the story of the first `k` games, as ``--show`` prints it.

        The reference plays those games again, and they are checked against the kernel's.

        Examples
        --------
        >>> import crapsim
        >>> print(crapsim.resolve_rounds([7, 4, 4]).narrate(1).strip())
        Round 1
        Roll 1 - Total: 7, You win!
        """
        if not (k := min(whole("k", k, 0, MAX_NARRATED), self.n)):
            return ""
        self._cross_check(games := list(islice(self._games(0, k), k)))
        return "".join(self._story.format(number=i, game=x) for i, x in enumerate(games, 1))

    def _cross_check(self, games: list[Game]) -> None:
        """Check a run's first games, as plain Python played them, against the fast kernel's.

        A difference raises `Disagreement`.
        """
        job = self._job
        right = job.columns_of(games)
        if self._columns is not None:
            same = [right[name] == self._columns[name][: len(games)] for name in right]
            for index in np.flatnonzero(~np.all(same, axis=0)).tolist():
                raise self._disagreement(index, index + 1)
        elif self.seed is not None:
            # This run only counted. So its kernel counts the first games singly, then the rest.
            for start, stop in pairwise([*range(min(len(games), _CHECKED_SINGLY)), len(games)]):
                part = {name: column[start:stop] for name, column in right.items()}
                if job.run(self.seed, start, stop, keep=False).tally != job.tally_of(part):
                    raise self._disagreement(start, stop)

    def _disagreement(self, start: int, stop: int) -> Disagreement:
        which = f"{self._noun} {stop}" if stop == start + 1 else f"a {self._noun} up to {stop:,}"
        return Disagreement(f"{which} of {self._origin()} differs from the reference's")

    @property
    def _job(self) -> ItsJob:
        """A job that plays this result's games again, with `by_roll` off since that is faster."""
        return self._job_type.from_settings(self._settings | {"by_roll": False})

    @property
    def _quick_to_redo(self) -> int:
        """How many trials a picture may play again, which takes about half a second."""
        job = self._job
        return _REPLOTTED_BATCHES * job.grain if job.is_variant else _REPLOTTED_GAMES

    @abstractmethod
    def _play_given(self, index: int, rolls: Iterator[Faces]) -> Game:
        """Play game number `index` in plain Python, on a user's rolls from that game's first on."""

    def _rolls_before(self, index: int) -> int:
        """Count how many of a user's rolls were used by the games before number `index`."""
        return int(self.trials.rolls[:index].sum())

    def _games(self, first: int, wanted: int = 1) -> Iterator[Game]:
        """Play this result's games again in plain Python, from number `first` on.

        `wanted` is how many the caller will take, so that very long walks can be refused.
        """
        if self._dice is None:
            return self._job.on_the_reference(self._stream_seed(), first)
        rolls = each_roll(self._dice[self._rolls_before(first) :])
        return (self._play_given(index, rolls) for index in range(first, self.n))

    def _origin(self) -> str:
        return ", ".join([super()._origin(), *bias_in_words(self._settings)])

    def _unfinished(self) -> list[str]:
        """Return the summary's note on rolls left over after the last whole game, if any."""
        if not (rolls := self._settings.get("unfinished_rolls")):
            return []
        after = counted(rolls, "roll")
        return [f"The last {self._noun} is unfinished after {after}, and is not counted."]

    def _require_a_game(self) -> None:
        if not self.n:
            raise ValueError(f"these dice finish no {self._noun}, so there is nothing to draw")

    def _convergence(self, ax: "Axes | None") -> "Axes":
        """Draw the win rate settling on its exact value as more games are played.

        A seeded run plays its first games again, to count the wins at steps that grow
        geometrically.
        """
        self._require_a_game()
        n = self.n if self.seed is None else min(self.n, self._quick_to_redo)
        steps = np.geomspace(min(n // 100 + 1, 1000), n, _TRACED_POINTS) if n else np.empty(0)
        points, done, wins, job = [], 0, 0, self._job
        for stop in map(int, np.unique(steps.round())):
            if self.seed is None:
                wins += int(self.trials.won[done:stop].sum())
            else:
                wins += job.run(self._stream_seed(), done, stop, keep=False).tally["wins"]
            points.append((done := stop, wins))
        truth = float(self.win_rate.exact or 0)
        last = self.n, self.wins
        return draw_convergence(ax, points, last, truth, self._noun, self._won, self._origin())


class RoundsResult(_WinsAndLosses[Round, RoundsJob]):
    """The result of many rounds of craps: counts, and rates beside their exact values.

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

    _job_type = RoundsJob
    _noun = "round"
    _story = "Round {number}\n{game}\n\n"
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
    def first_roll_win_rate(self) -> Estimate:
        return rate(self.first_roll_wins, self.n, self._job.exact.first_roll_win)

    @property
    def first_roll_loss_rate(self) -> Estimate:
        return rate(self.first_roll_losses, self.n, self._job.exact.first_roll_loss)

    @property
    def point_win_rate(self) -> Estimate:
        return rate(self.point_wins, self.n, self._job.exact.point_win)

    @property
    def point_loss_rate(self) -> Estimate:
        return rate(self.point_losses, self.n, self._job.exact.point_loss)

    @property
    def mean_rolls(self) -> Estimate:
        job = self._job
        length, square = round_moments(job.dice, None, job.rules)
        return within(mean_of_known_spread(self.total_rolls, self.n, length, square - length**2), 1)

    @property
    def by_roll(self) -> list[dict[str, Any]] | MaybeNone:
        if not self._settings.get("by_roll"):
            return None
        return self._endings(self._record.tally)

    def _endings(self, tally: Tally) -> list[dict[str, Any]]:
        """Return the rows of `by_roll`: the wins and losses on each roll, with exact chances."""
        job = self._job
        return [
            {
                "roll": roll,
                "wins": tally[f"wins_on_{roll}"],
                "losses": tally[f"losses_on_{roll}"],
                "exact_win": readable(win),
                "exact_loss": readable(loss),
            }
            for roll, (win, loss) in enumerate(round_endings(job.dice, job.rules), 1)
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
            For the second, a run without ``by_roll=True`` plays its first rounds again:
            up to a billion, or 13 million with other naturals or craps.
        """
        one_of("kind", kind, ROUNDS_PLOTS)
        if kind == "convergence":
            return self._convergence(ax)
        rows, title = self.by_roll, self._origin()
        job = RoundsJob.from_settings(self._settings | {"by_roll": True})
        if rows is None and self.seed is None:
            rows = self._endings(job.tally_of(self.trials))
        elif rows is None:
            n = min(self.n, self._quick_to_redo)
            played = job.run(self._stream_seed(), 0, n, keep=False)
            rows, title = self._endings(played.tally), _of_the_first(n, self.n, title)
        return draw_by_roll(ax, rows, title)

    def _by_roll_table(self) -> list[Block]:
        rows = []
        for row in self.by_roll or ():
            cells = [f"{row['roll']}{' or later' * (row['roll'] == game_rules.LAST_ROLL_COUNTED)}"]
            for count, exact in (row["wins"], row["exact_win"]), (row["losses"], row["exact_loss"]):
                share = chance(count / self.n, 4) if self.n else UNKNOWN
                cells += [f"{count:,}", share, chance(exact, 4)]
            rows.append(cells)
        header = ["Ended on roll", "wins", "share", "exact", "losses", "share", "exact"]
        return [Table(header, rows)] if rows else []

    def _play_given(self, index: int, rolls: Iterator[Faces]) -> Round:
        return play_round(rolls, *game_rules.rules_in(self._settings, game_rules.RoundRules))

    def _origin(self) -> str:
        if (rules := self._job.rules) == game_rules.USUAL_ROUND:
            return super()._origin()
        wins, losses = (", ".join(map(str, totals)) or "nothing" for totals in rules)
        return f"{super()._origin()}; a first roll wins on {wins} and loses on {losses}"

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
            *self._unfinished(),
            f"Total wins = {self.wins}\nTotal losses = {self.losses}",
            estimates(rows),
            *self._by_roll_table(),
            self._origin(),
        ]


class WalksResult(_WinsAndLosses[Walk, WalksJob]):
    """The result of many bankroll walks. A walk is won at its goal, and lost when broke.

    Attributes
    ----------
    wins, losses, total_games : int
    win_rate, mean_games : Estimate
    """

    _job_type = WalksJob
    _noun = "walk"
    _story = "Walk {number}\n{game}\n\n"
    _won = "that reached the goal"
    _reported = ("wins", "losses", "total_games", "win_rate", "mean_games")

    @property
    def total_games(self) -> int:
        return self._count("games")

    @property
    def mean_games(self) -> Estimate:
        job = self._job
        squares = self._count("games_squared")
        games = mean(self.total_games, squares, self.n, job.exact.mean_games)
        return within(games, min(job.start, job.goal - job.start) // job.bet)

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
        self._require_a_game()
        job, title = self._job, self._origin()
        if kind == "paths":
            paths = []
            for index in range(min(self.n, _DRAWN_WALKS)):
                steps = walk_steps(self._rolls_of(index), job.start, job.goal, job.bet)
                paths.append([job.start, *(balance for _, balance in islice(steps, _DRAWN_GAMES))])
            return draw_walks(ax, paths, job.goal, _of_the_first(len(paths), self.n, title))
        n = max(1, min(self.n, self._quick_to_redo, _MEASURED_WALKS))
        kept = self._columns or job.run(self._stream_seed(), 0, n, keep=True).columns[0]
        title = _of_the_first(len(kept["won"]), self.n, title)
        return draw_lengths(ax, kept["games"], kept["won"], job.mean_games, title)

    def _rolls_of(self, index: int) -> Iterator[Faces]:
        if self._dice is None:
            return seeded.walk_rolls(self._stream_seed(), index, self._job.dice)
        return each_roll(self._dice[self._rolls_before(index) :])

    def _rolls_before(self, index: int) -> int:
        assert self._dice is not None
        return rolls_in_rounds(self._dice, self.trials.games[:index].sum())

    def _games(self, first: int, wanted: int = 1) -> Iterator[Walk]:
        if self.total_games * wanted > _MAX_REPLAYED_GAMES * self.n:
            raise ValueError(
                f"these walks are too long to replay: {counted(wanted, 'walk')} would take over "
                f"{_MAX_REPLAYED_GAMES:,} games on average"
            )
        return super()._games(first)

    def _play_given(self, index: int, rolls: Iterator[Faces]) -> Walk:
        return play_walk(rolls, *(self._settings[name] for name in ("start", "goal", "bet")))

    def _origin(self) -> str:
        walk = "from ${start:,} to ${goal:,} or broke, at ${bet:,} a game".format(**self._settings)
        odds = f", each won with chance {self._settings['p']}" if "p" in self._settings else ""
        return f"{super()._origin()}, {walk}{odds}"

    @property
    def _quick_to_redo(self) -> int:
        return _REPLOTTED_GAMES * self.n // max(self.total_games, 100 * self.n)

    def _blocks(self) -> list[Block]:
        rows = [("Reached the goal", self.win_rate, "%"), ("Games per walk", self.mean_games, "")]
        totals = f"Total wins = {self.wins}\nTotal losses = {self.losses}"
        totals += f"\nTotal games = {self.total_games}"
        cut = _SMALLEST_FLOAT if isinstance(self.win_rate.exact, float) else 0
        return [*self._unfinished(), totals, estimates(rows, cut), self._origin()]


class ThreeDiceResult(_WinsAndLosses[ThreeDiceGame, ThreeDiceJob]):
    """The result of many three-dice games: counts, and rates beside their exact values.

    Attributes
    ----------
    wins, losses, total_rolls : int
    win_rate, mean_rolls : Estimate
    """

    _job_type = ThreeDiceJob
    _noun = "game"
    _story = "{game}\n"
    _reported = ("wins", "losses", "total_rolls", "win_rate", "mean_rolls")

    @property
    def total_rolls(self) -> int:
        return self._count("rolls")

    @property
    def mean_rolls(self) -> Estimate:
        job = self._job
        known = job.exact.mean_rolls, job.exact.variance_rolls
        return within(mean_of_known_spread(self.total_rolls, self.n, *known), 1, job.rules.tries)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the win rate settling on its exact value, and return the Axes."""
        return self._convergence(ax)

    def _play_given(self, index: int, rolls: Iterator[Faces]) -> ThreeDiceGame:
        rules = game_rules.rules_in(self._settings, game_rules.ThreeDiceRules)
        return play_three_dice([self.trials.number[index]], rolls, rules.tries, rules.matches)

    def _origin(self) -> str:
        if (rules := self._job.rules) == game_rules.USUAL_THREE_DICE:
            return super()._origin()
        dice = f"{rules.dice} {'die' if rules.dice == 1 else 'dice'}"
        rolls = f"{counted(rules.tries, 'roll')} of {dice} with {counted(rules.sides, 'side')}"
        return f"{super()._origin()}; up to {rolls}, and {rules.matches} must show the number"

    def _unfinished(self) -> list[str]:
        if rolls := self._settings.get("unused_rolls"):
            return [f"The numbers ran out, with {counted(rolls, 'roll')} left over."]
        return super()._unfinished()

    def _blocks(self) -> list[Block]:
        rows = [("Won", self.win_rate, "%"), ("Rolls per game", self.mean_rolls, "")]
        totals = f"Total Games won = {self.wins}\nTotal Games lost = {self.losses}"
        return [*self._unfinished(), totals, estimates(rows), self._origin()]
