"""Exact means of strategies with too many states, found bet by bet. See `docs/exact.md`."""
