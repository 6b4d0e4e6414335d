"""Bounds on the work of folded calls whose results can be far larger than their arguments."""

import math
import re
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from crapsim._base.tracking import exact
from crapsim._compiler.frontend.constants import Inventory


def _magnitude(value: object) -> int:
    return (
        abs(int(number)) if isinstance(number := exact(value), int | np.integer | Fraction) else 0
    )


def _largest_in(texts: list[str]) -> int:
    return max(
        (int(digits[:18]) for digits in re.findall(r"\d+", " ".join(texts).replace("_", ""))),
        default=0,
    )


def of_counts(*args: Inventory) -> float:
    """Any whole number may be a count, as for a factorial or a width."""
    return 10 * max((_magnitude(each.value) for each in args), default=0)


def of_product(*args: Inventory) -> float:
    return math.prod(each.size for each in args)


def of_arrays(*args: Inventory) -> float:
    """Tables of several dimensions are broadcast against the others."""
    nested = [each.value for each in args if isinstance(each.value, list | tuple) and each.value]
    arrays = [each.value for each in args if isinstance(each.value, np.ndarray)]
    flat = all(np.isscalar(x[0]) for x in nested) and all(x.ndim < 2 for x in arrays)
    return 0 if flat else of_product(*args)


def of_power(*args: Inventory) -> float:
    if len(args) != 2:
        return of_product(*args[1:])  # there is a modulus
    base, exponent = (exact(each.value) for each in args)
    if not isinstance(base, int | Fraction) or base in (-1, 0, 1):
        return of_arrays(*args)
    return _magnitude(exponent) * (base.numerator * base.denominator).bit_length()


def of_shift(*args: Inventory) -> float:
    return of_counts(*args[1:]) + of_arrays(*args)


def of_repeat(*args: Inventory) -> float:
    size = max((each.size for each in args if isinstance(each.value, Sequence)), default=0)
    return size * of_counts(*args) // 10 + of_arrays(*args)


def of_rounding(*args: Inventory) -> float:
    return of_counts(*args[1:]) + of_spec(*args)


def of_exponent(*args: Inventory) -> float:
    """Text such as "1e999999999" stands for a huge number."""
    texts = [each.value for each in args if isinstance(each.value, str)]
    return _largest_in(re.findall("[eE].*", " ".join(texts)))


def of_template(*args: Inventory) -> float:
    """A field has a width, which `*` or an inner field may take from the values."""
    template, *values = (each.value for each in args)
    if not isinstance(template, str | bytes):
        return of_arrays(*args)
    specs = re.findall(r"%(?:\(.*?\))?[^a-zA-Z%]*|:[^}]*", str(template))
    width = _largest_in([*specs, repr(values) if re.search("[*{]", "".join(specs)) else ""])
    return len(re.findall("[%{]", str(template))) * (width + sum(each.size for each in args[1:]))


def of_spec(*args: Inventory) -> float:
    return _largest_in([each.value for each in args[1:] if isinstance(each.value, str)])


def of_shapes(*args: Inventory) -> float:
    """NumPy's `arange` takes fractions, and its `zeros` a tuple of sizes."""
    numbers = [x for each in args for x in np.array(each.value).flat if isinstance(x, np.number)]
    return math.prod(max(abs(x), 1 / abs(x)) for x in map(float, numbers) if x)


def of_subscript(*args: Inventory) -> float:
    """An array that is indexed by a list repeats its rows."""
    table, *keys = args
    many = isinstance(table.value, np.ndarray) and any(each.size > 8 for each in keys)
    return of_arrays(*args) if many else 0
