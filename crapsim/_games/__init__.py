"""The three games: rounds of craps, bankroll walks and the three-dice game."""
