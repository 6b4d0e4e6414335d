"""Entries that are no roll: each is an error, unless the caller has asked to leave them out."""

from collections.abc import Callable

Blame = Callable[[int, object], ValueError]  # makes the error for a numbered line

_OPTION = "--skip-invalid (skip_invalid=True) leaves out what is no roll"


class Invalid:
    def __init__(self, skip: bool) -> None:
        self.skip = skip
        self.places: list[int] = []  # the line of each entry that was left out

    def note(self, number: int, problem: object, blame: Blame) -> None:
        if self.skip:
            self.places.append(number)
            return
        error = blame(number, problem)
        raise ValueError(f"{error}; {_OPTION}") if str(problem) in str(error) else error
