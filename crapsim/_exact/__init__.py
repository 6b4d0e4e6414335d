"""The solvers, which work out exact answers from the chances of the dice and the rules."""
