"""Puts a session's settings and the spread of its net into words, for summaries and titles."""

import textwrap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crapsim._base.money import money, to_cents
from crapsim._results.numbers import counted, number
from crapsim._results.plots.binning import rebin
from crapsim._strategy.catalogue import CATALOGUE
from crapsim._strategy.setup import as_data
from crapsim._strategy.states.joint import Stakes, stakes_of
from crapsim._strategy.steps import has_steps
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
    str(Stop.ROUNDS): "played the last round",
    str(Stop.ROLLS): "reached the roll limit",
    str(Stop.TOO_LONG): f"was cut off at {OPEN_ENDED_ROLLS:,} rolls",
}

_BARS, _BAR_WIDTH, _LINE_WIDTH = 12, 40, 92


class Paragraph(str):
    """Text that is wrapped for a terminal. An HTML or Markdown report may wrap it anew."""


class TextPicture(str):
    """A picture that is drawn with characters. A report that has real pictures leaves it out."""


def stops_of(settings: dict[str, Any]) -> list[str]:
    """List the reasons for stopping that a result reports. "rounds" is one only if it is set."""
    return [stop for stop in STOPS if stop != str(Stop.ROUNDS) or "rounds" in settings]


def dollars(amount: float) -> str:
    return money(to_cents("amount", amount))


def _stakes_in_words(stakes: Stakes) -> str:
    if stakes.most and stakes.most > stakes.high:
        return f"puts up as much as {money(stakes.most)}"
    amounts = " to ".join(map(money, dict.fromkeys((stakes.low, stakes.high))))
    return f"puts up {amounts}" if stakes.most else f"starts with {amounts}"


def in_words(values: dict[str, Any]) -> str:
    """Write some parameters' values, as in "hits=2, goal=600"."""
    return ", ".join(f"{name}={as_data(value)}" for name, value in values.items())


def strategy_name(settings: dict[str, Any]) -> str:
    """Name a strategy, with how many dollars any catalogue strategy in it puts on the table."""
    unit, text = settings.get("unit"), str(settings["strategy"])
    notes = [in_words(settings["params"])] if "params" in settings else []
    notes += [f"{dollars(unit)} unit"] if unit else []
    for entry in () if has_steps(text) else text.split(", "):  # so that it can be typed back
        name, _, own_unit = entry.partition(" ")
        if name in CATALOGUE and name != "bold-play" and (own_unit or unit):
            chosen = None if own_unit else unit
            if stakes := stakes_of(entry, chosen, as_rules(settings["rules"] | {"side_bets": ()})):
                notes.append(f"{entry} " * (entry != text) + _stakes_in_words(stakes))
    return text + f" ({'; '.join(notes)})" * bool(notes)


def table_in_words(settings: dict[str, Any]) -> list[str]:
    """List what is unusual about a table: its house rules, its own side bets, and its dice."""
    rules = settings["rules"]
    words = [f"{key}={str(value).lower()}" for key, value in rules.items() if key != "side_bets"]
    words += [f"side bet {name}" for name in rules.get("side_bets", ())]
    return [*words, *bias_in_words(settings)]


def conditions(settings: dict[str, Any]) -> list[str]:
    """List a session's bankroll, limits, and unusual rules and dice, each as a short phrase."""
    bankroll = settings["bankroll"]
    words = [f"{dollars(bankroll) if bankroll else 'unlimited'} bankroll"]
    if visits := settings.get("visits"):
        words.append(f"{counted(visits, 'visit')} with {dollars(settings['buy_in'])} each")
    if hours := settings.get("hours"):
        words.append(f"{hours:g} hour{'s' * (hours != 1)}")
    for key in filter(settings.get, ("rolls", "rounds", "shooters")):
        words.append(counted(settings[key], key.removesuffix("s")))
    for key in filter(settings.get, ("goal", "stop_loss")):
        words.append(f"{key.replace('_', '-')} {dollars(settings[key])}")
    if not settings["run_out"]:
        words.append("no run-out")
    return words + table_in_words(settings)


def heading(settings: dict[str, Any]) -> str:
    return f"{strategy_name(settings)}\n{', '.join(conditions(settings))}"


def paragraph(text: str) -> str:
    return Paragraph(textwrap.fill(text, _LINE_WIDTH, break_on_hyphens=False))


def left_when_ruined(amount: float | None) -> list[str]:
    """Return a sentence on what the ruined players had left, if they had anything."""
    if amount is None or amount < 0.005:
        return []
    return [f"The ruined had {number(amount, '$')} left on average, too little for their next bet."]


def text_histogram(nets: NDArray[Any], weights: NDArray[Any], noun: str = "session") -> str:
    """Draw the distribution of net as rows of `#`, for a terminal."""
    edges, shares, below, above = rebin(nets, weights, _BARS, tail=0.005)
    starts = np.maximum(edges[:-1], nets[0])  # a bin may start below what can be lost
    places = 0 if np.all(starts == np.round(starts)) and edges[-1] % 1 == 0 else 2
    labels = [f"from {number(start, '$', places)}" for start in starts]
    bars = list(zip(labels, shares, strict=True))
    if below > 0:
        bars.insert(0, ("lower", below))
    if above > 0:
        bars.append((f"{number(edges[-1], '$', places)} and up", above))
    width, tallest = max(len(label) for label, _ in bars), max(share for _, share in bars)
    lines = []
    for label, share in bars:
        percent = "<0.1%" if 0 < share < 5e-4 else f"{share:.1%}"
        lines.append(f"{label:>{width}} {percent:>6} {'#' * round(_BAR_WIDTH * share / tallest)}")
    return TextPicture("\n".join([f"Net of a {noun}", *map(str.rstrip, lines)]))
