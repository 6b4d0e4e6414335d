import os
import subprocess
import sys
from pathlib import Path

import crapsim
from crapsim._compiler.codegen import cpu

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
# A sound estimate is further than this from the truth about 7 times in a million.
Z = 4.5
MOLLY = "pass 10 odds 2x, come 10 odds 2x limit 2"


def sized(quick, full):
    """Pick how many random cases a test tries. `CRAPSIM_TESTS=full` asks for more."""
    return full if os.environ.get("CRAPSIM_TESTS") == "full" else quick


def _processors():
    own = cpu.host()
    found = {"own": own, "generic": cpu._target("generic", "", own.checks_bounds)}
    if own.permutes_bytes:
        found["avx512"] = cpu._target("skylake-avx512", "", own.checks_bounds)
    if own.has_avx512:
        found["avx2"] = cpu._target("haswell", "", own.checks_bounds)
    return found


PROCESSORS = _processors()


def use_processor(name, monkeypatch):
    monkeypatch.setattr(cpu, "_target", lambda *_: PROCESSORS[name])


def faces(text):
    return [tuple(map(int, roll.split("-"))) for roll in text.split()]


def ledger(strategy, dice, **options):
    return crapsim.replay(strategy, dice=faces(dice), **options).to_dict()


def layouts(strategy, dice, **options):
    """The flat stakes that were up on each roll."""
    rolls = ledger(strategy, dice, **options)["rolls"]
    return [{bet["bet"]: bet["stake"] for bet in roll["bets"]} for roll in rolls]


def start_python(*arguments, env=None, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | (env or {})
    return subprocess.Popen([sys.executable, *map(str, arguments)], env=environment, **options)


def finish(process):
    try:
        out, err = process.communicate(timeout=170)
    finally:
        process.kill()
    assert process.returncode == 0, f"{out}\n{err}"
    return out


def python(code, **options):
    return finish(start_python("-c", code, **options))
