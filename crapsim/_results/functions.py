"""A user's measure of a night, which is a function of the net."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crapsim._base.checks import shown
from crapsim._results.numbers import number

OfTheNet = Callable[[NDArray[np.float64]], ArrayLike]

_EXAMPLE = "lambda net: np.where(net < 0, 0.8 * net, net)"


def name_of(function: OfTheNet) -> str:
    name = getattr(getattr(function, "func", function), "__name__", "")
    return name if name.isidentifier() else "measure"


def _called(function: OfTheNet, nets: NDArray[np.float64]) -> NDArray[Any]:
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
    """Apply it to each distinct net. That is right only if it takes each net by itself."""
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


def exact_mean_of(
    function: OfTheNet, nets: NDArray[np.float64], chances: NDArray[np.float64]
) -> float:
    return float(np.average(values_of(function, nets), weights=chances))
