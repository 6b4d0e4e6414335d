"""The manual's examples run, and print what the manual says."""

import doctest
import importlib
import pkgutil
import re
import runpy
import shlex

import pytest

import crapsim
from tests.helpers import ROOT, finish, start_python

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = [module.name for module in pkgutil.walk_packages(crapsim.__path__, "crapsim.")]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page(page, command, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for language, code in blocks(page):
        if language == "python":
            exec(code, names)
        elif language == "pycon":
            example = doctest.DocTestParser().get_doctest(code, names, page.name, str(page), 0)
            assert not doctest.DocTestRunner().run(example, clear_globs=False).failed
            names |= example.globs
        elif language == "console":
            line, output = code.split("\n", 1)
            assert command(*shlex.split(line)[2:]).out == output
        elif language == "toml":
            assert crapsim.exact.edge("pass 15", rules=write(code)).settings["rules"]
        elif language == "csv":
            assert len(crapsim.read_dice(write(code))) == 3
    for target, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in linked.read_text().lower()


def test_docstring_examples():
    results = [doctest.testmod(importlib.import_module(name)) for name in MODULES]
    assert sum(result.attempted for result in results) > 8
    assert not any(result.failed for result in results)


def test_the_worked_example(tmp_path):
    script, page = ROOT / "docs" / "example.py", ROOT / "docs" / "example.md"
    printed = finish(start_python(script, tmp_path, env={"MPLBACKEND": "Agg"}))
    assert printed == "".join(text for language, text in blocks(page) if language == "text")
    pictures = [{file.name for file in folder.glob("*.png")} for folder in (tmp_path, page.parent)]
    assert pictures[0] == pictures[1]


def test_the_reference_page_is_current():
    page = runpy.run_path(str(ROOT / "docs" / "reference.py"))["page"]()
    assert page == (ROOT / "docs" / "reference.md").read_text(), "run: python docs/reference.py"
