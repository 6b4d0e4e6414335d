"""Where rolls come from: seeded streams, fair or not."""
