"""Partial evaluation of Python bytecode: that of users' functions, and that of our own rules."""
