"""How a packed table and sessions in progress lie in their arrays of 64-bit words.

The table is one growing array, and a state is its address there. A zero word means
"not worked out yet": the kernel then returns, and Python fills it in.
"""

from crapsim._compiler.codegen.cpu import PAUSED
from crapsim._strategy import statistics as s
from crapsim._strategy.compose import MAX_PARTS
from crapsim._table.dice.model import FAIR


def _on_a_cache_line(word: int) -> int:
    return word + -word % 8


# A record holds TOO_LARGE in place of a share of the expected net above MAX_SHARE, and a shortcut
# has none above MAX_SHORTCUT_SHARE.
MAX_SHARE, MAX_SHORTCUT_SHARE, TOO_LARGE = 2**54, 2**46, 2**62

# The rows of the statistics that a roll adds to, and of those that a move adds to.
PER_ROLL, PER_TURN = (tuple(s.NAMES.index(x) for x, _ in each) for each in (s.PER_ROLL, s.PER_TURN))

# A money record: what one roll, or stopping, does to one part. A roll's ends with its statistics.
CASH, SEVEN_OUT, NET, EXPECTED, ROLL_SUMS = 0, 1, 2, 4, 5

# A shortcut record: a roll and the move after it, as 8 ints in 4 words, and then EXPECTED.
# Each int is a quantity that the hot loop adds up and watches for passing a limit. NEED is at
# least the fall in cash at any moment of the move. CLOCK counts seven-outs, or during the
# run-out the money that leaves the layout.
GAIN, LOSS, NEED, OUTLAY, STAKES, CLOCK, DRAWDOWN, ROLLS = range(8)
# No limit is higher, and neither a roll's sum over parts nor the layout at the start
# is larger, so 32 bits cannot overflow.
MAX_LIMIT = 2**29 - 1
# Address 0 holds a record with more rolls than any limit allows; the next does nothing.
STAND_STILL = 5

# After those: the session's limits, each byte's kind of roll, a ready state that no roll leaves,
# and each part's first state.
PARTS, WIDTH, BUY_IN = range(10, 13)
WINNING_NET, RUINED_NET, LOSING_NET, SHOOTERS, LAST_ROLL, LAST_STOP = range(13, 19)
KIND_OF_BYTE = LAST_STOP + 1
IDLE_STATE, MOST_WIDTH = KIND_OF_BYTE + 256, len(FAIR.kinds(0, by_faces=True)) + 1
FIRST_STATES = IDLE_STATE + MOST_WIDTH

# A ready state is two rows of links, by kind of roll; a link is `state << 32 | record`.
# The first row, WIDTH long, holds shortcuts for when cash is ample, and ends with one
# for bytes that are no roll. The second holds the rolls alone.

# A settled state: its tree of moves, links for stopping here, and the money that does not count
# towards the goal.
MOVES, CLOSING, CLOSING_AT_GOAL, IN_CONTRACTS = range(4)

# A move: the money for which it holds, four subtrees for other money, and what it does.
LOW_CASH, HIGH_CASH, LOW_NET, HIGH_NET, SUBTREES = range(5)
READY, SPENT, MOVE_EXPECTED, LEAVING, MOVE_SUMS = range(8, 13)
SKIPPED = MOVE_SUMS + PER_TURN.index(s.SKIPPED)

# A lane holds a session in progress, which starts with its statistics.
TOTALS = s.TOTALS
S_CASH, S_PEAK, S_SEVEN_OUTS, S_DICE_POINT, S_NEXT_BYTE, S_END_BYTE = range(TOTALS, TOTALS + 6)
S_PHASE, S_COLUMN, S_STREAM = range(S_END_BYTE + 1, S_END_BYTE + 4)
# What the hot loop keeps while another lane is seen to: a word, and then vectors of 4 words.
S_SHARES = S_STREAM + 4
S_SUMS = _on_a_cache_line(S_SHARES + 1)
S_HIGHEST, S_LIMITS, S_DICE = range(S_SUMS + 4, S_SUMS + 16, 4)
DICE_WORDS = 32
S_STATES = S_DICE + DICE_WORDS
S_NEXT_STATES = S_STATES + MAX_PARTS
LANE_SIZE = _on_a_cache_line(S_NEXT_STATES + MAX_PARTS)
MAX_ROLLS_AT_ONCE = 8 * DICE_WORDS

# The progress of all lanes: sessions, the rolls of those that have finished, the rolls outside
# the hot loop, and the rolls until a pause. Then the lane that is being seen to, and its gap.
BEGUN, FINISHED, PLAYED, CLOSE_LOOKS, ALLOWED = range(5)
LANE, MISSING_PART, MISSING_ADDRESS, MISSING_CASH, PROGRESS_SIZE = range(5, 10)

IDLE, STARTING, BETTING, ROLLING = range(4)
NEEDS_ROLL, NEEDS_MOVE, NEEDS_CLOSE, OVERFLOW = range(PAUSED + 1, PAUSED + 5)
