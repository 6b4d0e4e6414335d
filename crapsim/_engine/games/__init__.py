"""Rounds, walks and three-dice games."""
