"""Other ways to play the three games, each written to do well in its style.

Rounds and three dice return their wins; walks from $100 return the games played.
"""

import ctypes
import functools
import random
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numba
import numpy as np

import crapsim
from crapsim._games import bulk
from crapsim._table.dice.streams import Purpose, stream_key

GAMES = ("rounds", "walks", "three_dice")
Play = Callable[[int], int]


def _loops(die: Callable[[], int], compiled: Callable[[Callable], Callable]) -> dict[str, Play]:
    """Write the games as plain loops, for Python to run or for numba to compile."""

    @compiled
    def round_won() -> bool:
        point = die() + die()
        if point in (2, 3, 7, 11, 12):
            return point in (7, 11)
        while True:
            total = die() + die()
            if total in (point, 7):
                return total == point

    @compiled
    def rounds(n: int) -> int:
        wins = 0
        for _ in range(n):
            wins += round_won()
        return wins

    @compiled
    def walks(n: int) -> int:
        games = 0
        for _ in range(n):
            balance = 100
            while 0 < balance < 200:
                balance += 1 if round_won() else -1
                games += 1
        return games

    @compiled
    def three_dice(n: int) -> int:
        wins = 0
        for _ in range(n):
            number = die()
            for _ in range(5):
                if (die() == number) + (die() == number) + (die() == number) >= 2:
                    wins += 1
                    break
        return wins

    return {"rounds": rounds, "walks": walks, "three_dice": three_dice}


def _masked() -> dict[str, Play]:
    generator = np.random.Generator(np.random.SFC64(1))

    def dice(count: int, n: int) -> np.ndarray:
        return generator.integers(1, 7, (count, n), np.uint8)

    def rounds_won(n: int) -> np.ndarray:
        point = np.add(*dice(2, n))
        won = (point == 7) | (point == 11)
        live = np.flatnonzero(~won & (point > 3) & (point < 12))
        point = point[live]
        while len(live):
            total = np.add(*dice(2, len(live)))
            won[live[total == point]] = True
            going = (total != point) & (total != 7)
            live, point = live[going], point[going]
        return won

    def walks(n: int) -> int:
        balance, games, ahead = np.full(n, 100, np.int16), 0, 256
        while len(balance):
            steps = 2 * rounds_won(len(balance) * ahead).view(np.int8).reshape(-1, ahead) - 1
            paths = balance[:, None] + steps.cumsum(axis=1, dtype=np.int16)
            ended = (paths <= 0) | (paths >= 200)
            over = ended.any(axis=1)
            games += int(np.where(over, ended.argmax(axis=1) + 1, ahead).sum())
            balance = paths[~over, -1]
        return games

    def three_dice(n: int) -> int:
        (number,) = dice(1, n)
        for _ in range(5):
            number = number[(dice(3, len(number)) == number).sum(axis=0, dtype=np.uint8) < 2]
        return n - len(number)

    def in_pieces(play: Play) -> Play:  # pieces that stay in the cache
        return lambda n: sum(play(min(2**17, n - done)) for done in range(0, n, 2**17))

    rounds = in_pieces(lambda n: int(rounds_won(n).sum()))
    return {"rounds": rounds, "walks": walks, "three_dice": in_pieces(three_dice)}


def _in_c() -> dict[str, Play]:
    if not shutil.which("gcc"):
        return {}
    with tempfile.TemporaryDirectory() as folder:
        built, source = Path(folder) / "baseline.so", Path(__file__).with_name("baseline.c")
        subprocess.run(
            ["gcc", "-O3", "-march=native", "-shared", "-fPIC", "-o", built, source], check=True
        )
        library = ctypes.CDLL(str(built))
    prototype = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)
    return {game: prototype((game, library)) for game in GAMES}


def ours(workers: int) -> dict[str, Play]:
    return {
        "rounds": lambda n: crapsim.simulate_rounds(n, seed=1, workers=workers).wins,
        "walks": lambda n: (
            crapsim.simulate_walks(n, start=100, seed=1, workers=workers).total_games
        ),
        "three_dice": lambda n: crapsim.simulate_three_dice(n, seed=1, workers=workers).wins,
    }


@functools.cache
def engines() -> dict[str, tuple[dict[str, Play], int]]:
    """Return each engine's games, and a number of rounds that takes it about half a second."""
    return {
        "plain Python": (_loops(lambda: int(6 * random.random()) + 1, lambda f: f), 3 * 10**5),
        "masked NumPy": (_masked(), 10**7),
        "naive numba": (_loops(numba.njit(lambda: np.random.randint(1, 7)), numba.njit), 10**7),  # noqa: NPY002
        "C": (_in_c(), 4 * 10**7),
        "crapsim": (ours(1), 10**9),
        "crapsim, 2 threads": (ours(2), 2 * 10**9),
    }


def trials_for(game: str, rounds: int) -> int:
    return rounds // int(crapsim.exact.walks(100).mean_games) if game == "walks" else rounds


def bytes_per_game() -> dict[str, float]:
    per_round = float(crapsim.exact.round_length().mean) * 256 / 252
    per_game = 8 / 6 + float(crapsim.exact.three_dice().mean_rolls) * 256 / 216
    return {"rounds": per_round, "walks": per_round, "three_dice": per_game}


@numba.njit
def _draw(tables: np.ndarray, key: np.ndarray, passes: int) -> None:
    bulk.open_streams(tables[0], key, 0)
    for _ in range(passes):
        bulk.fill(tables[0], bulk.ROWS)


def random_bytes(n: int) -> int:
    """Generate bytes as the kernels do, into an array that stays in the cache."""
    _draw(bulk.dealt_tables(True), stream_key(1, Purpose.ROUNDS), n // (bulk.ROWS * bulk.COLUMNS))
    return n
