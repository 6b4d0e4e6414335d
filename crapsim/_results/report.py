"""One summary, written as text or as HTML."""

import copy
import html
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple, NoReturn

from crapsim._results.estimate import Estimate, decimals

UNRELIABLE = "(!)"
_SHORT_FRACTION = 10**9


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    aligned: str = "<"  # by column; the rest are aligned right


Block = str | Table


def as_text(blocks: list[Block]) -> str:
    return "\n\n".join(block if isinstance(block, str) else _text_table(block) for block in blocks)


def _text_table(table: Table) -> str:
    rows = [table.header, *table.rows] if any(table.header) else table.rows
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    sides = table.aligned.ljust(len(widths), ">")
    return "\n".join(
        "  ".join(
            f"{cell:{side}{width}}" for cell, side, width in zip(row, sides, widths, strict=True)
        ).rstrip()
        for row in rows
    )


def _html(block: Block) -> str:
    if isinstance(block, str):
        return f"<pre>{html.escape(block)}</pre>"

    def row(cells: Sequence[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(row(cells, "td") for cells in block.rows)
    return f"<table>{row(block.header, 'th')}{body}</table>"


class Report(ABC):
    """What every result is: immutable, printable, and convertible to plain data."""

    def _set(self, **values: Any) -> None:
        vars(self).update(values)

    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        raise AttributeError(f"results are immutable, so {name} cannot be changed")

    __delattr__ = __setattr__

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data: what ``--json`` prints."""

    @abstractmethod
    def _blocks(self) -> list[Block]:
        """Return the summary's paragraphs and tables."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash(repr(self.to_dict()))

    def __repr__(self) -> str:
        return as_text(self._blocks())

    def _repr_html_(self) -> str:
        # The classes stop notebooks from reading the text between two dollar signs as TeX.
        body = "".join(map(_html, self._blocks()))
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


class Answer(Report):
    """A result that records the settings that it answers."""

    _settings: dict[str, Any]

    @property
    def settings(self) -> dict[str, Any]:
        return copy.deepcopy(self._settings)


def number(value: float | Fraction | None, unit: str = "", places: int = 2) -> str:
    """Write a plain number, dollars (`$`) or a share (`%`)."""
    if value is None or not math.isfinite(value):
        return "?"
    digits = f"{abs(float(value)) * (100 if unit == '%' else 1):,.{places}f}"
    sign = "-" if value < 0 and digits.strip("0.") else ""
    return f"{sign}${digits}" if unit == "$" else f"{sign}{digits}{unit}"


def short_fraction(value: object) -> str:
    return (
        str(value)
        if isinstance(value, Fraction) and 1 < value.denominator < _SHORT_FRACTION
        else ""
    )


def places_for(estimate: Estimate, unit: str) -> int:
    spread = estimate.stderr or (estimate.high - estimate.low) / 4
    places = decimals(spread * (100 if unit == "%" else 1)) if math.isfinite(spread) else 2
    return min(places, 4) if unit == "$" else places


def interval(estimate: Estimate, unit: str, places: int | None = None) -> str:
    places = places_for(estimate, unit) if places is None else places
    bounds = f"{number(estimate.low, unit, places)} to {number(estimate.high, unit, places)}"
    return bounds if estimate.reliable else f"{UNRELIABLE} {bounds}"


def estimates(rows: list[tuple[str, Estimate, str]]) -> Table:
    """Tabulate (label, estimate, unit), with the exact values if any is known."""
    header = ["", "estimate", "std. error", "95% interval"]
    any_exact = any(estimate.exact is not None for _, estimate, _ in rows)
    table = []
    for label, estimate, unit in rows:
        places = places_for(estimate, unit)
        cells = [label, *(number(x, unit, places) for x in (estimate.value, estimate.stderr))]
        cells.append(interval(estimate, unit))
        if estimate.exact is not None:
            exact = filter(
                None, (short_fraction(estimate.exact), number(estimate.exact, unit, places))
            )
            cells += [" = ".join(exact), number(estimate.z) + " s.e."]
        table.append(cells + [""] * (4 + 2 * any_exact - len(cells)))
    return Table(header + ["exact", "off by"] * any_exact, table)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
