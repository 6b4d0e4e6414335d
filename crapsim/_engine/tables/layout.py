"""How a packed table and a session in progress lie in their arrays of 64-bit words.

The table is one growing array, and a state is its address there. A zero word means
"not worked out yet": the kernel then returns, and Python fills it in.
"""

from crapsim._strategy import statistics as s
from crapsim._strategy.compose import MAX_PARTS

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

# After those: the session's limits, each byte's kind of roll, and each part's first state.
PARTS, WIDTH, BUY_IN, WINNING_NET, LOSING_NET, SHOOTERS, LAST_ROLL, LAST_STOP = range(10, 18)
KIND_OF_BYTE = LAST_STOP + 1
FIRST_STATES = KIND_OF_BYTE + 256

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

# A session in progress starts with its statistics.
TOTALS = s.TOTALS
S_CASH, S_PEAK, S_SEVEN_OUTS, S_DICE_POINT, S_FINISHED, S_PHASE = range(TOTALS, TOTALS + 6)
# Over all sessions: the rolls of those that have finished, and the rolls outside the hot loop.
S_PLAYED, S_CLOSE_LOOKS, S_NEXT_BYTE, S_END_BYTE, S_STREAM = range(S_PHASE + 1, S_PHASE + 6)
S_MISSING_PART, S_MISSING_ADDRESS, S_MISSING_CASH = range(S_STREAM + 4, S_STREAM + 7)
S_ALLOWED, S_DICE = S_MISSING_CASH + 1, S_MISSING_CASH + 2  # the rolls until a pause; their bytes
DICE_WORDS = 32
S_STATES = S_DICE + DICE_WORDS
S_NEXT_STATES = S_STATES + MAX_PARTS
STATE_SIZE = S_NEXT_STATES + MAX_PARTS
MAX_ROLLS_AT_ONCE = 8 * DICE_WORDS

STARTING, BETTING, ROLLING = range(3)
DONE, PAUSED, NEEDS_ROLL, NEEDS_MOVE, NEEDS_CLOSE, OVERFLOW = range(6)
