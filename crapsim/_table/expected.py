"""What bets are expected to win or lose: a session's net with the luck taken out.

Most bets count on each roll, by what that roll is expected to do to them. A bet that must
be played to its end counts when it goes up, by what it is expected to make in all, and that
is taken off again if it comes down or is left unplayed. The sum has the same mean as the net,
under any strategy and stop rule, because their difference is a martingale.

Amounts are whole multiples of a chip over `SCALE`, so every engine gets the same sum.
"""

from collections import defaultdict
from functools import lru_cache

from crapsim._table.bets import COME, NEEDS_FACES, PLAYED_OUT, SIDE, TAKES_ODDS, Layout, Spot, Wager
from crapsim._table.dice.model import Dice, next_point
from crapsim._table.house import House
from crapsim._table.settle import PUSHED, Ending, judge, net_of, odds_net, odds_number, works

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


class Expectation:
    def __init__(self, house: House, dice: Dice) -> None:
        self._house, self._dice = house, dice
        self._endings: dict[tuple[Spot, int], dict[int, dict[Ending, float]]] = {}

    @lru_cache(maxsize=2**12)  # noqa: B019
    def next_roll(self, spot: Spot, point: int) -> Weights:
        """Weigh the ways in which the next roll can decide a working bet."""
        chances: defaultdict[Ending, float] = defaultdict(float)
        for roll, chance in self._dice.kinds(point, spot.kind in NEEDS_FACES).items():
            ending = judge(self._house, point, spot, 0, roll).ending
            if ending and ending.result != PUSHED:
                chances[ending] += chance
        return {ending: round(chance * SCALE) for ending, chance in chances.items()}

    def to_the_end(self, spot: Spot, point: int, marks: int) -> Weights:
        """Weigh the ways in which a bet can end, if it is left up."""
        by_point = self._ending_chances(spot, marks)
        return {
            ending: round(chance * SCALE)
            for ending, chance in by_point[point if point in by_point else 0].items()
            if ending.result != PUSHED
        }

    @lru_cache(maxsize=64)  # noqa: B019
    def of_unplayed(self, spot: Spot) -> dict[Ending, dict[tuple[int, int], int]]:
        """Weigh each ending of a side bet, by every marks and point that it can be left with."""
        self._ending_chances(spot, 0)
        weights: defaultdict[Ending, dict[tuple[int, int], int]] = defaultdict(dict)
        endings = self.to_the_end(spot, 0, 0)
        for marks in sorted(marks for each, marks in list(self._endings) if each == spot):
            for point in (0, *self._house.points):
                known = self.to_the_end(spot, point, marks)
                for ending in endings:
                    weights[ending][marks, point] = known.get(ending, 0)
        return weights

    def _ending_chances(self, spot: Spot, marks: int) -> dict[int, dict[Ending, float]]:
        """Solve x = Px + b over the table's points, after the bets that this one can become."""
        if (spot, marks) in self._endings:
            return self._endings[spot, marks]
        house, dice = self._house, self._dice
        follows = dice.follow_point or spot.kind not in (*COME, "put", *SIDE) or spot.kind == "fire"
        points = (0, *house.points) if follows else (0,)
        matrix = [[float(point == other) for other in points] for point in points]
        direct = [defaultdict[Ending, float](float) for _ in points]
        for row, ends, point in zip(matrix, direct, points, strict=True):
            for roll, fraction in dice.kinds(point, False).items():
                verdict, chance = judge(house, point, spot, marks, roll), float(fraction)
                after = next_point(house.points, point, sum(roll)) if follows else 0
                if not chance:
                    continue
                if verdict.ending:
                    ends[verdict.ending] += chance
                elif (verdict.spot, verdict.marks) == (spot, marks):
                    row[points.index(after)] -= chance
                else:
                    later = self._ending_chances(verdict.spot, verdict.marks)[after]
                    for ending, share in later.items():
                        ends[ending] += chance * share
        endings = sorted({ending for ends in direct for ending in ends})
        rows = [row + [ends[e] for e in endings] for row, ends in zip(matrix, direct, strict=True)]
        found = self._endings[spot, marks] = {
            point: dict(zip(endings, row, strict=True))
            for point, row in zip(points, _solved(rows, len(points)), strict=True)
        }
        return found

    def sum_of_pays(self, spot: Spot) -> float:
        """Add up a bet's pays. Each multiplies a chance that may be off by half of 1 / `SCALE`."""
        return float(sum(abs(ending.pay) for ending in self.to_the_end(spot, 0, 0)))

    def of_roll(self, point: int, layout: Layout) -> int:
        """Return what the next roll is expected to do to the bets that count roll by roll."""
        return sum([self._of_roll(point, wager) for wager in layout])

    def of_contracts(self, point: int, layout: Layout) -> int:
        """Return what the bets that are played to their end are expected to make from here."""
        return sum([self._of_contract(point, w) for w in layout if w.spot.kind in PLAYED_OUT])

    @lru_cache(maxsize=2**15)  # noqa: B019
    def _of_roll(self, point: int, wager: Wager) -> int:
        house, spot = self._house, wager.spot
        if spot.kind in SIDE or not works(house, point, spot.kind, wager.mode):
            return 0
        weights = self.next_roll(spot, point).items()
        if spot.kind not in TAKES_ODDS:
            return sum(w * net_of(house, spot, wager.stake, e) for e, w in weights) // house.chip
        if not wager.odds:
            return 0
        number = odds_number(spot, point)
        nets = (w * odds_net(house, spot.kind, number, wager.odds, e.result) for e, w in weights)
        return sum(nets) // house.chip

    @lru_cache(maxsize=2**15)  # noqa: B019
    def _of_contract(self, point: int, wager: Wager) -> int:
        house, weights = self._house, self.to_the_end(wager.spot, point, wager.marks).items()
        return sum(w * net_of(house, wager.spot, wager.stake, e) for e, w in weights) // house.chip


@lru_cache(maxsize=64)
def expectation(house: House, dice: Dice) -> Expectation:
    return Expectation(house, dice)
