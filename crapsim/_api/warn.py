"""Warnings about strategies that run, and do not do what their writer meant."""

import dis
import warnings
from collections.abc import Iterable, Iterator
from itertools import pairwise
from types import CodeType, FunctionType
from typing import Any, TypeGuard

from crapsim._api.survey import Survey, as_made
from crapsim._base.usercode import is_installed, reachable, source_file
from crapsim._results.pages.page import Shareable
from crapsim._run.runner import Result
from crapsim._strategy.compose import Part
from crapsim._strategy.function import Function
from crapsim._table.bets import Spot


def _is_users(part: Part) -> TypeGuard[Function]:
    """Best play is a function too, and is ours."""
    return isinstance(part, Function) and not is_installed(source_file(part.function) or "")


def _lost_presses(survey: Survey) -> Iterator[str]:
    for index, spot in sorted(survey.lost_presses):
        yield (
            f"strategy {survey.setup.strategy.parts[index]} bets nothing on {spot} after it wins, "
            f"because a winning {spot.kind} bet comes down and its stake is then 0; "
            f"use player.press({str(spot)!r})"
        )


def _between_parts(survey: Survey) -> Iterator[str]:
    parts, made = survey.setup.strategy.parts, survey.made
    for i, part in enumerate(parts):
        for j, other in enumerate(parts):
            for spot in sorted(made[i] & made[j]) if i < j else ():
                yield (
                    f"{part} and {other} both bet {spot}, so the table sees two separate bets, "
                    "each with its own table_max; make it one bet, in one of them"
                )
            unseen = {
                spot
                for asked in survey.asked[i]
                for spot in made[j]
                if asked.includes(spot) and not any(map(asked.includes, made[i]))
            }
            for spot in sorted(unseen):
                yield (
                    f"{part} asks about {spot}, but sees only its own bets and not that of "
                    f"{other}; make the bet inside the function, with player.keep"
                )


def _never_made(survey: Survey) -> Iterator[str]:
    """Find a wait for the result of a bet that is never made."""
    made = set[Spot]().union(*survey.made)
    for part, awaited in zip(survey.setup.strategy.parts, survey.awaited, strict=True):
        # Asking about every number in a loop is no mistake.
        kinds = {spot.kind for spot in awaited if any(map(spot.includes, made))}
        unseen = sorted(spot for spot in awaited if spot.kind not in kinds)
        if not (unseen and _is_users(part)):
            continue
        from crapsim._engine.play import SessionEngine

        # The bet may just be rare. The compiler sees every path, so ask it.
        possible = SessionEngine(survey.setup).possible_bets()
        for spot in unseen:
            if possible is not None and not any(spot.includes(as_made(x)) for x in possible):
                yield (
                    f"strategy {part} asks whether {spot} won or lost, but never makes that bet, "
                    "so the answer is always 0; to follow the dice, use player.roll and "
                    "player.point"
                )


def _compared_with_dice(code: CodeType, names: dict[str, Any]) -> Iterator[object]:
    """Yield the constants and globals that code tests `.dice`, or a copy of it, against."""
    steps = list(dis.get_instructions(code))
    copies = {b.argval for a, b in pairwise(steps) if a.argval == "dice" and "STORE" in b.opname}

    def is_dice(step: dis.Instruction) -> bool:
        is_copy = step.opname.startswith(("LOAD_FAST", "LOAD_DEREF")) and step.argval in copies
        return is_copy or (step.opname, step.argval) == ("LOAD_ATTR", "dice")

    for at, test in enumerate(steps):
        is_equality = test.opname == "COMPARE_OP" and test.argval in ("==", "!=")
        if at < 3 or not (is_equality or test.opname == "CONTAINS_OP"):
            continue
        third, left, right = steps[at - 3 : at]
        dice_last = is_equality and right.opname == "LOAD_ATTR" and is_dice(right)
        other = right if is_dice(left) else third if dice_last else test
        if other.opname not in ("LOAD_CONST", "LOAD_GLOBAL"):
            continue
        value = other.argval if other.opname == "LOAD_CONST" else names.get(other.argval)
        if is_equality:
            yield value
        elif isinstance(value, tuple | list | set | frozenset | dict):
            yield from value
    for inner in code.co_consts:
        yield from _compared_with_dice(inner, names) if isinstance(inner, CodeType) else ()


def _faces_out_of_order(survey: Survey) -> Iterator[str]:
    parts, side_bets = survey.setup.strategy.parts, survey.setup.house.rules.side_bets
    users = [(f"strategy {part}: player", part.function) for part in parts if _is_users(part)]
    users += [(f"side bet {bet.name}: roll", bet.rule) for bet in side_bets if callable(bet.rule)]
    for owner, code in users:
        pairs = {
            value
            for function, names, _ in reachable(code)
            if isinstance(function, FunctionType) and "dice" in names
            if not is_installed(function.__code__.co_filename)
            for value in _compared_with_dice(function.__code__, function.__globals__)
            if type(value) is tuple and list(map(type, value)) == [int, int]
        }
        for high, low in sorted(pairs):
            if 1 <= low < high <= 6 and (low, high) not in pairs:
                yield (
                    f"{owner}.dice has the lower face first, so it is never {high, low}; "
                    f"write {low, high}"
                )


def warn(doubts: Iterable[str | None]) -> tuple[str, ...]:
    for doubt in (given := tuple(dict.fromkeys(filter(None, doubts)))):
        warnings.warn(doubt, UserWarning, stacklevel=3)
    return given


def with_doubts(result: Result, doubts: tuple[str, ...]) -> Result:
    if doubts and isinstance(result, Shareable):
        result._set(_warnings=doubts)
    return result


def doubts_in(surveys: list[Survey]) -> Iterator[str]:
    for survey in surveys:
        yield from survey.setup.strategy.remarks
        for find in (_lost_presses, _between_parts, _never_made, _faces_out_of_order):
            yield from find(survey)
