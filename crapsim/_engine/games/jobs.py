"""Rounds, three-dice games and walks as jobs."""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crapsim._base.checks import flag
from crapsim._compiler.codegen.cpu import PAUSED, CompiledKernel
from crapsim._engine.dice.lanes import STEPS_PER_DRAW
from crapsim._engine.dice.sampler import Sampler, make_sampler, throw_sampler
from crapsim._engine.games.blocks import KEPT_FIELDS
from crapsim._engine.games.rounds_kernel import Rounds, play_rounds
from crapsim._engine.games.three_dice_kernel import ThreeDice, play_three_dice
from crapsim._engine.games.walks_kernel import MOST_DRAWS, play_walks
from crapsim._exact.games import POINTS, check_walk, walk_dice, walks
from crapsim._exact.lengths import round_length
from crapsim._run.job import Columns, Job
from crapsim._run.tally import Tally, moments
from crapsim._strategy.trials import walk_rolls
from crapsim._table.dice.bias import BiasLike, as_data, as_fraction, bias_setting, one_die, two_dice
from crapsim._table.dice.model import FAIR_DIE
from crapsim._table.dice.streams import BLOCK, FACE_OF_BYTE, PAIR_OF_BYTE, Key, Purpose, stream_key
from crapsim._table.games import LAST_ROLL_COUNTED, Walk, play_walk

Kept = NDArray[np.uint32] | None
MAX_WALK_GAMES = 10**18
_STEPS_PER_CHECK = 10**6  # about 15 ms
_BURST_SCALE = 0.7  # draws in a burst, over the square root of the games in a walk

_POINT_OF_BYTE = np.array([sum(p) * (sum(p) in POINTS) for p in PAIR_OF_BYTE], np.uint8)
_NUMBER_OF_BYTE = np.array([sum(face) for face in FACE_OF_BYTE], np.uint8)


class DealtJob(Job):
    """A game that is dealt to the lanes of blocks."""

    purpose: Purpose
    grain = 2 * BLOCK  # which fill the widest vector
    least = 4 * BLOCK
    piece = 256 * BLOCK
    trial_bytes = 6

    @property
    @abstractmethod
    def sampler(self) -> Sampler:
        """The dice, as the kernel takes them."""

    @abstractmethod
    def count(self, key: Key, block: int, games: int, kept: Kept) -> Tally:
        """Play games from the start of a block, and fill `kept` if there is one."""

    def _counts(self, play: CompiledKernel, size: int, **arguments: Any) -> list[int]:
        counts = np.zeros(size, np.int64)
        play(counts=counts, **self.sampler.arguments, **arguments)
        return list(counts.tolist())

    @abstractmethod
    def _columns(self, won: NDArray[Any], used: NDArray[Any], first: NDArray[Any]) -> Columns:
        """Name what the kernel kept of each game."""

    def play(
        self,
        seed: int,
        start: int,
        stop: int,
        keep: bool,
        check: Callable[[], None],
        count: Callable[..., Tally] | None = None,
    ) -> tuple[Tally, Columns]:
        key, count = stream_key(seed, self.purpose), count or self.count
        block, before = divmod(start, BLOCK)
        games = before + stop - start
        kept = np.zeros((games if keep else 0, KEPT_FIELDS), np.uint32)
        tally = count(key, block, games, kept if keep else None)
        if before:  # a block is played from its beginning, so take off what is not ours
            earlier = count(key, block, before, np.zeros_like(kept[:before]) if keep else None)
            tally = {name: total - earlier[name] for name, total in tally.items()}
        won, used, first = kept[before:].T
        return tally, self._columns(won.astype(bool), used.astype(np.int32), first)


def round_tally(
    naturals: int, craps: int, made: int, rolls: int, by_roll: Sequence[int] = ()
) -> Tally:
    """`by_roll` has the losses and the wins on each roll, in turn."""
    return {
        "wins": naturals + made,
        "first_roll_wins": naturals,
        "first_roll_losses": craps,
        "rolls": rolls,
        **{f"{('losses', 'wins')[i % 2]}_on_{i // 2 + 1}": x for i, x in enumerate(by_roll)},
    }


class RoundsJob(DealtJob):
    kind = "rounds"
    purpose = Purpose.ROUNDS

    def __init__(self, bias: BiasLike = None, by_roll: bool = False) -> None:
        self._bias, self.dice, self.by_roll = bias, two_dice(bias), flag("by_roll", by_roll)
        super().__init__(bias_setting(bias) | ({"by_roll": True} if by_roll else {}))
        if not self.dice.fair:  # a piece cannot be interrupted, and such rounds may be long
            self.piece = self.grain * max(1, int(50 / self.mean_rolls))

    @property
    def mean_rolls(self) -> float:
        return float(round_length(bias=self._bias).mean)

    @property
    def sampler(self) -> Sampler:
        return make_sampler(self.dice)

    def count(self, key: Key, block: int, games: int, kept: Kept) -> Tally:
        play = play_rounds(self.sampler.rows, kept is not None, self.by_roll)
        size = Rounds.counts + 2 * LAST_ROLL_COUNTED * self.by_roll
        naturals, at_once, made, rolls, *by_roll = self._counts(
            play, size, key=key, block=block, games=games, kept=kept
        )
        return round_tally(naturals, at_once - naturals, made, rolls, by_roll)

    def _columns(self, won: NDArray[Any], used: NDArray[Any], first: NDArray[Any]) -> Columns:
        return {"won": won, "rolls": used, "point": _POINT_OF_BYTE[first]}


class ThreeDiceJob(DealtJob):
    kind = "three-dice"
    purpose = Purpose.THREE_DICE

    def __init__(self, bias: BiasLike = None) -> None:
        super().__init__(bias_setting(bias))
        self.die = one_die(bias)
        if self.die != FAIR_DIE:
            self.piece = 16 * BLOCK

    @property
    def sampler(self) -> Sampler:
        return throw_sampler(self.die, 3)

    def count(self, key: Key, block: int, games: int, kept: Kept) -> Tally:
        play = play_three_dice(self.die == FAIR_DIE, kept is not None)
        wins, rolls = self._counts(
            play, ThreeDice.counts, key=key, block=block, games=games, kept=kept
        )
        return {"wins": wins, "rolls": rolls}

    def _columns(self, won: NDArray[Any], used: NDArray[Any], first: NDArray[Any]) -> Columns:
        return {"won": won, "rolls": used - 1, "number": _NUMBER_OF_BYTE[first]}


class WalksJob(Job):
    kind = "walks"
    least = 128
    trial_bytes = 9

    def __init__(
        self, start: object, goal: object, bet: object, p: object = None, bias: BiasLike = None
    ) -> None:
        self.start, self.goal, self.bet = check_walk(start, goal, bet)
        self.dice = walk_dice(p, bias)
        chance = {} if p is None else {"p": as_data(as_fraction("p", p))}
        money = {"start": self.start, "goal": self.goal, "bet": self.bet}
        super().__init__(money | chance | bias_setting(bias))
        self.mean_games = float(walks(**self.settings).mean_games)
        self.max_trials = min(Job.max_trials, int(MAX_WALK_GAMES / self.mean_games))
        if not self.max_trials:
            raise ValueError(
                f"one such walk lasts about {self.mean_games:.0e} games, and the limit of a run "
                f"is {MAX_WALK_GAMES:.0e}; raise the bet"
            )

    @property
    def in_bets(self) -> dict[str, int]:
        """The start and the goal, as the kernels count them."""
        return {"start": self.start // self.bet, "goal": self.goal // self.bet}

    def play(
        self, seed: int, start: int, stop: int, keep: bool, check: Callable[[], None]
    ) -> tuple[Tally, Columns]:
        sampler = make_sampler(self.dice)
        won, games = np.empty(stop - start, bool), np.empty(stop - start, np.int64)
        # A long burst spares work between bursts, and leaves a lane idle once its walk has ended.
        draws = min(MOST_DRAWS, math.ceil(_BURST_SCALE * math.sqrt(self.mean_games)))
        go_on = play_walks(sampler.rows).bind(
            key=stream_key(seed, Purpose.WALKS),
            first=start,
            **self.in_bets,
            won=won,
            lengths=games,
            draws=draws,
            bursts=_STEPS_PER_CHECK // (draws * STEPS_PER_DRAW),
            **sampler.arguments,
        )
        while go_on() == PAUSED:
            check()
        tally = {"wins": int(np.count_nonzero(won))} | moments("games", games)
        return tally, {"won": won, "games": games}

    def replay(self, seed: int, index: int) -> Walk:
        return play_walk(walk_rolls(seed, index, self.dice), self.start, self.goal, self.bet)
