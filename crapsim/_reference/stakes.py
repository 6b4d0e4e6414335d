"""How much money a catalogue strategy puts on the table."""

from functools import lru_cache

from crapsim._dice.model import FOR_TOTAL
from crapsim._reference.session import Line, play_session
from crapsim._strategy.setup import make_setup
from crapsim._table.rules import Rules


@lru_cache(maxsize=1024)
def first_stakes(entry: str, unit: float | None, rules: Rules) -> tuple[int, int] | None:
    """Return the least and the most cents that are up once the first point is set."""
    try:
        setup = make_setup(entry, unit=unit, rules=rules, rolls=2, run_out=False)
        amounts = []
        for point in setup.house.points:
            lines: list[Line] = []
            play_session(setup, iter([FOR_TOTAL[point]] * 2), lines.append)
            amounts += [setup.house.value(lines[-1].bets)] if lines else []
    except ValueError:  # a user's function may have a catalogue's name, at a table that bars it
        return None
    return (min(amounts), max(amounts)) if amounts else None
