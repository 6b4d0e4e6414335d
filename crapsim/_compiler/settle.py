"""What a roll does to one part's bets. Who wins and what is paid come from the reference."""

from collections import defaultdict
from functools import lru_cache

from crapsim._compiler.ir.domain import Domain
from crapsim._compiler.ir.node import Node
from crapsim._compiler.table import Bet, Decided, Table
from crapsim._table import settle as rules
from crapsim._table.bets import COLLECTS, COME, DONT, LINE, SIDE, TAKES_ODDS, Spot
from crapsim._table.dice.model import BOX_NUMBERS, FAIR
from crapsim._table.dice.streams import Faces
from crapsim._table.house import House
from crapsim._table.settle import LOST, PUSHED, WON, Ending

MARKS = Domain(0, 2**13 - 1)

Endings = dict[Ending, Node]


@lru_cache(maxsize=1024)
def _deciding_rolls(house: House, spot: Spot) -> dict[Ending, list[Faces]]:
    """List the rolls that end a bet in each way; for a line bet, on the come-out."""
    rolls = defaultdict(list)
    for roll in FAIR.kinds(0, by_faces=True):
        if ending := rules.judge(house, 0, spot, 0, roll).ending:
            rolls[ending].append(roll)
    return rolls


def _is_one_of(table: Table, rolls: list[Faces]) -> Node:
    graph, pairs = table.graph, FAIR.kinds(0, by_faces=True)
    whole = {sum(r) for r in rolls} - {sum(pair) for pair in pairs if pair not in rolls}
    by_faces = (
        table.total.eq(sum(r)) & table.low_face.eq(r[0]) for r in rolls if sum(r) not in whole
    )
    return graph.is_in(table.total, whole) | graph.some(by_faces)


def _works(table: Table, spot: Spot, mode: Node) -> Node:
    def at(point: int) -> Node:
        modes = (each for each in range(4) if rules.works(table.house, point, spot.kind, each))
        return table.graph.is_in(mode, modes)

    return table.old_point.eq(0).choose(at(0), at(BOX_NUMBERS[0]))


def _side_bet(table: Table, spot: Spot, bet: Bet) -> tuple[Endings, Node]:
    """Return how the bet ends on this roll, and its marks if it goes on."""
    graph, house = table.graph, table.house
    if spot.kind == "repeater":
        marks = bet.marks + table.total.eq(spot.number).choose(1)
        complete = marks.eq(rules.repeats_needed(spot.number))
    else:
        numbers = COLLECTS.get(spot.kind, BOX_NUMBERS)
        bit = graph.lookup(table.total, {total: (total in numbers) << total for total in range(13)})
        marks = bet.marks | (table.made_point.choose(bit) if spot.kind == "fire" else bit)
        complete = marks.eq(sum(1 << number for number in numbers))
    if spot.kind != "fire":
        return {Ending(WON, house.pay(spot, 0)): complete, rules.LOSS: table.seven}, marks
    made = sum((marks & 1 << number).ne(0).choose(1) for number in BOX_NUMBERS)
    endings: Endings = defaultdict(lambda: graph.false)
    counts = range(len(BOX_NUMBERS) + 1)
    for ending in dict.fromkeys(rules.fire_ending(house, count) for count in counts):
        at = [count for count in counts if rules.fire_ending(house, count) == ending]
        endings[ending] = (table.seven_out | complete) & graph.is_in(graph.node(made), at)
    return endings, marks


def _endings(table: Table, spot: Spot) -> Endings:
    rolls = _deciding_rolls(table.setup.house, spot)
    endings = {ending: _is_one_of(table, each) for ending, each in rolls.items()}
    if spot.kind in LINE:
        endings = {rules.LOSS: table.graph.false} | endings  # a crapless come-out has no loss
        endings = {ending: table.old_point.eq(0) & each for ending, each in endings.items()}
        wins, loses = (table.made_point, table.seven_out)[:: -1 if spot.kind in DONT else 1]
        endings[rules.EVEN_MONEY] |= wins
        endings[rules.LOSS] |= loses
    return endings


def _expect_odds(table: Table, spot: Spot, odds: Node, working: Node) -> None:
    house, expectation = table.house, table.setup.expectation
    points = house.points if spot.kind in LINE else (0, *house.points)
    weights: defaultdict[Node, dict[int, int]] = defaultdict(
        lambda: dict.fromkeys((0, *house.points), 0)
    )
    for point in points:
        number = rules.odds_number(spot, point)
        chances = [(e.result, w) for e, w in expectation.next_roll(spot, point).items()]

        def net(amount: int, result: int, number: int = number) -> int:
            return rules.odds_net(house, spot.kind, number, amount, result)

        # Fair dice and odds that pay in full leave nothing to count.
        if not odds.domain.values or any(
            sum(w * net(x, r) for r, w in chances) for x in odds.domain.values
        ):
            for result, weight in chances:
                weights[net(odds, result)][point] += weight  # type: ignore[arg-type, index]
    for amount, by_point in weights.items():
        table.expect(table.old_point, by_point, working.choose(amount))


def _settle_spot(table: Table, spot: Spot, bet: Bet) -> tuple[Bet, Decided]:
    graph, house = table.graph, table.house
    working, marks = _works(table, spot, bet.mode), bet.marks
    if spot.kind in SIDE:
        endings, marks = _side_bet(table, spot, bet)
    else:
        endings = _endings(table, spot)
    nets = {e: table.rule(rules.net_of, spot, house, spot, bet.stake, e) for e in endings}
    if spot.kind not in (*TAKES_ODDS, *SIDE):
        endings = {ending: working & each for ending, each in endings.items()}
        for ending, net in nets.items():
            chances = {
                p: table.setup.expectation.next_roll(spot, p).get(ending, 0)
                for p in (0, *house.points)
            }
            table.expect(table.old_point, chances, working.choose(net))
    won, lost, pushed = (
        graph.some(each for ending, each in endings.items() if ending.result == result)
        for result in (WON, LOST, PUSHED)
    )
    # With no bet up every amount is zero, so amounts need not ask whether one is.
    flat_gain, flat_loss = (
        graph.node(sum(endings[e].choose(nets[e] * result) for e in endings if e.result == result))
        for result in (WON, LOST)
    )
    gain, loss, odds = flat_gain, flat_loss, working.choose(bet.odds)
    if bet.odds is not graph.node(0):
        _expect_odds(table, spot, bet.odds, working)
        numbers = house.points if spot.kind in LINE else (spot.number,)
        paid = table.by_point(
            table.old_point,
            lambda n: house.round_down(odds, house.odds_pay(spot.kind, n)),  # type: ignore[arg-type]
            numbers,
        )
        gain, loss = gain + won.choose(paid), loss + lost.choose(odds)
    price, decided = table.price(spot, bet.stake), won | lost | pushed
    leaves = lost | pushed if spot.kind in rules.STAYS_UP else decided
    table.net += gain - loss
    table.wagered += decided.choose(price + odds)
    table.outlay -= gain - loss + leaves.choose(price + bet.odds)
    marks = graph.assume((bet.up & ~leaves).choose(marks), MARKS)
    left = Bet(leaves.choose(0, bet.stake), leaves.choose(0, bet.odds), bet.mode, marks)
    winnings = flat_gain + won.choose(price - bet.stake)
    return left, Decided(
        spot,
        bet.up & won,
        bet.up & lost,
        bet.up & pushed,
        bet.stake,
        winnings,
        flat_gain - flat_loss,
        gain,
        loss,
    )


def settle(table: Table, bets: dict[Spot, Bet]) -> tuple[dict[Spot, Bet], list[Decided]]:
    """Return the bets after the roll, come bets having travelled, and what was decided."""
    settled = {spot: _settle_spot(table, spot, bet) for spot, bet in bets.items()}
    after = {spot: bet for spot, (bet, _) in settled.items()}
    for box in (Spot(kind) for kind in COME if Spot(kind) in bets):
        moving = bets[box]
        for number in table.house.points:
            # A bet that was on that number has just been decided.
            spot, arrives = Spot(box.kind, number), table.total.eq(number)
            after[spot] = after[spot]._replace(
                stake=arrives.choose(moving.stake, after[spot].stake),
                mode=arrives.choose(moving.mode, after[spot].mode),
            )
        after[box] = moving._replace(stake=table.graph.node(0))
    return after, [decided for _, decided in settled.values()]
