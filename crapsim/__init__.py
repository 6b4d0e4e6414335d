"""Monte Carlo for craps, with the exact answer beside the estimate."""

import sys as _sys

import lazy_loader as _lazy_loader

from crapsim import _moved, _version

__version__ = _version.VERSION
_sys.meta_path.append(_moved.MovedModules())

# Each name in `__init__.pyi` loads on first use. So the three games never wait for the casino,
# the casino never waits for numba, and the command can catch Ctrl-C while NumPy loads.
__getattr__, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)
