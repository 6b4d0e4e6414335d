"""The base class of every simulation's result, and the arrays that it keeps of its trials."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crapsim._base.checks import whole
from crapsim._results.estimate import Estimate, MaybeNone
from crapsim._results.numbers import counted
from crapsim._results.report import Answer
from crapsim._run.job import Columns, Record
from crapsim._table.dice.streams import STREAM_FORMAT


class Trials(dict[str, NDArray[Any]]):
    """A dict of arrays with an entry for each trial, whose keys also work as attributes.

    `pandas.DataFrame` takes it.
    """

    def __getattr__(self, name: str) -> NDArray[Any]:
        if name not in self:
            raise AttributeError(f"there is no {name!r}; the arrays are {', '.join(self)}")
        return self[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    view = np.asarray(array).view()
    view.flags.writeable = False
    return view


def plain_data(value: object) -> object:
    return value.to_dict() if isinstance(value, Estimate) else value


class Simulated(Answer):
    """The result of a simulation.

    Attributes
    ----------
    n : int
        The number of trials counted.
    seed : int
        Passing it back repeats the run.
    settings : dict
        The other inputs.
    partial : bool
        Whether the run was interrupted. The result is then that of its first `n` trials.
    trials : dict of arrays, or None
        One entry a trial, if the run had ``keep=True``.
    """

    _noun: str  # what one trial is called
    _reported: tuple[str, ...]  # the attributes that `to_dict` gives
    _record: Record
    _columns: Columns | None

    def __init__(self, record: Record, columns: Columns | None = None) -> None:
        self._set(_record=record, _settings=record.settings, _columns=columns)

    @property
    def n(self) -> int:
        return self._record.n

    @property
    def seed(self) -> int | None:
        return self._record.seed

    @property
    def partial(self) -> bool:
        """Whether the run was stopped early. The result is then that of its first `n` trials."""
        return self._record.partial

    @property
    def trials(self) -> Trials | MaybeNone:
        if self._columns is None:
            return None
        return Trials({name: read_only(column) for name, column in self._columns.items()})

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data: what ``--json`` prints."""
        about = ("kind", "n", "seed", "stream_format", "partial")
        return {
            **{name: getattr(self._record, name) for name in about},
            "settings": self.settings,
            **{name: plain_data(getattr(self, name)) for name in self._reported},
        }

    def _count(self, name: str) -> int:
        return int(self._record.tally[name])

    def _stream_seed(self) -> int:
        """Return the seed with which the run's dice can be rolled again, or else raise."""
        if self.seed is None:
            raise ValueError("these are recorded dice, with no seed to play them from again")
        if self._record.stream_format != STREAM_FORMAT:
            raise ValueError(
                f"this result has stream format {self._record.stream_format}; upgrade crapsim"
            )
        return self.seed

    def _trial(self, index: int) -> int:
        """Check the index of a trial that is to be replayed."""
        if not self.n:
            raise ValueError(f"these dice finish no {self._noun}, so there is none to replay")
        return whole("index", index, 0, self.n - 1)

    def _origin(self) -> str:
        """Say how many trials were played, and on what dice: "1,000 sessions with seed 1", say."""
        source = "from recorded dice" if self.seed is None else f"with seed {self.seed}"
        return f"{counted(self.n, self._noun)} {source}" + " (partial: interrupted)" * self.partial
