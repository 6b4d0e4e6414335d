"""Exact answers, derived from the dice and the rules."""
