"""Sessions in words."""

import textwrap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crapsim._base.money import money, to_cents
from crapsim._results.numbers import counted, number
from crapsim._results.plots.binning import rebin
from crapsim._strategy.catalogue import CATALOGUE
from crapsim._strategy.states.joint import Stakes, stakes_of
from crapsim._table.dice.bias import bias_in_words
from crapsim._table.limits import OPEN_ENDED_ROLLS, Stop
from crapsim._table.rules import as_rules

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

_BARS, _BAR_WIDTH, _LINE_WIDTH = 12, 40, 92


class Paragraph(str):
    """Text that is wrapped for a terminal, and that a page may wrap anew."""


class TextPicture(str):
    """A picture that is drawn with characters."""


def dollars(amount: float) -> str:
    return money(to_cents("amount", amount))


def _stakes_in_words(stakes: Stakes) -> str:
    if stakes.most and stakes.most > stakes.high:
        return f"puts up as much as {money(stakes.most)}"
    amounts = " to ".join(map(money, dict.fromkeys((stakes.low, stakes.high))))
    return f"puts up {amounts}" if stakes.most else f"starts with {amounts}"


def strategy_name(settings: dict[str, Any]) -> str:
    """Name a strategy, with the dollars that its catalogue names put up."""
    unit, text = settings.get("unit"), str(settings["strategy"])
    notes = [f"{dollars(unit)} unit"] if unit else []
    for entry in text.split(", "):
        name, _, own_unit = entry.partition(" ")
        if name in CATALOGUE and name != "bold-play" and (own_unit or unit):
            chosen = None if own_unit else unit
            if stakes := stakes_of(entry, chosen, as_rules(settings["rules"] | {"side_bets": ()})):
                notes.append(f"{entry} " * (entry != text) + _stakes_in_words(stakes))
    return text + f" ({'; '.join(notes)})" * bool(notes)


def rules_in_words(rules: dict[str, Any]) -> list[str]:
    words = [f"{key}={str(value).lower()}" for key, value in rules.items() if key != "side_bets"]
    return words + [f"side bet {name}" for name in rules.get("side_bets", ())]


def conditions(settings: dict[str, Any]) -> list[str]:
    """List a session's bankroll, limits and unusual rules."""
    bankroll, visits = settings["bankroll"], settings.get("visits")
    return [
        f"{dollars(bankroll) if bankroll else 'unlimited'} bankroll",
        *(
            [f"{counted(visits, 'visit')} with {dollars(settings['buy_in'])} each"]
            if visits
            else []
        ),
        *[f"{hours:g} hour{'s' * (hours != 1)}" for hours in [settings.get("hours")] if hours],
        *(counted(settings[key], key[:-1]) for key in ("rolls", "shooters") if settings[key]),
        *(
            f"{key.replace('_', '-')} {dollars(settings[key])}"
            for key in ("goal", "stop_loss")
            if settings[key]
        ),
        *["no run-out"] * (not settings["run_out"]),
        *rules_in_words(settings["rules"]),
        *bias_in_words(settings),
    ]


def heading(settings: dict[str, Any]) -> str:
    return f"{strategy_name(settings)}\n{', '.join(conditions(settings))}"


def question_of(settings: dict[str, Any]) -> str:
    bankroll = settings["bankroll"]
    return f"What does this way of betting {f'do to {dollars(bankroll)}' if bankroll else 'cost'}?"


def paragraph(text: str) -> str:
    return Paragraph(textwrap.fill(text, _LINE_WIDTH, break_on_hyphens=False))


def left_when_ruined(amount: float | None) -> list[str]:
    if amount is None or amount < 0.005:
        return []
    return [f"The ruined had {number(amount, '$')} left on average, too little for their next bet."]


def text_histogram(nets: NDArray[Any], weights: NDArray[Any], noun: str = "session") -> str:
    edges, shares, below, above = rebin(nets, weights, _BARS, tail=0.005)
    starts = np.maximum(edges[:-1], nets[0])  # a bin may start below what can be lost
    places = 0 if np.all(starts == np.round(starts)) and edges[-1] % 1 == 0 else 2
    labels = [f"from {number(start, '$', places)}" for start in starts]
    bars = list(zip(labels, shares, strict=True))
    bars = (
        [("lower", below)] * (below > 0)
        + bars
        + [(f"{number(edges[-1], '$', places)} and up", above)] * (above > 0)
    )
    width, tallest = max(len(label) for label, _ in bars), max(share for _, share in bars)
    lines = []
    for label, share in bars:
        percent = "<0.1%" if 0 < share < 5e-4 else f"{share:.1%}"
        lines.append(f"{label:>{width}} {percent:>6} {'#' * round(_BAR_WIDTH * share / tallest)}")
    return TextPicture("\n".join([f"Net of a {noun}", *map(str.rstrip, lines)]))
