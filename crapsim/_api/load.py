"""`load`, which opens a checkpoint file as a result."""

from __future__ import annotations

from crapsim._base.files import PathLike, as_path
from crapsim._games.results import RoundsResult, ThreeDiceResult, WalksResult
from crapsim._results.comparison import Comparison
from crapsim._results.sessions import SessionsResult
from crapsim._results.trips import TripsResult
from crapsim._run import checkpoint

Loaded = RoundsResult | WalksResult | ThreeDiceResult | SessionsResult | Comparison | TripsResult

_RESULTS: dict[str, type[Loaded]] = {
    "rounds": RoundsResult,
    "walks": WalksResult,
    "three-dice": ThreeDiceResult,
    "sessions": SessionsResult,
    "compare": Comparison,
    "trips": TripsResult,
}


def load(path: PathLike) -> Loaded:
    """Open a checkpoint as the result of the trials that it holds. No code is run or needed.

    Parameters
    ----------
    path : str or path
        A file written through ``checkpoint=``, by a run that has finished or not.

    Raises
    ------
    ValueError
        If the file is damaged, is from a later version, or holds no trials yet.
    """
    file = as_path("path", path)
    record = checkpoint.read(file)
    if not record.n:
        raise ValueError(f"checkpoint {file} holds no finished trials yet")
    if record.kind not in _RESULTS:
        raise ValueError(f"checkpoint {file} is of a game that this version lacks; upgrade crapsim")
    return _RESULTS[record.kind](record)
