"""Entries that are no roll: each is an error, unless the caller has asked to leave them out."""

from collections.abc import Callable

from crapsim._api.logs.cells import at

Blame = Callable[[int, object], ValueError]  # makes the error for a numbered line

OPTION = "--skip-invalid (skip_invalid=True) leaves out what is no roll"


class Skippable(ValueError):
    """An entry is no roll, and the caller has not asked to leave such entries out."""


def blaming(lines: list[str]) -> Blame:
    return lambda number, problem: at(number, lines, problem)


class Invalid:
    def __init__(self, skip: bool, takes_odd_face: bool = False) -> None:
        self.skip = skip
        self.places: list[int] = []  # the line of each entry that was left out
        # Single faces are paired in turn. One that is left over can be counted, but not played.
        self.takes_odd_face, self.odd_face = takes_odd_face, 0

    def note(self, number: int, problem: object, blame: Blame) -> None:
        if self.skip:
            self.places.append(number)
            return
        error = blame(number, problem)
        # `blame` may find another cause, such as an unnamed column, which the option does not cure.
        raise Skippable(error) if str(problem) in str(error) else error

    def check_are_few(self, read: int, blame: Blame) -> None:
        """Refuse to leave out entries of more lines than were `read`: the file is no such log."""
        if len(set(self.places)) > read + 1:
            raise blame(min(self.places), "this is no roll, nor are most of the other lines")
