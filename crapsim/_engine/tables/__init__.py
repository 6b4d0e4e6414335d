"""The state tables: sessions are played by looking up what the reference did before.

Each part of a strategy is in a **state**: the point, its bets and its memory. It is **ready** when
its bets are made, and **settled** just after a roll. A table has what each roll does to a ready
state, and the **move** that the strategy makes in a settled one. For `pass 10`:

    settled, no point, nothing up   move: pay $10        -> ready, no point, $10 up
    ready, no point, $10 up         roll 7: get $20      -> settled, no point, nothing up
                                    roll 4: get nothing  -> settled, point 4, $10 up

A table starts empty. `walk_kernel.py` follows it until an entry is missing. `engine.py` then has
`packed.py` add that entry, by running the reference once, and calls the kernel again.
"""
