"""On the same dice, our ledger equals that of crapssim, an independent simulator."""

import pytest
from crapssim import Table, bet
from crapssim.rules import CraplessRules
from crapssim.strategy import Strategy
from crapssim.strategy.examples import ThreePointMolly

import crapsim
from tests.helpers import MOLLY, sized

DICE = crapsim.roll(sized(600, 1500), seed=1).tolist()
# Rare wins: six different points, and then every number before a 7.
DICE += [[3, 4], [2, 2], [3, 4]] + [
    [n // 2, n - n // 2] for n in (4, 4, 5, 5, 6, 6, 8, 8, 9, 9, 10, 10, 2, 3, 11, 12, 7)
]
BOX = (4, 5, 6, 8, 9, 10)

PAIRS = {
    "pass 10": lambda: bet.PassLine(10),
    "dont-pass 10": lambda: bet.DontPass(10),
    "come 10": lambda: bet.Come(10),
    "dont-come 10": lambda: bet.DontCome(10),
    "field 5": lambda: bet.Field(5),
    "any-seven 1": lambda: bet.Any7(1),
    "any-craps 1": lambda: bet.AnyCraps(1),
    "two 1": lambda: bet.Two(1),
    "three 1": lambda: bet.Three(1),
    "eleven 1": lambda: bet.Yo(1),
    "twelve 1": lambda: bet.Boxcars(1),
    "c-and-e 2": lambda: bet.CAndE(2),
    "horn 4": lambda: bet.Horn(4),
    "world 5": lambda: bet.World(5),
    "big 6 5": lambda: bet.Big6(5),
    "big 8 5": lambda: bet.Big8(5),
    "hop 2-3 1": lambda: bet.Hop((2, 3), 1),
    "hop 4-4 1": lambda: bet.Hop((4, 4), 1),
    "fire 1": lambda: bet.Fire(1),
    "small 1": lambda: bet.Small(1),
    "tall 1": lambda: bet.Tall(1),
    "all 1": lambda: bet.All(1),
    **{f"hard {n} 5 working": lambda n=n: bet.HardWay(n, 5) for n in (4, 6, 8, 10)},
    **{f"place {n} 30": lambda n=n: bet.Place(n, 30) for n in BOX},
    **{f"buy {n} 50": lambda n=n: bet.Buy(n, 50) for n in BOX},
    **{f"lay {n} 60 off": lambda n=n: bet.Lay(n, 60) for n in BOX},
    **{f"lay {n} 60": lambda n=n: bet.Lay(n, 60, always_working=True) for n in BOX},
    **{f"put {n} 10": lambda n=n: bet.Put(n, 10, always_working=True) for n in BOX},
}
WITH_ODDS = ["pass 10", "dont-pass 10", "come 10", "dont-come 10", "put 6 10"]


class Standing(Strategy):
    """Keep one bet up, with $30 of odds behind it if asked."""

    def __init__(self, make, odds=False):
        self.make, self.odds = make, odds

    def completed(self, player):
        return False

    def update_bets(self, player):
        new = self.make()
        if not player.already_placed(new):
            player.add_bet(new)
        for flat in player.get_bets_by_type(type(new)) if self.odds else ():
            number = getattr(flat, "number", player.table.point.number)
            if number and not player.already_placed(odds := bet.Odds(type(new), number, 30)):
                player.add_bet(odds)


def assert_same(ours, theirs, rules=None, table=None, **settings):
    table = table or Table()
    table.settings.update(settings)
    player = table.add_player(10**6, theirs)
    for line in crapsim.replay(ours, dice=DICE, rules=rules).to_dict()["rolls"]:
        table.fixed_run([tuple(line["dice"])])
        assert round(player.total_player_cash - 10**6, 2) == line["net"]


@pytest.mark.parametrize("ours", PAIRS)
def test_each_bet(ours):
    assert_same(ours, Standing(PAIRS[ours]))


@pytest.mark.parametrize("ours", WITH_ODDS)
def test_odds(ours):
    assert_same(f"{ours} odds 30", Standing(PAIRS[ours], odds=True))


def test_three_point_molly():
    assert_same(MOLLY, ThreePointMolly(10, 2))


@pytest.mark.parametrize("ours", ["buy 4 50", "lay 9 60"])
def test_commission_on_wins(ours):
    assert_same(ours, Standing(PAIRS[ours]), {"commission": "on-win"}, vig_paid_on_win=True)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("pass 10", PAIRS["pass 10"]),
        ("come 10", PAIRS["come 10"]),
        ("place 2 10", lambda: bet.Place(2, 10)),
        ("place 11 20", lambda: bet.Place(11, 20)),
        ("buy 12 20", lambda: bet.Buy(12, 20)),
    ],
)
def test_crapless(ours, theirs):
    assert_same(ours, Standing(theirs), {"crapless": True}, Table(rules=CraplessRules()))
