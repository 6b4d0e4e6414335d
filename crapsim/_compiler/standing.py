"""A standing bet's turn. Its progression is the reference's own function, compiled."""

from crapsim._compiler.frontend.merge import merge, plain
from crapsim._compiler.frontend.seq import contents, make_tuple
from crapsim._compiler.frontend.values import Case, Value
from crapsim._compiler.ir.node import Node
from crapsim._compiler.ir.ops import Op
from crapsim._compiler.memory import Shape
from crapsim._compiler.table import Decided
from crapsim._compiler.turn import OddsWanted, Turn
from crapsim._strategy.progressions import Step
from crapsim._strategy.standing import Standing
from crapsim._table.bets import Spot
from crapsim._table.settle import LOST, STAYS_UP, WON, Decision


def odds_wanted(turn: Turn, entry: Standing) -> OddsWanted | None:
    if entry.odds is None or entry.odds.cents is None:
        return None if entry.odds is None else OddsWanted(entry.odds)
    return OddsWanted(entry.odds, turn.graph.node(entry.odds.cents // turn.table.setup.house.chip))


def _is_due(turn: Turn, entry: Standing) -> Node:
    graph, point = turn.graph, turn.table.point
    due = ~turn.bet_on(entry.spot).up & turn.may_go_up(entry.spot)
    if entry.point_on or entry.come_out:
        due &= point.ne(0) if entry.point_on else point.eq(0)
    if entry.limit:
        others = (turn.bets[spot].up.choose(1) for spot in turn.matching(entry.spot) if spot.number)
        due &= graph.node(sum(others)) < entry.limit
    return due


def play_standing(
    turn: Turn, entry: Standing, stake: Node, odds: OddsWanted | None, shape: Shape | None = None
) -> None:
    """Mirror `Standing.act`. A progression keeps its state in `shape`."""
    context, graph, table, spot = turn.context, turn.graph, turn.table, entry.spot
    own = [spot] if spot in turn.bets else []
    is_point = table.point.eq(spot.number) if entry.except_point else graph.false
    comes_down = is_point
    if entry.point_on and spot.kind in STAYS_UP:
        comes_down |= table.point.eq(0) & graph.some(
            d.won | d.lost for d in turn.decisions if d.spot == spot
        )
    context.when(comes_down, lambda: turn.for_each_up(own, turn.take_down))
    if shape:
        _progress(turn, entry, stake.value, shape, is_point)
    elif entry.progression:
        context.when(~is_point, lambda: _press(turn, entry, stake))
    else:
        context.when(~is_point & _is_due(turn, entry), lambda: turn.stake(spot, stake, entry.mode))
    if odds is not None:
        place_odds(turn, turn.matching(spot), odds)


def place_odds(turn: Turn, spots: list[Spot], odds: OddsWanted) -> None:
    for spot in spots:
        ready = turn.bets[spot].up & turn.has_number(spot)
        turn.context.attempts([Case(ready, spot)], lambda each: turn.take_odds(each, odds))


def _step(turn: Turn, d: Decided, base: Value, staked: Value, clipped: Value) -> Value:
    fields = d.spot, d.won.choose(WON, LOST), d.stake, d.winnings, d.flat_net, 0, 0
    values = (plain(x) if isinstance(x, Node) else x for x in fields)
    decision = make_tuple(turn.context, values, Decision)
    return make_tuple(turn.context, (turn.house, decision, base, staked, clipped), Step)


def _press(turn: Turn, entry: Standing, base: Node) -> None:
    context, graph, spot, progression = turn.context, turn.graph, entry.spot, entry.progression
    assert progression

    def advance(win: Decided) -> Value:
        step = _step(turn, win, plain(base), plain(win.stake), False)
        return contents(context, context.call(progression.advance, step, 0)).items[0]

    wanted, betting = base, _is_due(turn, entry)
    for won, raised in context.attempts(
        [Case(d.won, d) for d in turn.decisions if d.spot == spot], advance
    ):
        wanted = won.choose(graph.node(raised), base)
        betting |= won & turn.bet_on(spot).up
    context.when(betting, lambda: turn.stake(spot, wanted, entry.mode, base))


def _progress(turn: Turn, entry: Standing, base: int, shape: Shape, restarts: Node) -> None:
    context, graph, house, spot = turn.context, turn.graph, turn.house, entry.spot
    progression, variables = entry.progression, turn.table.variables
    assert progression
    first = (*progression.start(house, base), 0, False)
    shape.save(context, variables, turn.name, first, initial=True)
    wanted, state, staked, clipped = contents(
        context, shape.load(context, variables, turn.name)
    ).items

    def advance(decided: Decided) -> Value:
        return context.call(progression.advance, _step(turn, decided, base, staked, clipped), state)

    # Come bets on the numbers are older than the one in the box, so they go first.
    for decided in sorted(turn.decisions, key=lambda each: not each.spot.number):
        for condition, result in context.attempts(
            [Case(decided.won | decided.lost, decided)], advance
        ):
            wanted, state = contents(
                context, merge(condition, result, make_tuple(context, (wanted, state)))
            ).items

    stayed_up = graph.some(d.won | d.lost for d in turn.decisions) & turn.bet_on(spot).up
    amount = graph.apply(Op.MAX, wanted, house.least(spot.kind))
    betting = Case(~restarts & (stayed_up | _is_due(turn, entry)), amount)
    for condition, made in context.attempts(
        [betting], lambda x: turn.stake(spot, x, entry.mode, graph.node(base))
    ):
        staked = merge(condition & made, turn.bets[spot].stake, staked)
        clipped = merge(
            condition & made, plain(amount > house.maximum) if house.maximum else False, clipped
        )
    series = merge(restarts, first, make_tuple(context, (wanted, state, staked, clipped)))
    shape.save(context, variables, turn.name, series)
