"""Partial evaluation of Python bytecode. It knows Python, and nothing about craps."""
