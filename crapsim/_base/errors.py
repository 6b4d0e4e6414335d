"""The errors that a caller may want to tell apart from plain bad input."""

from concurrent.futures import CancelledError

LEAVES_THE_TABLE = "it calls player.leave()"


class Disagreement(RuntimeError):
    """A fast engine and the plain-Python reference gave different results.

    That is a fault in crapsim or in the machine, and never in the caller's input.
    """


class TooLarge(ValueError):
    """A problem is past the size that can be solved exactly."""


class ReadsMoney(TooLarge):
    """A strategy reads its money or leaves, so it has no single long-run edge."""


class NeedsBankroll(ValueError):
    """A function has asked for its cash or its wealth, and the bankroll is unlimited."""


class ClusterError(OSError, CancelledError):
    """A cluster could not finish a run.

    Attributes
    ----------
    result
        The result of the trials that had finished, or None.
    """

    result: object = None
