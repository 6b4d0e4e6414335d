"""How a packed table and a session in progress lie in their arrays of 64-bit words.

The table is one growing array, and a state is its address there. A zero word means
"not worked out yet": the kernel then returns, and Python fills it in.
"""

from crapsim import _money
from crapsim._table import limits

MAX_CENTS, NEVER = _money.MAX_CENTS, limits.NEVER
GOAL, RUIN, STOP_LOSS, LEFT, LAST_SHOOTER = map(int, list(limits.Stop)[:5])

# A money record: what one roll does to one part.
NET, CASH, SLACK, WAGERED = range(4)
# The record at address 0 has so little slack that no rack passes it.
NO_SLACK = -8 * MAX_CENTS
# The most that a shortcut may move, so that sums need no check on every roll.
MAX_SHORTCUT = 2**40

# After that record: the limits, each byte's kind of roll, and each part's first state.
PARTS, WIDTH, BUY_IN, WINNING_NET, LOSING_NET, SHOOTERS, LAST_ROLL, LAST_STOP = range(4, 12)
KIND_OF_BYTE = 12
FIRST_STATES = KIND_OF_BYTE + 256
NO_ROLL = 255

# A ready state is two rows of WIDTH links, by kind of roll. The first holds shortcuts:
# the roll and the next move in one, for when cash is ample. The second holds the roll
# alone. A link is `state << 32 | money record << 1 | seven-out`.

# A settled state: its tree of moves, and a link for stopping here.
MOVES, CLOSING = range(2)

# A move: the money for which it holds, four subtrees for other money, and what it does.
LOW_CASH, HIGH_CASH, LOW_NET, HIGH_NET, SUBTREES = range(5)
READY, SPENT, SKIPPED, REDUCED, CLIPPED, LEAVING = range(8, 14)

# A seat is a session in progress. It starts with the fields of `Totals`.
S_NET, S_ROLLS, S_WAGERED, S_DRAWDOWN, S_OUTLAY, S_STOP, S_SKIPPED, S_REDUCED, S_CLIPPED = range(9)
TOTALS = 9
S_CASH, S_PEAK, S_SEVEN_OUTS, S_FINISHED, S_PHASE, S_NEXT_DIE, S_DICE_END = range(9, 16)
S_MISSING_PART, S_MISSING_ADDRESS, S_MISSING_CASH = range(16, 19)
S_STREAM, S_STATES, S_NEXT_STATES, S_DICE = 20, 128, 256, 384
DICE_WORDS = 32
SEAT_SIZE = S_DICE + 8 * DICE_WORDS

STARTING, BETTING, ROLLING = range(3)
DONE, PAUSED, NEEDS_ROLL, NEEDS_MOVE, NEEDS_CLOSE, OVERFLOW = range(6)
