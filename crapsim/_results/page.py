"""Writes a result as an HTML or Markdown report.

A report has the result's question, tables, warnings, pictures and settings, and ends with the call
that repeats the run.
"""

import base64
import html
import io
import re
from abc import abstractmethod
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import quote

from crapsim._base.files import PathLike, as_path, check_writable, replacing
from crapsim._results.describe import Paragraph, TextPicture, dollars
from crapsim._results.plots.style import new_figure
from crapsim._results.report import Answer, Table
from crapsim._run.job import Settings
from crapsim._strategy.catalogue import CATALOGUE
from crapsim._version import VERSION

_LINE_WIDTH = 88
_TEMPLATES = {".html": "html", ".htm": "html", ".md": "md"}
_CAPTIONS = {
    "net": "How the money ends up",
    "by-bet": "Where the money goes",
    "survival": "How long the players last",
    "outlay": "What each bankroll would have covered",
    "risk": "How often each bankroll cuts the trip short",
    "ranking": "The strategies, ranked",
    "tuning": "How the candidates compare",
    "best": "The chance and the best stake at each wealth",
}


class Code(str):
    """The name of a user's function, which a written call shows without quotes."""

    params: Settings | None = None  # values that are bound to it

    def given(self, params: Settings | None) -> "Code":
        self.params = params
        return self

    def __repr__(self) -> str:
        name = re.sub(r"\W+", "_", self).strip("_")
        name = "my_function" if name == "lambda" or not name.isidentifier() else name
        bound = "".join(f", {key}={value!r}" for key, value in (self.params or {}).items())
        return f"functools.partial({name}{bound})" if bound else name


def _strategy(settings: Settings) -> object:
    """Turn a strategy's description into the `strategy` argument of the call that a report shows.

    Functions become `Code`, which prints without quotes. An entry with no space is a function,
    since a bet has a stake and a built-in strategy's name has a unit.
    """

    def is_function(entry: str) -> bool:
        return " " not in entry and not (entry in CATALOGUE and settings["unit"])

    terms: list[str] = []
    for are_functions, group in groupby(settings["strategy"].split(", "), is_function):
        entries = list(group)
        functions = [Code(entry).given(settings.get("params")) for entry in entries]
        terms += functions if are_functions else [", ".join(entries)]
    return terms if terms[1:] else terms[0]


def arguments_of(settings: Settings) -> Settings:
    """Turn a run's settings into the keyword arguments that repeat it, without the defaults."""
    found = {k: v for k, v in settings.items() if v not in (None, {}) and v is not False}
    found |= {"strategy": _strategy(settings)} if "strategy" in settings else {}
    found.pop("params", None)
    if found.pop("run_out", None) is None and "run_out" in settings:
        found["run_out"] = False
    if "hours" in found:
        del found["rolls"]
    if any("digest" in bet for bet in found.get("rules", {}).get("side_bets", {}).values()):
        found["rules"] = found["rules"] | {"side_bets": [*map(Code, found["rules"]["side_bets"])]}
    return found


def call_of(function: str, settings: Settings, n: int | None = None) -> str:
    """Write the call of one of crapsim's functions that has these settings, for `n` trials."""
    return written_call(function, arguments_of(settings), n)


def written_call(function: str, named: Settings, n: int | None) -> str:
    """Write a call of one of crapsim's functions, on one line if it fits."""
    first = [repr(named.pop(key)) for key in ("strategy", "strategies") if key in named]
    given = [*first, *([f"{n:_}"] if n else []), *(f"{k}={v!r}" for k, v in named.items())]
    if len(call := f"crapsim.{function}({', '.join(given)})") <= _LINE_WIDTH:
        return call
    return "\n".join([f"crapsim.{function}(", *(f"    {each}," for each in given), ")"])


def check_report_path(name: str, value: object) -> Path:
    path = as_path(name, value)
    if path.suffix.lower() not in _TEMPLATES:
        raise ValueError(f"{name} must end in .html or .md, and {path} does not")
    check_writable(path, "report")
    return path


def _as_markdown_text(text: object) -> str:
    """Escape what Markdown or its extensions could read as markup, on one line."""
    escaped = re.sub(r"([\\`*_\[\]#])", r"\\\1", html.escape(" ".join(str(text).split()), False))
    # Not every renderer takes a backslash before these, and all take a character's number.
    escaped = re.sub(r"[|$~]|^=", lambda found: f"&#{ord(found[0])};", escaped)
    return re.sub(r"^(\d+(?=[.)]\s)|(?=[-+](?!&#36;|\d)))", r"\1\\", escaped)


def _rendered(kind: str, **values: Any) -> str:
    """Fill in the report's template for "html" or "md"."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("crapsim._results"),
        autoescape=kind == "html",
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["text"] = _as_markdown_text
    for name, kind_of in {"table": Table, "paragraph": Paragraph, "picture": TextPicture}.items():
        environment.tests[name] = kind_of.__instancecheck__
    return environment.get_template(f"report.{kind}.jinja").render(values)


def _flattened(settings: Any, name: str = "") -> list[tuple[str, str]]:
    """List nested settings as rows of a name and a value."""
    if isinstance(settings, dict):
        return [row for k, v in settings.items() for row in _flattened(v, f"{name} {k}".strip())]
    shown = ", ".join(map(str, settings)) if isinstance(settings, list) else str(settings)
    return [] if settings is None else [(name, shown)]


def _write(path: Path, content: bytes) -> None:
    try:
        with replacing(path, last_chance=True) as scratch:
            scratch.write_bytes(content)
    except OSError as error:
        raise ValueError(f"cannot write report {path}: {error.strerror}") from error


class Shareable(Answer):
    """A result that can be written as a report, with pictures from its `plot` method."""

    _warnings: tuple[str, ...] = ()  # those given about the strategy when it was run

    def _question(self) -> str:
        """Write the question that the result answers, which is the report's title."""
        if bankroll := self._settings["bankroll"]:
            return f"What does this way of betting do to {dollars(bankroll)}?"
        return "What does this way of betting cost?"

    @abstractmethod
    def _call(self) -> str:
        """Write the call that gives this result again."""

    @abstractmethod
    def _picture_kinds(self) -> list[str]:
        """List the kinds of `plot` that the report shows."""

    def _settings_shown(self) -> dict[str, Any]:
        return self._settings

    def report(self, path: PathLike) -> None:
        """Write a page with the question, settings, tables, warnings and pictures.

        Parameters
        ----------
        path : str or path
            An ``.html`` file needs no other file. An ``.md`` file has its pictures beside it,
            named after it. Without matplotlib there are no pictures.
        """
        self._write_report(check_report_path("path", path), None)

    def _drawn(self) -> dict[str, bytes] | None:
        """Draw the report's pictures as PNG files by kind, or return None without matplotlib."""
        drawn, kinds = {}, self._picture_kinds()
        for kind in kinds:
            try:
                figure, file = new_figure(), io.BytesIO()
            except ImportError:
                return None
            self.plot(figure.add_subplot(), **({"kind": kind} if kinds[1:] else {}))  # type: ignore[attr-defined]
            figure.savefig(file, format="png", dpi=130)
            drawn[kind] = file.getvalue()
        return drawn

    def _write_report(self, path: Path, command: str | None) -> None:
        """Write the report. It ends with the shell `command` if given, or else a Python call."""
        kind, pictures, drawn = _TEMPLATES[path.suffix.lower()], [], self._drawn()
        for name, png in (drawn or {}).items():
            if kind == "html":
                source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
            else:
                _write(beside := path.with_name(f"{path.stem}-{name}.png"), png)
                source = quote(beside.name, errors="replace")
            pictures.append({"caption": _CAPTIONS[name], "source": source})
        heading, *blocks = self._blocks()
        page = _rendered(
            kind,
            question=self._question(),
            heading=heading,
            warnings=self._warnings,
            blocks=[x for x in blocks if not (drawn and isinstance(x, TextPicture))],
            pictures=pictures,
            settings=_flattened(self._settings_shown()),
            command=command,
            call=self._call(),
            version=VERSION,
        )
        _write(path, page.encode(errors="replace"))
