"""`Bias`, with which a user describes unfair dice, and its conversion to exact chances."""

from __future__ import annotations

import contextlib
import copy
import numbers
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

from numpy.typing import ArrayLike

from crapsim._base.checks import flag, shown, unknown
from crapsim._table.dice.arrays import tallied, weights_of
from crapsim._table.dice.model import FAIR, FAIR_DIE, WAYS, Chances, Dice
from crapsim._table.dice.streams import PAIRS

_FORMS = ("srr", "faces", "pairs", "rolls")
_WRITTEN = re.compile(r"[-+]?(\d{1,40}(/[1-9]\d{0,39}|\.\d{0,40})?|\.\d{1,40})(e[-+]?\d\d?)?")


def as_fraction(name: str, value: object, low: int = 0, high: float = 1e40) -> Fraction:
    """Check a user's number, and return it as a fraction: 0.1 is 1/10, and text may be `18/38`."""
    allowed = f"from {low} to {high:g}" if high < 1e40 else f"finite, and {low} or more"
    problem = f"{name} must be a number that is {allowed}, not {shown(value)}"
    if isinstance(value, bool) or not isinstance(value, str | numbers.Real | Decimal):
        raise TypeError(problem)
    exact = None
    if isinstance(value, numbers.Rational):
        exact = Fraction(int(value.numerator), int(value.denominator))
    elif _WRITTEN.fullmatch(text := str(value).strip().lower()):
        with contextlib.suppress(ValueError):  # such as 1/2e3
            exact = Fraction(text)
    if exact is None or not low <= exact <= high:
        raise ValueError(problem)
    return exact


def as_data(value: Fraction) -> int | float | str:
    """Write a number for JSON, so that `as_fraction` gets it back exactly."""
    if value.denominator == 1:
        return value.numerator
    return float(value) if Fraction(str(float(value))) == value else str(value)


def _six(name: str, values: Any, what: str) -> list[Any]:
    """Return a user's argument as a list, checking that it has six items in order."""
    listed = isinstance(values, Iterable) and not isinstance(values, str | Mapping | set)
    items = list(values) if listed and hasattr(values, "__len__") else []
    if len(items) != 6:
        raise ValueError(f"{name} must be a list of six {what}, not {shown(values)}")
    return items


def _weights(name: str, values: Any) -> list[Fraction]:
    return [as_fraction(f"a weight in {name}", x) for x in _six(name, values, "weights")]


def _shares(name: str, weights: list[Fraction]) -> Chances:
    """Scale weights into chances that add up to 1."""
    if not (total := sum(weights)):
        raise ValueError(f"the weights in {name} are all zero; give one of them a positive value")
    return tuple(weight / total for weight in weights)


@dataclass(frozen=True, init=False, repr=False)
class Bias:
    """Dice that are not fair. Give one of `srr`, `faces`, `pairs` and `rolls`.

    Weights are relative, and are read as the decimals written, so exact answers stay
    fractions. The payouts never change with the dice.

    Parameters
    ----------
    srr : number, optional
        The sevens-to-rolls ratio: one roll in this many is a seven. The other 30 outcomes
        are equally likely. Fair dice have a ratio of 6.
    faces : six numbers, optional
        The weights of the faces 1 to 6, on each die.
    pairs : six rows of six numbers, optional
        The weights of the 36 outcomes. A row is a face of the first die.
    rolls : array_like or dict, optional
        Recorded faces or totals, or the count of each total. Their frequencies are used.
        A total is shared equally among the outcomes that make it.
    point_only : bool
        Use fair dice on come-out rolls.

    Examples
    --------
    >>> import crapsim
    >>> crapsim.exact.edge("place 6 12", bias=Bias(srr=7)).edge
    Fraction(-1, 12)
    """

    _dice: Dice
    _die: Chances | None

    def __init__(
        self,
        *,
        srr: float | Fraction | str | None = None,
        faces: ArrayLike | None = None,
        pairs: ArrayLike | None = None,
        rolls: ArrayLike | Mapping[int, int] | None = None,
        point_only: bool = False,
    ) -> None:
        if sum(form is not None for form in (srr, faces, pairs, rolls)) != 1:
            raise ValueError("Bias takes exactly one of srr, faces, pairs and rolls")
        # Each form gives the weights of the 36 outcomes, and the data that `to_dict` returns.
        data: dict[str, Any]
        die = None
        if srr is not None:
            ratio = as_fraction("srr", srr, low=1)
            other = (ratio - 1) * WAYS[7] / (len(PAIRS) - WAYS[7])
            weights = [Fraction(1) if sum(pair) == 7 else other for pair in PAIRS]
            data = {"srr": as_data(ratio)}
        elif faces is not None:
            sides = _weights("faces", faces)
            die, weights = _shares("faces", sides), [a * b for a in sides for b in sides]
            data = {"faces": list(map(as_data, sides))}
        else:
            if rolls is not None:
                pairs = weights_of(tallied(rolls)[0])
            rows = [_weights("each row of pairs", row) for row in _six("pairs", pairs, "rows")]
            weights = [weight for row in rows for weight in row]
            data = {"pairs": [list(map(as_data, row)) for row in rows]}
        chances = _shares(next(iter(data)), weights)
        if flag("point_only", point_only):
            data["point_only"], die = True, None
        dice = Dice(chances, FAIR.come_out if point_only else chances)
        dice.require_rounds_to_end()
        vars(self).update(_dice=dice, _die=die, _data=data)

    def to_dict(self) -> dict[str, Any]:
        """Return the keywords that make this bias again. Results record them as a setting."""
        data: dict[str, Any] = copy.deepcopy(vars(self)["_data"])
        return data

    def __repr__(self) -> str:
        return f"Bias({', '.join(f'{key}={value!r}' for key, value in self.to_dict().items())})"


BiasLike = Bias | Mapping[str, Any] | None


def as_bias(bias: BiasLike) -> Bias | None:
    """Check the argument `bias=`. A dict of keywords, as results record it, becomes a `Bias`."""
    if bias is None or isinstance(bias, Bias):
        return bias
    if not isinstance(bias, Mapping):
        raise TypeError(f"bias must be a Bias, such as crapsim.Bias(srr=6.5), not {shown(bias)}")
    for key in bias.keys() - {*_FORMS, "point_only"}:
        raise unknown("form of bias", key, _FORMS)
    return Bias(**bias)


def two_dice(bias: BiasLike) -> Dice:
    """Return the chances of a pair of dice under a bias. None gives fair dice."""
    return found._dice if (found := as_bias(bias)) else FAIR


def one_die(bias: BiasLike) -> Chances:
    """Return the chances of a single die's faces, refusing a bias that describes only pairs."""
    found = as_bias(bias)
    if found and not found._die:
        raise ValueError(
            "only two dice have an srr, pairs or a point; for one die or three, "
            "give the bias as faces alone"
        )
    return (found and found._die) or FAIR_DIE


def bias_setting(bias: BiasLike) -> dict[str, Any]:
    """Return a bias as the entry that a result's settings record. With no bias there is none."""
    return {"bias": found.to_dict()} if (found := as_bias(bias)) else {}


def bias_in_words(settings: Mapping[str, Any]) -> list[str]:
    """Describe a result's bias, as in `["one seven in 6.5 rolls"]`. No bias gives an empty list."""
    if not (bias := settings.get("bias")):
        return []
    if "faces" in bias:
        words = f"faces weighted {', '.join(map(str, bias['faces']))}"
    elif "srr" in bias:
        words = f"one seven in {bias['srr']} rolls"
    else:
        sevens = two_dice(bias).totals(point=1)[7]
        words = "weighted dice with "
        words += f"one seven in {float(1 / sevens):.4g} rolls" if sevens else "no sevens"
    return [words + " while a point is on" * bias.get("point_only", False)]
