"""The manual's examples run, and print what the manual says."""

import doctest
import importlib
import pkgutil
import re
import runpy
import shlex
import sys
import textwrap

import matplotlib.pyplot as plt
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


def test_the_course_quotes_the_kernel_as_it_is():
    (quoted,) = (code for kind, code in blocks(ROOT / "docs" / "course.md") if kind == "text")
    assert textwrap.indent(quoted, "    ") in (ROOT / "crapsim" / "kernels.py").read_text()


def as_program(page):
    parts = []
    for language, code in blocks(page):
        if language == "pycon":
            parts += [each.source for each in doctest.DocTestParser().get_examples(code)]
        elif language == "python":
            parts.append(code)
    return "".join(parts)


# None of crapsim's public types come from the skipped libraries, which are slow to read.
MYPY_SETTINGS = """
[mypy]
check_untyped_defs = True
follow_imports = silent

[mypy-numba.*,llvmlite.*,filelock.*,PIL.*,pyparsing.*,distributed.*,dask.*,jinja2.*]
follow_imports = skip
follow_imports_for_stubs = True
"""


def test_the_examples_pass_mypy_as_a_users_code(tmp_path):
    for page in PAGES:
        (tmp_path / f"page_{page.stem.replace('-', '_')}.py").write_text(as_program(page), "utf-8")
    programs = [*tmp_path.glob("*.py"), ROOT / "docs" / "example.py"]
    (tmp_path / "mypy.ini").write_text(MYPY_SETTINGS)
    arguments = "--cache-dir", ROOT / ".mypy_cache" / "examples", *programs
    env = {"MYPYPATH": str(ROOT)}
    assert "Success" in finish(start_python("-m", "mypy", *arguments, env=env, cwd=tmp_path))


def test_docstring_examples():
    results = [doctest.testmod(importlib.import_module(name)) for name in MODULES]
    assert sum(result.attempted for result in results) > 8
    assert not any(result.failed for result in results)


def test_the_worked_example(tmp_path, monkeypatch, capsys):
    script, page = ROOT / "docs" / "example.py", ROOT / "docs" / "example.md"
    monkeypatch.setattr(sys, "argv", [str(script), str(tmp_path)])
    runpy.run_path(str(script))
    plt.close("all")
    printed = capsys.readouterr().out
    assert printed == "".join(text for language, text in blocks(page) if language == "text")
    pictures = [{file.name for file in folder.glob("*.png")} for folder in (tmp_path, page.parent)]
    assert pictures[0] == pictures[1]


def test_the_reference_page_is_current():
    page = runpy.run_path(str(ROOT / "docs" / "reference.py"))["page"]()
    assert page == (ROOT / "docs" / "reference.md").read_text(), "run: python docs/reference.py"
