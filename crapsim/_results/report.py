"""The base of every result, and its summary: paragraphs and tables, as text or as HTML."""

import copy
import html
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

from crapsim._results import numbers
from crapsim._results.estimate import Estimate
from crapsim._table.limits import DEFAULT_PACE


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    aligned: str = "<"  # "<" or ">" for each of the first columns; the rest are aligned right


Block = str | Table


def as_text(blocks: list[Block]) -> str:
    return "\n\n".join(block if isinstance(block, str) else _text_table(block) for block in blocks)


def _text_table(table: Table) -> str:
    rows = [table.header, *table.rows] if any(table.header) else table.rows
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    sides = table.aligned.ljust(len(widths), ">")
    specs = [f"{side}{width}" for side, width in zip(sides, widths, strict=True)]
    return "\n".join("  ".join(map(format, row, specs)).rstrip() for row in rows)


def _html(block: Block) -> str:
    if isinstance(block, str):
        return f"<pre>{html.escape(block)}</pre>"

    def row(cells: Sequence[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(row(cells, "td") for cells in block.rows)
    return f"<table>{row(block.header, 'th')}{body}</table>"


class Report(ABC):
    """The base of every result, which is immutable, prints as a summary, and gives plain data."""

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
    """A result that keeps the settings which it was made with."""

    _settings: dict[str, Any]

    @property
    def settings(self) -> dict[str, Any]:
        return copy.deepcopy(self._settings)

    @property
    def _pace(self) -> float:
        return self._settings.get("pace") or DEFAULT_PACE


def estimates(
    rows: list[tuple[str, Estimate, str]], cut: float = 0.0, are_chances: bool = True
) -> Table:
    """Make a table of estimates and their intervals, with the exact values if any is known.

    Each row is a label, an estimate and its unit. An exact chance may be too low by as much as
    `cut`. `are_chances` is False if percentages are ratios, such as an edge.
    """
    header = ["", "estimate", "std. error", "95% interval"]
    any_exact = any(estimate.exact is not None for _, estimate, _ in rows)
    table = []
    for label, estimate, unit in rows:
        places = numbers.places_for(estimate, unit)
        error = numbers.number(estimate.stderr, unit, places)
        if unit == "%" and estimate.stderr == 0 and are_chances:
            error = "every time" if estimate.value else "never seen"
        value = numbers.number(estimate.value, unit, places)
        if are_chances:
            value = numbers.figure(estimate, unit, places)
        cells = [label, value, error, numbers.interval(estimate, unit)]
        if estimate.exact is not None:
            fraction = numbers.short_fraction(estimate.exact)
            exact = fraction, numbers.exact_figure(estimate, unit, places, cut)
            cells += [" = ".join(filter(None, exact)), numbers.number(estimate.z) + " s.e."]
        table.append(cells + [""] * (4 + 2 * any_exact - len(cells)))
    return Table(header + ["exact", "off by"] * any_exact, table)
