"""Monte Carlo for craps, with the exact answer beside the estimate."""

import importlib as _importlib
import sys as _sys
import typing as _typing

from crapsim import _moved, _version

__version__ = _version.VERSION
_sys.meta_path.append(_moved.MovedModules())

if _typing.TYPE_CHECKING:
    from crapsim._public import *  # noqa: F403
else:
    # The names load on first use, so that the command can catch Ctrl-C while NumPy loads.
    def __getattr__(name):
        if not name.startswith("_") or name == "__all__":
            public = _importlib.import_module("crapsim._public")
            names = public.__all__
            globals().update({each: getattr(public, each) for each in names}, __all__=names)
        if name not in globals():
            raise AttributeError(f"module 'crapsim' has no attribute {name!r}")
        return globals()[name]

    def __dir__():
        __getattr__("__all__")
        return list(globals())
