"""Where rolls come from: seeded streams of fair or unfair dice, arrays, and log files."""
