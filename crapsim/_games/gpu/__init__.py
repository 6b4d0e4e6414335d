"""The three games on a GPU."""
