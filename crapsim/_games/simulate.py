"""The public functions that simulate the three games from a seed."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from fractions import Fraction
from typing import Any

from crapsim._base.files import PathLike
from crapsim._games.jobs import GameJob, RoundsJob, ThreeDiceJob, WalksJob
from crapsim._games.results import RoundsResult, ThreeDiceResult, WalksResult
from crapsim._run import runner
from crapsim._run.job import Columns, Record
from crapsim._run.plan import Options, check_options
from crapsim._run.runner import Result
from crapsim._run.workers import is_gpu
from crapsim._table import game_rules
from crapsim._table.dice.bias import BiasLike
from crapsim._table.dice.streams import Seed


def _run(
    job: GameJob[Any], options: Options, wrap: Callable[[Record, Columns | None], Result]
) -> Result:
    """Run a game's job on the CPU or the GPU, and return the result that `wrap` makes of it."""
    if not is_gpu(options.workers):
        return runner.run(job, options, wrap)
    from crapsim._games.gpu import game_on_gpu

    moved, threads = game_on_gpu(job, options.keep)
    return runner.run(moved, replace(options, workers=threads), wrap)


def simulate_rounds(
    n: int | None = None,
    *,
    naturals: Iterable[int] = game_rules.NATURALS,
    craps: Iterable[int] = game_rules.CRAPS,
    by_roll: bool = False,
    bias: BiasLike = None,
    seed: Seed = None,
    workers: Any = None,
    progress: bool = False,
    keep: bool = False,
    precision: float | None = None,
    checkpoint: PathLike | None = None,
) -> RoundsResult:
    """Play rounds of craps.

    Parameters
    ----------
    n : int
        The number of trials, up to 10**15. With `precision` it is an optional cap.
    naturals, craps : list of int
        The totals that win and lose on the first roll. Any other total is a point, so 7 must
        be in one of them. Other totals than the usual ones cannot go with `bias`.
    by_roll : bool
        Also count the wins and losses by the roll on which they came.
    bias : Bias, optional
        Dice that are not fair.
    seed : None, int, SeedSequence or Generator
        It resolves to the result's `seed`, which repeats the run on any workers.
    workers : int, "gpu", Executor or Dask client, optional
        A number of threads, by default all usable cores, or where to run.
    progress : bool
        Show a bar on standard error once the run has lasted a second.
    keep : bool
        Keep arrays with one entry a trial, as the result's `trials`.
    precision : float, optional
        Run until the 95% interval of the win rate is at most twice this wide.
    checkpoint : str or path, optional
        Save here every two seconds. The same call resumes, and a larger `n` extends.

    Returns
    -------
    RoundsResult
        `trials` has `won`, `rolls` and `point` (0 if none was set).

    Raises
    ------
    KeyboardInterrupt
        Its `result` is that of the trials finished so far, or None.

    Examples
    --------
    >>> simulate_rounds(10**6, seed=1).win_rate.exact
    Fraction(244, 495)
    """
    job = RoundsJob(bias, by_roll, game_rules.check_round(naturals, craps, bias))
    options = check_options(job, n, seed, workers, progress, keep, precision, checkpoint)
    return _run(job, options, RoundsResult)


def simulate_walks(
    n: int | None = None,
    *,
    start: int,
    goal: int | None = None,
    bet: int = 1,
    p: float | Fraction | str | None = None,
    bias: BiasLike = None,
    seed: Seed = None,
    workers: Any = None,
    progress: bool = False,
    keep: bool = False,
    precision: float | None = None,
    checkpoint: PathLike | None = None,
) -> WalksResult:
    """Play rounds at a flat bet until the money reaches a goal or is gone, `n` times over.

    Parameters
    ----------
    start, goal : int
        Dollars, each a multiple of `bet`. The goal is twice the start by default.
    bet : int
    p : number or text such as "18/38", optional
        Win each game with this chance, in place of a round of craps.
    n, bias, seed, workers, progress, keep, precision, checkpoint
        As in `simulate_rounds`.

    Returns
    -------
    WalksResult
        `trials` has `won` and `games`.

    Examples
    --------
    >>> simulate_walks(10**4, start=3, goal=10, p=0.5, seed=1).win_rate.exact
    Fraction(3, 10)
    """
    job = WalksJob(start, goal, bet, p, bias)
    options = check_options(job, n, seed, workers, progress, keep, precision, checkpoint)
    return _run(job, options, WalksResult)


def simulate_three_dice(
    n: int | None = None,
    *,
    dice: int = game_rules.DICE,
    sides: int = game_rules.SIDES,
    tries: int = game_rules.TRIES,
    matches: int = game_rules.MATCHES,
    bias: BiasLike = None,
    seed: Seed = None,
    workers: Any = None,
    progress: bool = False,
    keep: bool = False,
    precision: float | None = None,
    checkpoint: PathLike | None = None,
) -> ThreeDiceResult:
    """Draw a number, and try in five rolls of three dice to show it twice in one roll.

    Parameters
    ----------
    dice, sides : int
        The dice in a roll, and the sides of each, up to 100. The number is drawn from the sides.
    tries : int
        The most rolls in a game, up to 1,000.
    matches : int
        How many dice of one roll must show the number, at least.
    bias : Bias, optional
        The weights of the `faces` of the three dice, in the usual game only. The number is
        always drawn fairly.
    n, seed, workers, progress, keep, precision, checkpoint
        As in `simulate_rounds`.

    Returns
    -------
    ThreeDiceResult
        `trials` has `won`, `rolls` and `number`.

    Examples
    --------
    >>> simulate_three_dice(10**5, dice=1, tries=4, matches=1, seed=1).win_rate.exact
    Fraction(671, 1296)
    """
    job = ThreeDiceJob(bias, game_rules.check_three_dice(dice, sides, tries, matches, bias))
    options = check_options(job, n, seed, workers, progress, keep, precision, checkpoint)
    return _run(job, options, ThreeDiceResult)
