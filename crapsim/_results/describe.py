"""Sessions in words."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crapsim._money import money, to_cents
from crapsim._plots.binning import rebin
from crapsim._results.report import counted, number
from crapsim._table.limits import OPEN_ENDED_ROLLS, Stop

QUANTILES = (0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99)
STOPS = {
    str(Stop.GOAL): "reached the goal",
    str(Stop.RUIN): "was ruined",
    str(Stop.STOP_LOSS): "hit the stop-loss",
    str(Stop.LEFT): "left the table",
    str(Stop.SHOOTERS): "saw the last shooter out",
    str(Stop.ROLLS): "reached the roll limit",
    str(Stop.TOO_LONG): f"was cut off at {OPEN_ENDED_ROLLS:,} rolls",
}

_BARS, _BAR_WIDTH = 12, 40


def dollars(amount: float) -> str:
    return money(to_cents("amount", amount))


def strategy_name(settings: dict[str, Any]) -> str:
    unit = settings.get("unit")
    return str(settings["strategy"]) + (f" ({dollars(unit)} unit)" if unit else "")


def rules_in_words(rules: dict[str, Any]) -> list[str]:
    return [f"{key}={str(value).lower()}" for key, value in rules.items()]


def conditions(settings: dict[str, Any]) -> list[str]:
    """List a session's bankroll, limits and unusual rules."""
    bankroll = settings["bankroll"]
    return [
        f"{dollars(bankroll) if bankroll else 'unlimited'} bankroll",
        *(counted(settings[key], key[:-1]) for key in ("rolls", "shooters") if settings[key]),
        *(
            f"{key.replace('_', '-')} {dollars(settings[key])}"
            for key in ("goal", "stop_loss")
            if settings[key]
        ),
        *["no run-out"] * (not settings["run_out"]),
        *rules_in_words(settings["rules"]),
    ]


def heading(settings: dict[str, Any]) -> str:
    return f"{strategy_name(settings)}\n{', '.join(conditions(settings))}"


def text_histogram(nets: NDArray[Any], weights: NDArray[Any]) -> str:
    edges, shares, below, above = rebin(nets, weights, _BARS, tail=0.005)
    places = 0 if np.all(edges == np.round(edges)) else 2
    labels = [f"from {number(edge, '$', places)}" for edge in edges[:-1]]
    bars = list(zip(labels, shares, strict=True))
    bars = (
        [("lower", below)] * (below > 0)
        + bars
        + [(f"{number(edges[-1], '$', places)} and up", above)] * (above > 0)
    )
    width, tallest = max(len(label) for label, _ in bars), max(share for _, share in bars)
    lines = [
        f"{label:>{width}} {share:6.1%} {'#' * round(_BAR_WIDTH * share / tallest)}"
        for label, share in bars
    ]
    return "\n".join(["Net of a session", *map(str.rstrip, lines)])
