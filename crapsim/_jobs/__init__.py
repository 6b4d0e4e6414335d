"""Each game as the runner sees it: trials from start to stop in, a tally out."""
