"""Compiles a strategy and the casino's rules into one program that settles a roll and bets."""
