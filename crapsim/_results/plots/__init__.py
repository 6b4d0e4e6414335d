"""Draws the results' pictures from plain numbers. matplotlib is loaded only to draw one."""
