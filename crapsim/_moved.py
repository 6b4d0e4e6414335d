"""Where the modules are now that pickles of earlier releases name."""

import importlib
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

# An old folder with no new home is only a step on the way to its modules.
_NOW = {
    "crapsim._dice": None,
    "crapsim._dice.bias": "crapsim._table.dice.bias",
    "crapsim._dice.model": "crapsim._table.dice.model",
    "crapsim._dice.significance": "crapsim._results.fairness",
    "crapsim._errors": "crapsim._base.errors",
    "crapsim._exact.fractions": "crapsim._exact.distribution",
    "crapsim._exact.sparse": "crapsim._exact.answers",
    "crapsim._intervals": "crapsim._base.intervals",
    "crapsim._money": "crapsim._base.money",
    "crapsim._reference": None,
    "crapsim._reference.games": "crapsim.reference",
    "crapsim._reference.session": "crapsim._strategy.session",
    "crapsim._results.arrays": "crapsim._results.estimate",
    "crapsim._results.games": "crapsim._games.results",
    "crapsim._results.memory_log": "crapsim._results.ledger",
    "crapsim._results.recorded": "crapsim._games.arrays",
    "crapsim._results.verification": "crapsim._api.verify",
    "crapsim._table.dice.significance": "crapsim._results.fairness",
    "crapsim._table.games": "crapsim.reference",
}


class MovedModules:
    """A finder and loader for `sys.meta_path`. It imports nothing until a pickle asks."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _NOW:
            return None
        return ModuleSpec(name, self, is_package=not _NOW[name])  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Let Python make an empty module."""

    def exec_module(self, module: ModuleType) -> None:
        if now := _NOW[module.__name__]:
            vars(module).update(vars(importlib.import_module(now)) | vars(module))
