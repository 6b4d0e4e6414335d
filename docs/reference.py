"""Write reference.md from the docstrings: ``python docs/reference.py``."""

import inspect
import re
from pathlib import Path

import crapsim

MADE_BY_USERS = ("Bet", "Bias", "Rules")
MODULES = {"exact": "Exact answers", "kernels": "Kernels", "reference": "The scalar reference"}


def signature(function, name):
    found = inspect.signature(function)
    listed = [p.replace(annotation=p.empty) for p in found.parameters.values() if p.name != "self"]
    return f"{name}{inspect.Signature(listed)}"


def as_markdown(docstring):
    """Turn NumPy's sections into lists. The examples are tested where they stand."""
    text, *sections = re.split(r"\n+(\w+)\n-{3,}\n", docstring.replace("``", "`"))
    parts = [text]
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title == "Examples":
            parts.append(f"```\n{body}\n```")
        elif title == "Notes":
            parts.append(body)
        else:
            items = (item.partition("\n") for item in re.split(r"\n(?=\S)", body))
            lines = [f"- `{head}` {' '.join(rest.split())}".rstrip() for head, _, rest in items]
            parts += [f"**{title}**", "\n".join(lines)]
    return "\n\n".join(parts)


def members(kind):
    for name in sorted(dir(kind)):
        member = inspect.getattr_static(kind, name)
        function = getattr(member, "fget", member)
        is_ours = inspect.isfunction(function) and function.__module__.startswith("crapsim")
        if is_ours and function.__doc__ and not name.startswith("_"):
            title = name if isinstance(member, property) else signature(function, name)
            yield f"#### `{kind.__name__}.{title}`\n\n{as_markdown(inspect.getdoc(function))}"


def entry(name, value):
    parts = [f"### {name}"]
    if inspect.isfunction(value) or name in MADE_BY_USERS:
        parts.append(f"`{signature(value.__init__ if inspect.isclass(value) else value, name)}`")
    parts.append(as_markdown(inspect.getdoc(value)))
    return "\n\n".join(parts + (list(members(value)) if inspect.isclass(value) else []))


def page():
    public = {name: getattr(crapsim, name) for name in crapsim.__all__ if name not in MODULES}
    for name in MODULES:
        module = getattr(crapsim, name)
        public |= {f"{name}.{each}": getattr(module, each) for each in module.__all__}
    titles = ("Functions", *MODULES.values(), "Strategies, rules and dice", "Results", "Errors")
    groups = {title: [] for title in titles}
    for name, value in public.items():
        value = getattr(value, "py_func", value)  # the Python function behind a numba kernel
        if inspect.isfunction(value):
            title = MODULES.get(name.split(".")[0], "Functions")
        elif name in (*MADE_BY_USERS, "Player"):
            title = "Strategies, rules and dice"
        else:
            title = "Errors" if issubclass(value, Exception) else "Results"
        groups[title].append(entry(name, value))
    opening = (
        "# Reference\n\nEvery public name of `crapsim`, from its docstring. The result of a "
        "simulation also has `n`, `seed`,\n`settings` and `trials`, which "
        "[the library](library.md) explains."
    )
    parts = [part for title, entries in groups.items() for part in (f"## {title}", *entries)]
    return "\n\n".join([opening, *parts]) + "\n"


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(), encoding="utf-8")
