"""The games in plain Python, one roll at a time. Nothing here needs numba."""
