"""The exact answer to the question that sessions sample."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from crapsim._checks import between
from crapsim._money import Dollars, to_dollars
from crapsim._plots.sessions import draw_net
from crapsim._results.base import read_only
from crapsim._results.describe import QUANTILES, STOPS, about_an_old_goal, heading, text_histogram
from crapsim._results.report import Answer, Block, Table, number
from crapsim._table.limits import Stop

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from crapsim._exact.sparse import Solved


class Solution(Answer):
    """The exact distribution of a session. Amounts are dollars.

    Attributes
    ----------
    mean_net, std_net, ahead, ruined, reached_goal, mean_rolls : float
    net, probability : ndarray
        Every net that can happen, in order, and its chance.
    stop_reasons : dict
        The chance of each reason for stopping.
    error_bound : float
        The total probability of the very rare outcomes that were left out. Each true chance
        lies between the one given here and that plus `error_bound`.
    settings : dict
    """

    mean_net: float
    std_net: float
    ahead: float
    ruined: float
    reached_goal: float
    mean_rolls: float
    error_bound: float
    _solved: "Solved"
    _walk_away_goal = False  # in pickles of releases up to 1.1.0

    _reported = (
        "mean_net",
        "std_net",
        "ahead",
        "ruined",
        "reached_goal",
        "mean_rolls",
        "error_bound",
    )

    def __init__(self, solved: "Solved", settings: dict[str, Any]) -> None:
        self._set(
            _solved=solved, _settings=settings, mean_rolls=solved.mean_rolls, error_bound=solved.cut
        )
        self._set(_walk_away_goal=True)
        net, chance = self.net, self.probability
        mean = float(np.average(net, weights=chance))
        self._set(mean_net=mean, std_net=math.sqrt(np.average((net - mean) ** 2, weights=chance)))
        self._set(ahead=min(1.0, float(chance[net > 0].sum())))
        self._set(
            ruined=self.stop_reasons[str(Stop.RUIN)], reached_goal=self.stop_reasons[str(Stop.GOAL)]
        )

    @property
    def net(self) -> NDArray[np.float64]:
        return read_only(self._solved.nets / 100)

    @property
    def probability(self) -> NDArray[np.float64]:
        return read_only(self._solved.chances)

    @property
    def stop_reasons(self) -> dict[str, float]:
        return {str(stop): min(1.0, chance) for stop, chance in self._solved.stops.items()}

    def quantile(self, q: float) -> Dollars:
        """Return the lowest net at or below which a share `q` of sessions end."""
        reached = np.cumsum(self.probability)
        wanted = between("q", q, 0, 1) * reached[-1] * (1 - 1e-12)
        return to_dollars(int(self._solved.nets[np.searchsorted(reached, wanted)]))

    def to_dict(self) -> dict[str, Any]:
        """Return the solution as plain data: what ``--json`` prints."""
        return {
            "kind": "solve",
            "settings": self.settings,
            **{name: getattr(self, name) for name in (*self._reported, "stop_reasons")},
            "quantiles": {"net": {str(q): self.quantile(q) for q in QUANTILES}},
            "distributions": {
                "net": {"values": self.net.tolist(), "probabilities": self.probability.tolist()}
            },
        }

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the distribution of net, and return the Axes."""
        title = f"{heading(self._settings)}\nexact, to within {self.error_bound:.0e}"
        return draw_net(ax, None, (self.net, self.probability), title)

    def _blocks(self) -> list[Block]:
        rows = [
            ("Mean net", number(self.mean_net, "$", 4)),
            ("Standard deviation of net", number(self.std_net, "$", 4)),
            ("Ahead", number(self.ahead, "%", 4)),
            ("Rolls per session", number(self.mean_rolls, "", 4)),
            *(
                (STOPS[stop].capitalize(), number(p, "%", 4))
                for stop, p in self.stop_reasons.items()
                if p
            ),
        ]
        nets = ["Net", *(number(self.quantile(q), "$") for q in QUANTILES)]
        return [
            heading(self._settings),
            Table(("", "exact"), rows),
            Table(["Quantile", *(f"{q:.0%}" for q in QUANTILES)], [nets]),
            text_histogram(self.net, self.probability),
            f"Probability cut off: at most {self.error_bound:.1e}",
            *about_an_old_goal([self._settings], self._walk_away_goal),
        ]
