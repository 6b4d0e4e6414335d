"""Simulating the three small games."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from crapsim._api.running import run
from crapsim._base.files import PathLike
from crapsim._engine.games.jobs import RoundsJob, ThreeDiceJob, WalksJob
from crapsim._results.games import RoundsResult, ThreeDiceResult, WalksResult
from crapsim._run.options import check_options
from crapsim._table.dice.bias import BiasLike
from crapsim._table.dice.seeds import Seed


def simulate_rounds(
    n: int | None = None,
    *,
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
    job = RoundsJob(bias, by_roll)
    return run(
        job,
        check_options(job, n, seed, workers, progress, keep, precision, checkpoint),
        RoundsResult,
    )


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
    """
    job = WalksJob(start, goal, bet, p, bias)
    return run(
        job,
        check_options(job, n, seed, workers, progress, keep, precision, checkpoint),
        WalksResult,
    )


def simulate_three_dice(
    n: int | None = None,
    *,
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
    bias : Bias, optional
        The weights of the `faces` of the three dice. The number is always drawn fairly.
    n, seed, workers, progress, keep, precision, checkpoint
        As in `simulate_rounds`.

    Returns
    -------
    ThreeDiceResult
        `trials` has `won`, `rolls` and `number`.
    """
    job = ThreeDiceJob(bias)
    return run(
        job,
        check_options(job, n, seed, workers, progress, keep, precision, checkpoint),
        ThreeDiceResult,
    )
