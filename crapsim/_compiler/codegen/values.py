"""Three names of `kernel.py`, for the modules that still import them from here."""

from crapsim._compiler.codegen.kernel import Array, Operand, Value

__all__ = ["Array", "Operand", "Value"]
