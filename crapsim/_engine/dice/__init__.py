"""Dice inside kernels."""
