"""What users may rely on. Names may be added to `data/public.json`, and never removed."""

import argparse
import ast
import graphlib
import inspect
import json
import re
import shlex
from collections import Counter
from functools import cache

import pytest

import crapsim
from crapsim._api.cli import parser
from crapsim._strategy.catalogue import CATALOGUE
from crapsim._strategy.progressions import PROGRESSIONS
from tests.helpers import DATA, ROOT


def members(value):
    return sorted(name for name in dir(value) if not name.startswith("_"))


def results():
    table = {"bankroll": 50, "rolls": 3}
    sessions = crapsim.simulate_sessions("pass 10", 5, **table, seed=1)
    return {
        "rounds": crapsim.simulate_rounds(5, seed=1),
        "walks": crapsim.simulate_walks(5, start=2, seed=1),
        "three-dice": crapsim.simulate_three_dice(5, seed=1),
        "sessions": sessions,
        "compare": crapsim.compare(["pass 10", "field 5"], 5, **table, seed=1),
        "trips": crapsim.simulate_trips("pass 10", 5, **table, buy_in=20, visits=2, seed=1),
        "tune": crapsim.tune("pass {a}", {"a": [5]}, 5, **table, rank_by="ahead", seed=1),
        "replay": sessions.replay(0),
        "solve": crapsim.exact.sessions("pass 10", **table),
        "edge": crapsim.exact.edge("pass 10"),
        "best": crapsim.exact.best(2, 4),
        "fairness": crapsim.fairness([7, 4]),
        "estimate": crapsim.simulate_rounds(5, seed=1).win_rate,
    }


def public_names():
    functions = {
        name: getattr(crapsim, name)
        for name in crapsim.__all__
        if name in ("Bet", "Bias", "Rules") or inspect.isfunction(getattr(crapsim, name))
    }
    functions |= {f"exact.{name}": getattr(crapsim.exact, name) for name in crapsim.exact.__all__}
    functions["Rules"] = crapsim.Rules().__init__
    for module in "kernels", "reference":
        names = getattr(crapsim, module).__all__
        functions |= {f"{module}.{x}": getattr(getattr(crapsim, module), x) for x in names}
    (commands,) = (
        a.choices for a in parser.build()._actions if isinstance(a, argparse._SubParsersAction)
    )
    return {
        "crapsim": members(crapsim),
        "crapsim.exact": members(crapsim.exact),
        "Player": members(crapsim.Player),
        "catalogue": sorted(CATALOGUE),
        "progressions": sorted(PROGRESSIONS),
        **{
            f"arguments of {name}": list(inspect.signature(f).parameters)
            for name, f in functions.items()
        },
        **{f"flags of {name}": sorted(c._option_string_actions) for name, c in commands.items()},
        **{f"attributes of {name}": members(result) for name, result in results().items()},
        **{f"keys of {name}": sorted(result.to_dict()) for name, result in results().items()},
    }


def test_the_public_names_flags_and_keys():
    assert public_names() == json.loads((DATA / "public.json").read_text())
    assert members(crapsim) == sorted(crapsim.__all__)


SOURCES = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts): file
    for file in sorted((ROOT / "crapsim").rglob("*.py"))
}


@cache
def definitions(module):
    nodes = ast.walk(ast.parse(SOURCES[module].read_text()))
    return [node for node in nodes if isinstance(node, ast.ImportFrom | ast.ClassDef)]


def imported_by(module):
    """Those inside a function, and those that only name a type, count too."""
    nodes = [node for node in definitions(module) if isinstance(node, ast.ImportFrom)]
    names = [f"{node.module}.{each.name}" for node in nodes for each in node.names]
    return {*names, *(node.module for node in nodes)} & SOURCES.keys()


def test_imports_run_one_way():
    page = (ROOT / "docs" / "architecture.md").read_text()
    layers = re.findall(r"^\| `(_\w+)` \|", page, re.MULTILINE)
    packages = [file.parent.name for file in (ROOT / "crapsim").glob("*/__init__.py")]
    assert sorted(layers) == sorted(packages) and len(layers) <= 10
    for module in SOURCES:
        if (layer := module.split(".")[1]) in layers:
            used = {name.split(".")[1] for name in imported_by(module)}
            assert used.isdisjoint(layers[layers.index(layer) + 1 :]), module
    graphlib.TopologicalSorter({module: imported_by(module) for module in SOURCES}).prepare()
    assert {f"_{x.parent.name}" for x in (ROOT / "tests").glob("*/test_*.py")} == set(layers)


def test_no_two_classes_share_a_name():
    nodes = (node for module in SOURCES for node in definitions(module))
    names = Counter(node.name.strip("_") for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.parametrize("release", ["1.0.0", "1.2.0"])
def test_every_released_name_is_still_there(release):
    now = json.loads((DATA / "public.json").read_text())
    for what, names in json.loads((DATA / f"public-{release}.json").read_text()).items():
        assert [name for name in now[what] if name in names] == names, what


def test_signatures_are_readable():
    for function in (crapsim.compare, crapsim.simulate_sessions, crapsim.exact.best, crapsim.Bet):
        assert "._" not in str(inspect.signature(function))


@pytest.mark.parametrize("name", parser.COMMANDS)
def test_each_commands_help_has_an_example_that_parses(name, capsys):
    with pytest.raises(SystemExit):
        parser.parse(["help", name])
    example = shlex.split(capsys.readouterr().out.splitlines()[-1])
    assert example[0] == "crapsim" and parser.parse(example[1:]).command == name
