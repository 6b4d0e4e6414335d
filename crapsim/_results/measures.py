"""The measures that sessions are judged and ranked by: built-in ones, and users' functions."""

import inspect
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crapsim._base.checks import one_of, shown, unknown
from crapsim._engine.jobs import COLUMNS
from crapsim._results.numbers import number
from crapsim._run.job import Columns

OfTheNet = Callable[..., ArrayLike]  # of the net, and of any further columns that it names

MEAN_OF = "mean of "
_EXAMPLE = "lambda net: np.where(net < 0, 0.8 * net, net)"


class Measure(NamedTuple):
    """How a comparison shows one figure, such as the chance of ruin, and ranks by it."""

    heading: str
    unit: str
    verdict: str  # what is said of the strategy that comes first
    more_is_better: bool = True


_LOSES_LESS = "loses less in a visit"
RANKINGS = {
    "mean_net": Measure("mean net", "$", _LOSES_LESS),
    "ahead": Measure("ahead", "%", "ends ahead more often"),
    "ruined": Measure("ruined", "%", "is ruined less often", more_is_better=False),
    "reached_goal": Measure("reached goal", "%", "reaches the goal more often"),
    "median": Measure("median net", "$", "has the higher median net"),
    "rolls": Measure("mean rolls", "", "plays for longer"),
}
RANK_BY = tuple(name.replace("_", "-") for name in RANKINGS)  # as a flag spells them
MEASURES = {"expected_net": Measure("expected net", "$", _LOSES_LESS), **RANKINGS}
# The setting without which an event cannot happen.
NEEDS = {"ruined": "bankroll", "reached_goal": "goal"}


def check_ranking(rank_by: object) -> None:
    """Refuse a `rank_by` that is neither a measure's name nor a function that can be one."""
    if callable(rank_by):
        further_columns(rank_by)
    else:
        one_of("rank_by", rank_by, tuple(RANKINGS))


def check_needs(rank_by: str | OfTheNet, is_set: Callable[[str], bool]) -> None:
    """Refuse to rank by an event that cannot happen. `is_set` says whether a limit is given."""
    if isinstance(rank_by, str) and rank_by in NEEDS and not is_set(NEEDS[rank_by]):
        raise ValueError(f"rank_by={rank_by!r} needs a {NEEDS[rank_by]}")


def mean_of_name(function: OfTheNet) -> str:
    """Return the name under which the mean of a user's function is shown."""
    name = getattr(getattr(function, "func", function), "__name__", "")
    return MEAN_OF + (name if name.isidentifier() else "measure")


def measure_named(name: str) -> Measure:
    """Return a built-in measure, or one for a name that `mean_of_name` gave."""
    return MEASURES.get(name) or Measure(name, "", f"has the higher {name}")


def further_columns(function: OfTheNet, known: Collection[str] = COLUMNS) -> list[str]:
    """List the columns of `trials`, out of those `known`, that a measure takes after the net."""
    if not callable(function):
        raise TypeError(f"a measure must be a function such as {_EXAMPLE}, not {shown(function)}")
    try:
        _, *further = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # a built-in may have no signature
        return []
    named = (x for x in further if x.kind in (x.POSITIONAL_OR_KEYWORD, x.KEYWORD_ONLY))
    free = [x for x in named if x.name not in getattr(function, "keywords", ())]
    for each in free:
        if each.name not in known and each.default is each.empty:
            columns = f"after the net, a measure may take {', '.join(known)}"
            raise unknown("column", each.name, known, columns)
    return [each.name for each in free if each.name in known]


def called(function: OfTheNet, nets: NDArray[np.float64], more: Columns) -> NDArray[Any]:
    """Call a user's function on nets and `more` columns, and check that each gets a number."""
    try:
        with np.errstate(all="ignore"):  # np.where works out both of its sides
            values = np.asarray(function(nets.copy(), **{k: x.copy() for k, x in more.items()}))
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


def values_of(
    function: OfTheNet, nets: NDArray[np.float64], columns: Columns | None = None
) -> NDArray[Any]:
    """Return the value of a user's function at each of some nets. `columns` has any more it takes.

    That stands for a whole run only if the function takes each net by itself. So it is called on
    two other arrays as well, and must give the same values.
    """
    names = further_columns(function, columns or COLUMNS)
    if names and not columns:
        raise ValueError(f"the measure takes {names[0]}, and an exact answer has only the net")
    more = {name: (columns or {})[name] for name in names}
    values = called(function, nets, more)
    for picks in np.arange(len(nets))[::-2], np.zeros(3, int):
        some = called(function, nets[picks], {name: x[picks] for name, x in more.items()})
        if not np.allclose(some, values[picks], 1e-9, 1e-12):
            raise ValueError(
                "the function of the net must take each net by itself, and this one's answer "
                "depends on the others in the array; use keep=True and result.trials for that"
            )
    return values


def of_columns(function: OfTheNet, columns: Columns) -> NDArray[Any]:
    """Return a measure's value for each of the sessions that some columns describe."""
    return values_of(function, columns["net"], columns)
