"""Rounds, three-dice games and walks as jobs."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from crapsim._base.checks import flag
from crapsim._exact.games import POINTS, check_walk, walk_dice, walks
from crapsim._exact.lengths import round_length
from crapsim._run.job import Columns, Job
from crapsim._run.tally import Tally, moments
from crapsim._strategy.trials import walk_rolls
from crapsim._table.dice.bias import BiasLike, as_data, as_fraction, bias_setting, one_die, two_dice
from crapsim._table.dice.model import FAIR_DIE
from crapsim._table.dice.streams import BLOCK, FACE_OF_BYTE, PAIR_OF_BYTE, Key, Purpose, stream_key
from crapsim._table.games import LAST_ROLL_COUNTED, Walk, play_walk

if TYPE_CHECKING:
    from crapsim._engine.simd.draws import Sampler

Kept = NDArray[np.uint32] | None
MAX_WALK_GAMES = 10**18
_BURSTS_PER_CHECK = 20_000  # about 15 ms

_POINT_OF_BYTE = np.array([sum(p) * (sum(p) in POINTS) for p in PAIR_OF_BYTE], np.uint8)
_NUMBER_OF_BYTE = np.array([sum(face) for face in FACE_OF_BYTE], np.uint8)


class DealtJob(Job):
    """A game that is dealt to the lanes of blocks."""

    purpose: Purpose
    grain = BLOCK
    least = 4 * BLOCK
    piece = 256 * BLOCK
    trial_bytes = 6

    @property
    @abstractmethod
    def sampler(self) -> "Sampler":
        """The dice, as the kernel takes them."""

    @abstractmethod
    def count(self, key: Key, block: int, games: int, kept: Kept) -> Tally:
        """Play games from the start of a block, and fill `kept` if there is one."""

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
        kept = np.zeros((games if keep else 0, 3), np.uint32)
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
            self.piece = BLOCK * max(1, int(100 / self.mean_rolls))

    @property
    def mean_rolls(self) -> float:
        return float(round_length(bias=self._bias).mean)

    @property
    def sampler(self) -> "Sampler":
        from crapsim._engine.simd.draws import make_sampler

        return make_sampler(self.dice)

    def count(self, key: Key, block: int, games: int, kept: Kept) -> Tally:
        from crapsim._engine.games.blocks_kernel import new_workspace
        from crapsim._engine.games.rounds_kernel import play_rounds
        from crapsim._engine.simd.draws import unless_fair

        by_roll = np.zeros(2 * LAST_ROLL_COUNTED * self.by_roll, np.int64)
        naturals, craps, made, rolls = play_rounds(
            key,
            block,
            games,
            kept,
            new_workspace(),
            unless_fair(self.sampler),
            by_roll if self.by_roll else None,
        )
        return round_tally(naturals, craps, made, rolls, by_roll.tolist())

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
    def sampler(self) -> "Sampler":
        from crapsim._engine.simd.draws import throw_sampler

        return throw_sampler(self.die, 3)

    def count(self, key: Key, block: int, games: int, kept: Kept) -> Tally:
        from crapsim._engine.games.blocks_kernel import new_workspace
        from crapsim._engine.games.three_dice_kernel import play_three_dice
        from crapsim._engine.simd.draws import unless_fair

        wins, rolls = play_three_dice(
            key, block, games, kept, new_workspace(), unless_fair(self.sampler)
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

    def play(
        self, seed: int, start: int, stop: int, keep: bool, check: Callable[[], None]
    ) -> tuple[Tally, Columns]:
        from crapsim._engine.games.walks_kernel import free_lanes, play_walks
        from crapsim._engine.simd.draws import make_sampler, unless_fair

        sampler = unless_fair(make_sampler(self.dice))
        walk = self.start // self.bet, self.goal // self.bet, sampler, free_lanes()
        key = stream_key(seed, Purpose.WALKS)
        won, games = np.empty(stop - start, bool), np.empty(stop - start, np.int64)
        begun, ended = 0, False
        while not ended:
            check()
            begun, ended = play_walks(key, start, *walk, begun, _BURSTS_PER_CHECK, won, games)
        tally = {"wins": int(np.count_nonzero(won))} | moments("games", games)
        return tally, {"won": won, "games": games}

    def replay(self, seed: int, index: int) -> Walk:
        return play_walk(walk_rolls(seed, index, self.dice), self.start, self.goal, self.bet)
