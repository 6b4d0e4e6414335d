"""Entries that are no roll: each is an error, unless the caller has asked to leave them out."""

from collections.abc import Callable

from crapsim._api.logs.cells import at

Blame = Callable[[int, object], ValueError]  # makes the error for a numbered line

_OPTION = "--skip-invalid (skip_invalid=True) leaves out what is no roll"


def blaming(lines: list[str]) -> Blame:
    return lambda number, problem: at(number, lines, problem)


class Invalid:
    def __init__(self, skip: bool) -> None:
        self.skip = skip
        self.places: list[int] = []  # the line of each entry that was left out

    def note(self, number: int, problem: object, blame: Blame) -> None:
        if self.skip:
            self.places.append(number)
            return
        error = blame(number, problem)
        # `blame` may find another cause, such as an unnamed column, which the option does not cure.
        raise ValueError(f"{error}; {_OPTION}") if str(problem) in str(error) else error
