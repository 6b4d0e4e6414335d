"""From a program to LLVM assembly, and from that to machine code."""
