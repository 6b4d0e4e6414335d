"""Running a user's file, and saying where in it an error arose."""

import sys
import traceback
from pathlib import Path
from types import ModuleType

from crapsim._base.checks import unknown
from crapsim._base.files import read_text


def blame(error: BaseException, file: str | None) -> str:
    """Describe an error in a user's code, with the last line of theirs that it passed."""
    lines = [
        frame.lineno
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.filename == file
    ]
    where = f" ({Path(file).name}, line {lines[-1]})" if file and lines else ""
    kind = "" if type(error) is ValueError else f"{type(error).__name__}: "
    return f"{where}: {kind}{error}"


def load_from_file(path: Path, name: str, what: str) -> object:
    """Run a Python file, with its folder importable, and return one of its names."""
    source = read_text(path, f"{what} file", 10)
    module = ModuleType("crapsim_strategy_file")
    module.__file__ = file = str(path.resolve())
    folder = str(path.resolve().parent)
    if folder not in sys.path:  # for good, since a function may import when it is called
        sys.path.append(folder)
    sys.modules[module.__name__] = module  # dataclasses look their module up
    try:
        exec(compile(source, file, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise ValueError(f"cannot load {path}{blame(error, file)}") from error
    finally:
        sys.modules.pop(module.__name__, None)
    names = [key for key in vars(module) if not key.startswith("__")]
    if name not in names:
        raise (
            unknown(f"name in {path}:", name, names)
            if names
            else ValueError(f"{path} defines nothing")
        )
    return getattr(module, name)
