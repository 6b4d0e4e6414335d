"""Rounds, three-dice games and walks as jobs."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crapsim._dice.streams import BLOCK, FACE_OF_BYTE, PAIR_OF_BYTE, Purpose, stream_key
from crapsim._exact.games import POINTS, check_walk, walks
from crapsim._run.job import Columns, Job
from crapsim._run.tally import Tally, moments

MAX_WALK_GAMES = 10**18
_BURSTS_PER_CHECK = 20_000  # about 15 ms

_POINT_OF_BYTE = np.array([sum(p) * (sum(p) in POINTS) for p in PAIR_OF_BYTE], np.uint8)
_NUMBER_OF_BYTE = np.array([sum(face) for face in FACE_OF_BYTE], np.uint8)


class _DealtJob(Job):
    """A game that is dealt to the lanes of blocks."""

    purpose: Purpose
    grain = BLOCK
    least = 4 * BLOCK
    piece = 256 * BLOCK
    trial_bytes = 6

    def __init__(self) -> None:
        super().__init__({})

    @abstractmethod
    def _count(self, *arguments: Any) -> Tally:
        """Call the kernel and name its counts."""

    @abstractmethod
    def _columns(self, won: NDArray[Any], used: NDArray[Any], first: NDArray[Any]) -> Columns:
        """Name what the kernel kept of each game."""

    def play(
        self, seed: int, start: int, stop: int, keep: bool, check: Callable[[], None]
    ) -> tuple[Tally, Columns]:
        from crapsim._kernels.blocks import new_workspace

        key, workspace = stream_key(seed, self.purpose), new_workspace()
        block, before = divmod(start, BLOCK)
        games = before + stop - start
        kept = np.zeros((games if keep else 0, 3), np.uint16)
        tally = self._count(key, block, games, kept, workspace)
        if before:  # a block is played from its beginning, so take off what is not ours
            earlier = self._count(key, block, before, kept[:0], workspace)
            tally = {name: count - earlier[name] for name, count in tally.items()}
        won, used, first = kept[before:].T
        return tally, self._columns(won.astype(bool), used.astype(np.int32), first)


def round_tally(naturals: int, craps: int, made: int, rolls: int) -> Tally:
    return {
        "wins": naturals + made,
        "first_roll_wins": naturals,
        "first_roll_losses": craps,
        "rolls": rolls,
    }


class RoundsJob(_DealtJob):
    kind = "rounds"
    purpose = Purpose.ROUNDS

    def _count(self, *arguments: Any) -> Tally:
        from crapsim._kernels.rounds import play_rounds

        return round_tally(*play_rounds(*arguments))

    def _columns(self, won: NDArray[Any], used: NDArray[Any], first: NDArray[Any]) -> Columns:
        return {"won": won, "rolls": used, "point": _POINT_OF_BYTE[first]}


class ThreeDiceJob(_DealtJob):
    kind = "three-dice"
    purpose = Purpose.THREE_DICE

    def _count(self, *arguments: Any) -> Tally:
        from crapsim._kernels.three_dice import play_three_dice

        wins, rolls = play_three_dice(*arguments)
        return {"wins": wins, "rolls": rolls}

    def _columns(self, won: NDArray[Any], used: NDArray[Any], first: NDArray[Any]) -> Columns:
        return {"won": won, "rolls": used - 1, "number": _NUMBER_OF_BYTE[first]}


class WalksJob(Job):
    kind = "walks"
    least = 128
    trial_bytes = 9

    def __init__(self, start: object, goal: object, bet: object) -> None:
        start, goal, bet = check_walk(start, goal, bet)
        super().__init__({"start": start, "goal": goal, "bet": bet})
        mean_games = walks(start, goal=goal, bet=bet).mean_games
        self.max_trials = min(Job.max_trials, int(MAX_WALK_GAMES / mean_games))

    def play(
        self, seed: int, start: int, stop: int, keep: bool, check: Callable[[], None]
    ) -> tuple[Tally, Columns]:
        from crapsim._kernels.walks import free_lanes, play_walks

        key, lanes = stream_key(seed, Purpose.WALKS), free_lanes()
        bets, goal = (self.settings[name] // self.settings["bet"] for name in ("start", "goal"))
        won, games = np.empty(stop - start, bool), np.empty(stop - start, np.int64)
        begun, ended = 0, False
        while not ended:
            check()
            begun, ended = play_walks(
                key, start, bets, goal, lanes, begun, _BURSTS_PER_CHECK, won, games
            )
        tally = {"wins": int(np.count_nonzero(won))} | moments("games", games)
        return tally, {"won": won, "games": games}
