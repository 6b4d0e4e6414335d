"""The chance of each of a side bet's endings, from each of its states, on given dice."""

import numpy as np
from numpy.typing import NDArray

from crapsim._table.dice.model import NEXT_TO_NEVER, Dice, next_point
from crapsim._table.endings import throw_of
from crapsim._table.side_rule import UNLISTED
from crapsim._table.side_table import SideTable


def ending_chances(table: SideTable, dice: Dice, points: tuple[int, ...]) -> NDArray[np.float64]:
    """Index the chances by marks, by the point's place in `(0, *points)`, and by the ending.

    Last come the chance of leaving the table, and the mean number of rolls to come.
    """
    from scipy import sparse
    from scipy.sparse.csgraph import dijkstra
    from scipy.sparse.linalg import splu

    own = (0, *points) if table.reads_point or dice.follow_point else (0,)
    states, outcomes = table.size * len(own), len(table.endings) + 1
    sources, targets, chances = [], [], []
    for i, point in enumerate(own):
        for faces, ways in dice.ways(point > 0, table.reads_dice).items():
            steps = table.array[:, table.column(point, throw_of(faces))]
            after = own.index(next_point(points, point, sum(faces))) if own[1:] else 0
            ends = states + (UNLISTED - 1 - steps) % outcomes
            sources.append(np.arange(i, states, len(own)))
            targets.append(np.where(steps < 0, ends, steps * len(own) + after))
            chances.append(np.full(table.size, ways / dice.denominator))
    size, where = states + outcomes, (np.concatenate(sources), np.concatenate(targets))
    moves = sparse.csr_array((np.concatenate(chances), where), (size, size))
    can_start = (
        i for i, x in enumerate(own) if not x or (table.opens == "any" and dice.totals(0)[x])
    )
    live = np.flatnonzero(dijkstra(moves, indices=[*can_start], min_only=True)[:states] < np.inf)
    if np.isinf(dijkstra(moves.T, indices=range(states, size), min_only=True)[live]).any():
        raise ValueError(
            f"side bet {table.name} may never be decided: some rolls of these dice bring it to "
            "where its rule returns None for ever"
        )
    rows, found = moves[live], np.zeros((states, outcomes + 1))
    system = splu(sparse.csc_array(sparse.identity(len(live)) - rows[:, live]))
    found[live] = system.solve(np.column_stack([rows[:, states:].toarray(), np.ones(len(live))]))
    if table.watch and not 0 < found[0, -1] < 1 / NEXT_TO_NEVER:
        raise ValueError(
            f"side bet {table.name} is all but never decided: it takes over a million rolls"
        )
    shape = table.size, len(points) + 1, outcomes + 1
    return np.broadcast_to(found.reshape(table.size, len(own), -1), shape)
