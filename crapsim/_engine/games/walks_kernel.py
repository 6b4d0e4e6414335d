"""Bankroll walks, a walk to each byte of a vector.

Every walk has a stream of its own, so a lane takes the next walk as soon as it
is free, and no walk's dice depend on another's length.
"""

from crapsim._compiler.codegen.cpu import DONE, PAUSED, CpuKernel, cpu_kernel
from crapsim._engine.dice.lanes import STEPS_PER_DRAW, LaneDice
from crapsim._engine.games.blocks import plus
from crapsim._engine.games.round_rules import RoundRules

_FAR = 127  # a burst cannot move a walk this far, so its moves fit in a signed byte
MOST_DRAWS = _FAR // STEPS_PER_DRAW


@cpu_kernel
def play_walks(k: CpuKernel, rows: int) -> None:
    """Go on with the walks from `first` on, for so many `bursts` of so many `draws` each."""
    lanes, group = k.target.vector_bits // 8, k.target.vector_bits // 64
    start, goal = k.number("start"), k.number("goal")
    won, lengths = k.array("won", 8), k.array("lengths")
    dice, rounds = LaneDice(k, lanes, rows, lambda walk: k.number("first") + walk), RoundRules(k)
    walk_in, balance, games = (k.kept(lanes) for _ in range(3))
    up, down, moves, played = (k.kept(lanes, 8) for _ in range(4))  # in the present burst
    codes, points = k.kept(STEPS_PER_DRAW * dice.step_bytes, 8), k.kept_variable(8, lanes)
    begun, busy = k.kept_variable(), k.kept_variable()
    with k.count(0, k.number("bursts")):
        ended = up.vector(0, lanes).eq(0) | down.vector(0, lanes).eq(0)
        with k.each_bit(ended.as_bits()) as lane:
            with k.when((busy >> lane & 1).ne(0)):
                won[walk_in[lane]], lengths[walk_in[lane]] = balance[lane].eq(goal), games[lane]
                busy.set(busy ^ 1 << lane)
            with k.when(begun < won.size):
                dice.begin(lane, begun.now())
                walk_in[lane], balance[lane], games[lane] = begun, start, 0
                up[lane], down[lane] = (goal - start).least(_FAR), -start.least(_FAR)
                busy.set(busy | 1 << lane)
                begun.add(1)
        k.leave_if(busy.eq(0), DONE)
        rounds.point.set(points)
        # The net is counted from the lowest signed byte, so that one comparison finds both ends.
        count, origin = k.variable(0, 8, lanes), 127 - down.vector(0, lanes)
        highest = origin + up.vector(0, lanes)
        rounds.net.set(origin)
        with k.count(0, k.number("draws")):
            dice.draw(codes)
            with k.count(0, codes.size, dice.step_bytes) as at:
                code = codes.vector(at, lanes)
                if rows > 1:
                    code = rounds.is_off.choose(code, codes.vector(at + lanes, lanes))
                count.set(plus(count, rounds.play(code, rounds.net < highest).ended))
        points.set(rounds.point)
        moves[0], played[0] = rounds.net - origin, count
        with k.count(0, lanes, group) as at:
            games.add(at, played.vector(at, group))
            money = balance.vector(at, group) + moves.vector(at, group).to(64, signed=True)
            balance[at], up[at], down[at] = money, (goal - money).least(_FAR), -money.least(_FAR)
    k.leave(PAUSED)
