"""Checks of the fast path against the reference, the dice, and the exact values."""
