"""Strategies as tables of states, which the kernels look up and the exact solvers sum over.

A strategy is a list of *parts*, each a standing bet or a function. All that a part carries from
roll to roll is its *state*: the point, its bets and its memory. Most parts have few states. So the
reference, which is the session loop in plain Python, is run once for each state and each roll, and
what it did is recorded. No rule of craps is written again here.

Play alternates between two kinds of state:

    ready  --- a roll --->  settled  --- the strategy's move --->  ready

Take "pass 10". While cash lasts, it has 7 ready states and 7 settled ones:

    settled: point off, no bet    a move with $10 or more spends $10, and leads to
    ready:   point off, pass $10  a 7 wins $10, and leads back to the first state; a 4 leads to
    settled: point 4, pass $10    a move changes nothing, at any cash, and leads to
    ready:   point 4, pass $10    and so on, for each of the six points

Money is not part of a state. A move is stored with the range of cash and net for which it holds.
With less than $10 the first move above is another one, which skips the bet.

The last roll and the player's counters are left out of a state too, until the part is seen to read
them. The table is then built again with them *tracked*. That is called a *retrace*.

- `part.py` finds one part's states, rolls and moves.
- `joint.py` combines the parts into one Markov chain, for the exact solvers.
- `purity.py` catches functions whose answers cannot be stored.
- `_base/tracking.py` finds the range of money, or of a counter, for which an answer holds.
- `_engine/tables` packs the states into an array, and plays sessions on it.
"""
