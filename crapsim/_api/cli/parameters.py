"""Reads the flags `--param` and `--vary`, which give values to a strategy's parameters."""

import ast
import contextlib
import re
from decimal import Decimal
from typing import Any

from crapsim._base.checks import shown
from crapsim._strategy.compose import terms_of
from crapsim._strategy.space import LIMITS, MAX_CANDIDATES, check_names, takes, with_values

_NUMBER = r"\$?([-+]?(?:\d{1,18}(?:\.\d{1,18})?|\.\d{1,18})(?:[eE][-+]?\d{1,2})?)"
_RANGE = re.compile(rf"{_NUMBER}\s*\.\.\s*{_NUMBER}(?:\s*:\s*{_NUMBER})?", re.ASCII)
_ITEM = re.compile(r"(?:\([^()]*\)|\[[^\[\]]*\]|\"[^\"]*\"|'[^']*'|[^,])+")  # of a list with commas
# Commas that must mark thousands: in 1,000, in $1,500, and in the 1,500 of 500,1,500.
_THOUSANDS = re.compile(r",0\d\d|\$\d{1,3},\d{3}\b|\b\d{3},\s*\d{1,2},\d{3}\b")
_WORDS = {"true": True, "false": False, "none": None}


def _named(flag: str, given: list[str], example: str) -> dict[str, str]:
    """Split each of a flag's arguments at its equals sign."""
    found: dict[str, str] = {}
    for each in given:
        name, equals, text = (piece.strip() for piece in each.partition("="))
        if not (name and equals):
            raise ValueError(f"{flag} needs a name and an =, as in {example}, not {shown(each)}")
        if (name := name.replace("-", "_")) in found:
            raise ValueError(f"{flag} gives {name} twice")
        if not text.strip(" ,"):
            raise ValueError(f"{flag} {name} has no values; write them as in {example}")
        found[name] = text
    return found


def _number(exact: Decimal) -> int | float:
    return int(exact) if exact == exact.to_integral_value() else float(exact)


def _value(text: str) -> Any:
    """Read a number, true, false, none, or a Python tuple or list. Anything else is text."""
    if found := re.fullmatch(_NUMBER, text, re.ASCII):
        return _number(Decimal(found[1]))
    if text.startswith(tuple("([\"'")):
        with contextlib.suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return ast.literal_eval(text)
    return _WORDS.get(text.lower(), text)


def _items(flag: str, name: str, text: str) -> list[str]:
    items = [item.strip() for item in _ITEM.findall(text) if item.strip()]
    if _THOUSANDS.search(text) and not re.search(r"[(\[]", text):
        raise ValueError(f"in {flag} {name}={text}: write thousands without a comma, as in 1000")
    return items


def _values(name: str, item: str) -> list[Any]:
    """Read one value, or a range such as 100..900:100, which includes both ends."""
    if ".." not in item:
        return [_value(item)]
    if not (found := _RANGE.fullmatch(item)):
        raise ValueError(f"in --vary {name}: a range is written 100..900:100, not {shown(item)}")
    first, last, step = (Decimal(each or 1) for each in found.groups())
    if step <= 0 or last < first:
        raise ValueError(
            f"in --vary {name}: the range {item} is empty; it must go up from its start"
        )
    if not found[3] and (first % 1 or last % 1):
        raise ValueError(f"in --vary {name}: the range {item} needs a step, as in 0.1..0.5:0.1")
    # One value too many is enough for the space to be refused.
    return [
        _number(first + i * step)
        for i in range(min(int((last - first) / step), MAX_CANDIDATES) + 1)
    ]


def space_of(varied: list[str], params: list[str]) -> dict[str, list[Any]]:
    """Read the arguments of `--vary`. `params` are those of `--param`."""
    texts = _named("--vary", varied, "a=1,2,3 or goal=400..900:100")
    for name in texts.keys() & _named("--param", params, "hits=2"):
        raise ValueError(f"{name} is given by both --vary and --param; leave out one of them")
    return {
        name: [value for item in _items("--vary", name, text) for value in _values(name, item)]
        for name, text in texts.items()
    }


def with_params(strategies: list[str], params: list[str]) -> list[Any]:
    """Give the values of `--param` to those strategies that have such parameters."""
    if not params:
        return strategies
    values, each = {}, list(map(terms_of, strategies))
    terms = [term for own in each for term in own]
    for name, text in _named("--param", params, "hits=2").items():
        if name in LIMITS and not any(takes(term, name) for term in terms):
            raise ValueError(
                f"{name} is no parameter of the strategy; use --{name.replace('_', '-')}"
            )
        if re.fullmatch(r"\$?\d{1,3}(,\d{3})+(\.\d+)?", text):
            text = text.replace(",", "")
        values[name] = _value(text)
    check_names(values, terms)
    given = [[with_values(term, values) for term in own] for own in each]
    return [own if own[1:] else own[0] for own in given]
