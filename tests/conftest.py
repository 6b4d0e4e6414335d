import gc
import io
import json
import os
import signal
import sys
from typing import NamedTuple

import matplotlib
import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from crapsim._api.cli.main import main
from tests.helpers import PROCESSORS, use_processor

# A background job ignores SIGINT, and the tests' processes would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
# The workers and the tests' processes share the cores, so idle BLAS threads must not spin,
# and each process should not have to compile the package's source again.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
matplotlib.use("Agg")
gc.set_threshold(100_000)  # with the usual one, a tenth of the suite's time is spent collecting
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# Hypothesis mixes in the constants of whichever of our modules are imported at the time. That is
# slow, and makes a test's examples depend on the tests that ran before it.
providers.is_local_module_file = lambda _: False


def pytest_collection_finish():
    gc.freeze()  # the modules and tests last, so the collector need not look at them


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def command(capsys, monkeypatch):
    """Run the command line in this process."""

    def run(*arguments, typed=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed.encode())))
        return Ran(main([str(argument) for argument in arguments]), *capsys.readouterr())

    return run


@pytest.fixture
def always_compiled(monkeypatch):
    monkeypatch.setenv("CRAPSIM_ENGINE", "compiled")


@pytest.fixture(params=PROCESSORS)
def processor(request, monkeypatch):
    """Make kernels as for each kind of processor whose code this machine can run."""
    use_processor(request.param, monkeypatch)


@pytest.fixture
def write(tmp_path):
    def write_file(content, name="file.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file
