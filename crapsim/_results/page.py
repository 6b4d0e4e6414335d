"""Writes the call that repeats a run, from the run's settings.

A result as a page: its question, settings, tables, warnings and pictures.
"""

import base64
import html
import io
import re
from abc import abstractmethod
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from crapsim._base.files import PathLike, as_path, check_writable, replacing
from crapsim._results.describe import Paragraph, TextPicture
from crapsim._results.plots.style import new_figure
from crapsim._results.report import Answer, Table
from crapsim._run.job import Settings
from crapsim._strategy.catalogue import CATALOGUE
from crapsim._version import VERSION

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


_TEMPLATES = {".html": "html", ".htm": "html", ".md": "md"}
_CAPTIONS = {
    "net": "How the money ends up",
    "by-bet": "Where the money goes",
    "survival": "How long the players last",
    "outlay": "What each bankroll would have covered",
    "risk": "How often each bankroll cuts the trip short",
    "ranking": "The strategies, ranked",
    "best": "The chance and the best stake at each wealth",
}


class Picture(NamedTuple):
    caption: str
    source: str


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
    _warnings: tuple[str, ...] = ()  # those given about the strategy when it was run

    @abstractmethod
    def _question(self) -> str: ...

    @abstractmethod
    def _call(self) -> str:
        """Write the call that gives this result again."""

    @abstractmethod
    def _picture_kinds(self) -> list[str]: ...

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
        kind, pictures, drawn = _TEMPLATES[path.suffix.lower()], [], self._drawn()
        for name, png in (drawn or {}).items():
            if kind == "html":
                source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
            else:
                _write(beside := path.with_name(f"{path.stem}-{name}.png"), png)
                source = quote(beside.name, errors="replace")
            pictures.append(Picture(_CAPTIONS[name], source))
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
