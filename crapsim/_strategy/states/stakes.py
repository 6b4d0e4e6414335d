"""How much money a catalogue strategy puts on the table."""

from functools import lru_cache
from typing import NamedTuple

from crapsim._base.errors import TooLarge
from crapsim._strategy.session import Line, play_session
from crapsim._strategy.setup import make_setup
from crapsim._strategy.states.joint import JointChain, SolvedPart, with_parts
from crapsim._table.dice.model import FOR_TOTAL
from crapsim._table.limits import Limits
from crapsim._table.rules import Rules

_MOST_STATES = 500  # about a tenth of a second


class Stakes(NamedTuple):
    """Cents that are up, with ample cash."""

    low: int  # once the first point is set
    high: int
    most: int | None  # ever; None if there are too many states to tell


def _most(parts: list[SolvedPart]) -> int:
    chain, most = JointChain(parts, Limits()), 0
    chain.stretch(chain.start, 0)
    for ready, states in enumerate(chain.ready):  # the list grows as states are found
        if len(chain.ready) > _MOST_STATES:
            raise TooLarge
        most = max(most, sum(map(SolvedPart.at_stake, parts, states)))
        for outcome in chain.outcomes(ready):
            chain.stretch(outcome.settled, 0)
    return most


@lru_cache(maxsize=1024)
def stakes_of(entry: str, unit: float | None, rules: Rules) -> Stakes | None:
    amounts = []
    try:
        setup = make_setup(entry, unit=unit, rules=rules, rolls=2, run_out=False)
        for point in setup.house.points:
            lines: list[Line] = []
            play_session(setup, iter([FOR_TOTAL[point]] * 2), lines.append)
            amounts += [setup.house.value(lines[-1].bets)] if lines else []
        return Stakes(min(amounts), max(amounts), with_parts(setup, _most))
    except TooLarge:
        return Stakes(min(amounts), max(amounts), None)
    except ValueError:  # a user's function may have a catalogue's name, at a table that bars it
        return None
