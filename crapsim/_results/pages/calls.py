"""Writes the call that repeats a run, from the run's settings."""

import re
from itertools import groupby

from crapsim._run.job import Settings
from crapsim._strategy.catalogue import CATALOGUE

_LINE_WIDTH = 88


class Code(str):
    """A name that the reader must define. It is written without quotes."""

    def __repr__(self) -> str:
        name = re.sub(r"\W+", "_", self).strip("_")
        return "my_function" if name == "lambda" or not name.isidentifier() else name


def _strategy(settings: Settings) -> object:
    """A function is known by its name alone. A catalogue name has a unit, and a bet a stake."""

    def is_function(entry: str) -> bool:
        return " " not in entry and not (entry in CATALOGUE and settings["unit"])

    terms: list[str] = []
    for are_functions, group in groupby(settings["strategy"].split(", "), is_function):
        entries = list(group)
        terms += map(Code, entries) if are_functions else [", ".join(entries)]
    return terms if terms[1:] else terms[0]


def arguments_of(settings: Settings) -> Settings:
    """Leave out the defaults, and name the user's code."""
    found = {k: v for k, v in settings.items() if v not in (None, {}) and v is not False}
    found |= {"strategy": _strategy(settings)} if "strategy" in settings else {}
    if found.pop("run_out", None) is None and "run_out" in settings:
        found["run_out"] = False
    if "hours" in found:
        del found["rolls"]
    if any("digest" in bet for bet in found.get("rules", {}).get("side_bets", {}).values()):
        found["rules"] = found["rules"] | {"side_bets": [*map(Code, found["rules"]["side_bets"])]}
    return found


def call_of(function: str, settings: Settings, n: int | None = None) -> str:
    return written_call(function, arguments_of(settings), n)


def written_call(function: str, named: Settings, n: int | None) -> str:
    first = [repr(named.pop(key)) for key in ("strategy", "strategies") if key in named]
    given = [*first, *([f"{n:_}"] if n else []), *(f"{k}={v!r}" for k, v in named.items())]
    if len(call := f"crapsim.{function}({', '.join(given)})") <= _LINE_WIDTH:
        return call
    return "\n".join([f"crapsim.{function}(", *(f"    {each}," for each in given), ")"])
