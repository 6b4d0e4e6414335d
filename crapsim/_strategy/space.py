"""A strategy's parameters, and the candidates that a range of values for each of them makes.

A *parameter* is a keyword of a strategy's function, or a `{name}` in its text. A *space* gives some
values to each of some parameters or limits, and a *candidate* is one value for each.
"""

import inspect
import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from crapsim._base.checks import shown, unknown
from crapsim._strategy.compose import BLANK, Term, require_values, terms_of
from crapsim._strategy.function import Function
from crapsim._strategy.setup import Setup, lone_setup

MAX_CANDIDATES = 100_000
LIMITS = ("bankroll", "goal", "stop_loss", "unit", "hours", "rolls", "rounds", "shooters")

Candidate = dict[str, Any]


def _keywords(function: Function) -> list[inspect.Parameter]:
    """List the parameters of a function, after the player, that can be given by name."""
    try:
        _, *further = inspect.signature(function.function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [
        each for each in further if each.kind not in (each.POSITIONAL_ONLY, each.VAR_POSITIONAL)
    ]


def _names_in(term: Term) -> list[str]:
    if isinstance(term, str):
        return BLANK.findall(term)
    return [each.name for each in _keywords(term) if each.kind != each.VAR_KEYWORD]


def takes(term: Term, name: str) -> bool:
    """Say whether a text or a function has a parameter. `**keywords` takes any but a limit."""
    takes_any = isinstance(term, Function) and any(x.kind == x.VAR_KEYWORD for x in _keywords(term))
    return name in _names_in(term) or (takes_any and name not in LIMITS)


def check_names(names: Iterable[object], terms: list[Term], others: Collection[str] = ()) -> None:
    """Refuse a name that is no parameter of a strategy, nor one of `others`."""
    own = list(dict.fromkeys(name for term in terms for name in _names_in(term)))
    for name in names:
        if not (name in others or (isinstance(name, str) and any(takes(x, name) for x in terms))):
            has = f"the strategy has {', '.join(own)}" if own else "the strategy has none"
            also = f"; {', '.join(others)} can vary too" * bool(others)
            raise unknown("parameter", name, [*own, *others], has + also)


def _written(value: object) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def with_values(term: Term, values: Mapping[str, Any]) -> Term:
    """Give a text or a function those of some values that it has parameters for."""
    if isinstance(term, str):
        filled = BLANK.sub(lambda x: _written(values[x[1]]) if x[1] in values else x[0], term)
        return term if filled == term else filled
    if not (own := {name: value for name, value in values.items() if takes(term, name)}):
        return term
    return replace(term, function=partial(term.function, **own), params=(term.params or {}) | own)


def _values_of(name: str, given: object) -> tuple[Any, ...]:
    """Check the values of one name, and return each once, with NumPy's numbers as Python's."""
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise TypeError(f"the values of {name} must be a list or a range, not {shown(given)}")
    listed = list(islice(given, MAX_CANDIDATES + 1))
    if not listed:
        raise ValueError(f"{name} has no values: {shown(given)} is empty")
    if len(listed) > MAX_CANDIDATES:
        raise ValueError(f"{name} has over {MAX_CANDIDATES:,} values, the most candidates allowed")
    if isinstance(given, set | frozenset):  # whose order may change from run to run
        listed.sort(key=lambda x: (0, x) if isinstance(x, int | float) else (1, repr(x)))
    own = (x.item() if isinstance(x, np.generic) else x for x in listed)
    return tuple(
        {repr(x) if isinstance(x, int | float | str | tuple) else id(x): x for x in own}.values()
    )


@dataclass(frozen=True)
class Space:
    """A strategy, its fixed settings, and the values to try. Candidates are numbered from 0."""

    terms: list[Term]
    values: dict[str, tuple[Any, ...]]
    settings: dict[str, Any]
    limits: tuple[str, ...]  # the names that are limits of the session, and not parameters

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.values.values()))

    def arguments(self, index: int) -> tuple[list[Term], dict[str, Any]]:
        """Return a candidate's strategy, and its settings."""
        own = candidate_at(self.values, index)
        settings = self.settings | {name: own.pop(name) for name in self.limits}
        return [with_values(term, own) for term in self.terms], settings

    def setup(self, index: int) -> Setup:
        """Return a candidate ready to be played, or raise the reason why it is illegal."""
        strategy, settings = self.arguments(index)
        (setup := lone_setup(strategy, **settings)).require_an_end()
        return setup

    def user_code(self) -> list[object]:
        """List the user's functions, which workers may be unable to import."""
        own = (term.function for term in self.terms if isinstance(term, Function))
        rules = (bet.rule for bet in self.settings["rules"].side_bets)
        return [
            *own,
            *filter(callable, [*rules, *(x for each in self.values.values() for x in each)]),
        ]


def candidate_at(values: Mapping[str, Any], index: int) -> Candidate:
    """Return the values of candidate number `index`. The last name changes fastest."""
    places = []
    for own in reversed(list(values.values())):
        index, place = divmod(index, len(own))
        places.append(own[place])
    return dict(zip(values, reversed(places), strict=True))


def make_space(strategy: object, space: object, settings: dict[str, Any]) -> Space:
    """Check a caller's strategy and values, short of making each candidate."""
    if not isinstance(space, Mapping):
        example = '{"goal": [400, 500, 600]}'
        raise TypeError(f"space must be a dict such as {example}, not {shown(space)}")
    if not space:
        raise ValueError("there is nothing to tune: give space (--vary) a name and its values")
    terms = terms_of(strategy)
    check_names(space, terms, LIMITS)
    values = {name: _values_of(name, given) for name, given in space.items()}
    if (count := math.prod(map(len, values.values()))) > MAX_CANDIDATES:
        raise ValueError(
            f"these values make {count:,} candidates, and the limit is {MAX_CANDIDATES:,}; "
            "take larger steps, and then tune again near the best"
        )
    limits = tuple(name for name in values if not any(takes(term, name) for term in terms))
    found = Space(terms, values, settings, limits)
    for term in found.arguments(0)[0]:
        require_values(term)
    return found
