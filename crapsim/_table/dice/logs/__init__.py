"""Recorded rolls, from files as people keep them."""
