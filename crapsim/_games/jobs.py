"""The three games as jobs for the runner: which kernel plays a range of trials, and its counts.

The usual games run on the kernels in `bulk.py`. A *variant* is a game with other rules. It rolls an
array of dice for each batch of games, and hands that to `crapsim.kernels`. Kernels are imported
late, as numba is slow to load.
"""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import count, islice
from typing import Any, Generic, Self

import numpy as np
from numpy.typing import NDArray

from crapsim._base.checks import flag
from crapsim._exact.games import RoundChances, round_chances, three_dice_chances, walk_dice, walks
from crapsim._exact.lengths import round_moments
from crapsim._games import seeded
from crapsim._games.seeded import Game
from crapsim._run.job import Check, Columns, Job, Played, Settings
from crapsim._run.tally import Tally, moments
from crapsim._table.dice.arrays import totals_of
from crapsim._table.dice.bias import BiasLike, as_data, as_fraction, bias_setting, one_die, two_dice
from crapsim._table.dice.model import BOX_NUMBERS, FAIR_DIE
from crapsim._table.dice.sampler import TOTAL_OF_BYTE, Sampler, make_sampler, throw_sampler
from crapsim._table.dice.streams import (
    BLOCK,
    FACE_OF_BYTE,
    LANES,
    Key,
    Purpose,
    Stream,
    as_array,
    face_of_byte,
    stream_key,
)
from crapsim._table.game_rules import (
    LAST_ROLL_COUNTED,
    USUAL_ROUND,
    USUAL_THREE_DICE,
    RoundRules,
    ThreeDiceRules,
    as_settings,
    check_walk,
    rules_in,
)
from crapsim.reference import Round, ThreeDiceGame, Walk, play_walk

# Three arrays: whether each game was won, how many random bytes it used, and the first of those.
Kept = tuple[NDArray[Any], ...]
# `play(key, block, games, keep, check)` plays games from the start of a block, on the CPU or a GPU.
PlayBlocks = Callable[[Key, int, int, bool, Check], tuple[Tally, Kept]]

_MAX_WALK_GAMES = 10**18
_ROLLS_PER_CALL = 2**16
_BURST_SCALE = 0.2  # the fastest number of passes in a burst, over the root of a walk's games
_TOTAL_OF_BYTE = np.array(TOTAL_OF_BYTE, np.uint8)
_POINT_OF_BYTE = _TOTAL_OF_BYTE * np.isin(_TOTAL_OF_BYTE, BOX_NUMBERS)
_NUMBER_OF_BYTE = as_array(FACE_OF_BYTE).ravel()


class GameJob(Job, Generic[Game]):
    """One of the three games with its settings, which numba or plain Python can play alike."""

    column_names: tuple[str, ...]
    exact: Any  # the game's exact chances, which include `win`
    is_variant = False  # whether the rules differ from the usual ones

    @classmethod
    @abstractmethod
    def from_settings(cls, settings: Settings) -> Self:
        """Make the job that a result's settings describe."""

    @abstractmethod
    def on_the_reference(self, seed: int, first: int) -> Iterator[Game]:
        """Yield a seed's games from number `first` on, played in plain Python."""

    @abstractmethod
    def row(self, game: Game) -> tuple[int, ...]:
        """Return what `keep=True` stores for one game, in the order of `column_names`."""

    @abstractmethod
    def tally_of(self, columns: Columns) -> Tally:
        """Count the wins and other totals in arrays that have an entry for each game."""

    @abstractmethod
    def _on_kernels(self, seed: int, start: int, stop: int, keep: bool, check: Check) -> Played:
        """Play trials `start` to `stop` with numba, as `Job.play` describes."""

    def named(self, arrays: Iterable[NDArray[Any]]) -> Columns:
        """Give this game's arrays, such as those that a kernel returns, their column names."""
        return dict(zip(self.column_names, arrays, strict=True))

    def columns_of(self, games: Iterable[Game]) -> Columns:
        """Turn games that the plain-Python reference played into the arrays that a run keeps."""
        won, *others = np.array([*map(self.row, games)], np.int64).T
        return self.named([won > 0, *others])

    def play(self, seed: int, start: int, stop: int, keep: bool, check: Check) -> Played:
        import numba

        if not numba.config.DISABLE_JIT:
            return self._on_kernels(seed, start, stop, keep, check)
        columns = self.columns_of(islice(self.on_the_reference(seed, start), stop - start))
        return self.tally_of(columns), columns


def _roll_array(stream: Stream, n: int, table: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Roll `n` values from a random stream, by a table of the value for each byte.

    Bytes whose value is 0 are no roll, and are skipped.
    """
    from crapsim._games.bulk import look_up

    values, done = np.empty(n + 8, np.uint8), 0
    while done < n:
        done += look_up(stream.take((n - done) // 8 + 1), table, values[done:])
    return values[:n]


class DealtJob(GameJob[Game]):
    """A simulation of craps rounds or three-dice games, where many games share a random stream.

    Under the usual rules, each block of games is shared out in turn among 32 tables that play side
    by side. Games with other rules are played in order, in batches of size `batch`.
    """

    purpose: Purpose
    mean_rolls: float
    by_roll = False
    tries: np.int8 | None = None  # for `bulk.play_dealt`, which plays rounds if it is None
    grain = least = kept_piece = 4 * BLOCK  # four blocks fill the kernel's 128 columns
    piece = 256 * BLOCK
    trial_bytes = 17

    def __init__(self, settings: Settings, batch: int | None) -> None:
        super().__init__(settings)
        self.is_variant = batch is not None
        if batch:
            self.grain = self.least = self.piece = self.kept_piece = batch

    @property
    @abstractmethod
    def sampler(self) -> Sampler:
        """The lookup tables with which the kernels roll this job's dice, if those are unfair."""

    @abstractmethod
    def _tally(self, totals: list[int]) -> Tally:
        """Turn the `totals` that the kernel `bulk.play_dealt` counted into this game's tally."""

    @abstractmethod
    def _name_columns(self, won: NDArray[Any], used: NDArray[Any], first: NDArray[Any]) -> Columns:
        """Turn what a kernel kept of each game into the arrays of a result's `trials`.

        The kernel keeps whether the game was `won`, how many random bytes it `used`, and the
        `first` of those, which shows the point or the number to match.
        """

    @abstractmethod
    def _play_batch(self, key: Key, batch: int, games: int, rolls: int) -> Sequence[NDArray[Any]]:
        """Play one batch of games with non-standard rules, and return arrays of their outcomes.

        It rolls the dice `rolls` times. That is meant to last for `games` games, but may finish
        fewer.
        """

    def _on_kernels(self, seed: int, start: int, stop: int, keep: bool, check: Check) -> Played:
        if not self.is_variant:
            return self.in_blocks(self._play_blocks, seed, start, stop, keep, check)
        key, (batch, before) = stream_key(seed, self.purpose), divmod(start, self.grain)
        games = before + stop - start
        # Roll enough dice for nearly every batch. If they run out, start again with twice as many.
        rolls = math.ceil(self.mean_rolls * (games + 4 * math.sqrt(games)))
        while len((played := self._play_batch(key, batch, games, rolls))[0]) < games:
            rolls *= 2
        columns = self.named(column[before:games] for column in played)
        return self.tally_of(columns), columns

    def in_blocks(
        self, play: PlayBlocks, seed: int, start: int, stop: int, keep: bool, check: Check
    ) -> Played:
        """Play trials `start` to `stop` with `play`, which can only start at a multiple of `BLOCK`.

        The games that it plays before `start` are taken out of the result.
        """
        key, (block, before) = stream_key(seed, self.purpose), divmod(start, BLOCK)
        tally, kept = play(key, block, before + stop - start, keep, check)
        if before:  # a block is played from its beginning, so take off the games before `start`
            earlier, _ = play(key, block, before, False, check)
            tally = {name: total - earlier[name] for name, total in tally.items()}
        return tally, self._name_columns(*(x[before:] for x in kept)) if keep else {}

    def _play_blocks(
        self, key: Key, block: int, games: int, keep: bool, check: Check
    ) -> tuple[Tally, Kept]:
        """Play `games` games on the CPU, starting at game number `block * BLOCK` of the run."""
        from crapsim._games import bulk

        sampler = self.sampler if self.sampler.rows else None
        tables = bulk.dealt_tables(fair=sampler is None)
        blocks, per_lane = -(-games // BLOCK), -(-min(games, BLOCK) // LANES)
        # Rows whose length is a power of two would compete for the same lines of the cache.
        kept = np.empty((blocks * LANES, per_lane + 8), np.int64) if keep else None
        by_roll = self.by_roll or None
        while bulk.play_dealt(tables, key, block, games, self.tries, sampler, by_roll, kept):
            check()
        tally = self._tally(tables["totals"][0, : None if by_roll else bulk.COUNTS].tolist())
        if kept is None:
            return tally, ()
        # The kernel keeps a row for each lane, and the lanes of a block take its games in turn.
        in_order = kept.reshape(blocks, LANES, -1)[..., :per_lane].transpose(0, 2, 1).ravel()
        rows = in_order[:games].view(bulk.KEPT)
        return tally, (rows["event"] >= bulk.WON, rows["used"], rows["first"])


def round_tally(
    naturals: int, craps: int, made: int, rolls: int, by_roll: Sequence[int] = ()
) -> Tally:
    """Make the tally of some rounds from their naturals, craps, points `made` and rolls.

    `by_roll` has the number of losses on roll 1, the wins on roll 1, the losses on roll 2, and so
    on.
    """
    return {
        "wins": naturals + made,
        "first_roll_wins": naturals,
        "first_roll_losses": craps,
        "rolls": rolls,
        **{f"{('losses', 'wins')[i % 2]}_on_{i // 2 + 1}": x for i, x in enumerate(by_roll)},
    }


class RoundsJob(DealtJob[Round]):
    kind = "rounds"
    purpose = Purpose.ROUNDS
    column_names = ("won", "rolls", "point")

    def __init__(
        self, bias: BiasLike = None, by_roll: bool = False, rules: RoundRules = USUAL_ROUND
    ) -> None:
        self.dice, self.by_roll, self.rules = two_dice(bias), flag("by_roll", by_roll), rules
        self.mean_rolls = float(round_moments(self.dice, None, rules)[0])
        if not self.dice.fair:  # rounds may be long, and a GPU cannot be interrupted in a piece
            self.piece = self.grain * max(1, int(25 / self.mean_rolls))
        settings = bias_setting(bias) | ({"by_roll": True} if by_roll else {}) | as_settings(rules)
        super().__init__(settings, None if rules == USUAL_ROUND else seeded.ROUNDS_PER_BATCH)

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        by_roll = settings.get("by_roll", False)
        return cls(settings.get("bias"), by_roll, rules_in(settings, RoundRules))

    @property
    def sampler(self) -> Sampler:
        return make_sampler(self.dice)

    @cached_property
    def exact(self) -> RoundChances:
        return round_chances(self.dice, self.rules)

    def on_the_reference(self, seed: int, first: int) -> Iterator[Round]:
        return seeded.rounds(seed, first, self.dice, self.rules)

    def row(self, game: Round) -> tuple[int, ...]:
        return game.won, len(game.rolls), game.point or 0

    def tally_of(self, columns: Columns) -> Tally:
        won, rolls = columns["won"], columns["rolls"]
        at_once = rolls == 1
        wins, short, naturals = (int(np.count_nonzero(x)) for x in (won, at_once, won & at_once))
        by_roll = []
        if self.by_roll:
            endings = 2 * np.minimum(rolls, LAST_ROLL_COUNTED) - 2 + won
            by_roll = np.bincount(endings, minlength=2 * LAST_ROLL_COUNTED).tolist()
        return round_tally(naturals, short - naturals, wins - naturals, int(rolls.sum()), by_roll)

    def _tally(self, totals: list[int]) -> Tally:
        begun, rolls, not_craps, points_set, made, *by_roll = totals
        return round_tally(not_craps - points_set, begun - not_craps, made, rolls, by_roll)

    def _name_columns(self, won: NDArray[Any], used: NDArray[Any], first: NDArray[Any]) -> Columns:
        return {"won": won, "rolls": used, "point": _POINT_OF_BYTE.take(first)}

    def resolve(self, dice: NDArray[np.uint8]) -> Sequence[NDArray[Any]]:
        """Play rounds with given rolls, and return the arrays `won`, `rolls` and `point`.

        The rolls are played a piece at a time. NumPy gets large arrays from the system in far fewer
        page faults than numba does, so copying each piece into such arrays is faster than one call.
        """
        from crapsim import kernels

        naturals, craps = (np.array(each, np.int64) for each in self.rules)
        columns = [np.empty(len(dice), kind) for kind in (bool, np.int64, np.int64)]
        used = finished = end = 0
        while end < len(dice):
            end += max(_ROLLS_PER_CALL, end - used)  # an unfinished round is played again
            piece = kernels.rounds(totals_of(dice[used:end]), naturals, craps)
            for column, values in zip(columns, piece, strict=True):
                column[finished : finished + len(values)] = values
            used, finished = used + int(piece[1].sum()), finished + len(piece[1])
        return [column[:finished] for column in columns]

    def _play_batch(self, key: Key, batch: int, games: int, rolls: int) -> Sequence[NDArray[Any]]:
        return self.resolve(_roll_array(Stream(key, batch), rolls, _TOTAL_OF_BYTE))


class ThreeDiceJob(DealtJob[ThreeDiceGame]):
    kind = "three-dice"
    purpose = Purpose.THREE_DICE
    column_names = ("won", "rolls", "number")
    tries = np.int8(USUAL_THREE_DICE.tries)

    def __init__(self, bias: BiasLike = None, rules: ThreeDiceRules = USUAL_THREE_DICE) -> None:
        self.die, self.rules = one_die(bias), rules
        self.exact = three_dice_chances(self.die, rules)
        self.mean_rolls = float(self.exact.mean_rolls)
        if self.die != FAIR_DIE:
            self.piece = 16 * BLOCK
        batch = None if rules == USUAL_THREE_DICE else seeded.games_per_batch(rules)
        super().__init__(bias_setting(bias) | as_settings(rules), batch)

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        return cls(settings.get("bias"), rules_in(settings, ThreeDiceRules))

    @property
    def sampler(self) -> Sampler:
        return throw_sampler(self.die, 3)

    def on_the_reference(self, seed: int, first: int) -> Iterator[ThreeDiceGame]:
        return seeded.three_dice_games(seed, first, self.die, self.rules)

    def row(self, game: ThreeDiceGame) -> tuple[int, ...]:
        return game.won, len(game.rolls), game.number

    def tally_of(self, columns: Columns) -> Tally:
        return {"wins": int(np.count_nonzero(columns["won"])), "rolls": int(columns["rolls"].sum())}

    def _tally(self, totals: list[int]) -> Tally:
        return {"wins": totals[2], "rolls": totals[1]}

    def _name_columns(self, won: NDArray[Any], used: NDArray[Any], first: NDArray[Any]) -> Columns:
        # A game's first byte draws its number, and is no roll.
        return {"won": won, "rolls": used - 1, "number": _NUMBER_OF_BYTE.take(first)}

    def _play_batch(self, key: Key, batch: int, games: int, rolls: int) -> Sequence[NDArray[Any]]:
        from crapsim import kernels

        dice, sides, tries, matches = self.rules
        table = _faces_by_byte(sides)
        numbers = _roll_array(Stream(key, 2 * batch), games, table)
        faces = _roll_array(Stream(key, 2 * batch + 1), rolls * dice, table)
        return *kernels.three_dice(faces.reshape(rolls, dice), numbers, tries, matches), numbers


@cache
def _faces_by_byte(sides: int) -> NDArray[np.uint8]:
    return as_array(face_of_byte(sides)).ravel()


class WalksJob(GameJob[Walk]):
    kind = "walks"
    column_names = ("won", "games")
    least = 512
    trial_bytes = 9

    def __init__(
        self, start: object, goal: object, bet: object, p: object = None, bias: BiasLike = None
    ) -> None:
        self.start, self.goal, self.bet = check_walk(start, goal, bet)
        self.dice = walk_dice(p, bias)
        chance = {} if p is None else {"p": as_data(as_fraction("p", p))}
        money = {"start": self.start, "goal": self.goal, "bet": self.bet}
        super().__init__(money | chance | bias_setting(bias))
        self.exact = walks(**self.settings)
        self.mean_games = float(self.exact.mean_games)
        self.max_trials = min(Job.max_trials, int(_MAX_WALK_GAMES / self.mean_games))
        if not self.max_trials:
            raise ValueError(
                f"one such walk lasts about {self.mean_games:.0e} games, and the limit of a run "
                f"is {_MAX_WALK_GAMES:.0e}; raise the bet"
            )

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        money = settings["start"], settings["goal"], settings["bet"]
        return cls(*money, settings.get("p"), settings.get("bias"))

    @property
    def in_bets(self) -> dict[str, int]:
        """A walk's starting money and its goal, counted in bets, as the kernels take them."""
        return {"start": self.start // self.bet, "goal": self.goal // self.bet}

    def on_the_reference(self, seed: int, first: int) -> Iterator[Walk]:
        for index in count(first):
            rolls = seeded.walk_rolls(seed, index, self.dice)
            yield play_walk(rolls, self.start, self.goal, self.bet)

    def row(self, game: Walk) -> tuple[int, ...]:
        return game.won, game.games

    def tally_of(self, columns: Columns) -> Tally:
        return {"wins": int(np.count_nonzero(columns["won"]))} | moments("games", columns["games"])

    def _on_kernels(self, seed: int, start: int, stop: int, keep: bool, check: Check) -> Played:
        from crapsim._games import bulk

        won, games = np.empty(stop - start, bool), np.empty(stop - start, np.int64)
        tables, key = bulk.walk_tables(), stream_key(seed, Purpose.WALKS)
        money, goal = self.in_bets.values()
        sampler = None if self.dice.fair else make_sampler(self.dice)
        # A long burst spares work between bursts, but leaves a column idle once its walk has ended.
        passes = min(bulk.MOST_WALK_PASSES, math.ceil(_BURST_SCALE * math.sqrt(self.mean_games)))
        while bulk.play_walks(tables, key, start, money, goal, passes, sampler, won, games):
            check()
        return self.tally_of(columns := {"won": won, "games": games}), columns


def rolls_in_rounds(dice: NDArray[np.uint8], rounds: int) -> int:
    """Count how many of the given rolls the first `rounds` rounds of craps use."""
    _, rolls, _ = RoundsJob().resolve(dice)
    return int(rolls[:rounds].sum())
