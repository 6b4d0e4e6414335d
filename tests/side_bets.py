"""Users' side bets for the tests, and random ones."""

from hypothesis import strategies as st

from benchmarks.side_bets import tall
from crapsim import SideBet
from crapsim._table.side_bet import OPENS


def sevens_in_a_row(roll):
    if roll.total != 7:
        return {0: -1, 1: 2}.get(roll.memory.get("run", 0), 15)
    roll.memory["run"] = roll.memory.get("run", 0) + 1
    return 15 if roll.memory["run"] == 2 else None


def long_hand(roll):
    """Its count has no end, and is only compared."""
    rolls = roll.memory["rolls"] = roll.memory.get("rolls", 0) + 1
    if roll.point and roll.total == 7:
        return 4.5 if rolls >= 15 else 0 if rolls > 12 else -1
    return None


def doubles(roll):
    """It reads the faces, keeps a list, and can lose half."""
    seen, (low, high) = roll.memory.setdefault("seen", [0, 0]), roll.dice
    seen[low > 3] += low == high
    if roll.total == 7:
        return "7/2" if min(seen[0], 1) and seen[1] else -0.5 if seen[1] else -1
    return None


def odd_length(roll):
    """Its count has no end and is used in full, so no table holds it all."""
    rolls = roll.memory["rolls"] = roll.memory.get("rolls", 0) + 1
    return (1 if rolls % 2 else -1) if roll.total == 7 else None


RULES = [sevens_in_a_row, long_hand, doubles, odd_length, tall]
MY_TALL = SideBet("my-tall", tall, opens="after-seven")
# Each is made once, since it keeps its table.
_FUNCTIONS = [SideBet("mine", rule, opens=opens) for rule in RULES for opens in OPENS]
_PAYS = st.sampled_from([-1, -0.5, 0, 1, 1.5, "7/6", 30])
_ONE_ROLL = st.dictionaries(st.integers(2, 12), _PAYS, min_size=1)

side_bets = st.sampled_from(_FUNCTIONS) | st.builds(
    SideBet, st.just("mine"), _ONE_ROLL, opens=st.sampled_from(OPENS)
)


def any_side_bet(random):
    return random.choice([*_FUNCTIONS, SideBet("mine", {2: 5, 3: 1.5, 4: 0})])
