"""The expected net: what a session's bets should win or lose, with the luck taken out.

Most bets add, on each roll, what that roll is expected to do to them. A line, come, put or side bet
adds its whole expected result when it goes up, and that is taken off again if it comes down or is
left unplayed. A side bet whose memory outgrows its table counts roll by roll from there on. The sum
has the same mean as the net, under any strategy and stop rule, because their difference is a
martingale.

Amounts are whole numbers, in units of a chip divided by `SCALE`, so every engine gets the same sum.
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

# With fair dice, every chance of a bet that is no side bet is a whole multiple of 1 / SCALE.
SCALE = 4 * 9 * 5 * 7 * 11 * 2**16

Weights = dict[Ending, int]  # chances, times `SCALE`


def _solved(rows: list[list[float]], size: int) -> list[list[float]]:
    """Solve a small linear system by Gauss-Jordan elimination, and return the solution's rows.

    Each row has `size` coefficients, and then the right-hand sides. Plain floats give the same bits
    on every machine, which LAPACK does not.
    """
    for i in range(size):
        # A pivot of zero is a point that these dice can neither set nor decide.
        rows[i] = [value / rows[i][i] if rows[i][i] > 1e-12 else 0.0 for value in rows[i]]
        for j in range(size):
            if j != i and (factor := rows[j][i]):
                rows[j] = [a - factor * b for a, b in zip(rows[j], rows[i], strict=True)]
    return [row[size:] for row in rows]


def _weights(chances: dict[Ending, float]) -> Weights:
    """Scale the chances of a bet's wins and losses to whole numbers. Pushes are left out."""
    return {x: round(chance * SCALE) for x, chance in chances.items() if x.result != PUSHED}


def _ending_chances(table: SideTable, dice: Dice, points: tuple[int, ...]) -> NDArray[np.float64]:
    """Solve a Markov chain for the chance of each final pay of a side bet, from any position.

    The array is indexed by the bet's progress (its row in its lookup table), by the point's index
    in `(0, *points)`, and by the pay. After the pays come the chance of reaching a position that
    the table lacks, and the mean number of rolls to come. A bet that may never end is refused.
    """
    from scipy import sparse
    from scipy.sparse.csgraph import dijkstra
    from scipy.sparse.linalg import splu

    # Build a Markov chain. Its states are a memory and, if it matters, the point. Each ending is
    # one more state, and so is leaving the table.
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
    # Find the states that a new bet can reach, and check that each can reach an ending.
    can_start = (
        i for i, x in enumerate(own) if not x or (table.opens == "any" and dice.totals(0)[x])
    )
    live = np.flatnonzero(dijkstra(moves, indices=[*can_start], min_only=True)[:states] < np.inf)
    if np.isinf(dijkstra(moves.T, indices=range(states, size), min_only=True)[live]).any():
        raise ValueError(
            f"side bet {table.name} may never be decided: some rolls of these dice bring it to "
            "where its rule returns None for ever"
        )
    # Solve (I - Q) x = b over those states, for each ending and for the count of rolls.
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
    """Works out what bets are expected to win or lose, for one table's rules and dice."""

    def __init__(self, house: House, dice: Dice) -> None:
        self._house, self._dice, self._points = house, dice, (0, *house.points)

    @lru_cache(maxsize=2**12)  # noqa: B019
    def next_roll(self, spot: Spot, point: int, marks: Unlisted | None = None) -> Weights:
        """Return the chance, times `SCALE`, of each way the next roll wins or loses a bet.

        The bet is taken to be working. `marks` is a side bet's progress, and is given only if its
        lookup table has no row for that.
        """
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
        """Return the chance, times `SCALE`, of each win or loss of a bet left up until decided."""
        if not spot.is_side:
            by_point = self._line_chances(spot)
            return _weights(by_point[point if point in by_point else 0])
        chances = self.side_chances(spot)[marks, self._points.index(point)].tolist()
        return _weights(dict(zip(self._house.side_table(spot).endings, chances, strict=False)))

    @lru_cache(maxsize=256)  # noqa: B019
    def side_chances(self, spot: Spot) -> NDArray[np.float64]:
        """Return the chance of each final pay of a side bet, by its progress and the point."""
        return _ending_chances(self._house.side_table(spot), self._dice, self._house.points)

    @lru_cache(maxsize=256)  # noqa: B019
    def _line_chances(self, spot: Spot) -> dict[int, dict[Ending, float]]:
        """Return the chance of each final result of a line, come or put bet, by table point.

        The point is ignored, and only 0 is listed, if neither the bet nor the dice depend on it.
        """
        house, dice = self._house, self._dice
        follows = dice.follow_point or spot.kind in LINE
        points = self._points if follows else (0,)
        # Set up (I - P) x = b. P moves between points while the bet waits, and b holds the rolls
        # that end it. A bet that leaves the come box ends as one on its number does.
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
        # Solve with one right-hand side for each ending.
        endings = sorted({ending for ends in direct for ending in ends}, key=lambda x: x.pay)
        rows = [row + [ends[e] for e in endings] for row, ends in zip(matrix, direct, strict=True)]
        return {
            point: dict(zip(endings, row, strict=True))
            for point, row in zip(points, _solved(rows, len(points)), strict=True)
        }

    def sum_of_pays(self, spot: Spot) -> float:
        """Add up the sizes of a bet's pays, to bound the rounding in its expected result.

        Each pay multiplies a chance that may be off by half of 1 / `SCALE`.
        """
        return float(sum(abs(ending.pay) for ending in self.to_the_end(spot, 0)))

    def of_roll(self, point: int, layout: Layout) -> int:
        """Return the expected net of the next roll for the bets on a layout.

        Bets whose whole expectation was counted when they went up (flat line, come, put and side
        bets) are left out.
        """
        return sum([self._of_roll(point, wager) for wager in layout])

    def of_change(self, point: int, before: Layout, after: Layout) -> int:
        """Return how putting bets up or taking them down changes a session's expected net.

        Only line, come, put and side bets count here, each by its whole expected result.
        """
        if before == after:
            return 0
        changed = set(before) ^ set(after)
        return sum(self._of_contract(point, x) * (1 if x in after else -1) for x in changed)

    of_closing = of_change  # a second name, since compiled code treats the end of a session apart

    @lru_cache(maxsize=2**15)  # noqa: B019
    def _of_roll(self, point: int, wager: Wager) -> int:
        """Return one bet's expected net on the next roll. For a line bet, only its odds count."""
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
        """Return the whole expected result of a bet that is played to its end, or 0 for another."""
        if not wager.spot.is_played_out or isinstance(wager.marks, Unlisted):
            return 0
        house, weights = self._house, self.to_the_end(wager.spot, point, wager.marks).items()
        return sum(w * net_of(house, wager.spot, wager.stake, e) for e, w in weights) // house.chip


@lru_cache(maxsize=64)
def expectation(house: House, dice: Dice) -> Expectation:
    """Return the shared `Expectation` for a table and its dice, so that its caches are reused."""
    return Expectation(house, dice)
