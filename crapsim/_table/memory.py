"""Converts the dict that a user's function keeps between rolls to and from a hashable copy.

The dict is `player.memory` or `roll.memory`. The copy can be part of a lookup table's key.
"""

import enum
import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np

from crapsim._base.checks import shown
from crapsim._base.tracking import exact

_PLAIN = (int, bool, float, str, type(None))
_MAX_DEPTH = 50


@dataclass(frozen=True)
class Frozen:
    """A hashable copy of a list, set or dict. A dict's items are its pairs, sorted by key."""

    kind: type
    items: tuple[Any, ...]


def key_order(key: object) -> tuple[int, Any]:
    """Return a sort key for mixed values: numbers first, then text, then anything else."""
    if isinstance(key, numbers.Real):
        return 0, key
    return (1, key) if isinstance(key, str) else (2, repr(key))


def _frozen(owner: str, name: object, value: Any, depth: int = 0) -> Any:
    """Return a hashable copy of a remembered value, or raise `ValueError` if it cannot be kept.

    The message calls the value `owner[name]`. A NaN is refused, since it does not equal itself.
    """
    if type(value) in _PLAIN and value == value:
        return value
    value = value.item() if isinstance(value, np.generic) else exact(value)
    kind = type(value)
    if depth > _MAX_DEPTH:
        raise ValueError(f"{owner}[{name!r}] is nested more than {_MAX_DEPTH} deep")
    if kind is dict:
        pairs = (_frozen(owner, name, pair, depth + 1) for pair in value.items())
        return Frozen(dict, tuple(sorted(pairs, key=lambda pair: key_order(pair[0]))))
    is_named_tuple = isinstance(value, tuple) and hasattr(kind, "_make")
    if kind in (tuple, frozenset, list, set) or is_named_tuple:
        items = tuple(_frozen(owner, name, item, depth + 1) for item in value)
        if kind in (list, set):
            return Frozen(kind, items if kind is list else tuple(sorted(items, key=key_order)))
        return getattr(kind, "_make", kind)(items)
    if isinstance(value, numbers.Number | str | enum.Enum) and value == value:
        return value
    raise ValueError(
        f"{owner}[{name!r}] is {shown(value)}, which cannot be remembered; keep numbers, "
        "text, booleans or None there, or lists, tuples, sets or dicts of them"
        + f"; dict() makes a plain dict of a {type(value).__name__}"
        * isinstance(value, dict)
    )


def _thawed(value: Any) -> Any:
    """Rebuild the original lists, sets and dicts from a value's hashable copy."""
    if type(value) is Frozen:
        return value.kind(map(_thawed, value.items))
    if isinstance(value, tuple):
        return getattr(type(value), "_make", tuple)(map(_thawed, value))
    return value


def remembered(value: Any) -> Any:
    """Return a value as a user's function would get it back after storing it between rolls.

    Raise `ValueError` if it is of a kind that cannot be stored.
    """
    return _thawed(_frozen("", None, value))


def freeze(memory: dict[Any, Any], owner: str) -> tuple[Any, ...]:
    """Check the dict that a user's function keeps between rolls, and return a hashable copy.

    The copy is sorted by key. `owner`, such as "player.memory", is what errors call the dict.
    """
    entries = []
    for given, value in memory.items():
        key = given if type(given) is str else _frozen(owner, given, given)
        if not isinstance(key, str | numbers.Real):
            raise ValueError(f"the keys of {owner} must be text or numbers, not {shown(key)}")
        kept = _frozen(owner, key, value)
        # With its repr, since 1, 1.0 and True are equal and a function can tell them apart.
        entries.append((key, kept, repr(kept if type(key) is str else (key, kept))))
    return tuple(sorted(entries, key=lambda entry: key_order(entry[0])))


def thaw(frozen: Any) -> dict[Any, Any]:
    """Rebuild the dict that a user's function keeps between rolls, from its hashable copy."""
    return {key: _thawed(value) for key, value, _ in frozen}
