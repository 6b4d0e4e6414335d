"""Which engine the user has asked for."""

import os

from crapsim._base.checks import one_of

VARIABLE = "CRAPSIM_ENGINE"


def forced_engine() -> str:
    name = os.environ.get(VARIABLE) or "auto"
    one_of(VARIABLE, name, ("auto", "compiled", "tables", "reference"))
    return name
