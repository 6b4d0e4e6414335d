"""Measurements of speed and of the dice. The package does not need them."""
