"""The one runner: chunks, workers, tallies and checkpoints. It knows no game."""
