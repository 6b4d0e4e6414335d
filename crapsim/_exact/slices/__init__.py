"""Exact means of strategies that have too many states, found one bet at a time.

Take "place 6 and 8 12 press", which adds $6 to a bet each time it wins. Any stake on the 6 can go
with any stake on the 8, so the states multiply. But the mean of a sum is the sum of the means, and
the money on the 6 depends only on the point and on that bet's own stake. The part of the compiled
strategy that one bet's money depends on is the bet's *slice*. This strategy has two.

1. `states.py` cuts out each slice and lists its states: $12 on the 6 with no point, $12 with a
   point of 4, $18 with a point of 4, and so on. The stakes have no top, so it stops at about 1,500.
2. `tail.py` covers all the rest with a few states in which the stake is "at least so much". It
   bounds the money there from below and from above.
3. `chain.py` solves for how often play is in each state. The 6 then loses $0.055389 a roll.
4. `means.py` lists further if the bounds are far apart, checks the slices against the plain-Python
   reference, and adds them up. The two bets lose $0.110779 a roll, which is $0.944444 a shooter.
5. `variance.py` takes the slices in pairs, and finds a standard deviation of $15.50 a roll.
"""
