"""A strategy's edge from simulated sessions, where it cannot be solved."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crapsim._exact.edge import LongRun, Unsolved
from crapsim._results import cautions, estimate
from crapsim._results.describe import dollars, paragraph
from crapsim._results.edge import CostOfAStrategy
from crapsim._results.estimate import Estimate, finite
from crapsim._results.numbers import counted
from crapsim._results.report import Block, estimates
from crapsim._results.sessions import SessionsResult
from crapsim._results.tails import DRIFTS

_CLEAR = 4  # standard errors


class _Stretch(NamedTuple):
    """Some shooters of each session."""

    loss: NDArray[Any]
    wagered: NDArray[Any]
    rolls: NDArray[Any]

    @staticmethod
    def of(played: SessionsResult, after: SessionsResult | None = None) -> "_Stretch":
        """`after` is the same sessions, cut short."""
        whole, first = played._columns or {}, after and after._columns
        net, wagered, rolls = (
            whole[name] - (first[name] if first else 0)
            for name in ("expected_net", "wagered", "rolls")
        )
        return _Stretch(-net, wagered, rolls)


def _ratio(above: NDArray[Any], below: NDArray[Any], least_error: float, doubt: str) -> Estimate:
    """Estimate a ratio of two means, with its error by the delta method."""
    ratio, n = float(above.sum() / below.sum()), len(above)
    spread = float(np.std(above - ratio * below, ddof=1)) if n > 1 else math.nan
    stderr = math.hypot(spread / math.sqrt(n), least_error) / float(below.mean())
    return estimate.judged(estimate.normal(ratio, stderr, n), doubt)


def _drifts(early: _Stretch, late: _Stretch, least_error: float) -> bool:
    before, after = (_ratio(x.loss, x.rolls, least_error, "") for x in (early, late))
    return abs(after.value - before.value) > _CLEAR * math.hypot(before.stderr, after.stderr)


class EstimatedEdge(CostOfAStrategy):
    """`start` has the first shooters of the same sessions, if those are not to count.

    `half` then has the first half of those. The cost must have settled by the end of it.
    """

    _estimates: dict[str, Estimate]
    _why: Unsolved
    _played: SessionsResult
    _skipped: int

    def __init__(
        self,
        settings: dict[str, Any],
        why: Unsolved,
        rolls_in: tuple[float, float],
        played: SessionsResult,
        start: SessionsResult | None = None,
        half: SessionsResult | None = None,
    ) -> None:
        super().__init__(settings)
        loss, wagered, rolls = _Stretch.of(played, start)
        if wagered.sum() <= 0:
            raise ValueError(
                f"{why.error()}, with other limits: no bet was decided in {self._over(played)}"
                + "; --bankroll changes that sum" * bool(played.settings["bankroll"])
            )
        least, doubt = played._means.padding + played._means.least_error, played._means.doubt
        (per_round, per_shooter), doubt_of_wagered = (
            rolls_in,
            estimate.doubt_of(played.mean_wagered),
        )
        if start and _drifts(_Stretch.of(start, half), _Stretch.of(played, start), least):
            doubt, doubt_of_wagered = doubt or DRIFTS, doubt_of_wagered or DRIFTS
        found = {
            "edge": _ratio(loss, wagered, least, doubt),
            "loss_per_roll": _ratio(loss, rolls, least, doubt),
            "loss_per_round": _ratio(loss, rolls / per_round, least, doubt),
            "loss_per_shooter": _ratio(loss, rolls / per_shooter, least, doubt),
            "loss_per_hour": _ratio(loss, rolls / self._pace, least, doubt),
            "wagered_per_roll": _ratio(wagered, rolls, 0, doubt_of_wagered),
        }
        self._set(_estimates=found, _why=why, _played=played)
        self._set(_skipped=start.settings["shooters"] if start else 0)

    @property
    def loss_per_hour(self) -> float:
        return self._estimates["loss_per_hour"].value

    @staticmethod
    def _over(played: SessionsResult) -> str:
        bankroll, shooters = played.settings["bankroll"], played.settings["shooters"]
        cash = dollars(bankroll) if bankroll else "ample cash"
        hands = "ten" if shooters == 10 else shooters
        return f"{counted(played.n, 'session')} of {hands} shooters with {cash}"

    def to_dict(self) -> dict[str, Any]:
        """Return what an `Edge` does, with the intervals and how they were found."""
        played = self._played
        limits = {name: played.settings[name] for name in ("shooters", "bankroll")}
        return {
            **self._about(exact=False),
            **dict.fromkeys(("edge_fraction", *LongRun._fields)),
            **{name: finite(each.value) for name, each in self._estimates.items()},
            "estimates": {name: each.to_dict() for name, each in self._estimates.items()},
            "cause": self._why.cause,
            "sessions": {"n": played.n, "seed": played.seed, "skipped": self._skipped, **limits},
        }

    def _blocks(self) -> list[Block]:
        why, played = self._why, self._played
        reason = (
            f"It has no single long-run edge, since {why.cause}."
            if why.reads_money
            else f"Its edge cannot be solved: {why.cause}."
        )
        cure = f" It can be with {why.cure}." * bool(why.cure)
        skipped = (
            f" They are for the long run, so the first {self._skipped} shooters are not counted."
            if self._skipped
            else " --bankroll changes that sum." * bool(played.settings["bankroll"])
        )
        labels = self._labels() | {"wagered_per_roll": "dollars decided per roll"}
        rows = [
            (label, self._estimates[name], "%" if name == "edge" else "$")
            for name, label in labels.items()
        ]
        table = estimates(rows, are_chances=False)
        return [
            self._heading(),
            *self._about_a_visit(),
            paragraph(
                f"{reason}{cure} These figures are estimates, from {self._over(played)}, with "
                f"seed {played.seed}.{skipped}"
            ),
            table._replace(header=["expected loss", *table.header[1:]]),
            *cautions.unreliable(((each, played.settings) for _, each, _ in rows), solved=False),
            *cautions.about_few_sessions(played.n),
        ]
