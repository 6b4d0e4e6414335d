"""What bets are expected to win or lose: a session's net with the luck taken out.

Most bets count on each roll, by what that roll is expected to do to them. A bet that must
be played to its end counts when it goes up, by what it is expected to make in all, and that
is taken off again if it comes down or is left unplayed. A side bet whose memory is beyond its
table counts roll by roll from there on. The sum has the same mean as the net,
under any strategy and stop rule, because their difference is a martingale.

Amounts are whole multiples of a chip over `SCALE`, so every engine gets the same sum.
"""

from collections import defaultdict
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from crapsim._table.bets import COME, LINE, TAKES_ODDS, Layout, Spot, Wager
from crapsim._table.dice.model import NEXT_TO_NEVER, Dice, next_point
from crapsim._table.endings import PUSHED, Ending, throw_of
from crapsim._table.house import House
from crapsim._table.settle import judge, net_of, odds_net, odds_number, works
from crapsim._table.side_table import UNLISTED, SideTable, Unlisted

# With fair dice, the chance of every bet but the side bets is a whole number of these.
SCALE = 4 * 9 * 5 * 7 * 11 * 2**16

Weights = dict[Ending, int]  # chances, times `SCALE`


def _solved(rows: list[list[float]], size: int) -> list[list[float]]:
    """Solve a small system by Gauss-Jordan. Plain floats give the same bits on any machine."""
    for i in range(size):
        # A pivot of zero is a point that these dice can neither set nor decide.
        rows[i] = [value / rows[i][i] if rows[i][i] > 1e-12 else 0.0 for value in rows[i]]
        for j in range(size):
            if j != i and (factor := rows[j][i]):
                rows[j] = [a - factor * b for a, b in zip(rows[j], rows[i], strict=True)]
    return [row[size:] for row in rows]


def _weights(chances: dict[Ending, float]) -> Weights:
    return {x: round(chance * SCALE) for x, chance in chances.items() if x.result != PUSHED}


def _ending_chances(table: SideTable, dice: Dice, points: tuple[int, ...]) -> NDArray[np.float64]:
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


class Expectation:
    def __init__(self, house: House, dice: Dice) -> None:
        self._house, self._dice, self._points = house, dice, (0, *house.points)

    @lru_cache(maxsize=2**12)  # noqa: B019
    def next_roll(self, spot: Spot, point: int, marks: Unlisted | None = None) -> Weights:
        """Weigh the ways in which the next roll can decide a working bet."""
        house, chances = self._house, defaultdict[Ending, float](float)
        for faces, chance in self._dice.kinds(point, house.needs_faces(spot)).items():
            if marks:
                _, ending = house.side_table(spot).beyond(marks, point, throw_of(faces))
            else:
                ending = judge(house, point, spot, throw_of(faces))
            if ending:
                chances[ending] += chance
        return _weights(chances)

    def to_the_end(self, spot: Spot, point: int, marks: int = 0) -> Weights:
        """Weigh the ways in which a bet can end, if it is left up."""
        if not spot.is_side:
            by_point = self._line_chances(spot)
            return _weights(by_point[point if point in by_point else 0])
        chances = self.side_chances(spot)[marks, self._points.index(point)].tolist()
        return _weights(dict(zip(self._house.side_table(spot).endings, chances, strict=False)))

    @lru_cache(maxsize=256)  # noqa: B019
    def side_chances(self, spot: Spot) -> NDArray[np.float64]:
        return _ending_chances(self._house.side_table(spot), self._dice, self._house.points)

    @lru_cache(maxsize=256)  # noqa: B019
    def _line_chances(self, spot: Spot) -> dict[int, dict[Ending, float]]:
        """Solve x = Px + b over the table's points, after the bets that this one can become."""
        house, dice = self._house, self._dice
        follows = dice.follow_point or spot.kind in LINE
        points = self._points if follows else (0,)
        matrix = [[float(point == other) for other in points] for point in points]
        direct = [defaultdict[Ending, float](float) for _ in points]
        for row, ends, point in zip(matrix, direct, points, strict=True):
            for faces, fraction in dice.kinds(point, False).items():
                throw, chance = throw_of(faces), float(fraction)
                after = next_point(house.points, point, throw.total) if follows else 0
                if not chance:
                    continue
                if ending := judge(house, point, spot, throw):
                    ends[ending] += chance
                elif spot.kind not in COME or spot.number:
                    row[points.index(after)] -= chance
                else:
                    later = self._line_chances(Spot(spot.kind, throw.total))[after]
                    for ending, share in later.items():
                        ends[ending] += chance * share
        endings = sorted({ending for ends in direct for ending in ends}, key=lambda x: x.pay)
        rows = [row + [ends[e] for e in endings] for row, ends in zip(matrix, direct, strict=True)]
        return {
            point: dict(zip(endings, row, strict=True))
            for point, row in zip(points, _solved(rows, len(points)), strict=True)
        }

    def sum_of_pays(self, spot: Spot) -> float:
        """Add up a bet's pays. Each multiplies a chance that may be off by half of 1 / `SCALE`."""
        return float(sum(abs(ending.pay) for ending in self.to_the_end(spot, 0)))

    def of_roll(self, point: int, layout: Layout) -> int:
        """Return what the next roll is expected to do to the bets that count roll by roll."""
        return sum([self._of_roll(point, wager) for wager in layout])

    def of_change(self, point: int, before: Layout, after: Layout) -> int:
        """Return the change in what the bets that are played to their end are expected to make."""
        if before == after:
            return 0
        changed = set(before) ^ set(after)
        return sum(self._of_contract(point, x) * (1 if x in after else -1) for x in changed)

    of_closing = of_change  # a second name, since compiled code treats the end of a session apart

    @lru_cache(maxsize=2**15)  # noqa: B019
    def _of_roll(self, point: int, wager: Wager) -> int:
        house, spot = self._house, wager.spot
        unlisted = wager.marks if isinstance(wager.marks, Unlisted) else None
        if (spot.is_side and not unlisted) or not works(house, point, spot.kind, wager.mode):
            return 0
        weights = self.next_roll(spot, point, unlisted).items()
        if spot.kind not in TAKES_ODDS:
            return sum(w * net_of(house, spot, wager.stake, e) for e, w in weights) // house.chip
        if not wager.odds:
            return 0
        number = odds_number(spot, point)
        nets = (w * odds_net(house, spot.kind, number, wager.odds, e.result) for e, w in weights)
        return sum(nets) // house.chip

    @lru_cache(maxsize=2**15)  # noqa: B019
    def _of_contract(self, point: int, wager: Wager) -> int:
        if not wager.spot.is_played_out or isinstance(wager.marks, Unlisted):
            return 0
        house, weights = self._house, self.to_the_end(wager.spot, point, wager.marks).items()
        return sum(w * net_of(house, wager.spot, wager.stake, e) for e, w in weights) // house.chip


@lru_cache(maxsize=64)
def expectation(house: House, dice: Dice) -> Expectation:
    return Expectation(house, dice)
