"""The measures that sessions are judged and ranked by: built-in ones, and users' functions."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crapsim._base.checks import shown
from crapsim._results.numbers import number

OfTheNet = Callable[[NDArray[np.float64]], ArrayLike]

_EXAMPLE = "lambda net: np.where(net < 0, 0.8 * net, net)"


class Measure(NamedTuple):
    """How a comparison shows one figure, such as the chance of ruin, and ranks by it."""

    heading: str
    unit: str
    verdict: str  # what is said of the strategy that comes first
    more_is_better: bool = True
    is_paired: bool = True  # whether differences are taken session by session


_LOSES_LESS = "loses less in a visit"
RANKINGS = {
    "mean_net": Measure("mean net", "$", _LOSES_LESS),
    "ahead": Measure("ahead", "%", "ends ahead more often"),
    "ruined": Measure("ruined", "%", "is ruined less often", more_is_better=False),
    "reached_goal": Measure("reached goal", "%", "reaches the goal more often"),
    "median": Measure("median net", "$", "has the higher median net", is_paired=False),
    "rolls": Measure("mean rolls", "", "plays for longer", is_paired=False),
}
RANK_BY = tuple(name.replace("_", "-") for name in RANKINGS)  # as a flag spells them
MEASURES = {"expected_net": Measure("expected net", "$", _LOSES_LESS), **RANKINGS}
# The setting without which an event cannot happen.
NEEDS = {"ruined": "bankroll", "reached_goal": "goal"}


def name_of(function: OfTheNet) -> str:
    """Return the name under which a user's function of the net is shown."""
    name = getattr(getattr(function, "func", function), "__name__", "")
    return name if name.isidentifier() else "measure"


def _called(function: OfTheNet, nets: NDArray[np.float64]) -> NDArray[Any]:
    """Call a user's function on an array of nets, and check that it gives a number for each."""
    try:
        with np.errstate(all="ignore"):  # np.where works out both of its sides
            values = np.asarray(function(nets.copy()))
    except Exception as error:
        raise ValueError(
            f"the function of the net raised {error!r}; it is given a NumPy array of dollars, "
            f"as in {_EXAMPLE}"
        ) from error
    if values.shape != nets.shape or values.dtype.kind not in "biuf":
        raise ValueError(
            f"the function of the net must return a number for each net, as {_EXAMPLE} does; "
            f"for an array of shape {nets.shape}, it gave {values.dtype} of shape {values.shape}"
        )
    if len(wrong := np.flatnonzero(~np.isfinite(values))):
        raise ValueError(
            f"the function of the net gave {values[wrong[0]]} for a net of "
            f"{number(nets[wrong[0]], '$')}, and must give a finite number for every net"
        )
    return values


def values_of(function: OfTheNet, nets: NDArray[np.float64]) -> NDArray[Any]:
    """Return the value of a user's function at each of the distinct nets of a run.

    That stands for the whole run only if the function takes each net by itself. So it is called on
    two other arrays as well, and must give the same values.
    """
    if not callable(function):
        raise TypeError(f"a measure must be a function such as {_EXAMPLE}, not {shown(function)}")
    values = _called(function, nets)
    for picks in np.arange(len(nets))[::-2], np.zeros(3, int):
        if not np.allclose(_called(function, nets[picks]), values[picks], 1e-9, 1e-12):
            raise ValueError(
                "the function of the net must take each net by itself, and this one's answer "
                "depends on the others in the array; use keep=True and result.trials for that"
            )
    return values
