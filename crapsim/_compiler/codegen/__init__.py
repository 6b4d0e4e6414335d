"""Generates machine code, by way of LLVM assembly.

`kernel.py` lets Python code write a function (a kernel) in LLVM assembly. `emit.py` uses that to
write out a compiled strategy, in the order that `order.py` picks. `cpu.py` compiles kernels for
this machine and calls them.
"""
